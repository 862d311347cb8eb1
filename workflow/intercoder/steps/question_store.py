"""What one step of a question set hands to the next."""

import json
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from pydantic import TypeAdapter

from intercoder.files import read_json, write_if_changed
from intercoder.question_sets.audit import Audit
from intercoder.question_sets.final_set import Entry
from intercoder.question_sets.humans import Rating
from intercoder.question_sets.items import Item, Passage
from intercoder.question_sets.leaderboard import Answer
from intercoder.question_sets.review import Edit
from intercoder.question_sets.templates import Template
from intercoder.steps.layout import Layout
from intercoder.steps.places import Places

T = TypeVar("T")


@dataclass(frozen=True)
class Stored(Generic[T]):
    name: str
    kind: Any

    def save(self, layout: Layout, value: T) -> dict[str, str]:
        """Returns the content's digest, by path."""
        path = Places(layout).work(self.name)
        content = json.dumps(TypeAdapter(self.kind).dump_python(value))
        return {str(path): write_if_changed(path, content)}

    def load(self, layout: Layout) -> T:
        value: T = TypeAdapter(self.kind).validate_python(read_json(Places(layout).work(self.name)))
        return value


PASSAGES = Stored[dict[str, Passage]]("passages", dict[str, Passage])
GIVEN = Stored[list[Item]]("given", list[Item])
EXAMPLES = Stored[list[str]]("examples", list[str])
GIVEN_TEMPLATES = Stored[list[Template]]("given_templates", list[Template])
EDITS = Stored[dict[str, Edit]]("edits", dict[str, Edit])
RATINGS = Stored[list[Rating]]("ratings", list[Rating])

MADE_TEMPLATES = Stored[list[Template]]("made_templates", list[Template])
GENERATED = Stored[list[Item]]("generated", list[Item])
AUDITS = Stored[dict[str, Audit]]("audits", dict[str, Audit])
ENTRIES = Stored[list[Entry]]("entries", list[Entry])


def answers_of(run: str) -> Stored[dict[str, Answer]]:
    return Stored(f"answers/{run}", dict[str, Answer])
