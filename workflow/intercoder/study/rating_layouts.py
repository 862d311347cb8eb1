"""The shapes that a table of ratings can have, each read into the same entries."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from intercoder.errors import Problems
from intercoder.study.codebook import Codebook
from intercoder.study.tables import Table, find_header
from intercoder.study.texts import ID_COLUMNS

CODER_COLUMNS = ("coder", "coder_id", "rater", "annotator")
QUESTION_COLUMNS = ("question_id", "question")
ANSWER_COLUMNS = ("option_id", "option", "answer", "value")


class Entry(NamedTuple):
    """What one coder typed for one text and question."""

    row: int
    text: str
    question: str
    values: list[str]
    coder: str | None = None


@dataclass(frozen=True)
class Reading:
    entries: Callable[[Problems], Iterator[Entry]]
    # Whether the options of a multiple-choice answer may stand in a row each.
    row_per_option: bool = False


# A layout returns None for a table of another shape.
Layout = Callable[[Table, Codebook], Reading | None]


def long_table(table: Table, codebook: Codebook) -> Reading | None:
    """A header, and a row per text, coder, question and option."""
    required = {
        "text": ("text_id", *ID_COLUMNS),
        "question": QUESTION_COLUMNS,
        "answer": ANSWER_COLUMNS,
    }
    header = find_header(table, required | {"coder": CODER_COLUMNS}) or find_header(table, required)
    if header is None:
        return None
    text, question, answer = (header.columns[key] for key in required)
    coder = header.columns.get("coder")
    # With the answer last, further options may follow it in cells of their own.
    is_last = answer == len(header.row.cells) - 1
    width = answer + max(1, *(len(one.options) for one in codebook.questions)) if is_last else None

    def entries(_: Problems) -> Iterator[Entry]:
        for row in table.below(header.row, width):
            values = row.cells[answer:] if is_last else [row.cell(answer)]
            who = None if coder is None else row.cell(coder)
            yield Entry(row.number, row.cell(text), row.cell(question), values, who)

    return Reading(entries, row_per_option=True)


LAYOUTS: tuple[Layout, ...] = (long_table,)
