"""Discourseer's two plots of a run."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from intercoder.report.plots.style import COLOURS, HUMAN, label, new_figure, shade_cells

_MOST_TEXTS = 100


def irr_overview(results: dict[str, Any], names: Mapping[str, str], run: str | None) -> Figure:
    """Agreement with the majority above; below, alpha between the worst and the best case."""
    questions = {id: results["questions"][id] for id in names if id in results["questions"]}
    figures = [question["irr_result"] for question in questions.values()]
    x = np.arange(len(questions))

    def alphas(variant: str) -> Any:
        return np.array([one["krippendorff_alpha"][variant] for one in figures], dtype=float)

    figure = new_figure(max(7.5, 2.2 + 0.42 * len(x)), 7.2 if run else 5.4)
    *above, below = figure.subplots(
        2 if run else 1, sharex=True, squeeze=False, height_ratios=[1, 2.6] if run else [1]
    )[:, 0]
    for axes in above:
        shares = np.array(
            [question["majority_agreement"] for question in questions.values()], dtype=float
        )
        bars = axes.bar(x, shares, 0.6, color=COLOURS[0])
        axes.bar_label(
            bars, ["" if np.isnan(share) else f"{share:.2f}" for share in shares], fontsize=8
        )
        axes.set(ylim=(0, 1.15), yticks=[0, 0.5, 1], ylabel="Agreement with\nthe majority")
    worst, best = alphas("worst_case"), alphas("best_case")
    below.bar(
        x, best - worst, 0.6, worst, color="#d5e4ee", label="Worst to best case of one more coder"
    )
    below.plot(x, alphas("without_model"), "D", color=HUMAN, label="Without the model")
    if run:
        below.plot(x, alphas("with_model"), "o", color=COLOURS[1], label="With the model")
    for threshold in (0.6, 0.8):
        below.axhline(threshold, color="#777777", linestyle="--", linewidth=0.8)
    below.use_sticky_edges = False
    below.set_ylim(min([0, *worst[~np.isnan(worst)]]) - 0.05, 1.05)
    below.set_ylabel("Krippendorff's alpha (lines at 0.6 and 0.8)")
    _label_columns(below, [names[id] for id in questions])
    lacking = f", without {results['n_missing']:,} missing answers" if results["n_missing"] else ""
    figure.suptitle(f"Reliability: {run or 'human coders'}{lacking}", x=0.01, ha="left")
    figure.legend(loc="outside lower center", ncols=3)
    return figure


def agreement_heatmap(agreements: pd.DataFrame, names: Mapping[str, str], run: str) -> Figure:
    """`agreements` has a row per text, least agreement first, and a column per question."""
    shown = agreements[[id for id in names if id in agreements]].head(_MOST_TEXTS)
    figure = new_figure(max(7.5, 4.5 + 0.42 * shown.shape[1]), 2.8 + 0.14 * len(shown))
    axes = figure.subplots()
    axes.set_facecolor("#ffffff")
    if shown.size:
        figure.colorbar(
            shade_cells(axes, shown.to_numpy(dtype=float), "cividis"),
            location="top",
            fraction=0.15 / figure.get_figheight(),
            pad=0.01,
            aspect=30,
            label="Agreement with the human majority (white: no answer)",
        )
    axes.set_yticks(range(len(shown)), [_middle_cut(str(text)) for text in shown.index], fontsize=7)
    _label_columns(axes, [names[id] for id in shown.columns])
    part = (
        f"the {len(shown)} of {len(agreements):,} texts with least agreement"
        if len(agreements) > len(shown)
        else "by text"
    )
    figure.suptitle(f"{run}: {part}", x=0.01, ha="left")
    return figure


def _label_columns(axes: Any, names: list[str]) -> None:
    if len(names) <= 5:
        axes.set_xticks(range(len(names)), [label(name, 14, 4) for name in names])
    else:
        axes.set_xticks(range(len(names)), [label(name, 30) for name in names], rotation=90)


def _middle_cut(text: str) -> str:
    return text if len(text) <= 40 else f"{text[:20]}…{text[-19:]}"
