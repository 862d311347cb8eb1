"""Finds the column that says which text a row of ratings is about, or says why it cannot."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from intercoder.errors import UserError
from intercoder.formats.names import did_you_mean, fold_header, plain_id
from intercoder.formats.tables import Row
from intercoder.study.rating_frame import Frame

# As pandas, R and people head a column of row numbers.
_ROW_NUMBERS = re.compile(
    r"|unnamed:_\d+|x|\.{3}\d+|index|level_0|row(_?(name|id|number)s?)?|#|n[or]\.?"
)
_ID = re.compile(
    r"(.*[_.])?(id|article|text|doc|document|item|unit|case|post|tweet|subject|task|file)"
    r"(_?(id|nr|no|number|name))?"
)
_CAMEL_ID = re.compile(r".*[^\W\d_](Id|ID)")
_NEARLY_ALL = 0.9


def is_id_heading(heading: str) -> bool:
    is_id = _ID.fullmatch(fold_header(heading[:200])) or _CAMEL_ID.fullmatch(heading[:200])
    return bool(is_id) and not is_row_number_heading(heading)


def is_row_number_heading(heading: str) -> bool:
    return bool(_ROW_NUMBERS.fullmatch(fold_header(heading[:200])))


@dataclass(frozen=True)
class Ids:
    of: Callable[[Row], str]
    # For the user.
    name: str
    column: int | None = None
    warning: str = ""
    landmarks: Mapping[str, Mapping[str, str]] = field(default_factory=dict)


def in_column(frame: Frame, column: int) -> Ids:
    name = f'"{frame.heading(column)}"' if frame.heading(column) else f"column {column + 1}"
    return Ids(lambda row: row.cell(column), name, column)


def by_position(frame: Frame, prefix: str = "") -> Ids:
    """An empty row counts, since it is a text that nobody rated."""
    return Ids(lambda row: f"{prefix}{row.number - frame.header.number}", "the order of the rows")


def named_id_column(frame: Frame) -> int | None:
    told = frame.told.id_column
    return frame.header.column_named([told] if told else frame.known.id_columns)


def find_ids(frame: Frame, answers: Collection[int], keys: Sequence[int] = ()) -> Ids | None:
    """Raises a UserError where it would have to guess.

    `keys` are the columns that tell the rows of one text and coder apart.
    """
    named, config = named_id_column(frame), frame.known.config
    if frame.told.numbered_rows:
        return by_position(frame)
    if (wanted := frame.told.id_column) and named is None:
        raise UserError(
            f'{frame.table}: there is no column "{wanted}", which `rating_files` names.'
            f"{did_you_mean(wanted, filter(None, frame.header.cells))}"
        )
    is_explicit = wanted or named == frame.header.column_named(
        ["text_id", config.id_column or "text_id"]
    )
    if named is not None and is_explicit:
        return in_column(frame, named)
    taken = {*answers, *frame.companions} - {frame.shown, named}
    candidates = [_Candidate(frame, at, keys) for at in frame.columns if at not in taken]
    chosen: _Candidate | Ids | None
    if named is not None:
        chosen = _unless_outdone(next(one for one in candidates if one.column == named), candidates)
    elif frame.known.texts.has_corpus:
        chosen = _matching_the_corpus(frame, [one for one in candidates if one.values])
    else:
        chosen = _without_corpus(frame, [one for one in candidates if one.values])
    return chosen.ids(candidates) if isinstance(chosen, _Candidate) else chosen


def no_ids(frame: Frame) -> str:
    return (
        f"{frame.table}: no column holds the ids of the study's texts. Add one, or name it with "
        f"{frame.known.setting(frame.table, 'id_column: NAME')}. If the rows are the texts 1, 2, "
        "3, … in this order, put `numbered_rows: true` there instead."
    )


class _Candidate:
    def __init__(self, frame: Frame, column: int, keys: Sequence[int]) -> None:
        self.frame, self.column, self.heading = frame, column, frame.heading(column)
        self._rows = [row for row in frame.sample if row.cell(column).strip()]
        self._keys = [frame.coder, frame.round, *keys]
        self.values = [plain_id(row.cell(column)[:500]) for row in self._rows]
        self._numbers = [int(value) for value in self.values if value.isdecimal()]
        # A row "Total", or one of units, does not make row numbers into names.
        self.is_numeric = 2 * len(self._numbers) >= len(self.values)
        self.has_id_heading = is_id_heading(self.heading)

    @cached_property
    def matched(self) -> float:
        """The share of its cells that name a text."""
        found = map(self.frame.known.texts.get, self.values)
        return sum(map(bool, found)) / len(self.values) if self.values else 0.0

    @cached_property
    def is_unique(self) -> bool:
        rows = zip(self.values, self._rows, strict=True)
        distinct = {(value, *map(row.cell, self._keys)) for value, row in rows}
        return len(distinct) >= _NEARLY_ALL * len(self.frame.sample)

    @cached_property
    def counts_up(self) -> bool:
        if not self.is_numeric or not self._numbers:
            return False
        return all(number == at for at, number in enumerate(self._numbers, self._numbers[0]))

    @property
    def is_row_numbers(self) -> bool:
        """Sorting and filtering leave them out of order, so the heading tells."""
        return self.is_numeric and is_row_number_heading(self.heading)

    def ids(self, candidates: Sequence["_Candidate"]) -> Ids:
        plain = in_column(self.frame, self.column)
        is_named = self.has_id_heading or (self.column == 0 and not self.is_row_numbers)
        warning = (
            f"the texts' ids are read from {plain.name}, which holds mere numbers. If they are "
            "the ids, confirm it with "
            f"{self.frame.known.setting(self.frame.table, f'id_column: {self.heading}')}."
            if self.heading
            else f"the texts' ids are read from {plain.name}, which has no heading and may hold "
            'row numbers. If they are the ids, head the column "text_id".'
        )
        landmarks = {
            fold_header(one.heading): dict(zip(one.values, map(plain.of, one._rows), strict=True))
            for one in (candidates if self.is_row_numbers or self.counts_up else ())
            if one is not self and one.heading and one.is_unique
            if self.is_row_numbers or one.has_id_heading or not one.is_numeric
        }
        is_doubtful = self.is_numeric and not is_named
        return Ids(plain.of, plain.name, self.column, warning * is_doubtful, landmarks)


def _unless_outdone(named: _Candidate, candidates: Sequence[_Candidate]) -> _Candidate:
    """A column `id` often numbers the rows or the annotations, and another holds the texts' ids."""
    if not named.frame.known.texts.has_corpus or (named.matched and not named.counts_up):
        return named
    rivals = [
        one
        for one in candidates
        if one.values != named.values
        and (one.has_id_heading or not one.is_numeric)
        and one.matched >= max(named.matched, _NEARLY_ALL)
        and (one.is_unique or not one.is_numeric)
    ]
    return _only(rivals if rivals and named.matched < _NEARLY_ALL else [named, *rivals])


