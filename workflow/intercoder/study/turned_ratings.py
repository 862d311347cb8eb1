"""Ratings with a row per coder and a column per text, as Krippendorff prints them."""

from collections.abc import Iterator

from intercoder.errors import Problems, UserError
from intercoder.formats.names import plain_id
from intercoder.formats.tables import Table
from intercoder.study.codebook import Question
from intercoder.study.coder_ratings import has_header, without_header
from intercoder.study.rating_frame import Frame, is_answer
from intercoder.study.rating_groups import HALF
from intercoder.study.rating_ids import is_id_heading, no_ids
from intercoder.study.rating_layouts import Entry, Known, Reading, Sure, refusal
from intercoder.study.rating_question import about

_NAME = "row_per_coder"


def row_per_coder(table: Table, known: Known) -> Reading | None:
    if (frame := _frame(table, known)) is None:
        return None
    sure = Sure.NAMED if known.texts.has_corpus else Sure.INFERRED
    try:
        possible = about(table, known).fitting(
            lambda one: frame.fit(one, frame.columns[1:]) >= HALF
        )
        if not possible.questions:
            return None
        if known.texts.has_corpus and not has_header(frame) and not frame.told.numbered_rows:
            raise UserError(no_ids(frame))
        return _reading(frame, *possible.settled(table, known), sure)
    except UserError as error:
        return refusal(_NAME, sure, str(error))


def _frame(table: Table, known: Known) -> Frame | None:
    first = next((row for row in table.head() if row.cells[2:]), None)
    if first is None:
        return None
    frame = Frame(table, first, known)
    if frame.told.header or (frame.told.header is None and _lists_texts(frame)):
        return frame if frame.told.layout or _lists_texts(frame) else None
    return without_header(table, first, known) if frame.told.layout == _NAME else None


def _lists_texts(frame: Frame) -> bool:
    ids = [plain_id(frame.heading(at)) for at in frame.columns if at != (frame.coder or 0)]
    texts = frame.known.texts
    if len(set(ids)) < len(ids) or any(map(frame.headings.get, ids)):
        return False
    is_told, is_headed = frame.told.layout == _NAME, frame.coder is not None
    if not texts.has_corpus:
        is_wide = len(ids) > len(frame.sample) and not any(map(is_id_heading, ids))
        return (is_headed or not frame.heading(0)) if is_told else is_headed and is_wide
    found = [one for one in ids if texts.get(one)]
    if 2 * len(found) <= len(ids):
        return False
    if is_told or is_headed:
        return True
    if not all(one.isdecimal() for one in found):
        return not any(map(texts.get, frame.filled(0)))
    # A row of numbered answers looks like a row of numbered texts.
    return not frame.heading(0) and not any(plain_id(one).isdecimal() for one in frame.filled(0))


def _column_of_names(frame: Frame, question: Question) -> int | None:
    if frame.coder is not None:
        return frame.coder
    if has_header(frame):
        texts = frame.known.texts
        return None if texts.has_corpus and texts.get(frame.heading(0)) else 0

    def is_name(cell: str) -> bool:
        if question.kind.is_text:
            return all(cell not in row.cells[1:] for row in frame.sample) and not cell[0].isdigit()
        return not is_answer(question, cell)

    names = frame.filled(0)
    return 0 if len(set(names)) == len(frame.sample) and all(map(is_name, names)) else None


def _reading(frame: Frame, question: Question, warning: str, sure: Sure) -> Reading:
    names, is_headed = _column_of_names(frame, question), has_header(frame)
    columns = [column for column in frame.columns if column != names]
    texts = {at: frame.heading(at) if is_headed else str(n) for n, at in enumerate(columns, 1)}

    def entries(problems: Problems) -> Iterator[Entry]:
        if warning:
            problems.warn(frame.table, warning)
        for number, row in enumerate(frame.rows(problems), 1):
            coder = f"coder_{number}" if names is None else row.cell(names)
            for column, text in texts.items():
                if row.cell(column).strip():
                    yield Entry(row.number, text, question.id, [row.cell(column)], coder)

    return Reading(entries, _NAME, sure, "the header" if is_headed else "the order of the columns")
