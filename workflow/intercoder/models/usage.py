"""The table of the responses that results rest on, and its totals."""

import functools
import operator
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from intercoder.errors import count_of
from intercoder.models.reply import Usage


class RequestRow(NamedTuple):
    """A response that the results rest on."""

    key: str
    name: str
    model: str
    received: str
    via: str
    prompt_tokens: int | None
    cached_tokens: int | None
    cache_write_tokens: int | None
    completion_tokens: int | None
    reasoning_tokens: int | None
    cost: float | None
    few_prompt_tokens: bool


# A further column in a shard's table: the prompt's tokens as estimated from its length.
# Negative for a cut prompt that has been asked again.
ESTIMATE = "estimated_tokens"
SUMMED = RequestRow._fields[2:]


def sum_usage(requests: Iterable[Mapping[str, str]]) -> dict[str, Any]:
    rows = list(requests)
    return sum_blocks([{column: [row[column] for row in rows] for column in SUMMED}])


def sum_blocks(blocks: Iterable[Mapping[str, list[str]]]) -> dict[str, Any]:
    """Each holds the SUMMED columns of some requests."""
    totals: Counter[str] = Counter()
    models: set[str] = set()
    days: set[str] = set()
    cost = 0.0
    for block in blocks:
        totals["requests"] += len(block["cost"])
        totals["requests_without_price"] += block["cost"].count("")
        totals["requests_without_usage"] += block["prompt_tokens"].count("")
        totals["requests_with_few_prompt_tokens"] += block["few_prompt_tokens"].count("True")
        for column in Usage._fields:
            totals[column] += sum(int(one or 0) * n for one, n in Counter(block[column]).items())
        cost = functools.reduce(operator.add, map(float, filter(None, block["cost"])), cost)
        models.update(block["model"])
        arrivals = set(zip(block["received"], block["via"], strict=True))
        days.update(received[:10] for received, via in arrivals if via != "import")
    unpriced = totals.pop("requests_without_price", 0)
    counted = (
        "requests",
        "requests_without_usage",
        "requests_with_few_prompt_tokens",
        *Usage._fields,
    )
    return {key: totals[key] for key in counted} | {
        "cost_usd": None if unpriced else round(cost, 6),
        "models": sorted(models - {""}),
        "first_day": min(days, default=None),
        "last_day": max(days, default=None),
    }


def few_tokens_warning(requests: int) -> str:
    return (
        f"Warning: the server cut {count_of(requests, 'prompt')}: it reported far fewer prompt "
        "tokens than were sent. The model did not see all of the codebook or the text, so these "
        "replies do not count. To have just these asked again, raise the server's context length "
        "(for Ollama, OLLAMA_CONTEXT_LENGTH), restart it, and set the run's `context_tokens` to "
        "the new length. If that is set already, raise `retry_rejected` by one."
    )