def _matching_the_corpus(frame: Frame, candidates: list[_Candidate]) -> _Candidate | Ids | None:
    matching = [one for one in candidates if one.matched]
    if words := [one for one in matching if not one.is_numeric]:
        return _only(_preferring(words, lambda c: c.matched >= _NEARLY_ALL, lambda c: c.is_unique))
    # Any column of small numbers matches a corpus whose ids are 1, 2, 3, …
    if headed := [one for one in matching if one.has_id_heading]:
        return _only(_preferring(headed, lambda one: one.is_unique))
    if by_words := _by_content(frame, candidates):
        return by_words
    unmatched = [one for one in candidates if one.has_id_heading and one.column != frame.shown]
    numbers = [
        one for one in matching if one.is_unique and (one.matched >= _NEARLY_ALL or one.column == 0)
    ]
    if not numbers:
        # Reading it gives the error that says why its ids were not found.
        first = [one for one in candidates[:1] if not one.column and not one.heading]
        return next(iter(unmatched or first), None)
    chosen = _only([*numbers, *(one for one in unmatched if one.is_unique)])
    is_index = chosen.is_row_numbers and "0" in chosen.values and not frame.known.texts.get("0")
    return None if is_index else chosen


def _by_content(frame: Frame, candidates: Sequence[_Candidate]) -> Ids | None:
    texts = frame.known.texts
    for one in candidates:
        cells = frame.filled(one.column)
        has_words = one.column == frame.shown or any(" " in cell for cell in cells)
        if has_words and 2 * sum(bool(texts.with_content(cell)) for cell in cells) > len(cells):
            plain = in_column(frame, one.column)
            return _by_words(plain, texts.with_content)
    return None


def _by_words(plain: Ids, find: Callable[[str], str | None]) -> Ids:
    name = f"the words in {plain.name}"
    return Ids(lambda row: find(plain.of(row)) or plain.of(row), name, plain.column)


def _without_corpus(frame: Frame, candidates: list[_Candidate]) -> _Candidate | None:
    has_coders = frame.coder is not None and len(set(frame.filled(frame.coder))) > 1
    unique = [one for one in candidates if one.is_unique]
    if has_coders:
        # Coders share texts.
        unique = _preferring(unique, lambda one: len(set(one.values)) < len(one.values))
    headed = [one for one in unique if one.has_id_heading and one.column != frame.shown]
    if headed:
        # A crowd export numbers its tasks and assignments too.
        return _only(_preferring(headed, lambda one: one.heading.startswith("Input.")))
    first = [one for one in (unique or candidates) if not one.column]
    if first and is_row_number_heading(first[0].heading):
        return first[0]
    return _only(_preferring(unique, lambda one: one.column != frame.shown)) if unique else None


def _preferring(
    candidates: list[_Candidate], *qualities: Callable[[_Candidate], bool]
) -> list[_Candidate]:
    for quality in qualities:
        candidates = list(filter(quality, candidates)) or candidates
    return candidates


def _only(candidates: Sequence[_Candidate]) -> _Candidate:
    """Columns that say the same are one."""
    first = next((one for one in candidates if not one.is_row_numbers), candidates[0])
    if all(one.values == first.values for one in candidates):
        return first
    frame = first.frame
    names = " or ".join(in_column(frame, one.column).name for one in candidates)
    raise UserError(
        f"{frame.table}: the texts' ids could be in {names}. Name the right column with "
        f'{frame.known.setting(frame.table, f"id_column: {first.heading}")}, or head it "text_id".'
    )
