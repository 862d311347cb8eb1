"""What the methods section says of each run, and of all that was tried on the way to it."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from intercoder.errors import count_of
from intercoder.report.methods.record import StudyRecord
from intercoder.report.methods.words import Gap, Paragraph, Words, listed
from intercoder.study.answers import NOT_ASKED, OK
from intercoder.study.study import Run

_FORMS = {"schema": "JSON under a strict schema", "json": "JSON", "text": "plain text"}


def paragraphs(record: StudyRecord) -> Iterator[Paragraph]:
    for name in record.study.runs:
        yield list(_run(record, name))
    if record.study.runs:
        yield list(tried(record))


def _run(record: StudyRecord, name: str) -> Words:
    run, usage = record.study.runs[name], record.usage[name]
    if not run.settings.model:
        yield f"The answers of the run {name} were made elsewhere and read from a file. "
        yield from (failures(usage), Gap(f"the model, dates, parameters and prompt of {name}"))
        return
    yield f"The run {name} used "
    yield from model(run, usage)
    yield f", with {parameters(run)}. "
    if len(run.codebook.questions) < len(record.study.questions):
        yield f"It was asked only {listed(one.name for one in run.codebook.questions)}. "
    yield from procedure(run, record.noun)
    yield failures(usage)
    if run.settings.evidence:
        yield (
            "The model was asked for a reason and a quotation before each answer; "
            f"{usage['invented_quotes']:,} of {usage['quotes']:,} quotations were not found in "
            "their text. "
        )
    if usage["cut"]:
        yield f"For {count_of(usage['cut'], 'answer')} the model saw only the start of the text. "
    if cost := usage["cost_usd"]:
        prices = "the prices that we entered" if run.settings.prices else "list prices"
        amount = f"USD {cost:,.2f}" if cost >= 0.01 else "less than USD 0.01"
        yield f"At {prices}, the {count_of(usage['requests'], 'request')} cost {amount}. "


def model(run: Run, usage: Mapping[str, Any]) -> Words:
    settings = run.settings
    served = f" (reported as {', '.join(usage['models'])})" if usage["models"] else ""
    where = "run locally" if settings.can.is_embedded else f"through {settings.base_url}"
    yield f"{settings.model}{served}, {where}, "
    first, last = usage["first_day"], usage["last_day"]
    when = f"on {first}" if first == last else f"from {first} to {last}"
    yield when if first else Gap("when the responses were made")


def parameters(run: Run) -> str:
    given = run.settings.params
    return (
        f"the parameters {json.dumps(given, ensure_ascii=False)}" if given else "default parameters"
    )


def procedure(run: Run, noun: str) -> Iterator[str]:
    settings, questions = run.settings, run.codebook.questions
    if settings.can.scores:
        yield from _scoring(run)
        return
    grouped = settings.ask == "separately" and any(question.group for question in questions)
    has_filter = any(question.ask_if for question in questions)
    yield (
        f"All questions {'under one filter ' * has_filter}were asked in one request per {noun}. "
        if settings.ask == "together"
        else f"Each {noun} and {'group of questions' if grouped else 'question'} had a request of "
        "its own. "
    )
    yield (
        f"Replies were requested as {_FORMS[settings.response_format]} and validated against the "
        "codebook. "
    )
    if settings.partial_answers:
        yield "Where a reply named valid and unknown options, the valid ones counted. "
    if settings.reask:
        yield f"An unusable reply was requested again up to {count_of(settings.reask, 'time')}. "
    if settings.repeats > 1:
        yield (
            f"Every request was made {settings.repeats} times; the first answer is the one "
            "analysed. "
        )


def _scoring(run: Run) -> Iterator[str]:
    questions = run.codebook.questions
    scored = [question for question in questions if question.kind.choices()]
    if any(not question.kind.is_set for question in scored):
        yield "The model scored the likelihood of each option, and the most likely was its answer. "
    if any(question.kind.is_set for question in scored):
        yield "Where several options can apply, it scored yes against no for each of them. "
    if scored and run.settings.calibrate:
        yield "The scores of the same prompt without a text were subtracted first. "
    if written := [question.name for question in questions if question not in scored]:
        yield f"It wrote its answers to {listed(written)}. "


def failures(usage: Mapping[str, Any]) -> str:
    asked = {status: n for status, n in usage["answers"].items() if status not in NOT_ASKED}
    failed = {status: n for status, n in asked.items() if status != OK}
    if not failed:
        return f"All {sum(asked.values()):,} answers were valid. "
    kinds = ", ".join(f"{n:,} {status.replace('_', ' ')}" for status, n in failed.items())
    return (
        f"We treated {sum(failed.values()):,} of {sum(asked.values()):,} answers as missing "
        f"({kinds}). "
    )


def tried(record: StudyRecord) -> Words:
    history, past = record.results.rows("history"), record.past
    configurations = {row["configuration"] for row in history}
    reported = {row["configuration"] for row in history if row["is_current"] == "True"}
    versions = {row["codebook_version"] for row in history}
    yield (
        f"In all, we ran {count_of(len(configurations), 'configuration')} of model, prompt and "
        f"codebook, with {count_of(len(versions), 'version')} of the codebook, and report "
        f"{len(reported)} here. "
    )
    if past.compared > 1:
        yield (
            f"On {record.noun}s that the figures below rest on, {past.compared:,} configurations "
            "were compared with the human codes. "
        )
    for name, tuning in past.tuned.items():
        seen = f"some or all of the {record.noun}s"
        if tuning.texts is not None:
            seen = f"{tuning.texts:,} of the {record.noun}s"
        what = f"We changed the run {name} ({listed(tuning.changes)})"
        yield (
            f"{what if tuning.changes else f'We added the run {name}'} after seeing results on "
            f"{seen} that its figures rest on. It was thus "
            f"{'tuned' if tuning.changes else 'chosen'} with knowledge of them, so its figures "
            "are no independent test and may be too favourable. "
        )
    draw = record.draw
    fixed = [name for name in record.study.runs if name not in past.tuned]
    if draw and draw.figures_on == "test" and past.opened and fixed:
        yield (
            f"By the record, {listed(fixed)} had {'their' if fixed[1:] else 'its'} final form "
            "before any model's results on the test part were computed. "
        )
    yield Gap("why these were chosen, and any trials made outside Intercoder")
