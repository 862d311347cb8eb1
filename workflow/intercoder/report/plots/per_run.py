"""Discourseer's two plots of a run."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.figure import Figure

from intercoder.report.axis import Span, span_of, tick_label
from intercoder.report.plots.drawing import MARGIN, Drawing, Panel
from intercoder.report.plots.room import legend_height, title_height, widest
from intercoder.report.plots.style import COLOURS, HUMAN, THRESHOLD, label

_MOST_TEXTS = 100
_TEXT_HEIGHT = 0.14
_BAND = "#d5e4ee"
_ALPHAS = {
    "without_model": ("Without the model", {"color": HUMAN, "marker": "D", "linewidth": 0}),
    "with_model": ("With the model", {"color": COLOURS[1], "marker": "o", "linewidth": 0}),
}


class _Columns:
    """One for each question, named at its foot."""

    def __init__(self, names: Sequence[str], left: float) -> None:
        self._rotation = 90 * (len(names) > 5)
        self._labels = [label(one, 30) if self._rotation else label(one, 14, 4) for one in names]
        self.right = max(7.5, left + 0.42 * len(names) + MARGIN) - MARGIN
        self.width = (self.right - left) / max(1, len(names))
        self.middles = left + self.width * (np.arange(len(names)) + 0.5)
        lines = max((one.count("\n") + 1 for one in self._labels), default=0)
        self.foot = 2 * MARGIN + (widest(self._labels) if self._rotation else 0.16 * lines)

    def name(self, drawing: Drawing, bottom: float) -> None:
        for x, words in zip(self.middles, self._labels, strict=True):
            drawing.text(x, bottom + MARGIN, words, va="top", rotation=self._rotation)

    def bars(self, drawing: Drawing, tops: Any, bottoms: Any, colour: str) -> None:
        half = min(0.4, 0.3 * self.width)
        ends = zip(*np.broadcast_arrays(self.middles, tops, bottoms), strict=True)
        drawing.boxes([(x - half, top, x + half, end) for x, top, end in ends], colour)


def irr_overview(results: dict[str, Any], names: Mapping[str, str], run: str | None) -> Figure:
    """Agreement with the majority above; below, alpha between the worst and the best case."""
    questions = {id: results["questions"][id] for id in names if id in results["questions"]}

    def alphas(variant: str) -> Any:
        figures = (one["irr_result"]["krippendorff_alpha"] for one in questions.values())
        return np.array([one[variant] for one in figures], dtype=float)

    lacking = f", without {results['n_missing']:,} missing answers" if results["n_missing"] else ""
    title = label(f"Reliability: {run or 'human coders'}{lacking}", 85)
    left, top = 0.9, title_height(title) + 0.2
    columns = _Columns([names[id] for id in questions], left)
    middle = top + 1.6 * bool(run)
    bottom = middle + 3.4
    foot = bottom + columns.foot
    drawing = Drawing(columns.right + MARGIN, foot + legend_height(3) + MARGIN, title)
    if run:
        shares = np.array([one["majority_agreement"] for one in questions.values()], dtype=float)
        box, axis = (left, top, columns.right, top + 1.2), "Agreement with\nthe majority"
        above = Panel(drawing, box, Span(0, 1, [0, 0.5, 1]), axis, tick_label)
        columns.bars(drawing, above.y(shares), above.y(0), COLOURS[0])
        for x, share in zip(columns.middles, shares, strict=True):
            if not np.isnan(share):
                drawing.text(x, above.y(share) - 0.09, f"{share:.2f}", fontsize=8)

    shown = {key: one for key, one in _ALPHAS.items() if run or key == "without_model"}
    worst, best = alphas("worst_case"), alphas("best_case")
    span = span_of([0, 1, *worst, *np.concatenate(list(map(alphas, shown)))], most_steps=8)
    axis = "Krippendorff's alpha (lines at 0.6 and 0.8)"
    below = Panel(drawing, (left, middle, columns.right, bottom), span, axis, tick_label)
    columns.bars(drawing, below.y(best), below.y(worst), _BAND)
    for y in below.y([0.6, 0.8]):
        drawing.line([left, columns.right], [y, y], **THRESHOLD)
    for variant, (_, style) in shown.items():
        drawing.line(columns.middles, below.y(alphas(variant)), **style)
    columns.name(drawing, bottom)
    band = "Range with one more coder", {"color": _BAND, "linewidth": 7}
    drawing.legend(foot, [*shown.values(), band])
    return drawing.figure


def agreement_heatmap(agreements: pd.DataFrame, names: Mapping[str, str], run: str) -> Figure:
    """`agreements` has a row per text, least agreement first, and a column per question."""
    shown = agreements[[id for id in names if id in agreements]].head(_MOST_TEXTS)
    part = (
        f"the {len(shown)} of {len(agreements):,} texts with least agreement"
        if len(agreements) > len(shown)
        else "by text"
    )
    title, texts = label(f"{run}: {part}", 85), [_middle_cut(str(text)) for text in shown.index]
    # Measuring every label would take as long as drawing it.
    left = 3 * MARGIN + 0.85 * widest(sorted(texts, key=len)[-3:])
    columns = _Columns([names[id] for id in shown.columns], left)
    key = title_height(title) + 0.25
    top = key + 0.4
    bottom = top + _TEXT_HEIGHT * len(shown)
    drawing = Drawing(columns.right + MARGIN, bottom + columns.foot, title)
    colours = colormaps["cividis"]
    drawing.text(
        left, key - 0.12, "Agreement with the human majority (white: no answer)", ha="left"
    )
    drawing.grid(left, key, (0.06, 0.1), colours(np.linspace(0, 1, 50)[None]))
    for share in (0, 0.5, 1):
        drawing.text(left + 3 * share, key + 0.2, tick_label(share))
    drawing.grid(left, top, (columns.width, _TEXT_HEIGHT), colours(shown.to_numpy(dtype=float)))
    for row, text in enumerate(texts):
        y = top + _TEXT_HEIGHT * (row + 0.5)
        drawing.text(left - MARGIN / 2, y, text, ha="right", fontsize=7)
    columns.name(drawing, bottom)
    return drawing.figure


def _middle_cut(text: str) -> str:
    return text if len(text) <= 40 else f"{text[:20]}…{text[-19:]}"
