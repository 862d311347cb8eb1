"""Programs count a text's characters in different ways. The passages show which one was used."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from typing import NamedTuple

_EMOJI = "[\U00010000-\U0010ffff]"
_IN_FILE = re.compile(f"\r\n|{_EMOJI}")
_IN_TEXT = re.compile(f"(?<!\r)\n|{_EMOJI}")
# From here on, scripts have no spaces between words.
_UNSPACED = "\u2e80"
# How badly a passage fits: a border inside a word counts this, and one in white space half of it.
_FAULT = 2
_ENOUGH_FAULTS = 5
_WORDS_COMPARED = 20


class Counting(NamedTuple):
    # In UTF-16, an emoji takes two places. So does a Windows line end, unless it was converted.
    emoji_twice: bool
    crlf_twice: bool

    def __str__(self) -> str:
        """As the config's `offsets` has it."""
        return f"{{emoji: {1 + self.emoji_twice}, line_end: {1 + self.crlf_twice}}}"


# As we count, in a text whose line ends are one character.
OURS = Counting(emoji_twice=False, crlf_twice=False)
COUNTINGS = (OURS, Counting(False, True), Counting(True, False), Counting(True, True))


class Positions:
    """Between a program's positions, and code points in the text as it is read."""

    def __init__(self, twice: Sequence[int]) -> None:
        """The program counts the characters at these offsets as two."""
        self._ours = twice
        self._theirs = [offset + before for before, offset in enumerate(twice)]

    @classmethod
    def in_file(cls, raw: str, counting: Counting) -> "Positions":
        """For a file with its own line ends, each of which is read as one character."""
        twice, line_ends = [], 0
        for found in _IN_FILE.finditer(raw):
            is_line_end = found[0] == "\r\n"
            if counting.crlf_twice if is_line_end else counting.emoji_twice:
                twice.append(found.start() - line_ends)
            line_ends += is_line_end
        return cls(twice)

    @classmethod
    def in_text(cls, text: str, counting: Counting) -> "Positions":
        """For a text as it was read, any of whose line ends may have been Windows'."""
        found = _IN_TEXT.finditer(text) if counting != OURS else ()
        return cls([one.start() for one in found if counting[one[0] == "\n"]])

    def ours(self, position: int) -> int:
        return position - bisect_left(self._theirs, position)

    def theirs(self, offset: int) -> int:
        return offset + bisect_left(self._ours, offset)


class Mark(NamedTuple):
    """A passage as a program gives it."""

    start: int
    end: int
    # Its words or their start, if they are given.
    words: str = ""


class Marked(NamedTuple):
    text: str
    marks: Sequence[Mark]
    # With its own line ends, where those are known.
    raw: str | None = None

    def positions(self, counting: Counting) -> Positions:
        if self.raw is None:
            return Positions.in_text(self.text, counting)
        return Positions.in_file(self.raw, counting)


class Found(NamedTuple):
    # For each text.
    countings: list[Counting]
    # Another way that fits as well, and puts some passage elsewhere.
    rival: Counting | None


def find_counting(texts: Sequence[Marked], usual: Counting) -> Found:
    """The `usual` way, unless it cuts through words or misses quotations and another does not.

    Where line ends are not known, some texts may have had Windows' and others not.
    """
    fits = [_fits(text) for text in texts]

    def misfits(countings: Sequence[Counting]) -> list[int]:
        return [one for own, way in zip(fits, countings, strict=True) for one in own[way].misfits]

    def by_text(way: Counting) -> list[Counting]:
        other = way._replace(crlf_twice=not way.crlf_twice)
        return [
            other
            if text.raw is None and any(own[way].misfits) and not any(own[other].misfits)
            else way
            for text, own in zip(texts, fits, strict=True)
        ]

    ways = sorted(COUNTINGS, key=lambda way: sum(a != b for a, b in zip(way, usual, strict=True)))
    ways.sort(key=lambda way: sum(misfits([way] * len(texts))))
    best = min(map(by_text, ways), key=lambda countings: sum(misfits(countings)))
    as_usual = [usual] * len(texts)
    before, after = misfits(as_usual), misfits(best)
    faults_before, faults_after = (sum(one >= _FAULT for one in some) for some in (before, after))
    if 2 * sum(after) >= sum(before) or (faults_after and faults_before < _ENOUGH_FAULTS):
        best, after = as_usual, before
    rivals = (
        way
        for way in ways
        if sum(misfits([way] * len(texts))) <= sum(after)
        if any(own[way].places != own[one].places for own, one in zip(fits, best, strict=True))
    )
    return Found(best, next(rivals, None))


class _Fit(NamedTuple):
    """Of the passages whose place depends on the counting."""

    places: list[tuple[int, int]]
    misfits: list[int]


def _fits(marked: Marked) -> dict[Counting, _Fit]:
    fits = {way: _Fit([], []) for way in COUNTINGS}
    positions = {way: marked.positions(way) for way in COUNTINGS if marked.marks}
    for start, end, words in marked.marks:
        places = {way: (one.ours(start), one.ours(end)) for way, one in positions.items()}
        if len(set(places.values())) == 1:
            continue
        quoted = {way for way, place in places.items() if _starts_with(marked.text, place, words)}
        for way, place in places.items():
            fits[way].places.append(place)
            misses = 2 * _FAULT * bool(quoted and way not in quoted)
            fits[way].misfits.append(misses + _misfit(marked.text, *place, is_quoted=way in quoted))
    return fits


def _starts_with(text: str, place: tuple[int, int], words: str) -> bool:
    start = "".join(words.split()).rstrip(".…")[:_WORDS_COMPARED]
    passage = text[place[0] : min(place[1], place[0] + 10 * _WORDS_COMPARED)]
    return bool(start) and "".join(passage.split()).startswith(start)


def _misfit(text: str, start: int, end: int, *, is_quoted: bool) -> int:
    if not 0 <= start < end <= len(text):
        return 2 * _FAULT
    in_words = sum(
        cuts_a_word(text, at) or (not is_quoted and _cuts_a_run(text, at)) for at in (start, end)
    )
    return _FAULT * in_words + text[start].isspace() + text[end - 1].isspace()


def _cuts_a_run(text: str, at: int) -> bool:
    """In Chinese or Japanese, only punctuation shows a border."""
    pair = text[max(0, at - 1) : at + 1]
    return len(pair) == 2 and pair.isalpha() and min(pair) >= _UNSPACED


def cuts_a_word(text: str, at: int) -> bool:
    return 0 < at < len(text) and _in_word(text[at - 1]) and _in_word(text[at])


def _in_word(character: str) -> bool:
    """Scripts without letter case may have no spaces between words, so they can end anywhere."""
    has_case = character.lower() != character.upper()
    return has_case or character.isdigit() or "\u0300" <= character <= "\u036f"
