"""Ratings with a row per text, and a column per question or per option."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from intercoder.errors import Problems, UserError, count_of, place
from intercoder.formats.names import Lookup, did_you_mean, excerpt, fold, id_in_label, some_of
from intercoder.formats.tables import Row, Table
from intercoder.study.answer_types.multiple import NONE_OF_THESE
from intercoder.study.codebook import Codebook, Question
from intercoder.study.rating_layouts import CODER_COLUMNS, Entry, Known, Reading, Sure

# What a coder's sheet holds besides answers.
SHEET_COLUMNS = ("text_id", "coder", "round", "part", "text", "whole text", "notes")
_TICKED = ("1", "x", "yes", "y", "true", "✓", "✔")
_NOT_TICKED = ("0", "no", "n", "false")
_MOST_WARNINGS = 200


@dataclass
class Block:
    """The columns of one question."""

    question: Question
    # Columns whose cells name options, or hold a number or an open answer.
    answers: list[int] = field(default_factory=list)
    # Columns that are ticked for one option.
    ticks: dict[int, str] = field(default_factory=dict)
    # Where cells hold the numbers of a list: each number's option.
    numbered: dict[str, str] = field(default_factory=dict)

    def is_filled(self, row: Row) -> bool:
        return any(row.cell(column).strip() for column in (*self.answers, *self.ticks))

    def values(self, row: Row) -> tuple[list[str], list[str]]:
        """The options or answers in a row, and a complaint about each cell that names none."""
        values, complaints = [], []
        for cell in map(row.cell, self.answers):
            number = fold(cell)
            if not self.numbered or not number.isdigit():
                values.append(cell)
            elif number in self.numbered:
                values.append(self.numbered[number])
            else:
                complaints.append(
                    f'the list of "{self.question.id}" has no number {excerpt(number)}, only '
                    f"{', '.join(self.numbered)}."
                )
        for column, option in self.ticks.items():
            mark = fold(row.cell(column))
            if mark in _TICKED:
                values.append(option)
            elif mark and mark not in _NOT_TICKED:
                complaints.append(
                    f'"{excerpt(mark)}" under "{option}" of "{self.question.id}" is no tick. Write '
                    "1 if the option applies, and 0 or nothing if not."
                )
        return values, complaints


@dataclass
class Grid:
    """A table with a row per text, once its header is understood."""

    table: Table
    header: Row
    width: int
    id_column: int
    coder_column: int | None
    blocks: list[Block]
    # Headings that the codebook lacks, each with a guess.
    strangers: dict[str, str]
    empty_choice: str | None
    unknown_options: str

    def entries(self, problems: Problems) -> Iterator[Entry]:
        self._refuse_repeated_columns()
        self._report_columns(problems)
        rows = list(self.table.below(self.header, problems, self.width))
        begun = [row for row in rows if any(block.is_filled(row) for block in self.blocks)]
        if begun and len(begun) < len(rows):
            number = count_of(len(rows) - len(begun), "row")
            problems.warn(
                self.table, f"{number} of {len(rows):,} without any answer: not coded yet."
            )
        for block in self.blocks:
            empty = [row.number for row in begun if not block.is_filled(row)]
            means_none = len(empty) < len(begun) and self._empty_means_none(block)
            self._report_empty(block.question, empty, means_none, problems)
            for row in begun:
                if means_none or block.is_filled(row):
                    coder = None if self.coder_column is None else row.cell(self.coder_column)
                    values, complaints = block.values(row)
                    for complaint in complaints:
                        self._report_mark(complaint, row, problems)
                    text = row.cell(self.id_column)
                    yield Entry(row.number, text, block.question.id, values, coder)

    def _refuse_repeated_columns(self) -> None:
        for block in self.blocks:
            name = block.question.id
            uses = Counter(f"{name}: {option}" for option in block.ticks.values())
            uses[name] = len(block.answers)
            for meaning, count in uses.items():
                if count > 1:
                    raise UserError(
                        f'{place(self.table, self.header.number)}: {count} columns hold "{meaning}'
                        '". Keep one. Several coders need a row each, and the column coder.'
                    )

    def _report_mark(self, complaint: str, row: Row, problems: Problems) -> None:
        if self.unknown_options == "error":
            mend = "Correct it, or set `unknown_options: drop` to leave such cells out."
            problems.error(self.table, f"{complaint} {mend}", row.number)
        elif len(problems.warnings) < _MOST_WARNINGS:
            problems.warn(self.table, f"{complaint} The cell is left out.", row.number)

    def _empty_means_none(self, block: Block) -> bool:
        question = block.question
        own_none = question.id_by_id_or_name.get(NONE_OF_THESE)
        if not question.kind.is_set or {NONE_OF_THESE, own_none} & set(block.ticks.values()):
            return False
        return self.empty_choice == "none" if self.empty_choice else question.allow_none

    def _report_empty(
        self, question: Question, rows: list[int], means_none: bool, problems: Problems
    ) -> None:
        if not rows or (means_none and self.empty_choice) or (question.ask_if and not means_none):
            return
        meaning = (
            f'read as "{NONE_OF_THESE}". Confirm it with `empty_choice: none` in the config, or '
            "set `empty_choice: missing`"
            if means_none
            else "not coded yet"
        )
        problems.warn(
            self.table,
            f'"{question.id}" is empty in {count_of(len(rows), "row")} with other answers, first '
            f"in row {rows[0]}: {meaning}.",
        )

    def _report_columns(self, problems: Problems) -> None:
        for heading, guess in self.strangers.items():
            problems.warn(
                self.table,
                f'left out the column "{excerpt(heading)}", which the codebook lacks.'
                f"{guess if guess.endswith('?') else ''}",
            )
        for block in self.blocks:
            lacking = [one for one in block.question.option_ids if one not in block.ticks.values()]
            if lacking and not block.answers:
                problems.warn(
                    self.table,
                    f'"{block.question.id}" has no column for {some_of(lacking)}, which therefore '
                    "counts as never chosen.",
                )


def wide_table(table: Table, known: Known) -> Reading | None:
    """One header row. An option's own column is headed `question: option`."""
    headings = _Headings(known.codebook)
    head = table.head()
    for at, header in enumerate(head):
        if not any(map(headings.get, header.cells)):
            continue
        id_column = header.column_named(known.id_columns)
        if id_column is None and _starts_with_ids(header, head[at + 1 :], known):
            id_column = 0
        if id_column is not None:
            grid = _grid(table, header, id_column, headings, known)
            return Reading(grid.entries, "wide", Sure.NAMED) if grid.blocks else None
    return None


