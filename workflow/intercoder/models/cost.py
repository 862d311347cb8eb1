"""Prices of requests, and the budget that stops a run."""

import asyncio
import datetime
import re
from collections.abc import Hashable
from functools import cache
from typing import Any

from intercoder.errors import UserError
from intercoder.models.failures import NoResponse
from intercoder.models.hosts import is_own_machine
from intercoder.models.reply import Reply, Usage
from intercoder.models.request import Request
from intercoder.study.model_config import ModelConfig

BATCH_SHARE = 0.5
OVER_BUDGET = "not sent, to stay within `max_cost`"
_REPLY_TOKENS = 50
# Nobody runs these on a server of their own, so any address for them is a gateway to their maker.
_ONLY_SOLD = re.compile(r"(^|/)((chat)?gpt-(?!oss|j|neo|2)|o\d|claude|gemini|grok)", re.IGNORECASE)


def price(
    model: ModelConfig, usage: Usage, *, batch: bool = False, day: str = "", tier: object = None
) -> float | None:
    """US dollars, or None where the model's price is unknown."""
    if model.can.is_embedded:
        return 0.0
    if own := model.prices:
        cached_rate = own.input if own.cached_input is None else own.cached_input
        dollars = (
            (usage.prompt_tokens - usage.cached_tokens) * own.input
            + usage.cached_tokens * cached_rate
            + usage.completion_tokens * own.output
        ) / 1e6
        return dollars * BATCH_SHARE if batch else dollars
    tier = str(tier or model.params.get("service_tier") or "")
    context = ("processing", "batch") if batch else ("service_tier", tier)
    rates = _listed_rates(
        model.model, model.base_url or "", context, day, _band(usage.prompt_tokens)
    )
    if rates is None:
        return None
    fresh = max(0, usage.prompt_tokens - usage.cached_tokens - usage.cache_write_tokens)
    tokens = (fresh, usage.cached_tokens, usage.cache_write_tokens, usage.completion_tokens)
    return sum(rate * count for rate, count in zip(rates, tokens, strict=True))


def expected_usage(request: Request) -> Usage:
    """A guess from the prompt's size. It cannot know how long a model will think."""
    return Usage(request.estimated_tokens, completion_tokens=_REPLY_TOKENS)


def cost_of(model: ModelConfig, request: Request, reply: Reply) -> float | None:
    if reply.was_rejected:
        return 0.0
    response = reply.response
    if response.via == "import":
        return None
    usage = reply.usage or expected_usage(request)
    day, tier = response.received[:10], response.body.get("service_tier")
    return price(model, usage, batch=response.via == "batch", day=day, tier=tier)


def _band(prompt_tokens: int) -> int:
    """Long prompts have higher rates, which start at round thousands of tokens."""
    return max(1, -(-prompt_tokens // 1000)) * 1000


@cache
def _listed_rates(
    model: str, base_url: str, context: tuple[str, str], day: str, prompt_tokens: int
) -> tuple[float, ...] | None:
    """Dollars per fresh, cached, cache-writing and output token."""
    is_only_sold = _ONLY_SOLD.search(model)
    if not is_only_sold and is_own_machine(base_url):
        return None
    import genai_prices  # Slow to import, and only hosted runs need it.

    when = datetime.datetime.fromisoformat(f"{day}T12:00:00Z") if day else None

    def dollars(**tokens: int) -> float:
        usage = genai_prices.Usage(input_tokens=prompt_tokens, **tokens)
        variant = dict([context]) if context[1] else None
        options: dict[str, Any] = {"genai_request_timestamp": when, "price_context": variant}
        try:
            listed = genai_prices.calc_price(usage, model, provider_api_url=base_url, **options)
        except LookupError:
            if not is_only_sold:
                raise
            listed = genai_prices.calc_price(usage, model, **options)
        return float(listed.total_price)

    try:
        fresh = dollars()
        return (
            fresh / prompt_tokens,
            dollars(cache_read_tokens=prompt_tokens) / prompt_tokens,
            dollars(cache_write_tokens=prompt_tokens) / prompt_tokens,
            (dollars(output_tokens=1000) - fresh) / 1000,
        )
    except LookupError:
        return None


class Budget:
    """Holds requests back so that those in flight cannot take spending past the limit."""

    def __init__(self, limit: float | None, within: "Budget | None" = None) -> None:
        """`within` is the study's budget, where this is that of one of its models."""
        self.spent = 0.0
        self.limit = limit
        self._within = within
        self._reserved: dict[Hashable, float] = {}
        # The largest ratio of a real cost to its estimate; unknown until a reply has come.
        self._overrun: float | None = None
        self._settled = asyncio.Condition()

    async def reserve(self, key: Hashable, estimate: float) -> None:
        if (limit := self.limit) is None:
            return

        def fits() -> bool:
            pending = (sum(self._reserved.values()) + estimate) * (self._overrun or 1)
            return self.spent + pending <= limit

        async with self._settled:
            await self._settled.wait_for(lambda: not self._reserved or (self._overrun and fits()))
            if not fits():
                raise NoResponse(OVER_BUDGET)
            self._reserved[key] = estimate
        if self._within:
            await self._within.reserve(key, estimate)

    def expected(self, key: Hashable) -> float:
        """What a reserved request may cost, by the dearest reply so far."""
        return self._reserved.get(key, 0.0) * (self._overrun or 1)

    async def settle(self, key: Hashable, cost: float) -> None:
        if (estimate := self._reserved.get(key)) is not None and (cost or not estimate):
            self._overrun = max(self._overrun or 1, cost / estimate if estimate else 1)
        await self._spend(key, cost)
        if self._within:
            await self._within.settle(key, cost)

    async def write_off(self, key: Hashable, guessed_cost: float) -> None:
        """As `settle`, but it teaches nothing about what replies cost."""
        await self._spend(key, guessed_cost)
        if self._within:
            await self._within.write_off(key, guessed_cost)

    async def _spend(self, key: Hashable, dollars: float) -> None:
        self.spent += dollars
        if self._reserved.pop(key, None) is not None:
            async with self._settled:
                self._settled.notify_all()


def require_price(model: ModelConfig, study_limit: float | None = None) -> None:
    if (model.max_cost, study_limit) != (None, None) and price(model, Usage()) is None:
        raise UserError(
            f'`max_cost` cannot be kept, since the price of "{model.model}" is unknown. Add it in '
            "dollars per million tokens, as in `prices: {input: 0.1, output: 0.5}`."
        )
