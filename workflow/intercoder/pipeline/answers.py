"""The table in which jobs pass answers on."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from intercoder.files import read_csv

OK = "ok"
NOT_APPLICABLE = "not_applicable"


class AnswerRow(NamedTuple):
    text_id: str
    question_id: str
    # A coder's name, or the number of a model's repeat, from 0.
    coder: str
    status: str
    answer: str = ""
    detail: str = ""
    # "True" if the model saw only the start of the text.
    cut: str = ""
    reason: str = ""
    quote: str = ""
    quote_found: str = ""
    # JSON: the names of options and of questions in the reply that the codebook lacks.
    unmatched: str = ""
    # The cache key of the request whose reply counts; several, with spaces between, if scored.
    request: str = ""


# Ratings fill only these.
RATING_COLUMNS = AnswerRow._fields[:5]


def read_answers(path: Path) -> Iterator[AnswerRow]:
    return (AnswerRow(**row) for row in read_csv(path))
