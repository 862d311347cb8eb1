"""Ratings by the million: a row that is an earlier one but for its text means what that one did."""

import itertools
from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from operator import itemgetter

from intercoder.formats.tables import Block, Row, Sieve
from intercoder.study.answers import Answer
from intercoder.study.rating_checks import Tally
from intercoder.study.rating_layouts import Known

# Rows that show their text never repeat.
_MOST_MEANINGS = 20_000
# A row's cells but for the text's id.
_Others = tuple[str, ...] | str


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
        self._meanings: dict[_Others, tuple[Answer, dict[str, Answer], Callable[[int], None]]] = {}
        self._last_passed: tuple[int, _Others] | None = None

    def learn(self, row: int, answer: Answer, answers: dict[str, Answer], places: Places) -> None:
        if (last := self._last_passed) and last[0] == row and len(self._meanings) < _MOST_MEANINGS:
            self._meanings[last[1]] = answer, answers, places.in_order.append

    def sieve(self, tally: Tally, column: int, id_in: Callable[[Row], str]) -> Sieve:
        known, first = self._known, self._first_place
        # By the cell that names it. Sealed texts stay out.
        texts: dict[str, str] = {}

        def find(number: int, cells: list[str]) -> str | None:
            text = known.texts.get(id_in(Row(number, cells)))
            if not text or text in known.sealed:
                return None
            return texts.setdefault(cells[column], text)

        def passed_on(blocks: Iterable[Block]) -> Iterator[tuple[int, list[str]]]:
            taken = 0
            for numbers, rows in blocks:
                taken += len(rows)
                ids, others = _taken_apart(rows, column)
                # Looked up row by row, since the rows that are passed on add meanings.
                meanings = map(self._meanings.get, others)
                for number, cells, meaning, text in zip(
                    numbers, rows, meanings, map(texts.get, ids), strict=True
                ):
                    if meaning is None:
                        self._last_passed = number, _without(cells, column)
                    elif text or (text := find(number, cells)):
                        answer, answers, note_place = meaning
                        if text not in answers:
                            answers[text] = answer
                            note_place(first + number)
                            continue
                    taken -= 1
                    yield number, cells
            tally.on_known_texts += taken
            tally.read.answers += taken
            tally.read.texts.update(texts.values())

        return Sieve(column, passed_on)


def _taken_apart(rows: Sequence[list[str]], column: int) -> tuple[Iterable[str], Iterable[_Others]]:
    """Each row's cell in this column, and its other cells."""
    widths = set(map(len, rows))
    if len(widths) == 1 and (width := widths.pop()) > max(column, 1):
        others = itemgetter(*(at for at in range(width) if at != column))
        return map(itemgetter(column), rows), map(others, rows)
    ids = [cells[column] if column < len(cells) else "" for cells in rows]
    return ids, (_without(cells, column) for cells in rows)


def _without(cells: list[str], column: int) -> _Others:
    """As `itemgetter` gives them: one alone stands bare."""
    others = (*cells[:column], *cells[column + 1 :])
    return others[0] if len(others) == 1 else others
