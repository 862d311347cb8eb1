"""A long table's rows in blocks, each distinct cell once, for readers that work in bulk."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence, Set
from operator import itemgetter
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from intercoder.errors import UserError
from intercoder.stats.resampling import Ints

_ROWS_IN_A_BLOCK = 4096

T = TypeVar("T", bound=Hashable)


class Numbered(NamedTuple, Generic[T]):
    distinct: list[T]
    # For each row, a position in `distinct`.
    places: Ints


class Block(NamedTuple):
    numbers: Ints
    # Of the row at this position.
    cells: Callable[[int], list[str]]
    # Each row's cell in one column, and something that stands for its other cells that count.
    chosen: Numbered[str]
    others: Numbered[Hashable]


class Sieve(NamedTuple):
    """It keeps the rows that it can deal with in bulk, and passes on the others."""

    column: int
    # Columns that nothing reads, such as R's row names.
    unread: Set[int]
    passed_on: Callable[[Iterable[Block]], Iterator[tuple[int, list[str]]]]


def blocks_of(
    rows: Iterator[tuple[int, list[str]]], column: int, unread: Set[int]
) -> Iterator[Block]:
    """From each row's number and cells."""
    while True:
        some: list[tuple[int, list[str]]] = []
        try:
            some.extend(itertools.islice(rows, _ROWS_IN_A_BLOCK))
        except UserError:
            # What is wrong above a broken row is told too.
            yield _block(some, column, unread)
            raise
        if not some:
            return
        yield _block(some, column, unread)


def _block(some: Sequence[tuple[int, list[str]]], column: int, unread: Set[int]) -> Block:
    numbers, rows = (list(map(itemgetter(part), some)) for part in (0, 1))
    widths, skipped = set(map(len, rows)), {column, *unread}
    chosen: Iterable[str]
    others: Iterable[Hashable]
    if len(widths) == 1 and (width := widths.pop()) > max(*skipped, len(skipped) + 1):
        chosen = map(itemgetter(column), rows)
        others = map(itemgetter(*(at for at in range(width) if at not in skipped)), rows)
    else:
        chosen = (cells[column] if column < len(cells) else "" for cells in rows)
        others = (
            tuple([cell for at, cell in enumerate(cells) if at not in skipped]) for cells in rows
        )
    return Block(np.array(numbers, np.int64), rows.__getitem__, numbered(chosen), numbered(others))


def numbered(values: Iterable[T]) -> Numbered[T]:
    place: dict[T, int] = defaultdict(itertools.count().__next__)
    places = np.fromiter(map(place.__getitem__, values), np.int64)
    return Numbered(list(place), places)
