"""Messages and progress for the person who started the command."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache

# Tells a job's message from Snakemake's own output.
ERROR_MARK = "Intercoder: "
# Set where `intercoder run` prints the summary, so that the workflow does not.
SUMMARY_BY_CLI = "INTERCODER_SUMMARY_BY_CLI"
_SECONDS_BETWEEN_LINES, _SECONDS_BETWEEN_EQUAL_LINES = 15, 60


def say(message: str = "") -> None:
    print(message, flush=True)


@cache
def say_once(message: str) -> None:
    say(message)


def complain(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


@contextmanager
def progress(label: str | None, total: int) -> Iterator[Callable[..., None]]:
    """A bar on a terminal; in a log, a line now and then.

    Call the result after each item that is done, or with the number by which those have changed.
    """
    if label and sys.stdout.isatty():
        from rich.markup import escape
        from rich.progress import MofNCompleteColumn, Progress

        with Progress(*Progress.get_default_columns(), MofNCompleteColumn()) as bar:
            task = bar.add_task(escape(label), total=total)
            yield lambda change=1: bar.advance(task, change) if change else None
        return
    done, shown, last_line = 0, 0, time.monotonic()

    def show() -> None:
        nonlocal shown, last_line
        shown, last_line = done, time.monotonic()
        if label and total:
            say(f"{label}: {done:,} of {total:,}")

    def advance(change: int = 1) -> None:
        nonlocal done
        done += change
        pause = _SECONDS_BETWEEN_EQUAL_LINES if done == shown else _SECONDS_BETWEEN_LINES
        if time.monotonic() - last_line > pause and done < total:
            show()

    yield advance
    show()
