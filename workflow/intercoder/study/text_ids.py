"""Finds a text from how a coder typed its id."""

import os
import re
from collections.abc import Iterable

from intercoder.formats.names import Lookup, did_you_mean, plain_id
from intercoder.study.texts import ROUNDED_NUMBER, text_lookup

_MANGLED = re.compile(rf"\d{{4}}-\d\d-\d\d.*|{ROUNDED_NUMBER.pattern}")
_SUGGESTIONS_UP_TO = 5000


class TextIds:
    """With or without the file's extension. Without a corpus, every id names a text."""

    def __init__(self, corpus: Iterable[str] | None) -> None:
        self.has_corpus = corpus is not None
        self._ids = list(corpus or ())
        self._exact = set(self._ids)
        self._lookup: Lookup[str] | None = None
        self._by_stem: dict[str, str] = {}

    def get(self, typed: str) -> str | None:
        if typed in self._exact:
            return typed
        if not self.has_corpus:
            text_id = plain_id(typed)
            return self._by_stem.setdefault(text_id.removesuffix(".txt"), text_id) or None
        self._lookup = self._lookup or text_lookup(self._ids)
        return self._lookup.get(typed)

    def hint(self, typed: str) -> str:
        """A sentence on why an id was not found, if there is a likely cause."""
        typed = plain_id(typed)
        lost_zeros = typed.isdigit() and any(
            os.path.splitext(one)[0].lstrip("0") == typed for one in self._ids
        )
        if lost_zeros or _MANGLED.fullmatch(typed):
            return (
                f' A spreadsheet may have turned an id into the number or date "{typed}": format '
                "the column as text, and enter the ids again."
            )
        guess = did_you_mean(typed, self._ids) if len(self._ids) <= _SUGGESTIONS_UP_TO else ""
        return guess if guess.endswith("?") else ""
