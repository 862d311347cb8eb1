"""Ratings by the million: a row that is an earlier one but for its text means what that one did."""

import itertools
from array import array
from collections.abc import Callable, Hashable, Iterable, Iterator

from intercoder.formats.blocks import Block, Sieve
from intercoder.formats.tables import Row
from intercoder.study.answers import Answer
from intercoder.study.rating_checks import Tally
from intercoder.study.rating_layouts import Known

# Rows that show their text never repeat.
_MOST_MEANINGS = 20_000


class Places:
    """Where a coder answered a question, with table and row in one number."""

    def __init__(self) -> None:
        self.in_order = array("q")
        self._by_text: dict[str, int] = {}

    def of(self, text: str, answers: dict[str, Answer]) -> int:
        newest = zip(reversed(answers), reversed(self.in_order), strict=True)
        self._by_text.update(itertools.islice(newest, len(answers) - len(self._by_text)))
        return self._by_text[text]


class RepeatedRows:
    """Of one table, whose places start at `first_place`."""

    def __init__(self, known: Known, first_place: int) -> None:
        self._known, self._first_place = known, first_place
        # An answer, the coder's answers to that question by text, and what notes their places.
        self._meanings: dict[Hashable, tuple[Answer, dict[str, Answer], Callable[[int], None]]] = {}
        self._last_passed: tuple[int, Hashable] | None = None

    def learn(self, row: int, answer: Answer, answers: dict[str, Answer], places: Places) -> None:
        if (last := self._last_passed) and last[0] == row and len(self._meanings) < _MOST_MEANINGS:
            self._meanings[last[1]] = answer, answers, places.in_order.append

    def sieve(self, tally: Tally, column: int, id_in: Callable[[Row], str]) -> Sieve:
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
                for at in self._left(block, list(map(named.get, block.chosen.distinct)), find):
                    taken -= 1
                    yield int(block.numbers[at]), block.cells(at)
            tally.on_known_texts += taken
            tally.read.answers += taken
            tally.read.texts.update(named.values())

        return Sieve(column, passed_on)

    def _left(
        self, block: Block, texts: list[str | None], find: Callable[[str], str | None]
    ) -> Iterator[int]:
        """Stores what repeats, and yields the other rows, each of which may add a meaning."""
        (cells, cell_of), (others, other_of) = block.chosen, block.others
        meanings, places = list(map(self._meanings.get, others)), block.numbers + self._first_place
        for at, place, cell, other in zip(
            itertools.count(), places.data, cell_of.data, other_of.data
        ):
            if (meaning := meanings[other]) is None:
                self._last_passed = place - self._first_place, others[other]
                yield at
                meanings[other] = self._meanings.get(others[other])
                continue
            if (text := texts[cell]) is None:
                text = texts[cell] = find(cells[cell])
            answer, answers, note_place = meaning
            if text is None or text in answers:
                yield at
            else:
                answers[text] = answer
                note_place(place)
