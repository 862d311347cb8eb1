"""Ratings as the lines of a table under RATING_COLUMNS. There can be millions."""

from collections.abc import Iterable, Iterator
from functools import cache, lru_cache

from intercoder.files import csv_cell
from intercoder.study.answers import NOT_APPLICABLE, OK, encode_answer
from intercoder.study.ratings import Ratings


def in_round(lines: Iterable[str], number: int) -> Iterator[str]:
    """With the round as a further cell."""
    for block in lines:
        # Between two quotation marks, a line break is part of a cell.
        parts = block.split('"')
        parts[::2] = [part.replace("\n", f",{number}\n") for part in parts[::2]]
        yield '"'.join(parts)


def rating_lines(ratings: Ratings) -> Iterator[str]:
    """Many lines at a time."""
    quoted = cache(csv_cell)

    def after_text(*cells: str) -> str:
        return f",{','.join(map(quoted, cells))}\n"

    @lru_cache(1)
    def in_order(texts: tuple[str, ...]) -> tuple[list[int], list[str]]:
        """Questions and coders mostly have the same texts in the same order."""
        order = sorted(range(len(texts)), key=texts.__getitem__)
        return order, [quoted(texts[at]) for at in order]

    for (question, coder), answers in sorted(ratings.answers.items()):
        order, texts = in_order(tuple(answers))
        given = list(answers.values())
        cells = given if set(map(type, given)) == {str} else list(map(encode_answer, given))
        endings = {cell: after_text(question, coder, OK, str(cell)) for cell in set(cells)}
        pieces = [""] * (2 * len(texts))
        pieces[::2], pieces[1::2] = texts, map(endings.__getitem__, map(cells.__getitem__, order))
        yield "".join(pieces)
    for (question, coder), ruled_out in sorted(ratings.not_applicable.items()):
        ending = after_text(question, coder, NOT_APPLICABLE, "")
        yield "".join(quoted(text) + ending for text in sorted(ruled_out))
