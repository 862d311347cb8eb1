"""What the methods section says of each run, and of all that was tried on the way to it."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from intercoder.errors import count_of
from intercoder.prompts.schema import is_asked_by_option
from intercoder.report.methods import classifier
from intercoder.report.methods.record import StudyRecord
from intercoder.report.methods.words import Cite, Gap, Paragraph, Words, listed, were
from intercoder.report.results import decimal
from intercoder.study.answers import NOT_ASKED, OK
from intercoder.study.probabilities import APPROXIMATE, CLASSIFIER, LOGPROBS, REPEATS, SCORES
from intercoder.study.study import Run

_FORMS = {"schema": "JSON under a strict schema", "json": "JSON", "text": "plain text"}
_SOURCES = {
    LOGPROBS: "the server's log-probabilities",
    APPROXIMATE: "incomplete log-probabilities",
    SCORES: "the model's scores",
    REPEATS: "the share of repeats that chose each option",
    CLASSIFIER: "the classifier",
}


def paragraphs(record: StudyRecord) -> Iterator[Paragraph]:
    for name in record.study.runs:
        yield list(_run(record, name))
    if record.study.runs:
        yield list(tried(record))
        yield list(searches(record))


def _run(record: StudyRecord, name: str) -> Words:
    run, usage = record.study.runs[name], record.usage[name]
    if run.teacher:
        yield from (*classifier.describe(record, name), failures(usage))
        yield from (*_probabilities(record, name), *_cost(run.teacher, usage))
        return
    if not run.settings.model:
        yield f"The answers of the run {name} were made elsewhere and read from a file. "
        yield from (failures(usage), Gap(f"the model, dates, parameters and prompt of {name}"))
        return
    yield f"The run {name} used "
    yield from model(run, usage)
    yield f", with {parameters(run)}. "
    yield from classifier.of_teacher(record, name)
    if len(run.codebook.questions) < len(record.study.questions):
        yield f"It was asked only {listed(one.name for one in run.codebook.questions)}. "
    yield from procedure(run, record.noun, usage.get("texts_sharing_requests", 0))
    yield from examples(record, run)
    yield failures(usage)
    yield from _probabilities(record, name)
    if run.marks_passages and not run.settings.can.scores:
        yield from _quotations(usage)
    if run.settings.evidence:
        yield (
            "The model was asked for a reason and a quotation before each answer; "
            f"{usage['invented_quotes']:,} of {usage['quotes']:,} quotations were not found in "
            "their text. "
        )
    if usage["cut"]:
        yield f"For {count_of(usage['cut'], 'answer')} the model saw only the start of the text. "
    if cut := usage["requests_with_few_prompt_tokens"]:
        yield (
            f"By its count of tokens, the server cut {count_of(cut, 'prompt')} short; we did not "
            "use the replies to these. "
        )
    yield from _cost(run, usage)


def _cost(run: Run, usage: Mapping[str, Any]) -> Words:
    if cost := usage["cost_usd"]:
        prices = "the prices that we entered" if run.settings.prices else "list prices"
        amount = f"USD {cost:,.2f}" if cost >= 0.01 else "less than USD 0.01"
        yield f"At {prices}, the {count_of(usage['requests'], 'request')} cost {amount}. "


def examples(record: StudyRecord, run: Run) -> Words:
    if run.examples:
        source = "the pilot" if record.fieldwork.test else "the human-coded ones"
        yield (
            f"The prompt showed {record.count(len(run.examples))} from {source} as examples, with "
            "the adjudicated or majority answers, chosen to cover the options evenly. The run did "
            "not code these, and they count in none of its figures of agreement. "
        )


def _probabilities(record: StudyRecord, name: str) -> Words:
    counts = record.usage[name].get("probabilities", {})
    had = [f"{words} ({counts[key]:,})" for key, words in _SOURCES.items() if counts.get(key)]
    if had:
        yield f"The answers' probabilities come from {listed(had)}. "
    errors = [
        f"{decimal(row['calibration_error'])} for {record.name_of(row['question_id'])}"
        for row in record.results.rows("calibration", run=name)
        if row["calibration_error"]
        and (float(row["probability_from"]), float(row["probability_to"])) == (0, 1)
    ]
    if errors:
        yield f"Their expected calibration error, over five bands, was {listed(errors)}. "
    if lacking := sum(count for key, count in counts.items() if key not in _SOURCES):
        yield f"For {count_of(lacking, 'answer')}, no probabilities could be had. "


def _quotations(usage: Mapping[str, Any]) -> Words:
    yield f"In all, {count_of(usage.get('passages', 0), 'passage')} could be placed"
    invented = usage.get("invented_passages", 0)
    left = f"; {count_of(invented, 'quotation')} could not be found and {were(invented)} left out"
    yield f"{left * bool(invented)}. "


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


def procedure(run: Run, noun: str, copies: int = 0) -> Iterator[str]:
    """`copies` are the units whose requests were another's."""
    if run.settings.metadata_only:
        yield "The model was shown the texts' metadata, and not the texts. "
    yield from _asking(run, f"distinct {noun}" if copies else noun)
    if copies:
        yield (
            f"Where {noun}s were the same as the model saw them, it was asked once: "
            f"{count_of(copies, noun)} took the answers of another. "
        )


