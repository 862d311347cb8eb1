"""Pseudonyms for the coders. Which is whose is known only to the study's history."""

import io
import random
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import Any

from intercoder.errors import UserError
from intercoder.files import read_csv, row_writer, write_csv
from intercoder.formats.names import fold

KEY = "pseudonyms.csv"
# As `intercoder sample --coders 3` names them.
_IS_ONE_ALREADY = re.compile(r"coder_\d+")
# A shorter name, or one without letters, stands in any text.
_TELLING = re.compile(r"(?=.*[^\W\d_]).{3,}")


@dataclass(frozen=True)
class Pseudonyms:
    # By name. Empty where the names are to stay.
    of: Mapping[str, str]

    @classmethod
    def drawn(cls, names: Iterable[str], history: Path) -> "Pseudonyms":
        """In a random order, since an alphabetical one would tell who is who, and only once."""
        key = history / KEY
        known = _read(key) if key.exists() else {}
        new = sorted(set(names) - known.keys())
        taken = set(known.values())
        known |= {
            name: name for name in new if _IS_ONE_ALREADY.fullmatch(name) and name not in taken
        }
        taken = set(known.values())
        free = (name for number in count(1) if (name := f"coder_{number}") not in taken)
        random.SystemRandom().shuffle(new)
        known |= {name: next(free) for name in new if name not in known}
        if new:
            write_csv(key, ("coder", "pseudonym"), sorted(known.items()))
        return cls(known)

    def __call__(self, name: str) -> str:
        return self.of[name] if self.of else name

    def as_typed(self, names: Iterable[str]) -> list[str]:
        """For names in a config, which may differ in case, or be nobody's."""
        wanted = set(map(fold, names))
        return sorted(self.of[name] for name in self.of if fold(name) in wanted)

    def named_in(self, text: str) -> list[str]:
        return sorted({found.lower() for found in self._names.findall(text)})

    def in_table(self, rows: Iterable[Mapping[str, str]], header: list[str]) -> bytes:
        """Ratings, sorted anew, since their order was that of the names."""

        def place(row: Mapping[str, str]) -> tuple[object, ...]:
            return int(row.get("round", 0)), row["question_id"], row["coder"], row["text_id"]

        renamed = sorted(({**row, "coder": self(row["coder"])} for row in rows), key=place)
        table = io.StringIO()
        row_writer(table).writerows([header, *([row[name] for name in header] for row in renamed)])
        return table.getvalue().encode(errors="backslashreplace")

    def in_json(self, value: Any, key: str = "") -> Any:
        """Names stand under the keys "coder" and "coders"."""
        if key == "coder" and isinstance(value, str):
            return self(value)
        if key == "coders" and isinstance(value, list):
            return sorted(map(self, value))
        if isinstance(value, dict):
            return {key: self.in_json(inner, key) for key, inner in value.items()}
        return [self.in_json(inner) for inner in value] if isinstance(value, list) else value

    @cached_property
    def _names(self) -> re.Pattern[str]:
        hidden = (name for name, other in self.of.items() if name != other)
        names = "|".join(map(re.escape, filter(_TELLING.fullmatch, hidden))) or "(?!)"
        return re.compile(rf"(?<![^\W_])(?:{names})(?![^\W_])", re.IGNORECASE)


def _read(key: Path) -> dict[str, str]:
    with suppress(KeyError, ValueError):
        known = {row["coder"]: row["pseudonym"] for row in read_csv(key)}
        given = set(filter(_IS_ONE_ALREADY.fullmatch, known.values()))
        if len(given) == len(known):
            return known
    raise UserError(f"{key}: the file was edited. Restore it, or delete it for new pseudonyms.")
