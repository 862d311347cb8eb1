"""A coder's workbook: a row per text, and a column per question or per option."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from intercoder.coders.form import TEXT_WIDTH, Form, option_labels
from intercoder.coders.sample import Sample, Sheet
from intercoder.spreadsheets import new_workbook, write_cells
from intercoder.study.codebook import Codebook, Question
from intercoder.study.names import fold, fold_header, label
from intercoder.study.rating_layouts import ANSWER_COLUMNS, CODER_COLUMNS
from intercoder.study.ratings import NONE_OF_THESE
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
            for heading in _headings(question):
                columns.append((heading, *_prepare_column(form, rows, len(columns), question)))
        form.write_header([*columns, ("notes", 30, form.plain)], frozen=len(front) + 1)
        for row, text in enumerate(ids, 1):
            write_cells(form.sheet, row, [text, sheet.coder, parts[text]][: len(front)], form.plain)
            form.write_text(row, len(front), text, texts[text])


def _headings(question: Question) -> Iterator[str]:
    if question.type != "multiple":
        heading = label(question.name, question.id)
        yield f"{heading} [{question.id}]" if fold_header(heading) in _TAKEN else heading
        return
    options = {option.id: option.name for option in question.options}
    has_own_none = NONE_OF_THESE in map(fold, [*options, *options.values()])
    if question.allow_none and not has_own_none:
        options[NONE_OF_THESE] = NONE_OF_THESE
    for option, name in options.items():
        yield label(f"{question.name}: {name}", f"{question.id}: {option}")


def _prepare_column(form: Form, rows: range, column: int, question: Question) -> tuple[int, object]:
    """Returns the column's width and style."""
    if question.type == "number":
        form.ask_for_number(rows, column, question)
        return 12, form.number
    if question.type == "open":
        return 40, form.plain
    is_multiple = question.type == "multiple"
    form.offer(rows, column, ["1", "0"] if is_multiple else list(option_labels(question).values()))
    return 16 if is_multiple else 22, form.plain
