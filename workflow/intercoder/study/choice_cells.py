"""Cells that programs write for a choice, in place of an option's name."""

import json

# How a sheet for adjudication shows that a filter rules a question out.
NOT_ASKED_CELL = "(not asked)"
_LONGEST = 100_000


def listed_choices(cell: str) -> list[str] | None:
    """From Label Studio's `{"choices": ["a", "b"]}` or a JSON list. None for any other cell."""
    if cell[:1] not in ("{", "[") or len(cell) > _LONGEST:
        return None
    try:
        found = json.loads(cell, parse_int=str, parse_float=str)
    except (ValueError, RecursionError):
        return None
    found = found.get("choices") if isinstance(found, dict) else found
    if not isinstance(found, list) or not all(isinstance(one, str) for one in found):
        return None
    return list(filter(str.strip, found))
