"""Quicker imports of large libraries."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def without_garbage_collection() -> Iterator[None]:
    """Loading makes next to no garbage, and looking for it takes a quarter of the time."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        # Tables are read in blocks of rows, each of which would start a collection.
        gc.set_threshold(20_000)
        gc.enable()
