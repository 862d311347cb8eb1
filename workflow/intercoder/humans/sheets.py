"""A coder's workbook: a row per text, and a column per question or per option."""

from collections.abc import Mapping
from pathlib import Path

from intercoder.formats.names import fold_header
from intercoder.formats.spreadsheets import new_workbook, write_cells
from intercoder.humans.form import TEXT_WIDTH, Form
from intercoder.humans.sample import Sample, Sheet
from intercoder.study.answer_types.multiple import NONE_OF_THESE
from intercoder.study.codebook import Codebook
from intercoder.study.rating_layouts import ANSWER_COLUMNS, CODER_COLUMNS
from intercoder.study.wide_ratings import SHEET_COLUMNS

_HOW_TO = (
    'Fill in the worksheet "Coding" on your own, from the top down, and save it as .xlsx.',
    "Where several options can apply, each has a column: put 1 under those that do, or under "
    f'"{NONE_OF_THESE}". A question left empty counts as not coded yet.',
    'A long text does not fit its cell: follow the link "Read it all" beside it.',
)
_TAKEN = set(map(fold_header, (*SHEET_COLUMNS, *CODER_COLUMNS, *ANSWER_COLUMNS)))


def write_sheet(
    path: Path, sheet: Sheet, sample: Sample, codebook: Codebook, texts: Mapping[str, str]
) -> None:
    parts = {text.id: text.part for text in sample.texts}
    ids = [text for text in sheet.texts if text in texts]
    with new_workbook(path) as workbook:
        form = Form(workbook, "Coding", codebook, _HOW_TO)
        # The coder's name is in every row, so that the file may come back under any name.
        front = {"text_id": 16, "coder": 9} | ({"part": 6} if sample.is_split else {})
        columns = [(name, width, form.plain) for name, width in front.items()]
        columns += [("text", TEXT_WIDTH, form.plain), ("whole text", 10, form.plain)]
        rows = range(1, max(1, len(ids)) + 1)
        for question in codebook.questions:
            for heading, width, choices in question.kind.sheet_columns():
                if choices:
                    form.offer(rows, len(columns), choices)
                if is_number := question.kind.is_number:
                    form.ask_for_number(rows, len(columns), question)
                heading += f" [{question.id}]" * (fold_header(heading) in _TAKEN)
                columns.append((heading, width, form.number if is_number else form.plain))
        form.write_header([*columns, ("notes", 30, form.plain)], frozen=len(front) + 1)
        for row, text in enumerate(ids, 1):
            write_cells(form.sheet, row, [text, sheet.coder, parts[text]][: len(front)], form.plain)
            form.write_text(row, len(front), text, texts[text])
