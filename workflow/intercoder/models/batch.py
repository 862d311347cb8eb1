"""OpenAI's Batch API. A batch is recorded in the cache before it exists, so none is sent twice."""

import asyncio
import itertools
import json
import tempfile
import time
import uuid
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import IO, Any, Final, NamedTuple

import openai
from openai.types import Batch

from intercoder import console
from intercoder.errors import UserError
from intercoder.files import json_bytes
from intercoder.models.cache import require_writable
from intercoder.models.connection import Connection
from intercoder.models.reply import Response
from intercoder.models.request import Request
from intercoder.models.tickets import Ticket
from intercoder.study.model_config import RunConfig

ENDPOINT: Final = "/v1/chat/completions"
FINAL = ("completed", "failed", "expired", "cancelled")
_TICKET = "intercoder_ticket"
_CLOCK_SLACK_SECONDS = 86_400


class Upload(NamedTuple):
    keys: list[str]
    file: IO[bytes]


class BatchQueue:
    def __init__(self, run: RunConfig, cache: Path) -> None:
        self._run = run
        self._cache = cache
        self.connection = Connection(run)
        require_writable(cache)
        self._client = openai.AsyncOpenAI(
            api_key="none",
            base_url=self.connection.url,
            default_headers=self.connection.headers,
            default_query=self.connection.query,
            timeout=openai.Timeout(run.timeout, connect=min(run.timeout, 10)),
            max_retries=run.retries,
        )

    async def close(self) -> None:
        await self._client.close()

    def uploads(self, requests: Iterable[Request], most_requests: int) -> Iterator[Upload]:
        """Input files within the limits on count and bytes, one on disk at a time."""
        lines = ((request.key, self._line(request)) for request in requests)
        waiting = next(lines, None)
        while waiting:
            with tempfile.TemporaryFile() as file:
                keys: list[str] = []
                while waiting and len(keys) < most_requests:
                    if keys and file.tell() + len(waiting[1]) > self._run.batch_max_bytes:
                        break
                    keys.append(waiting[0])
                    file.write(waiting[1])
                    waiting = next(lines, None)
                file.seek(0)
                yield Upload(keys, file)

    async def submit(self, upload: Upload) -> None:
        name = uuid.uuid4().hex
        stored = await self._client.files.create(
            file=(f"{name}.jsonl", upload.file), purpose="batch"
        )
        ticket = Ticket(
            name, self._run.base_url, self._run.model, upload.keys, time.time(), stored.id
        )
        ticket.save(self._cache)
        await self._create(ticket)

    async def status(self, ticket: Ticket) -> Batch:
        if ticket.batch_id is None and not await self._find(ticket):
            await self._create(ticket)
        try:
            return await self._client.batches.retrieve(ticket.batch_id or "")
        except openai.NotFoundError:
            raise UserError(
                f"{ticket.path(self._cache)}: the server does not know the batch {ticket.batch_id}"
                ". Use the key that it was submitted with, or delete this file to submit it again."
            ) from None

    async def results(self, batch: Batch, store: Callable[[str, Response], None]) -> dict[int, Any]:
        """Hand over each response. Returns an error of each status among the other lines."""
        failures: dict[int, Any] = {}
        for file_id in filter(None, (batch.output_file_id, batch.error_file_id)):
            with tempfile.TemporaryFile() as file:
                await self._download(batch, file_id, file)
                for key, status, body in map(_outcome, filter(bytes.strip, file)):
                    if response := self.connection.to_store(status, body, "batch"):
                        store(key, response)
                    else:
                        failures.setdefault(status, body)
        return failures

    async def _download(self, batch: Batch, file_id: str, file: IO[bytes]) -> None:
        try:
            async with self._client.files.with_streaming_response.content(file_id) as content:
                # Not iter_lines, which also breaks lines at U+2028 inside a reply.
                async for block in content.iter_bytes():
                    file.write(block)
        except openai.NotFoundError:
            console.say_once(
                f"The results of the batch {batch.id} have expired: the provider keeps them for "
                "30 days. Its requests are submitted and paid for again."
            )
        file.seek(0)

    def explain(self, error: openai.APIError) -> UserError:
        if isinstance(error, openai.APIStatusError):
            self.connection.raise_if_fatal(error.status_code, error.body)
            problem = self.connection.describe(error.status_code, error.body)
        else:
            problem = f"No answer from {self._run.base_url}"
        advice = "Submitted batches are on record; run the same command to go on."
        return UserError(f"{problem.rstrip('.')}. {advice}")

    def errors_of(self, batch: Batch) -> dict[str, str]:
        errors = (batch.errors.data or []) if batch.errors else []
        return {error.code or "": self.connection.redacted(error.message or "") for error in errors}

    def _line(self, request: Request) -> bytes:
        body = request.body(mark_prefix=self.connection.marks_prefix)
        line = {"custom_id": request.key, "method": "POST", "url": ENDPOINT, "body": body}
        return json_bytes(line) + b"\n"

    async def _create(self, ticket: Ticket) -> None:
        """Never retried blindly: a call that timed out may have made the batch."""
        for failures in itertools.count():
            try:
                batch = await self._client.with_options(max_retries=0).batches.create(
                    input_file_id=ticket.file_id,
                    endpoint=ENDPOINT,
                    completion_window="24h",
                    metadata={_TICKET: ticket.name},
                )
            except (openai.APIConnectionError, openai.InternalServerError, openai.RateLimitError):
                if failures >= self._run.retries:
                    raise
                await asyncio.sleep(min(self._run.batch_poll_seconds, 2.0**failures))
                if await self._find(ticket):
                    return
            except openai.APIStatusError:
                ticket.forget(self._cache)
                raise
            else:
                ticket.batch_id = batch.id
                ticket.save(self._cache)
                return

    async def _find(self, ticket: Ticket) -> bool:
        async for batch in self._client.batches.list(limit=100):
            if batch.input_file_id == ticket.file_id:
                ticket.batch_id = batch.id
                ticket.save(self._cache)
                return True
            if batch.created_at < ticket.created - _CLOCK_SLACK_SECONDS:
                break
        return False


def _outcome(line: bytes) -> tuple[str, int, Any]:
    try:
        result = json.loads(line)
        response = result.get("response") or {}
        body = response.get("body") or result.get("error")
        return result["custom_id"], response.get("status_code") or 0, body
    except (ValueError, KeyError, AttributeError):
        return "", 0, "an unreadable line in the batch's output"
