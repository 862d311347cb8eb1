"""The config's keys for ratings, and for the coders' sample."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import BeforeValidator

from intercoder.formats.documents import Strict
from intercoder.study.question import as_list

Paths = Annotated[list[Path], BeforeValidator(as_list)]


class RatingSettings(Strict):
    ratings: Paths = []
    gold: Paths = []
    unknown_options: Literal["error", "keep", "drop"] = "error"
    empty_choice: Literal["none", "missing"] | None = None

    # The folder need not exist.
    sample: Path = Path("resources/sample")
    split: Literal["pilot", "test", "all"] = "pilot"
