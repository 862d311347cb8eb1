"""How long to wait before another try. A long wait is announced, and a very long one refused."""

import email.utils
import random
import time
from collections.abc import Mapping
from contextlib import suppress

from intercoder import console

FIRST_WAIT = 0.25
_ANNOUNCED_WAIT = 10
LONGEST_WAIT = 600


def backoff(failures: int, longest: float = 8.0) -> float:
    return min(longest, FIRST_WAIT * 2.0 ** min(failures, 20)) * random.uniform(0.5, 1)


def retry_after(headers: Mapping[str, str]) -> float | None:
    """The seconds that the server asks for, given as a number or a date."""
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1.0)):
        with suppress(KeyError, ValueError):
            if 0 <= (seconds := float(headers[name]) * unit) < float("inf"):
                return seconds
    with suppress(KeyError, ValueError):
        until = email.utils.parsedate_to_datetime(headers["retry-after"])
        return max(0.0, until.timestamp() - time.time())
    return None


def duration(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.3g} s" if seconds < 10 else f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} minutes" if seconds < 7200 else f"{seconds / 3600:,.0f} hours"


def refusal(problem: str, seconds: float) -> str:
    return f"{problem.rstrip('.')}. It asks for a wait of {duration(seconds)}; run again after that"


class Announcer:
    """One line for all the requests that wait together."""

    def __init__(self) -> None:
        self._announced_until = 0.0

    def waiting(self, problem: str, seconds: float) -> None:
        until = time.monotonic() + seconds
        if seconds >= _ANNOUNCED_WAIT and until >= self._announced_until + _ANNOUNCED_WAIT:
            console.say(f"{problem.rstrip('.')}. Waiting {duration(seconds)} before another try.")
            self._announced_until = until