def _starts_with_ids(header: Row, below: list[Row], known: Known) -> bool:
    """Tells a header with an unusual first cell from a row of a table without any header."""
    if len(header.cells) < 2 or any(known.codebook.lookup.get(row.cell(1)) for row in below):
        return False
    if not header.cell(0).strip():
        return True
    texts = known.texts
    return (
        texts.has_corpus
        and not texts.get(header.cell(0))
        and any(texts.get(row.cell(0)) for row in below)
    )


def _grid(table: Table, header: Row, id_column: int, headings: "_Headings", known: Known) -> Grid:
    coder_column = header.column_named(CODER_COLUMNS)
    meanings = [headings.get(cell) for cell in header.cells]
    uses = Counter(meaning[0] for meaning in meanings if meaning)
    blocks: dict[str, Block] = {}
    strangers = {}
    for column, (heading, meaning) in enumerate(zip(header.cells, meanings, strict=True)):
        # A question may be called "text" or "notes"; its column on a sheet then has a label.
        is_furniture = fold(heading) in SHEET_COLUMNS and (not meaning or uses[meaning[0]] > 1)
        if column in (id_column, coder_column) or is_furniture or not heading.strip():
            continue
        if meaning is None:
            strangers[heading] = did_you_mean(heading, known.codebook.by_id)
            continue
        question, option = meaning
        block = blocks.setdefault(question, Block(known.codebook.by_id[question]))
        if option:
            block.ticks[column] = option
        else:
            block.answers.append(column)
    ordered = list(blocks.values())
    width, policies = len(header.cells), (known.config.empty_choice, known.config.unknown_options)
    return Grid(table, header, width, id_column, coder_column, ordered, strangers, *policies)


class _Headings:
    """The question that a heading names, with the option if it names one too."""

    def __init__(self, codebook: Codebook) -> None:
        self._selected = codebook.by_id
        # The column of a question that is not selected must not pass for another's option.
        codebook = codebook.whole
        self._questions = codebook.lookup
        pairs = [(one, option) for one in codebook.questions for option in one.options]
        multiple = [one for one in codebook.questions if one.kind.is_set]
        self._options = Lookup(
            ((f"{one.id}: {option.id}", (one.id, option.id)) for one, option in pairs),
            (
                (_joined(f"{first} {second}"), (one.id, option.id))
                for one, option in pairs
                for first in (one.id, one.name)
                for second in (option.id, option.name)
            ),
            (
                (_joined(f"{first} {second}"), (one.id, NONE_OF_THESE))
                for one in multiple
                for first in (one.id, one.name)
                for second in (NONE_OF_THESE, "none")
            ),
        )

    def get(self, heading: str) -> tuple[str, str] | None:
        found = self._meaning(heading)
        return found if found and found[0] in self._selected else None

    def _meaning(self, heading: str) -> tuple[str, str] | None:
        if len(heading) > 2000:
            return None
        for text in filter(None, (heading, id_in_label(heading))):
            if question := self._questions.get(text):
                return question, ""
            if found := self._options.get(text) or self._options.get(_joined(text)):
                return found
        return None


def _joined(text: str) -> str:
    """`voices: gov`, `voices_gov`, `voices.gov` and `Voices [gov]` are one heading."""
    return re.sub(r"(?:[\s:._/\[\]]|-(?!\d))+", " ", fold(text)).strip()
