"""The config's keys for texts, codebook, ratings and the coders' sample."""

from pathlib import Path
from typing import Annotated, Literal

import webencodings
from pydantic import AfterValidator, BeforeValidator, Field

from intercoder.study.codebook import Strings, as_list
from intercoder.study.decoding import DEFAULT_ENCODING
from intercoder.study.documents import Strict

# Editors save these as UTF-8, whatever code page the study's spreadsheet program uses.
_UNICODE_SUFFIXES = (".yaml", ".yml", ".json", ".jsonl", ".ndjson", ".j2")


def _known_encoding(encoding: str) -> str:
    if webencodings.lookup(encoding) is None:
        raise ValueError("unknown encoding; examples are utf-8, windows-1252 and gbk")
    return encoding


Paths = Annotated[list[Path], BeforeValidator(as_list)]
Encoding = Annotated[str, AfterValidator(_known_encoding)]
DateOrder = Literal["dmy", "mdy", "ymd"]
ExportFormat = Literal["csv", "xlsx", "sav", "dta"]


class InputSettings(Strict):
    texts: Path | None = None
    id_column: str | None = None
    text_column: Strings = []
    text_count: int | None = Field(default=None, ge=1)
    date_column: str | None = None
    date_order: DateOrder | None = None
    encoding: Encoding = DEFAULT_ENCODING
    # By file or folder.
    encodings: dict[str, Encoding] = {}

    codebook: Path | None = None
    questions: Strings = []

    ratings: Paths = []
    gold: Paths = []
    unknown_options: Literal["error", "keep", "drop"] = "error"
    empty_choice: Literal["none", "missing"] | None = None

    # The folder need not exist.
    sample: Path = Path("resources/sample")
    split: Literal["pilot", "test", "all"] = "pilot"
    exports: Annotated[list[ExportFormat], BeforeValidator(as_list)] | None = None

    def encoding_of(self, file: Path | str) -> str:
        for named in sorted(self.encodings, key=len, reverse=True):
            if Path(file).absolute().is_relative_to(Path(named).absolute()):
                return self.encodings[named]
        return DEFAULT_ENCODING if str(file).lower().endswith(_UNICODE_SUFFIXES) else self.encoding
