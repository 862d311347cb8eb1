"""What a text's entities state, in parts, so that a shorter form contradicts no longer one."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from intercoder.formats.names import fold

_NAME_PARTS = re.compile(r"[\u3400-\u9fff]|[^\W_\u3400-\u9fff]+")
_NUMBER_AND_UNIT = re.compile(r"[$€£¥%]|[^$€£¥%]+")


def facts_of(entities: Iterable[Sequence[Any]], threshold: float) -> dict[str, set[str]]:
    """The parts of all entities of each type, from (type, text, probability)."""
    facts: dict[str, set[str]] = {}
    for kind, text, probability in entities:
        if probability > threshold:
            facts.setdefault(kind, set()).update(_parts(kind, text))
    return facts


def _parts(kind: str, text: str) -> list[str]:
    if kind == "phone":
        return [text]
    if kind == "amount":
        return _NUMBER_AND_UNIT.findall(text)
    if kind == "date":
        # Numbered, or 3 April would be 4 March. A date without a year starts with "--".
        fields = text.replace("--", "-").split("-")
        return [f"{place}:{field}" for place, field in enumerate(fields) if field]
    return _NAME_PARTS.findall(fold(text).replace(".", ""))
