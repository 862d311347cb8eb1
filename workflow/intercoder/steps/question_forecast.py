"""What a question set and a codebook's audit would send, as far as the cache lets it be known."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from statistics import mean

from intercoder.errors import count_of
from intercoder.experiments.alterations import ROTATED, Condition, ask_under, conditions_of
from intercoder.files import read_json
from intercoder.models.cache import ResponseCache
from intercoder.models.client import Client
from intercoder.models.cost import expected_usage, price
from intercoder.models.reply import Reply, Usage
from intercoder.models.request import Request
from intercoder.question_sets.final_set import Entry
from intercoder.question_sets.phases import Phases
from intercoder.question_sets.refine import INCOMPLETE
from intercoder.question_sets.roles import OPEN, Roles
from intercoder.question_sets.templates import with_distinct_names
from intercoder.steps import question_store as store
from intercoder.steps.codebook_audit import rated_texts
from intercoder.steps.job import Job
from intercoder.steps.plan import Plan
from intercoder.study.model_config import ModelConfig
from intercoder.study.question_set_config import QuestionSet
from intercoder.study.study import Study


@dataclass
class _Count:
    model: ModelConfig
    # Reply tokens of each cached request, where they were reported.
    cached: dict[str, int | None] = field(default_factory=dict)
    needed: dict[str, Usage] = field(default_factory=dict)

    def note(self, request: Request, reply: Reply) -> None:
        if reply.status == OPEN:
            self.needed[request.key] = expected_usage(request)
        else:
            self.cached[request.key] = reply.usage and reply.usage.completion_tokens

    def describe(self) -> str:
        line = f"{count_of(len(self.cached), 'request')} cached, {len(self.needed):,} to send."
        if not self.needed:
            return line
        if self.model.can.is_embedded:
            return f"{line} The embedded model costs nothing but time."
        needed = list(self.needed.values())
        if known := [tokens for tokens in self.cached.values() if tokens]:
            needed = [usage._replace(completion_tokens=round(mean(known))) for usage in needed]
        if price(self.model, Usage()) is None:
            return f"{line} The price is unknown: give `prices` for this model."
        dollars = sum(price(self.model, usage) or 0 for usage in needed)
        basis = "" if known else ", if replies are short and need no reasoning"
        return f"{line} About ${dollars:,.{2 if dollars >= 1 else 4}f}{basis}."


def forecast(plan: Plan) -> Iterator[str]:
    """`plan` is staged in a scratch folder. The phases run as ever, on the cache alone."""
    if not {"question_set", "codebook_audit"} & set(plan.parts):
        return
    study = Study.model_validate(read_json(plan.layout.study)["study"])
    counts: dict[str, _Count] = {}
    with ResponseCache(study.config.cache) as cache:

        def connect(name: str, model: ModelConfig) -> Client:
            counts[name] = _Count(model)
            return Client(model, cache, halted="not sent", on_reply=counts[name].note)

        unknown = []
        if settings := study.config.question_set:
            passages = store.PASSAGES.load(plan.layout)
            phases = Phases(Roles(settings, connect), passages, study.config.seed, False)
            unknown = list(_walk(phases, plan, settings, study.config.cache))
        if study.config.audit_codebook:
            job = Job(plan.layout, Path(os.devnull), {})
            job.plan = plan
            texts = rated_texts(job)
            for name in study.config.model_runs:
                run, own = study.runs[name], f"codebook_audit_{name}"
                ask_under(conditions_of(run, texts), run, texts, connect(own, run.settings))
                # The run's own requests are in its own forecast.
                ask_under([Condition(ROTATED, turn=0)], run, texts, connect("", run.settings))
                for key in counts.pop("").needed:
                    counts[own].needed.pop(key, None)
    yield from (f"{name}: {count.describe()}" for name, count in counts.items())
    if any(count.needed for count in counts.values()) and unknown:
        yield "More requests follow from the replies to these:"
        yield from (f"  {line}" for line in unknown)


def _walk(phases: Phases, plan: Plan, settings: QuestionSet, cache: Path) -> Iterator[str]:
    """Goes as far as the cache allows, and says what lies beyond."""
    layout = plan.layout
    if settings.questions:
        items = store.GIVEN.load(layout)
    else:
        if settings.examples:
            made = [outcome for _, outcome in phases.templates(store.EXAMPLES.load(layout), cache)]
            is_open = any(outcome.status == OPEN for outcome in made)
            templates = [] if is_open else with_distinct_names([o.value for o in made if o.value])
        else:
            templates = store.GIVEN_TEMPLATES.load(layout)
        generated = phases.generate(templates).values() if templates else []
        items = [item for found in generated for item in found.items]
        waiting = sum(any(one.reason == OPEN for one in found.rejections) for found in generated)
        if waiting := waiting if templates else len(phases.passages):
            questions = waiting * settings.questions_per_text
            yield (
                f"Up to {count_of(questions, 'question')} on {count_of(waiting, 'text')} are yet "
                f"to be written. Each takes {5 * len(settings.blind)} blind requests, and one for "
                "each run."
            )
    audits = phases.audit(items)
    if phases.roles.readers:
        yield "A reader is asked up to once per choice, for the whole text and for each channel."
    if not settings.builds_set:
        return
    entries: list[Entry] = phases.settle(items, audits, store.EDITS.load(layout))
    unsettled = sum(
        entry.status == INCOMPLETE or any(one.is_open for one in entry.audit.blind)
        for entry in entries
    )
    if settings.refines:
        known = f" {count_of(unsettled, 'question')} may need this." if unsettled else ""
        yield (
            f"A degenerate question takes up to {count_of(settings.rounds, 'round')} of writer, "
            f"judge and blind model.{known}"
        )
    for name in settings.runs:
        phases.answer(name, entries)
