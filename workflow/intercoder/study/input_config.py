"""The config's keys for texts, codebook and ratings."""

from pathlib import Path
from typing import Annotated, Literal

import webencodings
from pydantic import BeforeValidator, Field, field_validator

from intercoder.study.codebook import Strings, as_list
from intercoder.study.documents import Strict

Paths = Annotated[list[Path], BeforeValidator(as_list)]


class InputSettings(Strict):
    texts: Path | None = None
    id_column: str | None = None
    text_column: Strings = []
    text_count: int | None = Field(default=None, ge=1)
    encoding: str = "utf-8"

    codebook: Path | None = None
    questions: Strings = []

    ratings: Paths = []
    gold: Paths = []
    unknown_options: Literal["error", "keep", "drop"] = "error"

    @field_validator("encoding")
    @classmethod
    def _is_known(cls, encoding: str) -> str:
        if webencodings.lookup(encoding) is None:
            raise ValueError("unknown encoding; examples are utf-8, windows-1252 and gbk")
        return encoding
