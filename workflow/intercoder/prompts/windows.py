"""Cuts a long text into overlapping windows, in each of which a model marks passages."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from intercoder.study.passages import Span

_OVERLAP = 0.15
# The best place to cut comes first. No sentence splitter is used: its next version could move the
# windows, and with them the cache keys.
_BORDERS = tuple(map(re.compile, (r"\n\s*", r"[.!?][\"'”“’»)]*\s+|[。！？]", r"\s+")))


class Window(NamedTuple):
    start: int
    end: int
    # The part for which this window answers: each overlap is shared out at its middle.
    own_start: int
    own_end: int

    def own(self, spans: Iterable[Span]) -> list[Span]:
        """Of spans counted from the window's start, those in its own part, placed in the text."""
        moved = (Span(self.start + one.start, self.start + one.end, one.option_id) for one in spans)
        return [span for span in moved if span.start < self.own_end and span.end > self.own_start]


def windows(text: str, size: int) -> list[Window]:
    """None is longer than `size`, and a text that fits is one window."""
    overlap = int(size * _OVERLAP)
    found, start, own_start = [], 0, 0
    while len(text) - start > size:
        end = _border(text, start + size - overlap, start + size)
        following = _border(text, end - 2 * overlap, end - overlap)
        middle = (following + end) // 2
        found.append(Window(start, end, own_start, middle))
        start, own_start = following, middle
    return [*found, Window(start, len(text), own_start, len(text))]


def _border(text: str, earliest: int, latest: int) -> int:
    for border in _BORDERS:
        if ends := [found.end() for found in border.finditer(text, earliest, latest)]:
            return ends[-1]
    return latest
