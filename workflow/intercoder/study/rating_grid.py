"""Reads a table with a row per text, once it is known what each of its columns holds."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from intercoder.errors import Problems, UserError, count_of, place
from intercoder.formats.names import excerpt, fold, some_of
from intercoder.formats.tables import Row
from intercoder.study.answer_types.multiple import NONE_OF_THESE
from intercoder.study.codebook import Question
from intercoder.study.placeholders import if_missing
from intercoder.study.rating_frame import Frame
from intercoder.study.rating_headings import takes_several
from intercoder.study.rating_ids import Ids
from intercoder.study.rating_layouts import Entry, Known, Reading, Sure

TICKED = ("1", "x", "yes", "y", "true", "✓", "✔")
NOT_TICKED = ("0", "no", "n", "false")
_MOST_WARNINGS = 200


@dataclass
class Block:
    """The columns of one question, and of one coder where the headings name coders."""

    question: Question
    coder: str = ""
    # Columns whose cells name options, or hold a number or an open answer.
    answers: list[int] = field(default_factory=list)
    # Whether `answers` are slots, each for one of the chosen options.
    has_slots: bool = False
    # Columns that are ticked for one option.
    ticks: dict[int, str] = field(default_factory=dict)
    # Where cells hold the numbers of a list: each number's option.
    numbered: dict[str, str] = field(default_factory=dict)
    notes: int | None = None

    @property
    def columns(self) -> list[int]:
        return [*self.answers, *self.ticks]

    def is_filled(self, row: Row) -> bool:
        return any(row.cell(column).strip() for column in self.columns)

    def is_answered(self, row: Row, known: Known) -> bool:
        cells = filter(str.strip, map(row.cell, self.columns))
        return not all(known.is_missing(cell, self.question) for cell in cells)

    def values(self, row: Row, known: Known) -> tuple[list[str], list[str]]:
        """The options or answers in a row, and a complaint about each cell that names none."""
        values, complaints = [], []
        for cell in map(row.cell, self.answers):
            number = fold(cell) if self.numbered else ""
            if number in self.numbered:
                values.append(self.numbered[number])
            elif not number.isdigit() or known.is_missing(cell):
                values.append(cell)
            else:
                complaints.append(
                    f'the list of "{self.question.id}" has no number {excerpt(number)}, only '
                    f"{', '.join(self.numbered)}."
                )
        marks = {option: fold(row.cell(column)) for column, option in self.ticks.items()}
        gaps = [
            mark for mark in marks.values() if mark not in NOT_TICKED and known.is_missing(mark)
        ]
        # Beside a 0, a missing mark is no mere blank: whether that option applies is unknown.
        if gaps and takes_several(self.question) and set(NOT_TICKED) & set(marks.values()):
            return gaps[:1], complaints
        for option, mark in marks.items():
            if mark in TICKED:
                values.append(option)
            elif mark and mark not in NOT_TICKED and mark not in gaps:
                complaints.append(
                    f'"{excerpt(mark)}" under "{option}" of "{self.question.id}" is no tick. Write '
                    f"1 if the option applies, and 0 or nothing if not.{if_missing(mark)}"
                )
        return values or gaps[:1], complaints

    @property
    def lacking(self) -> list[str]:
        """The options that cannot be ticked. A merged option's column serves its successor."""
        successors = self.question.successors
        served = {*self.ticks.values(), *map(successors.get, self.ticks.values()), *successors}
        return (
            [] if self.answers else [one for one in self.question.option_ids if one not in served]
        )


