"""Ratings by the million: a row that is an earlier one but for its text means what that one did."""

import itertools
from array import array
from collections import deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from intercoder.formats.blocks import Block, Numbered, Sieve, numbered
from intercoder.formats.tables import Row
from intercoder.stats.resampling import Ints
from intercoder.study.answers import Answer
from intercoder.study.rating_checks import Tally
from intercoder.study.rating_layouts import Known

# Rows that show their text never repeat.
_MOST_MEANINGS = 20_000
_ROWS_CHECKED, _FEWEST_AT_ONCE = 1024, 20_000


class Places:
    """Where a coder answered a question, with table and row in one number."""

    def __init__(self) -> None:
        self.in_order = array("q")
        self._by_text: dict[str, int] = {}

    def of(self, text: str, answers: dict[str, Answer]) -> int:
        newest = zip(reversed(answers), reversed(self.in_order), strict=True)
        self._by_text.update(itertools.islice(newest, len(answers) - len(self._by_text)))
        return self._by_text[text]


class _Meaning(NamedTuple):
    answer: Answer
    # The coder's answers to that question by text, and their places.
    answers: dict[str, Answer]
    places: "array[int]"


class RepeatedRows:
    """Of one table, whose places start at `first_place`."""

    def __init__(self, known: Known, first_place: int) -> None:
        self._known, self._first_place = known, first_place
        self._meanings: dict[Hashable, _Meaning] = {}
        self._last_passed: tuple[int, Hashable] | None = None

    def learn(self, row: int, answer: Answer, answers: dict[str, Answer], places: Places) -> None:
        if (last := self._last_passed) and last[0] == row and len(self._meanings) < _MOST_MEANINGS:
            self._meanings[last[1]] = _Meaning(answer, answers, places.in_order)

    def sieve(
        self, tally: Tally, column: int, unread: set[int], id_in: Callable[[Row], str]
    ) -> Sieve:
        """`id_in` must look at this column alone."""
        known = self._known
        # By the cell that names it. Sealed texts stay out.
        named: dict[str, str] = {}

        def find(cell: str) -> str | None:
            if cell not in named:
                text = known.texts.get(id_in(Row(0, [*[""] * column, cell])))
                if not text or text in known.sealed:
                    return None
                named[cell] = text
            return named[cell]

        def passed_on(blocks: Iterable[Block]) -> Iterator[tuple[int, list[str]]]:
            taken = 0
            for block in blocks:
                taken += len(block.numbers)
                for at in self._left(block, named, find):
                    taken -= 1
                    yield block.numbers.item(at), block.cells(at)
            tally.on_known_texts += taken
            tally.read.answers += taken
            tally.read.texts.update(named.values())

        return Sieve(column, unread, passed_on)

    def _left(
        self, block: Block, named: Mapping[str, str], find: Callable[[str], str | None]
    ) -> Iterator[int]:
        """Stores what repeats, and yields the other rows, each of which may add a meaning."""
        (cells, cell_of), (others, other_of) = block.chosen, block.others
        texts, meanings = list(map(named.get, cells)), list(map(self._meanings.get, others))
        is_text, has_meaning = (np.fromiter(map(bool, one), bool) for one in (texts, meanings))
        places = block.numbers + self._first_place

        def one_by_one(rows: slice) -> Iterator[int]:
            columns = (one[rows].data for one in (places, cell_of, other_of))
            for at, place, cell, other in zip(itertools.count(rows.start), *columns):
                if (meaning := meanings[other]) is None:
                    self._last_passed = place - self._first_place, others[other]
                    yield at
                    meanings[other] = self._meanings.get(others[other])
                    has_meaning[other] = meanings[other] is not None
                    continue
                if (text := texts[cell]) is None:
                    text = texts[cell] = find(cells[cell])
                    is_text[cell] = text is not None
                answer, answers, own_places = meaning
                if text is None or text in answers:
                    yield at
                else:
                    answers[text] = answer
                    own_places.append(place)

        def at_once(rows: slice) -> Iterator[int]:
            if rows.stop - rows.start < _FEWEST_AT_ONCE or not _store(
                Numbered(texts, cell_of[rows]), Numbered(meanings, other_of[rows]), places[rows]
            ):
                yield from one_by_one(rows)

        if len(self._meanings) == _MOST_MEANINGS and not has_meaning.any():
            yield from range(len(places))
            return
        done = 0
        for start in range(0, len(places), _ROWS_CHECKED):
            some = slice(start, start + _ROWS_CHECKED)
            if not (is_text[cell_of[some]].all() and has_meaning[other_of[some]].all()):
                yield from at_once(slice(done, start))
                yield from one_by_one(some)
                done = some.stop
        yield from at_once(slice(done, len(places)))


def _store(texts: Numbered[Any], meanings: Numbered[Any], places: Ints) -> bool:
    """Question by question and coder by coder. If a text comes twice, it stores nothing."""
    kinds = numbered(one and id(one.answers) for one in meanings.distinct).places[meanings.places]
    order = np.argsort(kinds.astype(np.int16), kind="stable")
    own_texts = np.array(texts.distinct, object)
    given = np.fromiter((one and one.answer for one in meanings.distinct), object)
    sizes_before: list[tuple[_Meaning, int]] = []
    for rows in np.split(order, np.flatnonzero(np.diff(kinds[order])) + 1):
        meaning = meanings.distinct[meanings.places[rows[0]]]
        sizes_before.append((meaning, size := len(meaning.answers)))
        pairs = own_texts[texts.places[rows]].tolist(), given[meanings.places[rows]].tolist()
        deque(map(meaning.answers.setdefault, *pairs), maxlen=0)
        meaning.places.frombytes(places[rows].tobytes())
        if len(meaning.answers) < size + len(rows):
            for (_, answers, own_places), size in sizes_before:
                while len(answers) > size:
                    answers.popitem()
                del own_places[size:]
            return False
    return True
