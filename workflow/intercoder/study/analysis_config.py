"""The config's keys for the statistics and the exports."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from intercoder.formats.documents import Strict
from intercoder.study.model_config import NoneIsEmpty
from intercoder.study.question import Strings, as_list

ExportFormat = Literal["csv", "xlsx", "sav", "dta"]


class AltTest(Strict):
    epsilon: float = Field(default=0.2, ge=0, lt=1)
    ordinal: Literal["distance", "match"] = "distance"


class Estimates(Strict):
    by: Strings = []
    probability_column: str | None = None
    stratum_column: str | None = None


class AnalysisSettings(Strict):
    seed: int = Field(default=1, ge=0)
    resamples: int = Field(default=1000, ge=0, le=100_000)
    alt_test: Annotated[AltTest, NoneIsEmpty] = AltTest()
    estimates: Annotated[Estimates, NoneIsEmpty] = Estimates()
    exports: Annotated[list[ExportFormat], BeforeValidator(as_list)] | None = None

    @property
    def analysed_columns(self) -> list[str]:
        """The metadata that these settings name."""
        wanted = self.estimates
        return list(filter(None, [*wanted.by, wanted.probability_column, wanted.stratum_column]))
