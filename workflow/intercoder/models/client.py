"""Asks a model through the cache. Everything that sends a request goes through here."""

import asyncio
import pkgutil
from collections import Counter
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Protocol

from intercoder.errors import UserError
from intercoder.models.cache import ResponseCache, require_writable
from intercoder.models.context import beyond_context, fits_now, unless_cut
from intercoder.models.cost import Budget, cost_of, expected_usage, price, require_price
from intercoder.models.failures import NoResponse
from intercoder.models.reply import Reply, Response, read_response
from intercoder.models.request import Request
from intercoder.study.model_config import ModelConfig

OFFLINE = "not in the cache, and this run is offline"


class Provider(Protocol):
    # Set to a reason, it makes every request that has not left yet fail with that reason.
    halted: str | None
    on_the_wire: int

    def send(self, request: Request) -> Awaitable[Response]: ...

    def close(self) -> Awaitable[None]: ...


@dataclass
class Tally:
    sent: int = 0
    cached: int = 0
    cost: float = 0.0
    has_price: bool = True
    # Requests without a response, by reason.
    open: Counter[str] = field(default_factory=Counter)

    def add(self, cost: float | None) -> None:
        self.sent += 1
        self.cost += cost or 0.0
        self.has_price &= cost is not None


class Client:
    def __init__(
        self,
        model: ModelConfig,
        cache: ResponseCache,
        *,
        budget: Budget | None = None,
        halted: str | None = None,
        held: Mapping[str, str] | None = None,
        on_reply: Callable[[Request, Reply], None] = lambda request, reply: None,
    ) -> None:
        """A client that is `halted` answers from the cache alone, and gives that as the reason.

        `held` gives, by key, a reason not to send a single request.
        """
        self.model = model
        self.tally = Tally()
        self._cache = cache
        self._halted = halted
        self._held = held or {}
        self._on_reply = on_reply
        self._budget = budget or Budget(None)
        self._provider: Provider | None = None
        self._under_way: dict[str, asyncio.Future[Reply]] = {}

    @property
    def halted(self) -> str | None:
        return self._halted or (self._provider.halted if self._provider else None)

    @property
    def is_idle(self) -> bool:
        return self._provider is None or not self._provider.on_the_wire

    def halt(self, reason: str) -> None:
        self._halted = reason
        if self._provider:
            self._provider.halted = reason

    async def close(self) -> None:
        if self._provider:
            await self._provider.close()

    async def ask(self, request: Request) -> Reply:
        """The reply, or one with status `error`. Raises UserError if no request can succeed."""
        limit = self.model.context_tokens
        if beyond := beyond_context(request, limit):
            return beyond
        if twin := self._under_way.get(request.key):
            reply = await asyncio.shield(twin)
            self.tally.cached += reply.status != "error"
        elif stored := self._cache.get(request.key):
            self._cache.repair(request, stored)
            reply = read_response(request.key, stored)
            self.tally.cached += 1
        else:
            self._under_way[request.key] = asyncio.get_running_loop().create_future()
            reply = Reply("error", detail="the run was stopped", key=request.key)
            try:
                reply = await self._send(request)
            finally:
                self._under_way.pop(request.key).set_result(reply)
        if limit and fits_now(request, reply, limit):
            self._on_reply(request, replace(reply, status="too_long"))
            return await self.ask(replace(request, attempt=-limit - request.attempt))
        reply = unless_cut(request, reply, limit)
        self._on_reply(request, reply)
        return reply

    async def ask_until(self, request: Request, is_usable: Callable[[Reply], bool]) -> None:
        """Asks anew after each reply that is not usable, as far as `reask` allows."""
        reasked = rejected = 0
        while reasked <= self.model.reask and rejected <= self.model.retry_rejected:
            attempt = reasked + rejected
            reply = await self.ask(replace(request, attempt=attempt) if attempt else request)
            if is_usable(reply):
                return
            # The embedded model would only repeat itself, unless it samples.
            repeats_itself = self.model.can.is_embedded and not request.params.get("temperature")
            is_cut = reply.status == "too_long" and not reply.was_rejected
            if reply.status == "error" or repeats_itself or is_cut:
                return
            rejected += reply.was_rejected
            reasked += not reply.was_rejected

    async def _send(self, request: Request) -> Reply:
        cost: float | None = 0.0
        try:
            if reason := self.halted or self._held.get(request.key):
                raise NoResponse(reason)
            if self._provider is None:
                require_writable(self._cache.folder)
                # Imported late: a run with a full cache needs no provider's library.
                sender = pkgutil.resolve_name(f"intercoder.models.{self.model.can.sender}")
                self._provider = sender(self.model)
            if self._budget.limit is not None:
                require_price(self.model, self._budget.limit)
                estimate = price(self.model, expected_usage(request)) or 0.0
                await self._budget.reserve(request.key, estimate)
            response = self._cache.put(request, await self._provider.send(request))
            reply = read_response(request.key, response)
            cost = cost_of(self.model, request, reply)
        except NoResponse as failure:
            self.tally.open[str(failure)] += 1
            return Reply("error", detail=str(failure), key=request.key)
        except UserError as error:
            self.halt(str(error))
            raise
        finally:
            await self._budget.settle(request.key, cost or 0.0)
        self.tally.add(cost)
        return reply
