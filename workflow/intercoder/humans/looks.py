"""Every look that was taken at a study's results: which ratings, wording and runs it showed.

They lie with the cache, so deleting results keeps them. docs/methods.md describes the format.
"""

import datetime
import hashlib
import heapq
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from intercoder.coding import tried
from intercoder.files import digest, file_digest, json_line, read_csv, replacing, write_text
from intercoder.humans.wording import INSTRUCTIONS, Wording

ANSWER_COLUMNS = ("text_id", "mark", "question_id", "status", "answer")
# How many unrated texts a look names, by which a study without ratings finds its own.
_TELLING_TEXTS = 32

# By text id, a short digest of its content; empty where the study does not hold the text.
Marks = Mapping[str, str]


class _Stored(BaseModel):
    """Keys that a later release adds are passed over."""

    model_config = ConfigDict(frozen=True)


class SeenRun(_Stored):
    # A digest of the configuration, which the record of what was tried holds in full.
    configuration: str
    # For a run from a file, the digest of its answers.
    file: str = ""
    # The table of its answers.
    answers: str = ""

    @property
    def trial(self) -> tuple[str, str]:
        return self.configuration, self.file

    @property
    def version(self) -> str:
        """Rewording the codebook changes a model's run, but not a file of answers."""
        return self.file or self.configuration


class Look(_Stored):
    format: Literal[1] = 1
    time: str = ""
    wording: Wording
    # By question, each merged option with the one that it counted for.
    merged: dict[str, dict[str, str]] = {}
    # What tells the coders' sample from another one, and how large it was.
    sample: str = ""
    sample_size: int = 0
    # The texts whose ratings were in the figures, with their marks, and a few others.
    rated: dict[str, str] = {}
    others: dict[str, str] = {}
    coders: list[str] = []
    # The table of all ratings that were not sealed.
    ratings: str = ""
    # Among the coders, the mean over questions.
    alpha: float | None = None
    runs: dict[str, SeenRun] = {}
    # No figures were shown, but a sealed test part's ratings were, for adjudication.
    unsealed: bool = False

    def is_about(self, questions: Collection[str], marks: Marks, coders: Collection[str]) -> bool:
        """Studies may share a cache, a codebook and ids such as 1, 2, 3; they differ in texts."""
        if not any(part in questions for part in self.wording if part != INSTRUCTIONS):
            return False
        shares_coder = any(coder in coders for coder in self.coders)
        return any(
            mark == marks[text] if mark and marks[text] else shares_coder
            for text, mark in (self.rated | self.others).items()
            if text in marks
        )


def mark_of(text: str) -> str:
    is_tidy = text.isprintable() and "  " not in text
    content = (text.strip() if is_tidy else " ".join(text.split())).encode(errors="replace")
    return hashlib.sha256(content).hexdigest()[:8] if content else ""


def telling_texts(marks: Marks) -> dict[str, str]:
    """Those with the lowest marks, and then those without one. Ids settle a tie."""
    lowest = heapq.nsmallest(_TELLING_TEXTS, ((mark or "~", text) for text, mark in marks.items()))
    return {text: marks[text] for _, text in lowest}


@dataclass(frozen=True)
class Looks:
    """Files are written once and named by their content, so copying caches merges them."""

    cache: Path

    def about(
        self, questions: Collection[str], marks: Marks, coders: Collection[str]
    ) -> dict[Path, Look]:
        """Oldest first."""
        found = {}
        for path in sorted((self.cache / tried.FOLDER / "looks").glob("[!.]*.json")):
            with suppress(ValidationError):
                look = Look.model_validate_json(path.read_bytes())
                if look.is_about(questions, marks, coders):
                    found[path] = look
        return dict(sorted(found.items(), key=lambda item: item[1].time))

    def add(self, look: Look, earlier: Sequence[Look]) -> None:
        """Unless it shows what the last one did."""
        if earlier and earlier[-1].model_copy(update={"time": ""}) == look:
            return
        now = datetime.datetime.now(datetime.UTC).isoformat()
        content = look.model_dump(mode="json") | {"time": now}
        path = self.cache / tried.FOLDER / "looks" / f"{digest(content)[:20]}.json"
        write_text(path, json_line(content))

    def table(self, name: str) -> Path:
        return self.cache / tried.FOLDER / "tables" / f"{Path(name).name}.csv"

    def keep(self, table: bytes) -> str:
        """Returns its name, which is the digest that it has when staged."""
        name = hashlib.sha256(table).hexdigest()[:20]
        if not self._is_whole(name):
            with replacing(self.table(name)) as file:
                file.buffer.write(table)
        return name

    def read(self, name: str) -> Iterator[dict[str, str]] | None:
        """None if the table is gone or damaged."""
        return read_csv(self.table(name)) if self._is_whole(name) else None

    def _is_whole(self, name: str) -> bool:
        return self.table(name).is_file() and file_digest(self.table(name))[:20] == name
