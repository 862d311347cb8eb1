"""What a run would send, why, and at what price."""

import asyncio
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from intercoder.coding import tried
from intercoder.coding.prompter import Prompter
from intercoder.coding.survey import Surveyed, survey
from intercoder.errors import count_of
from intercoder.files import read_json
from intercoder.models.cache import ResponseCache
from intercoder.models.cost import expected_usage, price
from intercoder.models.reply import Usage
from intercoder.models.tickets import open_tickets
from intercoder.steps.corpus import read_corpus
from intercoder.steps.layout import Layout
from intercoder.steps.plan import Plan
from intercoder.steps.question_forecast import forecast as forecast_question_set
from intercoder.study.study import Run, Study


@dataclass
class _Forecast:
    cached: set[str] = field(default_factory=set)
    # The estimated prompt tokens of each request to send.
    needed: dict[str, int] = field(default_factory=dict)
    guessed_reply_tokens: int = 0
    # From cached responses: estimated and reported prompt tokens, reply tokens, and their number.
    known: Counter[str] = field(default_factory=Counter)
    texts: int = 0
    untouched_texts: list[str] = field(default_factory=list)
    # On texts with some response: how often each question is open.
    open_questions: Counter[str] = field(default_factory=Counter)
    behind_filter: int = 0

    def add(self, surveyed: Surveyed) -> None:
        for request, reply in surveyed.cached:
            self.cached.add(request.key)
            if reply.usage and reply.usage.prompt_tokens:
                self.known.update(
                    estimated=request.estimated_tokens,
                    prompt=reply.usage.prompt_tokens,
                    reply=reply.usage.completion_tokens,
                    count=1,
                )
        for request in surveyed.needed:
            self.needed[request.key] = request.estimated_tokens
            self.guessed_reply_tokens = expected_usage(request).completion_tokens
        lacking = [row for row in surveyed.answers if row.status == "error"]
        self.behind_filter += sum(not row.request for row in lacking)
        self.texts += bool(surveyed.cached or surveyed.needed)
        if (
            surveyed.needed
            and not any(row.status != "error" and row.request for row in surveyed.answers)
            and not any(r.choices is None for r, _ in surveyed.cached)
        ):
            self.untouched_texts.append(surveyed.text.id)
        else:
            self.open_questions.update({row.question_id for row in lacking if row.request})


def dry_run(plan: Plan, results: Layout) -> Iterator[str]:
    """`plan` is staged in a scratch folder; `results` holds the study's last real run."""
    study = Study.model_validate(read_json(plan.layout.study)["study"])
    planned: set[str] = set()
    with ResponseCache(study.config.cache) as cache:
        for name, run in study.runs.items():
            if source := study.config.recorded or run.settings.ratings:
                yield f"{name}: read from {source}; no requests."
                continue
            forecast = asyncio.run(_forecast(run, plan, cache))
            shared = [forecast.needed.pop(key) for key in planned & forecast.needed.keys()]
            planned |= forecast.needed.keys()
            yield (
                f"{name}: {count_of(len(forecast.cached), 'request')} cached, "
                + (f"{len(shared):,} shared with a run above, " if shared else "")
                + f"{len(forecast.needed):,} to send."
            )
            if forecast.needed:
                lines = [
                    *_reasons(forecast, run, results.last_tried(name)),
                    *_price(forecast, run, study.config.cache),
                ]
                yield from (f"  {line}" for line in lines)
        if cache.damaged:
            yield (
                "Damaged cache entries, to be asked again where needed: "
                f"{'; '.join(cache.damaged[:3])}"
            )
    yield from forecast_question_set(plan)


async def _forecast(run: Run, plan: Plan, cache: ResponseCache) -> _Forecast:
    forecast, prompter = _Forecast(), Prompter(run)
    prompts = ((text, prompter.units(text)) for text in read_corpus(plan.layout, plan.shards))
    async for surveyed in survey(run, prompts, cache):
        forecast.add(surveyed)
    return forecast


def _reasons(forecast: _Forecast, run: Run, last_tried: Path) -> Iterator[str]:
    """Read from which responses the cache lacks, so that it holds even without earlier results."""
    untouched = forecast.untouched_texts
    if len(untouched) == forecast.texts:
        changes = (
            tried.changes(read_json(last_tried), tried.configuration("", run))
            if last_tried.exists()
            else []
        )
        yield (
            f"Changed since the last run: {', '.join(changes)}."
            if changes
            else "None of these texts was asked in this way before."
        )
        return
    if untouched:
        listed = ", ".join(untouched[:5]) + (", …" if len(untouched) > 5 else "")
        yield f"{count_of(len(untouched), 'text')} new, changed or not reached yet: {listed}"
    for question, count in forecast.open_questions.items():
        if count == forecast.texts - len(untouched):
            yield f'The question "{question}" is new or reworded, or is to be asked again.'
        else:
            yield (
                f'The question "{question}" is open on {count_of(count, "text")} from an '
                "earlier run."
            )


def _price(forecast: _Forecast, run: Run, cache: Path) -> Iterator[str]:
    settings, known = run.settings, forecast.known
    submitted = {
        key for ticket in open_tickets(settings, cache) for key in ticket.keys
    } & forecast.needed.keys()
    scale = known["prompt"] / known["estimated"] if known else 1
    reply = round(known["reply"] / known["count"]) if known else forecast.guessed_reply_tokens
    sizes = Counter(round(tokens * scale) for tokens in forecast.needed.values())
    prices = [
        (price(settings, Usage(size, completion_tokens=reply), batch=settings.batch), n)
        for size, n in sizes.items()
    ]
    tokens = (
        f"About {sum(size * n for size, n in sizes.items()):,} prompt and "
        f"{reply * sizes.total():,} reply tokens"
    )
    if settings.can.is_embedded:
        yield "The embedded model costs nothing but time."
    elif prices[0][0] is None:
        yield f"{tokens}. The price is unknown: give `prices` in the run."
    else:
        dollars = sum((each or 0) * n for each, n in prices)
        basis = (
            "scaled by cached responses"
            if known
            else "without any tokens that the model spends on reasoning"
        )
        yield f"{tokens}: about ${dollars:,.{2 if dollars >= 1 else 4}f}, {basis}."
    if forecast.behind_filter:
        yield (
            f"Up to {count_of(forecast.behind_filter, 'more answer')} will be asked for where a "
            "filter applies."
        )
    if submitted:
        yield (
            f"{len(submitted):,} of the requests are in a submitted batch, which `batch: "
            "true` collects."
        )
