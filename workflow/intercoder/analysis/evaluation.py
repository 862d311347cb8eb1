"""Codings in, tables of figures out. The steps, the audit and the Python API all start here."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from intercoder.analysis import (
    calibration,
    coders,
    confusion,
    documents,
    estimates,
    evenness,
    regressions,
    reliability,
    replacement,
    runs,
)
from intercoder.analysis.codings import Codings
from intercoder.analysis.design import Design
from intercoder.analysis.estimates import Estimates
from intercoder.analysis.figures import Row
from intercoder.analysis.groups import Cells, Groups
from intercoder.analysis.regressions import Analysis
from intercoder.analysis.reliability import Figures
from intercoder.stats.resampling import Resamples
from intercoder.study.analysis_config import AltTest, Regression


class Rows(NamedTuple):
    columns: Sequence[str]
    rows: Iterable[Row]


@dataclass(frozen=True)
class Evaluation:
    """Each table of results is a method of that name, computed when it is asked for."""

    codings: Codings
    resample_count: int = 1000
    seed: int = 1
    test_settings: AltTest = field(default_factory=AltTest)
    # For each metadata column to estimate by, every unit's value.
    groups: Mapping[str, Cells] = field(default_factory=dict)
    design: Design | None = None
    # The pairs of runs whose differing answers are listed.
    compared: Sequence[tuple[str, str]] = ()
    # The regressions by name, and each unit's value in the columns that they may name.
    formulas: Mapping[str, Regression] = field(default_factory=dict)
    metadata: Mapping[str, Cells] = field(default_factory=dict)
    # For a column, the group that the others are compared with.
    references: Mapping[str, str] = field(default_factory=dict)

    @cached_property
    def resamples(self) -> Resamples:
        return self.codings.resamples(self.resample_count, self.seed)

    @cached_property
    def _figures(self) -> Figures:
        return reliability.reliability(self.codings, self.resamples, self.seed)

    @cached_property
    def _tests(self) -> list[tuple[Row, list[Row]]]:
        given = self.codings, self._figures, self.resamples, self.test_settings
        return list(replacement.replacement_rows(*given))

    @cached_property
    def _groups(self) -> list[Groups]:
        return [Groups.of(column, cells) for column, cells in self.groups.items()]

    @cached_property
    def _estimates(self) -> Estimates:
        return estimates.estimate(self.codings, self._groups, self.design, self.references)

    @cached_property
    def _analyses(self) -> list[Analysis]:
        given = self.codings, self.metadata, self.design, self.references, self.seed
        return [Analysis(name, one, *given) for name, one in self.formulas.items()]

    def _resampled(
        self, columns: Sequence[str], rows_of: Callable[[Codings, Resamples], Iterable[Row]]
    ) -> Rows:
        return Rows(columns, rows_of(self.codings, self.resamples))

    def reliability(self) -> Rows:
        return Rows(reliability.COLUMNS, reliability.reliability_rows(self._figures))

    def alt_test(self) -> Rows:
        return Rows(replacement.COLUMNS, (row for row, _ in self._tests))

    def alt_test_coders(self) -> Rows:
        return Rows(replacement.CODER_COLUMNS, (row for _, rows in self._tests for row in rows))

    def coder_pairs(self) -> Rows:
        return self._resampled(coders.PAIR_COLUMNS, coders.pair_rows)

    def leave_one_out(self) -> Rows:
        return self._resampled(coders.LEAVE_OUT_COLUMNS, coders.leave_one_out_rows)

    def confusion(self) -> Rows:
        return Rows(confusion.COLUMNS, confusion.confusion_rows(self.codings))

    def ranking(self) -> Rows:
        return Rows(runs.RANKING_COLUMNS, runs.ranking_rows(self.codings, self._figures))

    def differences(self) -> Rows:
        rows = runs.difference_rows(self.codings, self._figures, self.resamples)
        return Rows(runs.DIFFERENCE_COLUMNS, rows)

    def changed_answers(self) -> Rows:
        return Rows(runs.CHANGE_COLUMNS, runs.change_rows(self.codings, self.compared))

    def calibration(self) -> Rows:
        return self._resampled(calibration.CALIBRATION_COLUMNS, calibration.calibration_rows)

    def confidence(self) -> Rows:
        return self._resampled(calibration.CONFIDENCE_COLUMNS, calibration.confidence_rows)

    def estimates(self) -> Rows:
        return Rows(estimates.COLUMNS, self._estimates.rows)

    def group_differences(self) -> Rows:
        return Rows(estimates.DIFFERENCE_COLUMNS, self._estimates.differences)

    def trends(self) -> Rows:
        rows = estimates.trend_rows(self.codings, self._groups, self.design)
        return Rows(estimates.TREND_COLUMNS, rows)

    def document_estimates(self) -> Rows:
        given = self.codings, self._groups, self.design
        rows = () if self.codings.documents is None else documents.document_rows(*given)
        return Rows(documents.COLUMNS, rows)

    def regressions(self) -> Rows:
        return Rows(regressions.COLUMNS, (row for one in self._analyses for row in one.rows()))

    def model_errors(self) -> Rows:
        rows = evenness.evenness_rows(self.codings, self._groups, self._analyses, self.design)
        return Rows(evenness.COLUMNS, rows)


evaluate = Evaluation
