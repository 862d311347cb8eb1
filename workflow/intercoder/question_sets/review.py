"""The sheet in which a person settles the questions that refinement could not."""

import datetime
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from intercoder.errors import Problems
from intercoder.files import digest
from intercoder.formats.names import excerpt, fold, plain_id, tidy
from intercoder.question_sets.given import read_choices
from intercoder.question_sets.items import LETTERS, Item
from intercoder.question_sets.records import Record, read_records

KEEP, DROP = "keep", "drop"
_REQUIRED = {name: [name] for name in ("id", "question", "choice_a", "answer")}
_CELL_CHARACTERS = 32_000


@dataclass(frozen=True)
class Edit:
    question: str
    choices: tuple[str, ...]
    answer_index: int
    decision: str = ""
    # Of the question that the row was written for.
    stamp: str = ""

    def fits(self, original: Item) -> bool:
        return self.stamp in ("", stamp_of(original))

    def applied_to(self, original: Item, version: int) -> Item:
        """The original itself, if the row does not change it."""
        as_it_was = (tidy(original.question), original.choices, original.answer_index)
        if (tidy(self.question), self.choices, self.answer_index) == as_it_was:
            return original
        return replace(
            original,
            question=self.question,
            choices=self.choices,
            answer_index=self.answer_index,
            rationale="",
            version=version,
        )


class SheetRow(NamedTuple):
    original: Item
    shown: Item
    decision: str
    problem: str
    text: str


def stamp_of(item: Item) -> str:
    """Starts with the version of the sheet's format."""
    return "v1-" + digest([item.question, item.choices, item.answer_index])[:12]


def read_review(path: Path, encoding: str, problems: Problems) -> dict[str, Edit]:
    edits: dict[str, Edit] = {}
    for record in read_records(path, encoding, _REQUIRED):
        with problems.collecting():
            own_id = plain_id(record.text("id"))
            if not own_id or own_id in edits:
                raise record.error(
                    "the `id` is missing, or is used twice. Give each question one row."
                )
            edits[own_id] = _edit(record)
    return edits


def _edit(record: Record) -> Edit:
    decision, stamp = fold(record.text("decision")), record.text("stamp")
    if decision not in ("", KEEP, DROP):
        raise record.error(f'`decision` is "{excerpt(decision)}". Write keep or drop, or nothing.')
    if stamp and not stamp.startswith("v1-"):
        raise record.error("`stamp` was changed, or is from a newer Intercoder. Restore it.")
    choices, letter = read_choices(record), record.text("answer").upper()
    if len(letter) != 1 or letter not in LETTERS[: len(choices)]:
        raise record.error(f"`answer` must be a letter from A to {LETTERS[len(choices) - 1]}.")
    if not record.text("question"):
        raise record.error("the question is empty. To remove it, write drop under `decision`.")
    return Edit(record.text("question"), choices, LETTERS.index(letter), decision, stamp)


def write_sheet(path: Path, rows: Sequence[SheetRow]) -> None:
    """A workbook of text cells: in a CSV, a spreadsheet would turn the choice 1/2 into a date."""
    import xlsxwriter

    width = max((len(row.shown.choices) for row in rows), default=2)
    columns = {"id": 12, "split": 7, "decision": 10, "question": 45}
    columns |= {f"choice_{letter.lower()}": 24 for letter in LETTERS[:width]}
    columns |= {"answer": 8, "problem": 50, "text": 90, "stamp": 16}
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file, xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        book.set_properties({"created": datetime.datetime(2000, 1, 1)})
        sheet = book.add_worksheet("review")
        plain = book.add_format({"num_format": "@", "text_wrap": True, "valign": "top"})
        for column, (name, size) in enumerate(columns.items()):
            sheet.set_column(column, column, size, plain)
            sheet.write_string(0, column, name, book.add_format({"bold": True}))
        for number, (original, shown, decision, problem, text) in enumerate(rows, 1):
            choices = [*shown.choices, *[""] * width][:width]
            cells = [original.id, original.split, decision, shown.question, *choices]
            cells += [LETTERS[shown.answer_index], problem, text, stamp_of(original)]
            sheet.set_row(number, 120)
            for column, cell in enumerate(cells):
                sheet.write_string(number, column, cell[:_CELL_CHARACTERS], plain)
        sheet.data_validation(
            1, 2, max(1, len(rows)), 2, {"validate": "list", "source": [KEEP, DROP]}
        )
        sheet.freeze_panes(1, 1)
