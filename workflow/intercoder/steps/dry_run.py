"""What a run would send, why, and at what price."""

import asyncio
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from intercoder.coding.forecast import Forecast
from intercoder.coding.survey import Surveyed, survey
from intercoder.errors import count_of
from intercoder.experiments.variants import ask_under
from intercoder.files import read_json
from intercoder.history import configurations
from intercoder.models.cache import ResponseCache
from intercoder.models.tickets import open_tickets
from intercoder.steps.corpus import read_corpus
from intercoder.steps.layout import Layout
from intercoder.steps.plan import shards_of
from intercoder.steps.question_forecast import forecast as forecast_question_set
from intercoder.steps.stage_variants import ROBUSTNESS, askings, read_variants
from intercoder.steps.staging import Stage
from intercoder.study.study import Run, Study
from intercoder.study.unit import Unit

_FOLLOW_UPS = "Where options start with the same word, their probabilities may take more requests."


@dataclass
class _Gaps:
    """Where a run lacks responses."""

    texts: int = 0
    untouched_texts: list[str] = field(default_factory=list)
    # On texts with some response: how often each question is open.
    open_questions: Counter[str] = field(default_factory=Counter)
    behind_filter: int = 0

    def add(self, surveyed: Surveyed) -> None:
        cached = [request for request, reply in surveyed.asked if reply.status != "error"]
        lacking = [row for row in surveyed.answers if row.status == "error"]
        self.behind_filter += sum(not row.request for row in lacking)
        self.texts += bool(surveyed.asked)
        if (
            len(cached) < len(surveyed.asked)
            and not any(row.status != "error" and row.request for row in surveyed.answers)
            and not any(request.choices is None for request in cached)
        ):
            self.untouched_texts.append(surveyed.text.id)
        else:
            self.open_questions.update({row.question_id for row in lacking if row.request})


def dry_run(study: Study, stage: Stage, results: Layout) -> Iterator[str]:
    """`results` holds the study's last real run."""
    planned: set[str] = set()
    with ResponseCache(study.config.cache) as cache:
        for name, run in study.runs.items():
            if source := study.config.recorded or run.settings.ratings:
                yield f"{name}: read from {source}; no requests."
                continue
            if run.teacher:
                from intercoder.steps.classify import forecast as forecast_classifier

                yield from forecast_classifier(name, study, stage, cache)
                continue
            texts = read_corpus(shards_of(name, stage.files).values())
            forecast, gaps = asyncio.run(_forecast(run, texts, cache))
            shared = [forecast.needed.pop(key) for key in planned & forecast.needed.keys()]
            planned |= forecast.needed.keys()
            yield (
                f"{name}: {count_of(len(forecast.cached), 'request')} cached, "
                + (f"{len(shared):,} shared with a run above, " if shared else "")
                + f"{len(forecast.needed):,} to send."
            )
            if forecast.needed:
                lines = [
                    *_reasons(gaps, run, results.of_run(name, "last_tried.json")),
                    forecast.price(batch=run.settings.batch),
                    *_caveats(forecast, gaps, study.config.cache),
                    *[_FOLLOW_UPS] * run.settings.asks_for_logprobs,
                ]
                yield from (f"  {line}" for line in lines)
        yield from _variants(study, stage, cache, planned)
        if cache.damaged:
            yield (
                "Damaged cache entries, to be asked again where needed: "
                f"{'; '.join(cache.damaged[:3])}"
            )
        yield from forecast_question_set(study, stage, cache)


def _variants(study: Study, stage: Stage, cache: ResponseCache, planned: set[str]) -> Iterator[str]:
    """Requests in `planned` are in a forecast above."""
    for asking in askings(study.config):
        run, forecast = study.runs[asking.run], Forecast(study.runs[asking.run].settings, cache)
        texts = list(read_corpus([stage.files[f"recoded/{asking.purpose}"]]))
        variants = read_variants(stage.files[f"variants/{asking.job}"])
        ask_under(variants, run, texts, forecast.client)
        forecast.needed = {key: one for key, one in forecast.needed.items() if key not in planned}
        planned |= forecast.needed.keys()
        in_batches = run.settings.batch and asking.purpose == ROBUSTNESS
        price = f" {forecast.price(batch=in_batches)}" if forecast.needed else ""
        cached = count_of(len(forecast.cached), "request")
        yield f"{asking.name}: {cached} cached, {len(forecast.needed):,} to send.{price}"
        if asking.purpose == ROBUSTNESS:
            names = ", ".join(variant.name for variant in variants)
            yield f"  It recodes {count_of(len(texts), 'text')} under: {names}."


async def _forecast(
    run: Run, texts: Iterable[Unit], cache: ResponseCache
) -> tuple[Forecast, _Gaps]:
    forecast, gaps = Forecast(run.settings, cache), _Gaps()
    async for surveyed in survey(run, texts, cache):
        gaps.add(surveyed)
        for asked in surveyed.asked:
            forecast.note(*asked)
    return forecast, gaps


def _reasons(gaps: _Gaps, run: Run, last_tried: Path) -> Iterator[str]:
    """Read from which responses the cache lacks, so that it holds even without earlier results."""
    untouched = gaps.untouched_texts
    if len(untouched) == gaps.texts:
        changes = (
            configurations.changes(read_json(last_tried), configurations.configuration("", run))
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
    for question, count in gaps.open_questions.items():
        if count == gaps.texts - len(untouched):
            yield f'The question "{question}" is new or reworded, or is to be asked again.'
        else:
            yield (
                f'The question "{question}" is open on {count_of(count, "text")} from an '
                "earlier run."
            )


def _caveats(forecast: Forecast, gaps: _Gaps, cache: Path) -> Iterator[str]:
    tickets = open_tickets(forecast.client.model, cache)
    submitted = {key for ticket in tickets for key in ticket.keys} & forecast.needed.keys()
    if gaps.behind_filter:
        yield (
            f"Up to {count_of(gaps.behind_filter, 'more answer')} will be asked for where a "
            "filter applies."
        )
    if submitted:
        yield (
            f"{len(submitted):,} of the requests are in a submitted batch, which `batch: "
            "true` collects."
        )
