"""What the methods section says, in a form that becomes Markdown or LaTeX."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from platform import python_version
from typing import Any, NamedTuple

from intercoder.errors import count_of
from intercoder.files import read_csv
from intercoder.report.results import VERDICTS, Results, with_interval
from intercoder.study.study import Run, Study

_PACKAGES = ("snakemake", "openai", "krippendorff", "numpy", "scipy", "pandas")


class Cite(NamedTuple):
    key: str


class Gap(NamedTuple):
    """What only the author knows."""

    what: str


Paragraph = list[str | Cite | Gap]


@dataclass(frozen=True)
class Facts:
    study: Study
    usage: dict[str, dict[str, Any]]
    sample: dict[str, Any]
    ratings: Path
    gold: Path
    scorer: Path | None


def sections(facts: Facts, results: Results) -> dict[str, list[Paragraph]]:
    study = facts.study
    written = {
        "Material and codebook": [_material(facts)],
        "Human coding": [_humans(facts)] if study.coders else [],
        "Model coding": [
            *(_run(name, run, facts.usage[name]) for name, run in study.runs.items()),
            *([_tried(facts, results)] if study.runs else []),
        ],
        "Validation": [list(_validation(facts, results))],
        "Software and data": [_software(facts)],
    }
    return {title: paragraphs for title, paragraphs in written.items() if paragraphs}


def reliability_table(facts: Facts, results: Results) -> list[list[str]]:
    """The header, then a row for the coders and for each run on every question."""
    rows = [
        [
            "Question",
            "Coders or run",
            "Alpha [95% CI]",
            "Texts",
            "Missing",
            "Winning rate",
            "Verdict",
        ]
    ]
    for question in facts.study.questions:
        name = question.name
        for run in ["", *facts.study.runs]:
            against = "" if facts.study.coders else "model_vs_majority"
            if figure := results.figure(run, question.id, comparison=against):
                tests = results.rows("alt_test", run=run, question_id=question.id)
                rate = tests and tests[0]["winning_rate"]
                tested = [
                    f"{float(rate):.2f}" if rate else "",
                    VERDICTS[tests[0]["verdict"]] if tests else "",
                ]
                rows.append(
                    [
                        name,
                        run or "Human coders",
                        with_interval(figure),
                        figure["n_units"],
                        figure["n_missing"],
                        *tested,
                    ]
                )
                name = ""
    return rows


def _material(facts: Facts) -> Paragraph:
    questions = facts.study.questions
    names = {question.id: question.name for question in questions}
    levels = ", ".join(f"{q.name} ({q.kind.level})" for q in questions)
    return [
        f"The corpus holds {count_of(facts.study.text_count, 'text')}. ",
        Gap("where the texts come from, the period, and how they were selected"),
        f" The codebook has {count_of(len(questions), 'question')}: {levels}. ",
        *(
            f"{q.name} was asked only where a rater's own answer to "
            f"{names[q.ask_if.question]} called for it. "
            for q in questions
            if q.ask_if
        ),
        Gap("how the codebook was developed"),
    ]


def _humans(facts: Facts) -> Paragraph:
    rated = len({row["text_id"] for row in read_csv(facts.ratings)})
    words: Paragraph = [
        f"The figures below rest on {count_of(rated, 'text')} rated by "
        f"{count_of(len(facts.study.coders), 'coder')}. "
    ]
    if sample := facts.sample:
        kind = (
            f"a sample stratified by {sample['strata']}"
            if sample["strata"]
            else "a simple random sample"
        )
        words.append(
            f"We drew {kind} of {sample['size']:,} texts (seed "
            f"{sample['seed']}), of which "
            f"{sample['overlap']:,} went to several coders. "
        )
        if outside := sample.get("outside"):
            words.append(f"Of the rated texts, {outside:,} lie outside this sample. ")
            words += [Gap("how those were chosen"), " "]
        if seen := sample.get("test_rated_elsewhere"):
            words.append(f"In the test part, {count_of(seen, 'text')} had other ratings too. ")
            words += [Gap("whether the wording was tuned on those"), " "]
        if sample["test"]:
            part = {"pilot": "the pilot part only", "test": "the test part", "all": "both parts"}
            words.append(
                f"The sample was split into a pilot part ({sample['pilot']:,} texts) and "
                "a test part "
                f"({sample['test']:,}); the figures are on {part[sample['figures_on']]}. "
            )
    else:
        words += [Gap("how these texts were sampled"), " "]
    if gold := sum(row["status"] == "ok" for row in read_csv(facts.gold)):
        words.append(
            f"For {count_of(gold, 'answer')}, a gold or adjudicated decision replaced the "
            "coders' majority "
            "as the reference; reliability uses the independent codes. "
        )
    return [
        *words,
        Gap("who the coders were, how they were trained, and whether they worked independently"),
    ]


def _run(name: str, run: Run, usage: dict[str, Any]) -> Paragraph:
    if not run.settings.model:
        return [
            f"The answers of the run {name} were made elsewhere and read from a file. "
            f"{_failures(usage)} ",
            Gap(f"the model, dates, parameters and prompt of {name}"),
        ]
    words: Paragraph = [*_model(name, run, usage), *_procedure(run), _failures(usage)]
    if run.settings.evidence:
        words.append(
            " The model gave a reason and a quotation before each answer; "
            f"{usage['invented_quotes']:,} "
            f"of {usage['quotes']:,} quotations were not found in their text."
        )
    if usage["cut"]:
        words.append(
            f" For {count_of(usage['cut'], 'answer')} the model saw only the start of the text."
        )
    if usage["cost_usd"]:
        words.append(
            f" At list prices, the {count_of(usage['requests'], 'request')} cost USD "
            f"{usage['cost_usd']:,.2f}."
        )
    return words


def _model(name: str, run: Run, usage: dict[str, Any]) -> Paragraph:
    settings = run.settings
    where = "run locally" if settings.can.is_embedded else f"through {settings.base_url}"
    served = f" (reported as {', '.join(usage['models'])})" if usage["models"] else ""
    first, last = usage["first_day"], usage["last_day"]
    when = f"on {first}" if first == last else f"from {first} to {last}"
    params = json.dumps(settings.params, ensure_ascii=False)
    return [
        f"The run {name} used {settings.model}{served}, {where}, ",
        when if first else Gap("when the imported responses were made"),
        f", with the parameters {params}. " if settings.params else ", with default parameters. ",
    ]


def _procedure(run: Run) -> Iterator[str]:
    settings = run.settings
    if settings.can.scores:
        yield (
            "The model scored the likelihood of each option, and the most likely was taken "
            "as its answer"
        )
        yield (
            ", after subtracting the scores of the same prompt without a text. "
            if settings.calibrate
            else ". "
        )
        return
    grouped = settings.ask == "separately" and any(
        question.group for question in run.codebook.questions
    )
    has_filter = any(question.ask_if for question in run.codebook.questions)
    asked = "group of questions" if grouped else "question"
    yield (
        f"All questions {'under one filter ' * has_filter}were asked in one request per text. "
        if settings.ask == "together"
        else f"Each text and {asked} had a request of its own. "
    )
    forms = {"schema": "JSON under a strict schema", "json": "JSON", "text": "plain text"}
    yield (
        f"Replies were requested as {forms[settings.response_format]} and validated against "
        "the codebook. "
    )
    if settings.partial_answers:
        yield "Where a reply named valid and unknown options, the valid ones counted. "
    if settings.reask:
        yield f"An unusable reply was requested again up to {count_of(settings.reask, 'time')}. "
    if settings.repeats > 1:
        yield (
            f"Every request was made {settings.repeats} times; the first answer is the "
            "one analysed. "
        )


def _failures(usage: dict[str, Any]) -> str:
    asked = {status: n for status, n in usage["answers"].items() if status != "not_applicable"}
    failed = {status: n for status, n in asked.items() if status != "ok"}
    if not failed:
        return f"All {sum(asked.values()):,} answers were valid."
    kinds = ", ".join(f"{n:,} {status.replace('_', ' ')}" for status, n in failed.items())
    return (
        f"We treated {sum(failed.values()):,} of {sum(asked.values()):,} answers as missing "
        f"({kinds})."
    )


def _tried(facts: Facts, results: Results) -> Paragraph:
    history = results.rows("history")
    tried, versions = (
        len({row[key] for row in history}) for key in ("configuration", "codebook_version")
    )
    return [
        f"In all, we ran {count_of(tried, 'configuration')} of model, prompt and codebook, with "
        f"{count_of(versions, 'version')} of the codebook, "
        f"and report {len(facts.study.runs)} here. ",
        Gap("why these were chosen, and any trials made outside Intercoder"),
    ]


def _validation(facts: Facts, results: Results) -> Iterator[str | Cite | Gap]:
    study, config = facts.study, facts.study.config
    gold = sum(row["status"] == "ok" for row in read_csv(facts.gold))
    if not study.coders and not gold:
        yield Gap("the answers have not been validated against human coders")
        return
    if not study.coders:
        yield f"The answers were compared with {count_of(gold, 'gold answer')}. "
        yield from (Gap("who made the gold answers, and on which texts"), " ")
    yield from (
        "Agreement was measured with Krippendorff's alpha ",
        Cite("krippendorff2018"),
        " at each question's level of measurement. ",
    )
    if any(question.kind.is_set for question in study.questions):
        yield "A multiple-choice question's figure is the mean over its options. "
    if facts.scorer:
        # Imported here, since it takes time that other studies need not spend.
        from intercoder.report.methods.scoring import describe
        from intercoder.similarity.scorers import staged_scorer

        yield describe(staged_scorer(facts.scorer))
    if study.runs and study.coders:
        yield (
            "For a model, each of its answers was paired with each coder's answer to "
            "the same text. "
        )
    if config.resamples:
        yield (
            f"Intervals are bias-corrected 95% percentile intervals from {config.resamples:,} "
            "bootstrap resamples of texts "
        )
        yield from (Cite("efron1987"), f", with the seed {config.seed}. ")
    if any(row["winning_rate"] for row in results.rows("alt_test")):
        yield from (
            "Whether a model can replace a coder was tested with the alternative annotator test ",
            Cite("calderon2025"),
        )
        yield (
            f", with epsilon {config.alt_test.epsilon} and a false discovery rate of 0.05; a "
            "winning rate of 0.5 passes. "
        )
        yield (
            "The verdict also weighs the coders' own reliability, a constant answer as a baseline, "
            "and the share of unusable answers. "
        )
    corrected = " ".join(
        row["note"] for row in results.rows("estimates", method="corrected") if row["estimate"]
    )
    if "inclusion probabilities" in corrected:
        yield from (
            "Shares of the corpus were corrected for the model's errors with the sample's "
            "inclusion probabilities ",
            Cite("egami2023"),
            ".",
        )
    elif "random sample" in corrected:
        yield from (
            "Shares of the corpus were corrected for the model's errors with PPI++ ",
            Cite("angelopoulos2023"),
        )
        yield ", which assumes that the human-coded texts are a random sample."


def _software(facts: Facts) -> Paragraph:
    packages = ", ".join(f"{name} {version(name)}" for name in _PACKAGES)
    return [
        f"The analysis ran with Intercoder {version('intercoder')}, a Snakemake workflow ",
        Cite("moelder2021"),
        f", on Python {python_version()} ({packages}). ",
        Gap("where the archive made by intercoder archive is deposited"),
    ]
