"""A forest plot: a row per thing measured, with a point and an interval per series."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import cycle, pairwise
from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure
from matplotlib.markers import TICKDOWN

from intercoder.report.axis import span_of, tick_label
from intercoder.report.plots.drawing import MARGIN, Drawing
from intercoder.report.plots.room import legend_height, title_height, widest
from intercoder.report.plots.style import COLOURS, HUMAN, MARKERS, THRESHOLD, label

MOST_ROWS = 120
_WIDTH, _HEADING = 7.5, 0.3


class Point(NamedTuple):
    value: float
    low: float
    high: float

    @classmethod
    def of(cls, row: Mapping[str, str], *columns: str) -> "Point":
        return cls(
            *(float(row[column] or "nan") for column in columns or ("value", "ci_low", "ci_high"))
        )


class Series(NamedTuple):
    name: str
    # By the key of the plot's row.
    points: Mapping[Any, Point]
    is_human: bool = False


def forest(
    rows: Mapping[object, str],
    series: Sequence[Series],
    title: str,
    axis: str,
    marks: Sequence[float] = (),
    reach: Sequence[float] = (),
    headings: Mapping[object, str] | None = None,
) -> Figure:
    """`rows` maps each row's key to its label. `marks` are thresholds to draw.

    The axis holds every point and mark, and the values in `reach`. Rows that follow each other
    with the same one of `headings` stand under it.
    """
    cut = f" (the first {MOST_ROWS} of {len(rows)} rows)" if len(rows) > MOST_ROWS else ""
    title, axis, keys = label(title + cut, 85), label(axis, 64), list(rows)[:MOST_ROWS]
    labels = [label(rows[key], 48) for key in keys]
    nowhere = Point(np.nan, np.nan, np.nan)
    # series × rows × (value, low, high)
    points = np.array([[one.points.get(key, nowhere) for key in keys] for one in series], float)
    points = points.reshape(len(series), len(keys), 3)
    span = span_of([*points.flat, *marks, *reach], most_steps=8)

    has_two_lines = any("\n" in one for one in labels)
    row_height = max(0.36 if has_two_lines else 0.24, 0.1 * len(series) + 0.06)
    above = [(headings or {}).get(key, "") for key in keys]
    starts = np.array([one != last for last, one in pairwise(["", *above])], dtype=bool)
    top = title_height(title)
    middles = top + row_height * (np.arange(len(keys)) + 0.5) + _HEADING * starts.cumsum()
    bottom = top + row_height * len(keys) + _HEADING * starts.sum()
    below_axis = bottom + 0.5 + 0.15 * axis.count("\n")
    styles = list(_styles(series))
    names = [one.name for one in series if one.name]
    drawing = Drawing(_WIDTH, below_axis + legend_height(len(names)) + MARGIN, title)
    drawing.legend(below_axis, zip(names, styles, strict=False))
    left, right = min(4.5, 2 * MARGIN + widest(labels)), _WIDTH - MARGIN

    def x_of(values: Any) -> Any:
        share = (np.asarray(values, float) - span.start) / (span.end - span.start)
        return left + 0.25 + share * (right - left - 0.5)

    for at in np.flatnonzero(starts):
        y, words = middles[at] - row_height / 2 - 0.11, label(above[at], 85, 1)
        drawing.text(MARGIN, y, words, ha="left", fontweight="bold")
    shaded = [(left, y - row_height / 2, right, y + row_height / 2) for y in middles[::2]]
    drawing.boxes(shaded, "#f3f3f3")
    for y, words, values in zip(middles, labels, points[:, :, 0].T, strict=True):
        drawing.text(left - MARGIN / 2, y, words, ha="right")
        if np.isnan(values).all():
            drawing.text(left + MARGIN, y, "undefined", ha="left", color="#555555")
    for x in x_of(marks):
        drawing.line([x, x], [top, bottom], **THRESHOLD)

    ticks = x_of(span.ticks)
    drawing.line([left, right], [bottom, bottom], color="black", linewidth=0.8)
    drawing.line(ticks, np.full(len(ticks), bottom), color="black", linewidth=0, marker=TICKDOWN)
    for x, tick in zip(ticks, span.ticks, strict=True):
        drawing.text(x, bottom + 0.17, tick_label(tick))
    drawing.text((left + right) / 2, bottom + 0.3, axis, va="top")

    for number, style in enumerate(styles):
        y = middles + (number - (len(series) - 1) / 2) * row_height * 0.8 / (len(series) + 0.5)
        value, low, high = x_of(points[number]).T
        ends = np.column_stack([low, high, np.full(len(y), np.nan)]).ravel()
        drawing.line(ends, y.repeat(3), color=style["color"], linewidth=1.3)
        drawing.line(value, y, **style)
    return drawing.figure


def _styles(series: Sequence[Series]) -> Iterator[dict[str, Any]]:
    of_models = zip(cycle(COLOURS), cycle(MARKERS))
    for one in series:
        colour, marker = (HUMAN, "D") if one.is_human else next(of_models)
        yield {"color": colour, "marker": marker, "markersize": 4.5, "linewidth": 0}
