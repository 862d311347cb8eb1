"""Ratings with a row per answer."""

from collections.abc import Iterator

from intercoder.errors import Problems, UserError, place
from intercoder.formats.names import excerpt, fold, some_of
from intercoder.formats.tables import Row, Table, find_header, refuse_repeated_columns
from intercoder.study.rating_layouts import (
    ANSWER_COLUMNS,
    CODER_COLUMNS,
    DECISION,
    QUESTION_COLUMNS,
    Entry,
    Known,
    Reading,
    Sure,
)

# Beside a column of options, these may say whether the row's option was chosen at all.
_MARK_COLUMNS = ("answer", "value", "chosen", "selected", "checked", "ticked")


def long_table(table: Table, known: Known) -> Reading | None:
    """A header, and a row per text, coder, question and option."""
    required = {"text": known.id_columns, "question": QUESTION_COLUMNS, "answer": ANSWER_COLUMNS}
    header = find_header(table, required)
    if header is None:
        return None
    text, question, answer = (header.columns[key] for key in required)
    coder = header.row.column_named(CODER_COLUMNS)
    is_decision = header.row.column_named([DECISION]) == answer
    empty_is_missing = is_decision or known.config.empty_choice == "missing"
    # With the answer last, further options may follow it in cells of their own.
    is_last = answer == len(header.row.cells) - 1
    most_options = max(1, *(len(one.options) for one in known.codebook.questions))

    named = (header.row.column_named([name]) for name in _MARK_COLUMNS if not is_decision)
    marks = [column for column in named if column is not None and column != answer]

    def entries(problems: Problems) -> Iterator[Entry]:
        if coder is not None:
            refuse_repeated_columns(table, header.row, [coder])
        unread = [
            heading
            for column, heading in enumerate(header.row.cells)
            if column not in (text, question, answer, coder)
            and fold(heading) not in ("", "text", "notes")
        ]
        if unread and not is_decision:
            problems.warn(
                table,
                f'the answers are read from "{header.row.cell(answer).strip()}"; left out the '
                f"other columns: {some_of(unread)}.",
            )
        for row in table.below(header.row, problems, answer + most_options if is_last else None):
            for mark in marks:
                if not _repeats(row.cell(mark), row.cell(answer), row.cell(question), known):
                    raise _two_answer_columns(table, header.row, row, answer, mark)
            values = row.cells[answer:] if is_last else [row.cell(answer)]
            who = None if coder is None else row.cell(coder)
            if not empty_is_missing or "".join(values).strip():
                yield Entry(row.number, row.cell(text), row.cell(question), values, who)

    return Reading(entries, "long", Sure.CONFIRMED, row_per_option=not is_decision)


def _repeats(mark: str, answer: str, question: str, known: Known) -> bool:
    """Whether `mark` adds nothing to the answer, as the option's name does beside its id."""
    question_id = known.codebook.lookup.get_labelled(question)
    if question_id is None or fold(mark) in ("", fold(answer)):
        return True
    option = known.codebook.by_id[question_id].id_by_id_or_name.get_labelled
    return option(mark) is not None and option(mark) == option(answer)


def _two_answer_columns(table: Table, header: Row, row: Row, answer: int, mark: int) -> UserError:
    first, second = header.cell(answer).strip(), header.cell(mark).strip()
    return UserError(
        f'{place(table, row.number)}: "{first}" holds "{excerpt(row.cell(answer))}" and "{second}" '
        f'holds "{excerpt(row.cell(mark))}", but answers must stand in one column. Put them under '
        f'"{first}" and remove "{second}". If it marks the chosen options, keep only their rows, '
        f'and a row with "none" where no option applies.'
    )
