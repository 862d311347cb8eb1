"""A forest plot: a row per thing measured, with a point and an interval per series."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure

from intercoder.report.plots.style import COLOURS, HUMAN, MARKERS, label, label_rows, new_figure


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
) -> Figure:
    """`rows` maps each row's key to its label; `marks` are thresholds to draw."""
    legend_lines = -(-len(series) // 3) if len(series) > 1 else 0
    row_height = max(0.36, 0.11 * len(series) + 0.1)
    figure = new_figure(7.5, 1.0 + 0.2 * legend_lines + row_height * max(2, len(rows)))
    axes = figure.subplots()
    label_rows(axes, list(rows.values()))
    nowhere = Point(np.nan, np.nan, np.nan)
    models = 0
    for number, one in enumerate(series):
        value, low, high = np.array([one.points.get(key, nowhere) for key in rows]).reshape(-1, 3).T
        y = np.arange(len(rows)) + (number - (len(series) - 1) / 2) * 0.8 / (len(series) + 0.5)
        colour = HUMAN if one.is_human else COLOURS[models % len(COLOURS)]
        marker = "D" if one.is_human else MARKERS[models % len(MARKERS)]
        models += not one.is_human
        axes.hlines(y, low, high, color=colour, linewidth=1.3)
        axes.plot(
            value, y, marker, color=colour, markersize=4.5, label=" " + label(one.name, 28, 1)
        )
    for row, key in enumerate(rows):
        if all(np.isnan(one.points.get(key, nowhere).value) for one in series):
            axes.text(
                0.02,
                row,
                "undefined",
                transform=axes.get_yaxis_transform(),
                va="center",
                color="#555555",
            )
    for mark in marks:
        axes.axvline(mark, color="#777777", linestyle="--", linewidth=0.8, zorder=1)
    axes.set_xlabel(label(axis, 70))
    figure.suptitle(label(title, 85), x=0.01, ha="left", fontsize=10.5)
    if legend_lines:
        figure.legend(loc="outside lower center", ncols=min(3, len(series)), handletextpad=0)
    return figure
