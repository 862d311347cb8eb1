"""Mistakes that a user can correct, reported without a traceback."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

SHOWN_PER_FILE = 25
INTERRUPTED = "Interrupted. Every response so far is stored; run the same command to go on."


class UserError(ValueError):
    """The message names the file, the place and what to do."""


class Problems:
    """Collects errors and warnings, so that one pass over a study lists them all."""

    def __init__(self) -> None:
        self.warnings: list[str] = []
        self._errors: dict[str, None] = {}
        self._per_file: Counter[str] = Counter()

    def error(self, file: object, message: str, row: int | None = None) -> None:
        line = f"{place(file, row)}: {message}"
        if line not in self._errors:
            self._per_file[str(file)] += 1
            if self._per_file[str(file)] <= SHOWN_PER_FILE:
                self._errors[line] = None

    def warn(self, file: object, message: str, row: int | None = None) -> None:
        line = f"{place(file, row)}: {message}"
        if line not in self.warnings:
            self.warnings.append(line)

    @property
    def errors(self) -> list[str]:
        hidden = [
            f"{file}: and {count - SHOWN_PER_FILE} more problems."
            for file, count in self._per_file.items()
            if count > SHOWN_PER_FILE
        ]
        return [*self._errors, *hidden]

    @contextmanager
    def collecting(self) -> Iterator[None]:
        """Record a UserError raised inside, and carry on after the block."""
        try:
            yield
        except UserError as error:
            self._errors.update(dict.fromkeys(str(error).splitlines()))

    def raise_errors(self) -> None:
        if self._errors:
            raise UserError("\n".join(self.errors))


def place(file: object, row: int | None = None) -> str:
    return str(file) if row is None else f"{file}, row {row}"


def describe(error: Exception, file: object = "A file") -> str:
    """`file` is named where the system names none, as for a full disk."""
    if not isinstance(error, OSError):
        return str(error)
    return f"{error.filename or file}: {error.strerror or error}."


def count_of(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
