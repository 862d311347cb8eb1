"""Confusion matrices of a run against the humans' majority."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from intercoder.report.plots.style import label, new_figure, shade_cells
from intercoder.study.codebook import Question

_OUTCOMES = {
    ("True", "True"): "Both",
    ("True", "False"): "Humans only",
    ("False", "True"): "Model only",
    ("False", "False"): "Neither",
}


def confusion_matrix(rows: Sequence[dict[str, str]], question: Question, run: str) -> Figure:
    """For multiple choice, each option's two-by-two table is one row."""
    names = {option.id: option.name for option in question.options}
    if question.kind.is_set:
        cells = {
            (r["option_id"], _OUTCOMES[r["reference"], r["model"]]): int(r["count"]) for r in rows
        }
        down, across = list(names), list(_OUTCOMES.values())
    else:
        cells = {(row["reference"], row["model"]): int(row["count"]) for row in rows}
        down = across = list(dict.fromkeys(row["reference"] for row in rows))
    counts = np.array([[cells[row, column] for column in across] for row in down])
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)

    labels = [label(names.get(one, one), 30) for one in across]
    upright = max(map(len, labels)) <= 11
    cell = 0.95 if upright else 0.42
    figure = new_figure(
        max(6.0, 3.0 + cell * len(across)), (1.3 if upright else 3.0) + 0.42 * len(down)
    )
    axes = figure.subplots()
    shade_cells(axes, shares, "Blues")
    for (row, column), count in np.ndenumerate(counts):
        if count:
            colour = "white" if shares[row, column] > 0.55 else "black"
            axes.text(
                column, row, f"{count:,}", ha="center", va="center", color=colour, in_layout=False
            )
    axes.set_xticks(range(len(across)), labels, rotation=0 if upright else 90)
    axes.set_yticks(range(len(down)), [label(names.get(one, one), 30) for one in down])
    if question.kind.is_set:
        axes.set_xlabel("Texts on which the option was chosen by")
    else:
        axes.set(xlabel="Model", ylabel="Human majority")
    figure.suptitle(label(f"{question.name}: {run}", 65), x=0.01, ha="left", fontsize=10.5)
    return figure
