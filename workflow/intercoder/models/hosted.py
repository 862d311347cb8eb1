"""Direct requests to OpenAI or a compatible server."""

import asyncio
import email.utils
import json
import os
import random
import re
import ssl
import sys
import time
import urllib.request
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import aiohttp
import truststore
from yarl import URL

from intercoder import console
from intercoder.errors import UserError
from intercoder.files import json_bytes, json_value
from intercoder.models.connection import Connection
from intercoder.models.failures import NoResponse, real_status
from intercoder.models.reply import Response, read_response
from intercoder.models.request import Request
from intercoder.models.throttle import Throttle
from intercoder.study.model_config import ModelConfig

_FIRST_WAIT, _LONGEST_WAIT = 0.25, 8.0
_LONGEST_RATE_LIMIT_WAIT = 60.0
_ANNOUNCED_WAIT = 30
# After this many requests in a row have used up their retries, the server counts as down.
_DOWN_AFTER = 20
_OPENAI_HOSTS = re.compile(r"https://[\w.-]+\.(openai|azure)\.com(/|$)")
_DEVELOPER_ROLE = (
    'Warning: the prompt has a message in the role "developer", which some servers, such as '
    'Ollama, drop without a word. Unless you know that {} keeps it, use the role "system".'
)


class HostedProvider:
    def __init__(self, model: ModelConfig) -> None:
        self._model = model
        self._connection = Connection(model)
        self._session = _session(self._connection, model.timeout)
        self._url = URL(f"{self._connection.url}/chat/completions") % self._connection.query
        self._throttle = Throttle(
            model.concurrency, model.requests_per_minute, model.tokens_per_minute
        )
        self._successes = self._given_up_in_a_row = self.on_the_wire = 0
        self._knows_developer = bool(_OPENAI_HOSTS.match(self._connection.url))
        self.halted: str | None = None

    async def close(self) -> None:
        await self._session.close()

    async def send(self, request: Request) -> Response:
        if not self._knows_developer and any(m.role == "developer" for m in request.messages):
            console.say_once(_DEVELOPER_ROLE.format(self._model.base_url))
        failures = 0
        while True:
            successes_before = self._successes
            await self._throttle.wait_for_slot(request.estimated_tokens, is_retry=failures > 0)
            try:
                if self.halted:
                    raise NoResponse(self.halted)
                started = time.monotonic()
                status, body, headers = await self._post(request)
                if response := self._accept(request, status, body):
                    return response
                asked_wait = retry_after(headers)
                if is_limited := real_status(status, body) == 429:
                    own_wait = _backoff(failures, _LONGEST_RATE_LIMIT_WAIT)
                    pause = own_wait if asked_wait is None else asked_wait
                    self._throttle.rate_limited(started, pause)
                    if pause > _ANNOUNCED_WAIT:
                        console.say_once(
                            f"The provider's rate limit is reached; waiting {pause:.0f} s."
                        )
            finally:
                self._throttle.free_slot()
            # Waiting one's turn while others get through is no failure.
            failures += not is_limited or self._successes == successes_before
            if failures > self._model.retries:
                raise self._give_up(status, body)
            if not is_limited:
                await asyncio.sleep(asked_wait or _backoff(failures - 1, _LONGEST_WAIT))

    async def _post(self, request: Request) -> tuple[int, Any, Mapping[str, str]]:
        """Status 0 stands for no answer at all."""
        body = request.body(mark_prefix=self._connection.marks_prefix)
        self.on_the_wire += 1
        try:
            async with self._session.post(self._url, data=json_bytes(body)) as reply:
                content = await reply.read()
        except (aiohttp.ClientError, OSError) as error:
            is_timeout = isinstance(error, TimeoutError)
            return 0, "it timed out" if is_timeout else "the connection failed", {}
        finally:
            self.on_the_wire -= 1
        try:
            return reply.status, json_value(content), reply.headers
        except (ValueError, RecursionError):
            return reply.status, content[:2000].decode(errors="replace"), reply.headers

    def _accept(self, request: Request, status: int, body: Any) -> Response | None:
        """The response to store, or None if another try may bring one."""
        if response := self._connection.to_store(status, body, "direct"):
            usage = self._model.tokens_per_minute and read_response("", response).usage
            used = usage.prompt_tokens + usage.completion_tokens if usage else 0
            self._throttle.succeeded(used - request.estimated_tokens)
            self._successes += 1
            self._given_up_in_a_row = 0
            return response
        try:
            self._connection.raise_if_fatal(status, body)
        except UserError as error:
            self.halted = str(error)
            raise
        if status == 429 and "request too large" in json.dumps(body).lower():
            raise NoResponse(self._connection.describe(status, body))
        return None

    def _give_up(self, status: int, body: Any) -> NoResponse:
        reason = self._connection.describe(status, body)
        if not status:
            reason = f"no answer from {self._model.base_url} ({body}); check that it is running"
        self._given_up_in_a_row += 1
        if self._given_up_in_a_row >= _DOWN_AFTER:
            self.halted = reason
        return NoResponse(reason)


def _session(connection: Connection, timeout: float) -> aiohttp.ClientSession:
    # Not trust_env, which looks the proxy up in a thread for every request.
    scheme, _, host, *_ = connection.url.split("/")
    proxies = {} if urllib.request.proxy_bypass(host) else urllib.request.getproxies()
    proxy = proxies.get(scheme[:-1]) or proxies.get("all")
    # Elsewhere, Python's own list of certificates is often empty.
    has_list = sys.platform == "linux" or {"SSL_CERT_FILE", "SSL_CERT_DIR"} & os.environ.keys()
    trust = None if has_list else truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    return aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(limit=0, ssl=trust or True),
        headers={"Content-Type": "application/json"} | connection.headers,
        proxy=f"http://{proxy}" if proxy and "://" not in proxy else proxy,
        timeout=aiohttp.ClientTimeout(sock_connect=min(timeout, 10), sock_read=timeout),
    )


def _backoff(failures: int, longest: float) -> float:
    return min(longest, _FIRST_WAIT * 2.0 ** min(failures, 20)) * random.uniform(0.5, 1)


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
