"""A model reads only so many tokens. A longer text is read in pieces, so that all of it counts."""

import re
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

T = TypeVar("T")
# After a sentence if that is near the middle, else after a word, else anywhere.
_BREAKS = (r"[.!?]\s+|[。\N{FULLWIDTH EXCLAMATION MARK}\N{FULLWIDTH QUESTION MARK}\n]", r"\s+")


def pieces_of(text: str, fits: Callable[[str], bool]) -> list[str]:
    """Halves of halves. Joined, they are the text."""
    if len(text) < 2 or fits(text):
        return [text]
    middle = len(text) // 2
    for pattern in _BREAKS:
        places = (found.end() for found in re.finditer(pattern, text))
        if near := [at for at in places if abs(at - middle) < middle / 2]:
            middle = min(near, key=lambda at: abs(at - len(text) // 2))
            break
    return pieces_of(text[:middle], fits) + pieces_of(text[middle:], fits)


def read_whole(
    read: Callable[[list[str]], Sequence[T]], texts: Sequence[str], fits: Callable[[str], bool]
) -> list[list[tuple[str, T]]]:
    """For each text: its pieces, with what `read` makes of each."""
    parted = [pieces_of(text, fits) for text in texts]
    found = iter(read([piece for pieces in parted for piece in pieces]))
    return [[(piece, next(found)) for piece in pieces] for pieces in parted]


def mean_of(pieces: Sequence[tuple[str, Any]]) -> NDArray[np.float64]:
    """Of their numbers or vectors, by their lengths."""
    lengths = np.array([len(piece) or 1 for piece, _ in pieces])
    return np.asarray((lengths / lengths.sum()) @ np.array([value for _, value in pieces]))
