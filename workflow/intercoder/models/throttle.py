"""How fast requests may leave: a window that shrinks on 429, and per-minute limits."""

import asyncio
import time

_SHRINK = 0.7


class Throttle:
    def __init__(
        self, concurrency: int, requests_per_minute: float | None, tokens_per_minute: float | None
    ) -> None:
        self._most = concurrency
        self._window = float(concurrency)
        self._in_flight = self._retries_waiting = 0
        self._freed = asyncio.Event()
        self._seconds_per_request = 60 / requests_per_minute if requests_per_minute else 0.0
        self._seconds_per_token = 60 / tokens_per_minute if tokens_per_minute else 0.0
        self._next_start = self._paused_until = self._shrunk_at = 0.0
        self._turn = asyncio.Lock()

    async def wait_for_slot(self, tokens: int, *, is_retry: bool) -> None:
        is_paced = self._seconds_per_request or self._seconds_per_token
        is_limited = is_paced or self._window < self._most or time.monotonic() < self._paused_until
        # A task that has just freed a slot keeps it, which spares waking another. Retries are not
        # passed over: left to the end, they would fail in a row, as if the server were down.
        if is_limited or self._retries_waiting or self._in_flight >= self._most:
            self._retries_waiting += is_retry
            try:
                await self._wait_in_line(tokens)
            finally:
                self._retries_waiting -= is_retry
        self._in_flight += 1

    async def _wait_in_line(self, tokens: int) -> None:
        async with self._turn:
            while True:
                if self._in_flight >= int(self._window):
                    self._freed.clear()
                    await self._freed.wait()
                # Evenly spaced, since providers also enforce their limits over single seconds.
                elif (wait := max(self._paused_until, self._next_start) - time.monotonic()) > 0:
                    await asyncio.sleep(wait)
                else:
                    break
            gap = max(self._seconds_per_request, tokens * self._seconds_per_token)
            self._next_start = time.monotonic() + gap

    def free_slot(self) -> None:
        self._in_flight -= 1
        self._freed.set()

    def succeeded(self, unforeseen_tokens: int) -> None:
        self._window = min(self._most, self._window + 1)
        self._next_start += max(0, unforeseen_tokens) * self._seconds_per_token

    def rate_limited(self, started: float, pause: float) -> None:
        now = time.monotonic()
        self._paused_until = max(self._paused_until, now + pause)
        # Requests that were already under way tell nothing new.
        if started >= self._shrunk_at:
            self._window = max(1.0, self._window * _SHRINK)
            self._shrunk_at = now
