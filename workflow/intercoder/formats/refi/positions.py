"""Programs count a text's characters in different ways."""

import re
from bisect import bisect_left
from typing import NamedTuple

_COUNTED_TWICE = re.compile("\r\n|[\U00010000-\U0010ffff]")


class Counting(NamedTuple):
    # In UTF-16, an emoji takes two places.
    emoji_twice: bool
    crlf_twice: bool


# As NVivo counts, and as we write.
USUAL = Counting(emoji_twice=True, crlf_twice=True)
COUNTINGS = (USUAL, Counting(True, False), Counting(False, True), Counting(False, False))


class Positions:
    """Between a program's positions, and code points in the text with each CRLF as one."""

    def __init__(self, raw: str, counting: Counting) -> None:
        self._ours: list[int] = []
        self._theirs: list[int] = []
        line_ends = 0
        for found in _COUNTED_TWICE.finditer(raw):
            is_line_end = found[0] == "\r\n"
            if counting.crlf_twice if is_line_end else counting.emoji_twice:
                self._theirs.append(found.start() - line_ends + len(self._ours))
                self._ours.append(found.start() - line_ends)
            line_ends += is_line_end

    def ours(self, position: int) -> int:
        return position - bisect_left(self._theirs, position)

    def theirs(self, offset: int) -> int:
        return offset + bisect_left(self._ours, offset)

    @classmethod
    def verbatim(cls, text: str) -> "Positions":
        """For a text that keeps its CRLF as two characters."""
        return cls(text.replace("\r", " "), USUAL)
