"""Each category's share of the corpus, three ways: overall, by group, and over time."""

import itertools
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from intercoder.analysis.codings import Codings
from intercoder.analysis.design import Design
from intercoder.analysis.estimator import FIGURE_COLUMNS, Estimator, Result
from intercoder.analysis.figures import Row, misleading, rounded
from intercoder.analysis.groups import EMPTY, Groups, chosen_reference
from intercoder.analysis.quantities import quantities
from intercoder.stats.resampling import Ints
from intercoder.study.analysis_config import is_period

_OF = ["run", "question_id", "option_id"]
COLUMNS = [*_OF, "group_by", "group", "versus", "method", *FIGURE_COLUMNS]
DIFFERENCE_COLUMNS = [
    *(*_OF, "group_by", "group", "reference", "method"),
    *("difference", "ci_low", "ci_high", "scale", "misleading", "note"),
]
TREND_COLUMNS = [*_OF, "period_by", "period", "group_by", "group", "method", *FIGURE_COLUMNS]
_ALL_PAIRS_UP_TO = 6
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
# More lines than this cannot be read, and would leave no period enough coded texts.
MOST_TREND_GROUPS = 12


@dataclass
class Estimates:
    rows: list[Row] = field(default_factory=list)
    # Each group against its column's reference group.
    differences: list[Row] = field(default_factory=list)


def estimate(
    codings: Codings, groups: Sequence[Groups], design: Design | None, references: Mapping[str, str]
) -> Estimates:
    corpus = np.flatnonzero(codings.has_content)
    members = {"": {"": corpus}} | {one.column: one.members(corpus) for one in groups}
    reference = {
        column: chosen_reference(column, list(texts), references) or _largest(texts)
        for column, texts in members.items()
    }
    found = Estimates()
    for estimator in estimators(codings, design):
        scale = "points" if estimator.quantity.is_share else "units"
        uncorrected: dict[tuple[str, str], tuple[Row, Result]] = {}
        methods = estimator.methods(bool(len(codings.rated)))
        for (run, method), (column, texts_of) in itertools.product(methods, members.items()):
            key = key_of(estimator, run, method) | {"group_by": column}
            results = {g: estimator.estimate(run, method, texts) for g, texts in texts_of.items()}
            for group, versus, result in _with_differences(results):
                found.rows.append(key | {"group": group, "versus": versus} | result.cells())
            for group in (group for group in results if group != reference[column]):
                gap = results[group].minus(results[reference[column]])
                row = key | {"group": group, "reference": reference[column]} | _gap(gap, scale)
                found.differences.append(row)
                if method == "model":
                    uncorrected[column, group] = row, gap
                elif method == "corrected":
                    theirs, their_gap = uncorrected[column, group]
                    if gap.ends and their_gap.ends:
                        theirs["misleading"] = misleading(their_gap.ends, gap.ends)
    return found


def trend_rows(codings: Codings, groups: Sequence[Groups], design: Design | None) -> Iterator[Row]:
    """For each month or year among `groups`: all its texts, and those of each other group."""
    corpus = np.flatnonzero(codings.has_content)
    others = [g for g in groups if not is_period(g.column) and len(g.names) <= MOST_TREND_GROUPS]
    cells: list[tuple[Row, Ints]] = []
    for time in (one for one in groups if is_period(one.column)):
        periods = {name: texts for name, texts in time.members(corpus).items() if name != EMPTY}
        for period in sorted(periods, key=_in_time):
            when: Row = {"period_by": time.column, "period": period}
            cells.append((when | {"group_by": "", "group": ""}, periods[period]))
            for other in others:
                for group, texts in other.members(periods[period]).items():
                    cells.append((when | {"group_by": other.column, "group": group}, texts))
    for estimator in estimators(codings, design) if cells else ():
        methods = estimator.methods(bool(len(codings.rated)))
        for (run, method), (where, texts) in itertools.product(methods, cells):
            result = estimator.estimate(run, method, texts)
            yield key_of(estimator, run, method) | where | result.cells()


def estimators(codings: Codings, design: Design | None) -> Iterator[Estimator]:
    for item in codings.questions:
        for quantity in quantities(item, len(codings.text_ids)):
            yield Estimator(quantity.recalibrated(codings.documents), design, codings.documents)


def key_of(estimator: Estimator, run: str, method: str) -> Row:
    cells = run, estimator.quantity.question_id, estimator.quantity.option_id
    return dict(zip(_OF, cells, strict=True)) | {"method": method}


def _in_time(period: str) -> tuple[list[int], str]:
    """By the year, then by any other number or a month's English name."""
    numbers = sorted(map(int, re.findall(r"\d{1,9}", period)), key=lambda number: number < 1000)
    months = [at for at, name in enumerate(_MONTHS) if name in period.lower()]
    return numbers + months, period


def _largest(members: Mapping[str, Ints]) -> str:
    return max(members, key=lambda group: (group != EMPTY, len(members[group])), default="")


def _gap(gap: Result, scale: str) -> Row:
    times = 100 if scale == "points" else 1
    ends = [rounded(times * end) for end in gap.ends] if gap.ends else [None] * 3
    cells = *ends, scale, "", gap.note
    return dict(zip(DIFFERENCE_COLUMNS[-len(cells) :], cells, strict=True))


def _with_differences(results: dict[str, Result]) -> Iterator[tuple[str, str, Result]]:
    """Each group, then each pair of groups; with many groups, each against the largest."""
    for group, result in results.items():
        yield group, "", result
    largest = max(results, key=lambda group: results[group].n_texts, default="")
    pairs = list(itertools.combinations(results, 2)) if len(results) <= _ALL_PAIRS_UP_TO else []
    for group, versus in pairs or [(group, largest) for group in results if group != largest]:
        yield group, versus, results[group].minus(results[versus])
