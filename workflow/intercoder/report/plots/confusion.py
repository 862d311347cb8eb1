"""Confusion matrices of a run against the humans' majority."""

from collections.abc import Sequence

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure

from intercoder.report.plots.drawing import MARGIN, Drawing
from intercoder.report.plots.room import title_height, widest
from intercoder.report.plots.style import label
from intercoder.report.results import is_weighted
from intercoder.study.codebook import Question

_CELL = 0.38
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
        keys = [(row["option_id"], _OUTCOMES[row["reference"], row["model"]]) for row in rows]
        down, across = list(names), list(_OUTCOMES.values())
    else:
        keys = [(row["reference"], row["model"]) for row in rows]
        down = across = list(dict.fromkeys(row["reference"] for row in rows))
    cells = {key: float(row["weighted_count"]) for key, row in zip(keys, rows, strict=True)}
    weighted = is_weighted(rows)
    counts = np.array([[cells[row, column] for column in across] for row in down])
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)

    title = label(f"{question.name}: {run}{' (weighted)' * weighted}", 60)
    beside, below = ([label(names.get(one, one), 30) for one in side] for side in (down, across))
    upright = widest(below) < 0.9
    cell = 0.95 if upright else _CELL
    left, top = 0.55 + widest(beside), title_height(title)
    right, bottom = left + cell * len(across), top + _CELL * len(down)
    foot = bottom + 0.3 + (0.1 if upright else widest(below))
    drawing = Drawing(max(right, 1.2 * widest([title]), left + 3) + 2 * MARGIN, foot + 0.2, title)
    xs, ys = left + cell * np.arange(len(across)), top + _CELL * np.arange(len(down))
    drawing.grid(left, top, (cell, _CELL), colormaps["Blues"](shares))
    for row, column in zip(*counts.nonzero(), strict=True):
        colour = "white" if shares[row, column] > 0.55 else "black"
        count = f"{counts[row, column]:,.{int(weighted)}f}"
        drawing.text(xs[column] + cell / 2, ys[row] + _CELL / 2, count, color=colour)
    for y, words in zip(ys + _CELL / 2, beside, strict=True):
        drawing.text(left - MARGIN, y, words, ha="right")
    for x, words in zip(xs + cell / 2, below, strict=True):
        drawing.text(x, bottom + MARGIN, words, va="top", rotation=0 if upright else 90)
    if question.kind.is_set:
        drawing.text((left + right) / 2, foot, "Texts on which the option was chosen by")
    else:
        drawing.text((left + right) / 2, foot, "Model")
        drawing.text(0.25, (top + bottom) / 2, "Human\nmajority", rotation=90)
    return drawing.figure
