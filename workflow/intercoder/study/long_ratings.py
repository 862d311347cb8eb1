"""Ratings with a row per answer."""

from collections.abc import Iterator

from intercoder.errors import Problems, UserError, place
from intercoder.formats.names import excerpt, fold, some_of
from intercoder.formats.tables import Row, Table, refuse_repeated_columns
from intercoder.study.rating_frame import Frame
from intercoder.study.rating_headings import ANSWER_COLUMNS, DECISION, QUESTION_COLUMNS
from intercoder.study.rating_ids import find_ids, named_id_column, no_ids
from intercoder.study.rating_layouts import Entry, Known, Reading, Shortcut, Sure, refusal

# These count only where the cells below them name the codebook's questions.
ANY_QUESTION_COLUMN = (*QUESTION_COLUMNS, "variable", "var")
ANY_ANSWER_COLUMN = (*ANSWER_COLUMNS, "label", "code", "rating", "response", "score", "category")
# Beside a column of options, these may say whether the row's option was chosen at all.
_MARK_COLUMNS = ("answer", "value", "chosen", "selected", "checked", "ticked")


def long_table(table: Table, known: Known) -> Reading | None:
    """A header, and a row per text, coder, question and option."""
    for header in table.head():
        question = header.column_named(ANY_QUESTION_COLUMN)
        answer = None if question is None else header.column_named(ANY_ANSWER_COLUMN)
        if question is None or answer is None:
            continue
        frame = Frame(table, header, known)
        if (sure := _how_sure(frame, question)) is not None:
            try:
                return _reading(frame, question, answer, sure)
            except UserError as error:
                return refusal("long", sure, str(error))
    return None


def names_questions(frame: Frame, column: int) -> bool:
    return any(map(frame.known.codebook.whole.lookup.get_labelled, set(frame.filled(column))))


def _how_sure(frame: Frame, question: int) -> Sure | None:
    if names_questions(frame, question):
        return Sure.CONFIRMED
    usual = map(frame.header.column_named, (QUESTION_COLUMNS, ANSWER_COLUMNS))
    if named_id_column(frame) is None or None in usual:
        return None
    return Sure.SHAPE if any(map(frame.headings.get, frame.header.cells)) else Sure.NAMED


def _reading(frame: Frame, question: int, answer: int, sure: Sure) -> Reading:
    table, header, known = frame.table, frame.header, frame.known
    if (ids := find_ids(frame, [question, answer], [question, answer])) is None:
        raise UserError(no_ids(frame))
    used = {question, answer, *([] if ids.column is None else [ids.column])}
    refuse_repeated_columns(table, header, (column for column in used if frame.heading(column)))
    is_decision = header.column_named([DECISION]) == answer
    empty_is_missing = is_decision or known.config.empty_choice == "missing"
    # With the answer last, further options may follow it in cells of their own.
    is_last = answer == len(header.cells) - 1
    most_options = max(1, *(len(one.options) for one in known.codebook.questions))
    named = (header.column_named([name]) for name in _MARK_COLUMNS if not is_decision)
    marks = [column for column in named if column is not None and column != answer]
    left_out = [at for at in frame.columns if at not in used | frame.companions]
    unread, idle = list(map(frame.heading, left_out)), set(left_out).difference(marks)

    def entries(problems: Problems, shortcut: Shortcut | None = None) -> Iterator[Entry]:
        if ids.warning:
            problems.warn(table, ids.warning)
        if any(unread) and not is_decision:
            problems.warn(
                table,
                f'the answers are read from "{frame.heading(answer)}"; left out the other '
                f"columns: {some_of(filter(None, unread))}.",
            )
        sieve = shortcut(ids.column, idle, ids.of) if shortcut and ids.column is not None else None
        for row in frame.rows(problems, answer + most_options if is_last else None, sieve):
            for mark in marks:
                if not _repeats(row.cell(mark), row.cell(answer), row.cell(question), known):
                    raise _two_answer_columns(frame, row, answer, mark)
            values = row.cells[answer:] if is_last else [row.cell(answer)]
            if not empty_is_missing or "".join(values).strip():
                note = row.cell(frame.notes)
                yield frame.entry(row, ids.of(row), row.cell(question), values, note=note)

    coder = frame.heading(frame.coder)
    return Reading(entries, "long", sure, ids.name, coder, not is_decision, ids.landmarks, entries)


def _repeats(mark: str, answer: str, question: str, known: Known) -> bool:
    """Whether `mark` adds nothing to the answer, as the option's name does beside its id."""
    question_id = known.codebook.lookup.get_labelled(question)
    if question_id is None or fold(mark) in ("", fold(answer)) or known.is_missing(mark):
        return True
    option = known.codebook.by_id[question_id].id_by_id_or_name.get_labelled
    return option(mark) is not None and option(mark) == option(answer)


def _two_answer_columns(frame: Frame, row: Row, answer: int, mark: int) -> UserError:
    first, second = frame.heading(answer), frame.heading(mark)
    return UserError(
        f'{place(frame.table, row.number)}: "{first}" holds "{excerpt(row.cell(answer))}" and '
        f'"{second}" holds "{excerpt(row.cell(mark))}", but answers must stand in one column. Put '
        f'them under "{first}" and remove "{second}". If it marks the chosen options, keep only '
        'their rows, and a row with "none" where no option applies.'
    )
