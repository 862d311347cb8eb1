"""Shares and means over time: in each period, and as one slope."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from intercoder.analysis.codings import Codings
from intercoder.analysis.estimates import OF, estimated, is_trend
from intercoder.analysis.estimator import FIGURE_COLUMNS, Cell
from intercoder.analysis.figures import Row, rounded
from intercoder.analysis.formula import Formula
from intercoder.analysis.formula_variables import Coded, Values, Variables
from intercoder.analysis.groups import EMPTY, Groups
from intercoder.analysis.multiplicity import TEST_COLUMNS, Claim, Test, contrast
from intercoder.analysis.regressions import Analysis
from intercoder.study.analysis_config import is_period

COLUMNS = [*OF, "period_by", "period", "group_by", "group", "method", *FIGURE_COLUMNS]
_AS_IN_REGRESSIONS = ["run", "method", "note", "base", "cluster", "p_value", *TEST_COLUMNS]
SLOPE_COLUMNS = [
    *(*OF, "period_by", "method", "slope", "ci_low", "ci_high", "scale", "per"),
    *_AS_IN_REGRESSIONS[2:],
]
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
# More lines than this cannot be read, and would leave no period enough coded texts.
MOST_TREND_GROUPS = 12


def trend_rows(codings: Codings, groups: Sequence[Groups]) -> Iterator[Row]:
    """For each month or year among `groups`: all its texts, and those of each other group."""
    corpus, design = np.flatnonzero(codings.has_content), codings.design
    others = [g for g in groups if not is_period(g.column) and len(g.names) <= MOST_TREND_GROUPS]
    clusterings = {g.column: design.clustering(g.column, len({*g.names} - {EMPTY})) for g in others}
    overall, where, cells = design.clustering(), list[Row](), list[Cell]()
    for time in (one for one in groups if is_period(one.column)):
        periods = {name: texts for name, texts in time.members(corpus).items() if name != EMPTY}
        for period in sorted(periods, key=_in_time):
            when: Row = {"period_by": time.column, "period": period}
            where.append(when | {"group_by": "", "group": ""})
            cells.append(Cell(periods[period], overall))
            for other in others:
                for group, texts in other.members(periods[period]).items():
                    where.append(when | {"group_by": other.column, "group": group})
                    cells.append(Cell(texts, clusterings[other.column]))
    for item in codings.questions if cells else ():
        for figures in estimated(codings, item, cells):
            for place, result in zip(where, figures.results, strict=True):
                yield figures.key | place | result.cells()


def slopes(codings: Codings, groups: Sequence[Groups], seed: int) -> tuple[list[Row], list[Test]]:
    """The linear regression of each option or number on time."""
    rows, tests = list[Row](), list[Test]()
    formula = Formula("answer ~ time")
    for time in filter(is_trend, groups):
        periods = sorted(set(time.names) - {EMPTY}, key=_in_time)
        place = dict(zip(periods, places(periods), strict=True))
        per = "year" if place[periods[0]] >= 1000 else time.column
        times = Values(np.array([place.get(name, np.nan) for name in time.names])[time.codes])
        for question in (item.question for item in codings.questions):
            for option in [""] if question.kind.is_number else question.option_ids:
                variables = Variables(formula, {"answer": Coded(question, option)}, {"time": times})
                claim, factor = Claim(question.id, option, time.column), 100 if option else 1
                for fit in Analysis("", variables, "linear", codings, {}, seed).rows:
                    if fit["term"] != "time":
                        continue
                    ends = (fit[column] for column in ("estimate", "ci_low", "ci_high"))
                    slope, low, high = (
                        rounded(factor * e) if isinstance(e, float) else None for e in ends
                    )
                    row = {column: fit[column] for column in _AS_IN_REGRESSIONS} | {
                        **{"question_id": question.id, "option_id": option, "per": per},
                        **{"period_by": time.column, "scale": "points" if option else "units"},
                        **{"slope": slope, "ci_low": low, "ci_high": high},
                    }
                    rows.append(row)
                    if slope is not None:
                        same = contrast(claim, question, codings.design)
                        tests.append(Test(row, (claim,), same, slope))
    return rows, tests


def places(periods: Sequence[str]) -> list[float]:
    """On an axis of time, so that a month or year without texts leaves a gap."""
    dates = [re.fullmatch(r"(\d{1,4})(?:-(\d\d))?", period) for period in periods]
    found = [int(date[1]) + int(date[2] or 0) / 12 for date in dates if date]
    is_in_order = len(found) == len(periods) and found == sorted(set(found))
    return found if is_in_order else list(map(float, range(len(periods))))


def _in_time(period: str) -> tuple[list[int], str]:
    """By the year, then by any other number or a month's English name."""
    numbers = sorted(map(int, re.findall(r"\d{1,9}", period)), key=lambda number: number < 1000)
    months = [at for at, name in enumerate(_MONTHS) if name in period.lower()]
    return numbers + months, period
