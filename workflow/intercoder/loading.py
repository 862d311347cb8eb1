"""A quicker start and end of a process with large libraries."""

import atexit
import gc
import importlib.util
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from types import ModuleType
from typing import Any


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


@contextmanager
def without_unloading() -> Iterator[None]:
    """Around a whole program: after a SystemExit, only threads and exit handlers are awaited."""

    def leave() -> None:
        if isinstance(status, int):
            with suppress(OSError, ValueError):
                sys.stdout.flush()
                sys.stderr.flush()
                os._exit(status)

    status: object = None
    # Handlers run in reverse, so this one comes last.
    atexit.register(leave)
    try:
        yield
    except SystemExit as ending:
        status = ending.code
        raise


class _Postponed(ModuleType):
    def __getattr__(self, name: str) -> Any:
        if sys.modules.get(self.__name__) is self:
            del sys.modules[self.__name__]
        return getattr(importlib.import_module(self.__name__), name)


def postpone(*libraries: str) -> None:
    """`import library` then costs nothing, and the library loads when a name in it is used."""
    for name in libraries:
        if name not in sys.modules and (spec := importlib.util.find_spec(name)):
            sys.modules[name] = _Postponed(name)
            sys.modules[name].__spec__ = spec
