"""Each regression's coefficients, and shares over time."""

from collections.abc import Iterator
from itertools import cycle, pairwise
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from intercoder.report.axis import span_of, tick_label
from intercoder.report.design_words import among
from intercoder.report.plots.drawing import MARGIN, Drawing, Panel, with_footnote
from intercoder.report.plots.forest import Point, Series, forest
from intercoder.report.plots.room import legend_height, title_height, widest
from intercoder.report.plots.style import COLOURS, MARKERS, label
from intercoder.report.regressions import METHODS, fitted
from intercoder.report.results import Results, Row
from intercoder.report.trends import Trend, trends
from intercoder.study.study import Study

_MOST_TREND_PLOTS = 40
_DOTTED: dict[str, Any] = {"color": "#555555", "linestyle": ":", "linewidth": 1}


def coefficient_plots(results: Results, study: Study) -> Iterator[tuple[str, Figure]]:
    for number, one in enumerate(fitted(study, results), 1):
        labels: dict[object, str] = dict(enumerate(one.terms))
        if len(labels) > 1 and labels[0] == "Intercept":
            del labels[0]
        series = [
            Series(
                column.title,
                {
                    at: Point.of(r, "estimate", "ci_low", "ci_high")
                    for at, r in enumerate(column.rows)
                },
                column.method == "humans",
            )
            for column in one.columns
        ]
        unit = "Log odds" if one.settings.family == "logistic" else "Coefficient"
        figure = forest(labels, series, one.settings.formula, f"{unit}, with 95% interval", [0])
        yield (
            f"coefficients_{number}_{one.name}",
            with_footnote(figure, f"The fit is of {one.base}." * bool(one.base)),
        )


def trend_plots(results: Results, study: Study) -> Iterator[tuple[str, Figure]]:
    found = trends(results, study.questions, list(study.runs))
    for number, one in zip(range(1, _MOST_TREND_PLOTS + 1), found, strict=False):
        parts = "trend", str(number), one.question.id, one.rows[0]["option_id"], one.group_by
        yield (
            "_".join(filter(None, parts)),
            _trend(one, among(one.question, one.rows[0]["base"], study.questions)),
        )


def _trend(trend: Trend, base: str) -> Figure:
    def points(line: dict[str, Row]) -> Any:
        columns = "estimate", "ci_low", "ci_high"
        nowhere = dict.fromkeys(columns, "")
        return np.array([Point.of(line.get(one, nowhere), *columns) for one in trend.periods]).T

    lines = {group: points(line) for group, line in trend.lines.items()}
    uncorrected = {group: points(line)[0] for group, line in trend.uncorrected.items()}
    title = ": ".join(filter(None, [trend.question.name, trend.option]))
    title += (
        f", by {trend.group_by}" * bool(trend.group_by)
        + f"{base} ({METHODS[trend.method].lower()})"
    )
    title = label(title, 85)
    gaps = f"\nNo figure for {trend.gaps} of {len(trend.rows)} points; trends.csv says why."
    left, top, right = 0.9, title_height(title) + 0.15, 7.4
    bottom = top + 2.8
    foot = bottom + 0.55 + 0.15 * bool(trend.gaps)
    drawing = Drawing(right + MARGIN, foot + legend_height(len(lines) + 1) + MARGIN, title)
    values = [value for one in (*lines.values(), *uncorrected.values()) for value in one.flat]
    panel = Panel(
        drawing,
        (left, top, right, bottom),
        span_of([0] * bool(trend.option) + values),
        f"{'Share' if trend.option else 'Mean'}, with 95% interval",
        (lambda tick: f"{tick_label(tick * 100)}%") if trend.option else tick_label,
    )
    along = trend.places
    x = np.interp(along, [along[0], along[-1]], [left + 0.4, right - 0.4])
    periods, named_at = [label(period, 14, 1) for period in trend.periods], -np.inf
    for place, period in zip(x, periods, strict=True):
        if place - named_at > widest(periods) + 0.15:
            drawing.text(place, bottom + 0.17, period)
            named_at = place
    axis = label(trend.period_by) + gaps * bool(trend.gaps)
    drawing.text((left + right) / 2, bottom + 0.3, axis, va="top")

    legend = []
    for (group, line), colour, marker in zip(lines.items(), cycle(COLOURS), cycle(MARKERS)):
        value, low, high = panel.y(line)
        corners = np.column_stack([x, low, x, high]).reshape(-1, 2, 2)
        band = [[*one, *other[::-1]] for one, other in pairwise(corners)]
        drawing.shapes(
            [one for one in band if np.isfinite(one).all()], colour, alpha=0.15, antialiased=False
        )
        # A period between two gaps has no band.
        ends = np.column_stack([low, high, np.full(len(x), np.nan)]).ravel()
        drawing.line(x.repeat(3), ends, color=colour, alpha=0.35, linewidth=1)
        style: dict[str, Any] = {"color": colour, "marker": marker, "markersize": 4}
        drawing.line(x, value, **style)
        legend.append((group or METHODS[trend.method], style))
        if group in uncorrected:
            drawing.line(x, panel.y(uncorrected[group]), **_DOTTED | {"color": colour})
    drawing.legend(foot, legend + [(METHODS["model"], _DOTTED)] * bool(uncorrected))
    return drawing.figure
