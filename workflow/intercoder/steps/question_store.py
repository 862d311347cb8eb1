"""What one step of a question set hands to the next."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

from pydantic import TypeAdapter

from intercoder.files import read_json, write_text
from intercoder.question_sets.audit import Audit
from intercoder.question_sets.final_set import Entry
from intercoder.question_sets.humans import Rating
from intercoder.question_sets.items import Item, Passage
from intercoder.question_sets.leaderboard import Answer
from intercoder.question_sets.review import Edit
from intercoder.question_sets.templates import Template

T = TypeVar("T")


@dataclass(frozen=True)
class Stored(Generic[T]):
    kind: Any

    def dumps(self, value: T) -> str:
        return json.dumps(TypeAdapter(self.kind).dump_python(value))

    def save(self, path: Path, value: T) -> None:
        write_text(path, self.dumps(value))

    def load(self, path: Path | str) -> T:
        value: T = TypeAdapter(self.kind).validate_python(read_json(Path(path)))
        return value


PASSAGES = Stored[dict[str, Passage]](dict[str, Passage])
QUESTIONS = Stored[list[Item]](list[Item])
EXAMPLES = Stored[list[str]](list[str])
TEMPLATES = Stored[list[Template]](list[Template])
EDITS = Stored[dict[str, Edit]](dict[str, Edit])
RATINGS = Stored[list[Rating]](list[Rating])
AUDITS = Stored[dict[str, Audit]](dict[str, Audit])
ENTRIES = Stored[list[Entry]](list[Entry])
ANSWERS = Stored[dict[str, Answer]](dict[str, Answer])
