"""Ratings as the lines of a table under RATING_COLUMNS. There can be millions."""

from collections.abc import Iterator
from functools import cache, partial

from intercoder.files import csv_cell
from intercoder.study.answers import NOT_APPLICABLE, OK, encode_answer
from intercoder.study.ratings import Ratings


def rating_lines(ratings: Ratings, *further: str) -> Iterator[str]:
    """Many lines at a time. `further` cells end each of them."""
    quoted = cache(csv_cell)

    def after_text(*cells: str) -> str:
        return f",{','.join(map(quoted, (*cells, *further)))}\n"

    for (question, coder), answers in sorted(ratings.answers.items()):
        ending = cache(partial(after_text, question, coder, OK))
        lines = (quoted(text) + ending(encode_answer(answers[text])) for text in sorted(answers))
        yield "".join(lines)
    for (question, coder), texts in sorted(ratings.not_applicable.items()):
        ruled_out = after_text(question, coder, NOT_APPLICABLE, "")
        yield "".join(quoted(text) + ruled_out for text in sorted(texts))