@dataclass
class Grid:
    frame: Frame
    ids: Ids
    blocks: list[Block]
    # Each column that is left out, with why.
    left_out: dict[str, str]
    empty_choice: str | None
    remarks: list[str] = field(default_factory=list)

    def reading(self, name: str, sure: Sure) -> Reading:
        coder = self.frame.heading(self.frame.coder)
        return Reading(self.entries, name, sure, self.ids.name, coder, landmarks=self.ids.landmarks)

    def entries(self, problems: Problems) -> Iterator[Entry]:
        frame, known = self.frame, self.frame.known
        self._refuse_repeated_columns()
        self._report_columns(problems)
        rows = [row for row in frame.rows(problems) if not known.is_sealed(self.ids.of(row))]
        begun: dict[str, set[int]] = {block.coder: set() for block in self.blocks}
        for block in self.blocks:
            begun[block.coder].update(row.number for row in rows if block.is_answered(row, known))
        blank = len(rows) - len(set[int]().union(*begun.values()))
        if 0 < blank < len(rows):
            number = count_of(blank, "row")
            problems.warn(
                frame.table, f"{number} of {len(rows):,} without any answer: not coded yet."
            )
        for block in self.blocks:
            yield from self._answers(block, rows, begun[block.coder], problems)
        for row in rows:
            if (
                entry := frame.entry(row, self.ids.of(row), "", [], "", row.cell(frame.notes))
            ).note:
                yield entry

    def _answers(
        self, block: Block, rows: list[Row], begun: set[int], problems: Problems
    ) -> Iterator[Entry]:
        empty = {row.number for row in rows if row.number in begun and not block.is_filled(row)}
        means_none = len(empty) < len(begun) and self._empty_means_none(block)
        self._report_empty(block, empty, means_none, problems)
        needs_a_tick = not block.question.kind.is_set and bool(block.lacking)
        for row in rows:
            if block.is_filled(row) or (means_none and row.number in empty):
                values, complaints = block.values(row, self.frame.known)
                for complaint in complaints:
                    self._report_mark(complaint, row, problems)
                if needs_a_tick and not values and not complaints:
                    raise self._lost_answer(block, row)
                text, note = self.ids.of(row), row.cell(block.notes)
                yield self.frame.entry(row, text, block.question.id, values, block.coder, note)

    def _lost_answer(self, block: Block, row: Row) -> UserError:
        headings = some_of(map(self.frame.heading, block.ticks))
        as_coders = self.frame.known.setting(self.frame.table, "layout: column_per_coder")
        return UserError(
            f"{place(self.frame.table, row.number)}: no option is ticked under {headings}, and "
            f"there is no column for {some_of(block.lacking)}, so the answer would be lost. If "
            f'the cells hold the answer itself, head the column "{block.question.id}"; if the '
            f"columns are coders, set {as_coders}."
        )

    def _refuse_repeated_columns(self) -> None:
        for block in self.blocks:
            name = block.question.id
            uses = Counter(f"{name}: {option}" for option in block.ticks.values())
            uses[name] = 1 if block.has_slots else len(block.answers)
            for meaning, count in uses.items():
                if count > 1:
                    raise UserError(
                        f"{place(self.frame.table, self.frame.header.number)}: {count} columns "
                        f'hold "{meaning}". Keep one. If they are different coders\', head them '
                        f'"{name}_anna", "{name}_ben" and so on.'
                    )

    def _report_mark(self, complaint: str, row: Row, problems: Problems) -> None:
        table = self.frame.table
        if self.frame.known.config.unknown_options == "error":
            remedy = "Correct it, or set `unknown_options: drop` to leave such cells out."
            problems.error(table, f"{complaint} {remedy}", row.number)
        elif len(problems.warnings) < _MOST_WARNINGS:
            problems.warn(table, f"{complaint} The cell is left out.", row.number)

    def _empty_means_none(self, block: Block) -> bool:
        question = block.question
        own_none = question.id_by_id_or_name.get(NONE_OF_THESE)
        if not takes_several(question) or {NONE_OF_THESE, own_none} & set(block.ticks.values()):
            return False
        return self.empty_choice == "none" if self.empty_choice else question.allow_none

    def _report_empty(
        self, block: Block, rows: set[int], means_none: bool, problems: Problems
    ) -> None:
        question = block.question
        if not rows or (means_none and self.empty_choice) or (question.ask_if and not means_none):
            return
        meaning = (
            f'read as "{NONE_OF_THESE}". Confirm it with `empty_choice: none` in the config, or '
            "set `empty_choice: missing`"
            if means_none
            else "not coded yet"
        )
        whose = f" of {block.coder}" if block.coder else ""
        problems.warn(
            self.frame.table,
            f'"{question.id}" is empty in {count_of(len(rows), "row")} with other answers{whose}, '
            f"first in row {min(rows)}: {meaning}.",
        )

    def _report_columns(self, problems: Problems) -> None:
        table = self.frame.table
        for remark in filter(None, [self.ids.warning, *self.remarks]):
            problems.warn(table, remark)
        for heading, why in self.left_out.items():
            problems.warn(table, f'left out the column "{excerpt(heading)}", {why}')
        for block in self.blocks:
            if block.lacking:
                problems.warn(
                    table,
                    f'"{block.question.id}" has no column for {some_of(block.lacking)}, which '
                    "therefore counts as never chosen.",
                )


def not_in_codebook(guess: str) -> str:
    """Why a column is left out."""
    return f"which the codebook lacks.{guess if guess.endswith('?') else ''}"
