"""The table of the responses that results rest on, and its totals."""

from collections import Counter
from collections.abc import Iterable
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
ESTIMATE = "estimated_tokens"


def sum_usage(requests: Iterable[dict[str, str]]) -> dict[str, Any]:
    totals: Counter[str] = Counter()
    models: set[str] = set()
    days: set[str] = set()
    cost = 0.0
    for row in requests:
        totals["requests"] += 1
        totals["requests_without_price"] += not row["cost"]
        totals["requests_without_usage"] += not row["prompt_tokens"]
        totals["requests_with_few_prompt_tokens"] += row["few_prompt_tokens"] == "True"
        for column in Usage._fields:
            totals[column] += int(row[column] or 0)
        cost += float(row["cost"] or 0)
        models.add(row["model"])
        if row["via"] != "import":
            days.add(row["received"][:10])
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
        f"Warning: for {count_of(requests, 'request')} the server reported far fewer prompt tokens "
        "than were sent. It has probably cut the prompt, so that the model did not see all of the "
        "codebook or the text. Raise the server's context length, and set `context_tokens` to it."
    )
