"""A table of ratings under its header, with the columns that accompany answers in every layout."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from intercoder.errors import Problems, UserError, place
from intercoder.formats.blocks import Sieve
from intercoder.formats.names import excerpt, fold, fold_header
from intercoder.formats.tables import Row, Table, refuse_repeated_columns
from intercoder.study.codebook import Question
from intercoder.study.placeholders import is_placeholder
from intercoder.study.rating_headings import CROWD_ANSWER
from intercoder.study.rating_layouts import Entry, Known
from intercoder.study.ratings import typed_answer

# A layout is recognised from this many rows.
SAMPLE_ROWS = 2000
NOTE_COLUMNS = ("notes", "note", "comments", "comment", "remarks", "remark")
TEXT_COLUMNS = ("text", "unit", "sentence", "paragraph")
_ROUND = re.compile(r"(?:round|r)?[ _-]?(\d{1,3})")


class Frame:
    def __init__(self, table: Table, header: Row, known: Known) -> None:
        self.table, self.header, self.known = table, header, known
        self.told = known.told(table)
        self.headings = known.headings

    @cached_property
    def sample(self) -> list[Row]:
        rows = self.table.head(SAMPLE_ROWS)
        header = self._skipped
        return [row for row in rows if row.number > header.number and row.cells != header.cells]

    @property
    def _skipped(self) -> Row:
        """The row that is skipped wherever it recurs. Under a header `0,1`, that row is ratings."""
        if self.told.header:
            return self.header._replace(cells=[""] * len(self.header.cells))
        return self.header

    @property
    def columns(self) -> range:
        return range(len(self.header.cells))

    def heading(self, column: int | None) -> str:
        return self.header.cell(column).strip()

    @cached_property
    def coder(self) -> int | None:
        is_crowd = any(CROWD_ANSWER.fullmatch(cell.strip()) for cell in self.header.cells)
        return self.header.column_named([*self.known.coder_columns, *["WorkerId"] * is_crowd])

    @cached_property
    def round(self) -> int | None:
        column = self._named(["round"])
        if column is None or "round" in map(fold, self.known.metadata):
            return None
        return column if all(_ROUND.fullmatch(fold(one)) for one in self.filled(column)) else None

    @cached_property
    def notes(self) -> int | None:
        return self._named(NOTE_COLUMNS)

    @cached_property
    def shown(self) -> int | None:
        """The column with the texts' words."""
        return self._named([*TEXT_COLUMNS, *self.known.config.text_column[:1]])

    @property
    def companions(self) -> set[int]:
        found = (self.coder, self.round, self.notes, self.shown)
        return {column for column in found if column is not None}

    def filled(self, column: int) -> list[str]:
        """The sample's cells that hold something, and no mark for a missing value."""
        cells = (row.cell(column).strip() for row in self.sample)
        return [cell for cell in cells if cell and not self.known.is_missing(cell)]

    def fit(self, question: Question, columns: Iterable[int]) -> float:
        """The share of these columns' answers that the question can take."""
        cells = Counter(cell for column in columns for cell in self.filled(column))
        fitting = {cell for cell in cells if is_answer(question, cell)}
        total = sum(n for cell, n in cells.items() if cell in fitting or not is_placeholder(cell))
        return sum(cells[cell] for cell in fitting) / total if total else 0.0

    def rows(
        self, problems: Problems, width: int | None = None, sieve: Sieve | None = None
    ) -> Iterator[Row]:
        if self.coder is not None:
            refuse_repeated_columns(self.table, self.header, [self.coder])
        return self.table.below(self._skipped, problems, width, sieve)

    def entry(
        self, row: Row, text: str, question: str, values: list[str], coder: str = "", note: str = ""
    ) -> Entry:
        who = coder or (None if self.coder is None else row.cell(self.coder))
        shown = "" if self.shown is None else row.cell(self.shown)
        if shown and shown.strip() == text.strip():
            shown = ""
        if note and (is_placeholder(note) or self.known.is_missing(note)):
            note = ""
        number = None if self.round is None else self._round(row)
        return Entry(row.number, text, question, values, who, number, note, None, shown)

    def _round(self, row: Row) -> int | None:
        typed = fold(row.cell(self.round))
        if not typed or self.known.is_missing(typed):
            return None
        if found := _ROUND.fullmatch(typed):
            return int(found[1])
        raise UserError(
            f'{place(self.table, row.number)}: "{excerpt(typed)}" is no round. Write 1, 2, …'
        )

    def _named(self, names: Sequence[str]) -> int | None:
        """A question may be called "text" or "notes"; its column on a sheet then has a label."""
        folded = [fold_header(cell[:200]) for cell in self.header.cells]
        for name in map(fold_header, names):
            for column in (at for at, one in enumerate(folded) if one == name):
                if not self.is_only_column_of_a_question(column):
                    return column
        return None

    def is_only_column_of_a_question(self, column: int) -> bool:
        meaning = self.headings.get(self.heading(column))
        others = map(self.headings.get, self.header.cells) if meaning else ()
        return (
            sum(bool(one and meaning and one.question == meaning.question) for one in others) == 1
        )


def is_answer(question: Question, cell: str) -> bool:
    try:
        answer, unknown = typed_answer(question, [cell], "drop")
    except ValueError:
        return False
    return answer is not None and not unknown and bool(cell.strip())


def is_cut_wrongly(table: Table) -> bool:
    """Whether another separator stands in the cells, as when `2,5;3,5` is cut at its commas."""
    lines = ["".join(row.cells) for row in table.head()]
    if table.sheet or table.variables or not lines:
        return False
    counts = (Counter(line.count(separator) for line in lines) for separator in ";\t")
    return any(n and times >= 0.8 * len(lines) for one in counts for n, times in one.items())
