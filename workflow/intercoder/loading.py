"""A quicker start and end of a process with large libraries."""

import atexit
import gc
import importlib.util
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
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
        return getattr(_load(self.__name__), name)


@dataclass(frozen=True)
class _PostponedClass:
    _library: str
    _name: str

    def __instancecheck__(self, value: object) -> bool:
        """Until its library is loaded, nothing can be an instance."""
        is_loaded = not isinstance(sys.modules.get(self._library), _Postponed)
        return is_loaded and isinstance(value, self._load())

    def __call__(self, *arguments: object, **keywords: object) -> Any:
        return self._load()(*arguments, **keywords)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._load(), name)

    def _load(self) -> Any:
        return getattr(_load(self._library), self._name)


def _load(library: str) -> ModuleType:
    if isinstance(postponed := sys.modules.get(library), _Postponed):
        del sys.modules[library]
        for name in [name for name in vars(postponed) if not name.startswith("__")]:
            delattr(postponed, name)
    return importlib.import_module(library)


def postpone(library: str, classes: Iterable[str] = ()) -> None:
    """`import library` then costs nothing, and the library loads when a name in it is used.

    To ask whether something is an instance of one of its `classes` is no use of it.
    """
    if library not in sys.modules and (spec := importlib.util.find_spec(library)):
        module = sys.modules[library] = _Postponed(library)
        module.__spec__ = spec
        vars(module).update({name: _PostponedClass(library, name) for name in classes})
