"""The share of codes that change under each variant, and the specification curves."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from matplotlib.figure import Figure

from intercoder.report.axis import span_of, tick_label
from intercoder.report.plots.drawing import MARGIN, Drawing, Panel
from intercoder.report.plots.forest import Point, Series, forest
from intercoder.report.plots.room import title_height, widest
from intercoder.report.plots.style import COLOURS, THRESHOLD, label
from intercoder.report.results import Results, grouped
from intercoder.report.robustness import Curve, curves, in_words, varied
from intercoder.study.study import Study

MOST_CURVES = 30
_WIDTH, _PANEL, _LINE = 7.5, 2.4, 0.19
_METHODS = {"model": "model's codes alone", "corrected": "corrected"}
_STYLES = {
    "model": {"color": COLOURS[1], "marker": "s"},
    "corrected": {"color": COLOURS[0], "marker": "o"},
}
_AXES = {"share": "Share", "mean": "Mean", "difference": "Difference", "coefficient": "Coefficient"}


def robustness_plots(results: Results, study: Study) -> Iterator[tuple[str, Figure]]:
    names = {question.id: question.name for question in study.questions}
    for run, rows in grouped(varied(results), "run").items():
        series = [
            Series(
                in_words(variant),
                {r["question_id"]: Point.of(r, "changed_share", "ci_low", "ci_high") for r in own},
            )
            for variant, own in grouped(rows, "variant").items()
        ]
        asked: dict[object, str] = {row["question_id"]: names[row["question_id"]] for row in rows}
        title, axis = f"Codes of {run} that change", "Share of codes, with its 95% interval"
        yield f"changed_{run}", forest(asked, series, title, axis, reach=[0])
    drawn = [curve for curve in curves(results, study.questions) if curve.rows]
    for number, curve in enumerate(drawn[:MOST_CURVES], 1):
        yield f"curve_{number:02}_{curve.title}", _curve(curve)


def _curve(curve: Curve) -> Figure:
    """The estimates in rising order, and under each the choices that gave it."""
    rows, title = curve.rows, label(curve.title, 85)
    choices = [
        (column, value)
        for column in ("method", "variant", "run")
        for value in sorted({row[column] for row in rows}, key=lambda one: (one != "original", one))
        if column != "run" or len({row["run"] for row in rows}) > 1
    ]
    words = {"method": _METHODS.__getitem__, "variant": in_words, "run": "run {}".format}
    labels = [label(words[column](value), 36, 1) for column, value in choices]
    top = title_height(title) + MARGIN
    below = top + _PANEL + 0.25
    gaps = np.cumsum([0, *(a[0] != b[0] for a, b in pairwise(choices))])
    heights = below + _LINE * (np.arange(len(choices)) + gaps / 2)
    drawing = Drawing(_WIDTH, heights[-1] + _LINE + MARGIN, title)
    left, right = max(1.2, 2 * MARGIN + widest(labels)), _WIDTH - MARGIN
    points = np.array([Point.of(row, "estimate", "ci_low", "ci_high") for row in rows])
    span = span_of([*points.flat, *[0] * curve.is_tested], most_steps=6)
    show = (lambda tick: f"{tick_label(100 * tick)}%") if curve.kind == "share" else tick_label
    axis = _AXES[curve.kind] + " in points" * ("percentage points" in rows[0]["note"])
    panel = Panel(drawing, (left, top, right, top + _PANEL), span, f"{axis}, 95% interval", show)
    if curve.is_tested:
        drawing.line([left, right], [panel.y(0)] * 2, **THRESHOLD)
    xs = left + (right - left) * (np.arange(len(rows)) + 0.5) / len(rows)
    for y, words_of_choice in zip(heights, labels, strict=True):
        drawing.text(left - MARGIN / 2, y, words_of_choice, ha="right")
        drawing.line([left, right], [y, y], color="#e4e4e4", linewidth=0.8, zorder=0)
    for method, style in _STYLES.items():
        own = [at for at, row in enumerate(rows) if row["method"] == method]
        value, low, high = panel.y(points[own]).T
        ends = np.column_stack([low, high, np.full(len(own), np.nan)]).ravel()
        drawing.line(xs[own].repeat(3), ends, color=style["color"], linewidth=1.3)
        marks = [
            (xs[at], y)
            for at in own
            for y, (column, chosen) in zip(heights, choices, strict=True)
            if rows[at][column] == chosen
        ]
        x, y = np.array([*zip(xs[own], value, strict=True), *marks]).reshape(-1, 2).T
        drawing.line(x, y, linewidth=0, markersize=4.5, **style)
    return drawing.figure
