"""The record of the coders' sample, and the folder in which it lies with their sheets."""

from collections import Counter
from collections.abc import Container
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self

from pydantic import ValidationError, model_validator

from intercoder.errors import UserError
from intercoder.files import spreadsheet_safe, write_csv, write_json
from intercoder.formats.documents import Strict
from intercoder.formats.folders import files_in


class Stratum(Strict):
    """Texts that had an equal chance. Those added to the corpus later get strata of their own."""

    value: str
    texts: list[str]


class Drawn(Strict):
    id: str
    # A position in `Sample.strata`.
    stratum: int
    part: Literal["pilot", "test"]
    coders: list[str] = []


class Sheet(Strict):
    coder: str
    texts: list[str]


class Sample(Strict):
    version: Literal[1] = 1
    seed: int
    by: str | None = None
    equal: bool = False
    # Without a split, every text counts as pilot.
    is_split: bool = False
    # The share of texts that every coder gets.
    overlap: float = 1
    coders: list[str] = []
    texts: list[Drawn] = []
    # By file name.
    sheets: dict[str, Sheet] = {}
    strata: list[Stratum] = []

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        members = {(text, at) for at, one in enumerate(self.strata) for text in one.texts}
        if any((text.id, text.stratum) not in members for text in self.texts):
            raise ValueError("a text is not in its stratum")
        if any(Path(name).name != name for name in self.sheets):
            raise ValueError("a sheet lies outside the folder")
        return self

    def part(self, name: str) -> set[str]:
        return {text.id for text in self.texts if text.part == name}

    def probabilities(self, corpus: Container[str]) -> dict[str, float]:
        """Of each sampled text that the corpus still holds.

        Each stratum's sample is the start of one random order, however often it grew. So it is a
        simple random sample of the stratum, and of any part of it that remains.
        """
        present = [text for text in self.texts if text.id in corpus]
        drawn = Counter(text.stratum for text in present)
        sizes = [sum(text in corpus for text in stratum.texts) for stratum in self.strata]
        return {text.id: drawn[text.stratum] / sizes[text.stratum] for text in present}


@dataclass(frozen=True)
class SampleFolder:
    path: Path

    @property
    def record(self) -> Path:
        return self.path / "sample.json"

    @property
    def table(self) -> Path:
        return self.path / "sample.csv"

    @property
    def sheets(self) -> Path:
        return self.path / "sheets"

    @property
    def adjudication(self) -> Path:
        return self.path / "adjudication"

    def read(self) -> Sample | None:
        if not self.record.exists():
            return None
        try:
            return Sample.model_validate_json(self.record.read_bytes())
        except ValidationError:
            raise UserError(
                f"{self.record}: the file was edited, or comes from a newer Intercoder. Restore it "
                "from a copy, or upgrade."
            ) from None

    def write(self, sample: Sample, corpus: Container[str]) -> None:
        write_json(self.record, sample.model_dump(mode="json"))
        probabilities = sample.probabilities(corpus)
        rows = (
            (
                spreadsheet_safe(text.id),
                spreadsheet_safe(sample.strata[text.stratum].value),
                probabilities.get(text.id, ""),
                text.part if sample.is_split else "",
                "|".join(text.coders),
            )
            for text in sample.texts
        )
        write_csv(self.table, ("text_id", "stratum", "probability", "part", "coders"), rows)


def if_used(folder: Path) -> list[Path]:
    return [folder] if files_in(folder) else []
