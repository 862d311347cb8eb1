"""Each regression's coefficients, and shares over time."""

from collections.abc import Iterator

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from intercoder.report.plots.forest import Point, Series, forest
from intercoder.report.plots.style import COLOURS, MARKERS, label, new_figure
from intercoder.report.regressions import METHODS, fitted
from intercoder.report.results import Results, Row
from intercoder.report.trends import Trend, places, trends
from intercoder.study.study import Study

_MOST_TREND_PLOTS = 40
_MOST_TICKS = 12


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
        yield f"coefficients_{number}_{one.name}", figure


def trend_plots(results: Results, study: Study) -> Iterator[tuple[str, Figure]]:
    found = trends(results, study.questions, list(study.runs))
    for number, one in zip(range(1, _MOST_TREND_PLOTS + 1), found, strict=False):
        parts = "trend", str(number), one.question.id, one.rows[0]["option_id"], one.group_by
        yield "_".join(filter(None, parts)), _trend(one)


def _trend(trend: Trend) -> Figure:
    figure = new_figure(7.5, 4)
    axes = figure.subplots()
    x = places(trend.periods)

    def points(line: dict[str, Row]) -> np.ndarray[tuple[int, ...], np.dtype[np.float64]]:
        columns = "estimate", "ci_low", "ci_high"
        nowhere = dict.fromkeys(columns, "")
        return np.array([Point.of(line.get(one, nowhere), *columns) for one in trend.periods]).T

    for number, (group, line) in enumerate(trend.lines.items()):
        colour, marker = COLOURS[number % len(COLOURS)], MARKERS[number % len(MARKERS)]
        value, low, high = points(line)
        axes.fill_between(x, low, high, color=colour, alpha=0.15, linewidth=0)
        # A period between two gaps has no band.
        axes.vlines(x, low, high, color=colour, alpha=0.35, linewidth=1)
        name = " " + label(group or METHODS[trend.method], 28, 1)
        axes.plot(x, value, color=colour, marker=marker, markersize=4, label=name)
        if group in trend.uncorrected:
            axes.plot(x, points(trend.uncorrected[group])[0], ":", color=colour, linewidth=1)
    if trend.uncorrected:
        axes.plot([], [], ":", color="#555555", label=" " + METHODS["model"])
    step = -(-len(x) // _MOST_TICKS)
    axes.set_xticks(x[::step], trend.periods[::step], rotation=45 * (len(x) > 6))
    if trend.option:
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    gaps = f"\nNo figure for {trend.gaps} of {len(trend.rows)} points; trends.csv says why."
    axes.set_xlabel(label(trend.period_by) + gaps * bool(trend.gaps))
    axes.set_ylabel(f"{'Share' if trend.option else 'Mean'}, with 95% interval")
    title = ": ".join(filter(None, [trend.question.name, trend.option]))
    title += f", by {trend.group_by}" * bool(trend.group_by) + f" ({METHODS[trend.method].lower()})"
    figure.suptitle(label(title, 85), x=0.01, ha="left", fontsize=10.5)
    figure.legend(loc="outside lower center", ncols=min(4, len(trend.lines) + 1))
    return figure