def _asking(run: Run, noun: str) -> Iterator[str]:
    settings, questions = run.settings, run.codebook.questions
    if settings.can.scores:
        yield from _scoring(run)
        return
    marked = [question.name for question in questions if question.kind.is_span]
    others = [question for question in questions if not question.kind.is_span]
    if marked:
        yield (
            f"For {listed(marked)}, in requests of their own, the model quoted each passage with "
            "its category. Quotations were located in the text regardless of case, spacing, "
            f"hyphenation and quotation marks. Any {noun} of more than {settings.window_chars:,} "
            "characters was sent in overlapping windows. "
        )
    if others and settings.ask == "together":
        under = "under one filter " * any(question.ask_if for question in others)
        yield (
            f"All {'other ' * bool(marked)}questions {under}were asked in one request per {noun}. "
        )
    elif others:
        asked = "group of questions" if any(question.group for question in others) else "question"
        yield (
            f"{'Otherwise, each' if marked else 'Each'} {noun} and {asked} had a request of its "
            "own. "
        )
    if settings.asks_by_option and any(map(is_asked_by_option, questions)):
        yield "Where several options can apply, the model said yes or no to each. "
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
    questions = [question for question in run.codebook.questions if not question.kind.is_span]
    if run.settings.can.judges_statements:
        yield (
            "Each option was put as a statement, and the model judged whether the text entails it; "
            "it was given no instructions, examples or context. "
        )
    if marked := [question.name for question in run.codebook.questions if question.kind.is_span]:
        yield (
            f"For {listed(marked)}, the model scored yes against no for each sentence and "
            "category, and neighbouring sentences of one category were joined into a passage. "
        )
    scored = [question for question in questions if question.kind.choices()]
    if any(not question.kind.is_set for question in scored):
        yield "The model scored the likelihood of each option, and the most likely was its answer. "
    if any(question.kind.is_set for question in scored):
        yield "Where several options can apply, it scored yes against no for each of them. "
    if run.settings.is_calibrated and any(not question.kind.is_set for question in scored):
        yield (
            "Where one option applies, the scores of the same prompt without a text were "
            "subtracted first. "
        )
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
    is_chosen = past.compared > len(reported)
    if is_chosen:
        yield "Choosing among them can make the reported figures too favourable. "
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
    yield from _choice(record)
    draw = record.draw
    fixed = [name for name in record.study.runs if name not in past.tuned]
    if draw and draw.figures_on == "test" and past.opened and fixed and not is_chosen:
        yield (
            f"By the record, {listed(fixed)} had {'their' if fixed[1:] else 'its'} final form "
            "before any model's results on the test part were computed. "
        )
    yield Gap("why these were chosen, and any trials made outside Intercoder")


def _choice(record: StudyRecord) -> Words:
    """The first run in the config is the one that a paper reports."""
    opening = record.past.opening
    if not opening or not (opening.runs[1:] or opening.chosen):
        return
    first = opening.runs[0]
    yield (
        f"When results on the test part were first computed, the study had "
        f"{count_of(len(opening.runs), 'run')} ({listed(opening.runs)}), with {first} as the main "
        "one. "
    )
    if opening.chosen:
        yield f"We made {opening.chosen} the main run only after seeing those results. "
        yield Gap("why the main run was changed", "main_run")


def searches(record: StudyRecord) -> Words:
    if not (made := record.past.searches):
        return
    part = "pilot" if record.fieldwork.test else "human-coded sample"
    yield "We searched for better definitions with GEPA "
    yield Cite("agrawal2025")
    yield (
        f". The {part} was halved at random, and a model reworded the definitions after reading a "
        "run's disagreements with the coders on one half. A wording was offered only if it did "
        "better on the other half, by a one-sided sign-flip test at 0.025 over all finalists. "
    )
    for one in made:
        fate = "no run reported here uses one as it was proposed"
        if one.used_by:
            fate = f"one is used in {listed(one.used_by)}"
        yield (
            f"For {record.name_of(one.question)}, {one.by} proposed "
            f"{count_of(one.candidates, 'wording')} from {record.count(one.learned_from)}, with "
            f"{one.held_out:,} held out; {fate}. "
        )
    yield "These count among the configurations above. "
    if record.fieldwork.test:
        yield f"The search read no {record.noun} or rating of the test part. "
    if any(one.used_by for one in made) and not (record.draw and record.draw.figures_on == "test"):
        yield (
            f"The figures below include the {record.noun}s that the wording was learned from, and "
            "so may be too favourable. "
        )
