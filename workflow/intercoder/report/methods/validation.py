"""What the methods section says of the statistics, and its table of agreement."""

from collections.abc import Iterator

from intercoder.analysis.estimator import WITH_PROBABILITIES
from intercoder.analysis.passages import headline_metric
from intercoder.errors import count_of
from intercoder.report.methods.record import StudyRecord
from intercoder.report.methods.words import Cite, Gap, Paragraph, Words, listed
from intercoder.report.results import VERDICTS, Row, with_interval

BY_PROBABILITIES = (
    "used a run's probabilities in place of its answers, because that gave the narrower interval; "
    "they were recalibrated on the human codes by cross-fitted Platt scaling. "
)


def paragraphs(record: StudyRecord) -> Iterator[Paragraph]:
    yield list(agreement(record))
    yield list(_audit(record))


def estimates(record: StudyRecord) -> Iterator[Paragraph]:
    yield [*_correction(record), *_counting(record), *_intervals(record)]


def agreement(record: StudyRecord) -> Words:
    study, rated, config = record.study, record.rated, record.study.config
    if not rated.coders and not rated.decided:
        yield Gap("the answers have not been validated against human coders")
        return
    if not rated.coders:
        yield f"The answers were compared with {count_of(rated.decided, 'gold answer')}. "
        yield Gap("who made the gold answers, and on which texts")
    yield "Agreement was measured with Krippendorff's alpha "
    yield from (Cite("krippendorff2018"), " at each question's level of measurement. ")
    if any(one.kind.is_set and not one.kind.is_span for one in study.questions):
        yield "Where several options can apply, a question's figure is the mean over its options. "
    if any(question.kind.is_span for question in study.questions):
        yield from (
            "Agreement on passages is unitizing alpha in its 2004 form ",
            Cite("krippendorff2004"),
        )
        yield (
            ", with characters as the continuum and texts laid end to end; a coder counts only for "
            "the texts that they read. "
        )
    yield record.scoring
    if study.runs and rated.coders:
        yield (
            "For a model, each of its answers was paired with each coder's answer to the same "
            f"{record.noun}. "
        )
    if config.resamples:
        resampled = "whole documents" if record.corpus.documents else f"{record.noun}s"
        yield (
            "The intervals of alpha are bias-corrected 95% percentile intervals from "
            f"{config.resamples:,} bootstrap resamples of {resampled} "
        )
        yield from (Cite("efron1987"), f", with the seed {config.seed}. ")
        if record.corpus.documents:
            yield "Each resample had slightly fewer documents, to allow for their finite number. "
    yield from _replacement(record)


def _replacement(record: StudyRecord) -> Words:
    rows = [row for row in record.results.rows("alt_test") if row["question_id"]]
    if any(row["winning_rate"] for row in rows):
        clustered = ", standard errors clustered by document" * bool(record.corpus.documents)
        yield "Whether a model can replace a coder was tested with the alternative annotator test "
        yield Cite("calderon2025")
        yield (
            f", with epsilon {record.study.config.alt_test.epsilon}{clustered} and a false "
            "discovery rate of 0.05; a winning rate of 0.5 passes. The verdict also weighs the "
            "coders' own reliability, a constant answer as a baseline, and the share of unusable "
            "answers. "
        )
        tested = {row["question_id"] for row in rows if row["winning_rate"]}
        if any(one.kind.is_span and one.id in tested for one in record.study.questions):
            yield "In the test, two codings of passages were scored by the F1 of their characters. "
    if untested := [row for row in rows if not row["winning_rate"]]:
        names = dict.fromkeys(record.name_of(row["question_id"]) for row in untested)
        runs = dict.fromkeys(row["run"] for row in untested)
        yield (
            "The test of whether a model can replace a coder could not be made for "
            f"{listed(names)} ({', '.join(runs)}). "
        )


def _audit(record: StudyRecord) -> Words:
    rows = record.results.rows("question_set/codebook_audit")
    checks = [
        row
        for row in rows
        if (row["condition"], row["metric"])
        in (("no_text", "alpha_lost"), ("rotated", "changed_share"))
    ]
    if not checks:
        return
    orders = " and with the options reordered" * any(r["condition"] == "rotated" for r in checks)
    yield f"As an audit, the rated {record.noun}s were coded again with the text withheld{orders}. "
    made = [row for row in checks if row["value"]]
    flagged = [
        f"{record.name_of(row['question_id'])} in {row['run']} ({row['flag']})"
        for row in made
        if row["flag"]
    ]
    if made:
        yield f"Of {count_of(len(made), 'check')} made, {len(flagged):,} flagged a question"
        yield f": {listed(flagged)}. " if flagged else ". "
    if failed := len(checks) - len(made):
        yield f"For lack of usable answers, {count_of(failed, 'check')} could not be made. "


def _given(record: StudyRecord, method: str) -> list[Row]:
    return [row for row in record.results.rows("estimates", method=method) if row["estimate"]]


def _correction(record: StudyRecord) -> Words:
    corrected = _given(record, "corrected")
    notes = " ".join({row["note"] for row in corrected})
    if "inclusion probabilities" in notes:
        yield "Estimates for the corpus were corrected for the model's errors with the sample's "
        yield from ("inclusion probabilities ", Cite("egami2023"))
        yield from (
            ", with the model's weight tuned to the sample ",
            Cite("angelopoulos2023"),
            ". ",
        )
    elif "random sample" in notes:
        yield "Estimates for the corpus were corrected for the model's errors with PPI++ "
        yield Cite("angelopoulos2023")
        yield f", which assumes that the human-coded {record.noun}s are a random sample. "
    elif corrected:
        yield f"Every {record.noun} is human-coded, so the estimates rest on the human codes. "
    elif _given(record, "model"):
        yield "The model's shares and means are not corrected for its errors, and so are biased. "
    if "the pilot counts with its human codes" in notes:
        yield "The pilot counts with its human codes, and the test part stands for the rest. "
    if corrected and record.draw and record.draw.figures_on == "pilot":
        yield "They rest on the pilot's codes alone, so any tuning on those flatters the model. "
    elif "the pilot stands in" in notes:
        yield (
            "Where a stratum has no rating in the test part, the pilot stands in for it, which "
            "flatters the model. "
        )
    if finer := sum(WITH_PROBABILITIES in row["note"] for row in corrected):
        yield f"Of the corrected figures, {finer:,} {BY_PROBABILITIES}"
    if any(int(row["n_missing"]) for row in corrected):
        yield "In the correction, a run's mean stood in for its missing answers. "
    wanted = record.results.rows("estimates", method="corrected")
    if corrected and (lacking := len(wanted) - len(corrected)):
        yield f"For {lacking:,} of {len(wanted):,} figures, no correction could be computed. "
    if any("inclusion probabilities" in row["note"] for row in _given(record, "humans")):
        yield "Estimates from the human codes alone are weighted by inclusion probabilities. "


def _counting(record: StudyRecord) -> Words:
    questions, of_humans = record.study.questions, _given(record, "humans")
    if record.rated.coders > 1 and any(row["option_id"] for row in of_humans):
        yield (
            f"For shares, a {record.noun}'s human code is any gold answer or decision, and "
            "otherwise the coders' majority; tied answers share it. "
        )
    if record.results.rows("estimates") and any(q.ask_if and q.options for q in questions):
        yield f"A {record.noun} that a filter rules out counts as being in no category. "


def _intervals(record: StudyRecord) -> Words:
    rows = [row for row in record.results.rows("estimates") if row["estimate"]]
    if rows and any(question.kind.is_span for question in record.study.questions):
        yield f"A category of passages is present in a {record.noun} that has at least one. "
    if any(row["option_id"] for row in rows):
        yield "Shares have Wilson's 95% intervals on the effective sample size "
        yield from (Cite("wilson1927"), ". ")
    if any(not row["option_id"] for row in rows):
        yield "Means have 95% t intervals. "
    if any(row["versus"] for row in rows):
        yield "Intervals of differences between groups follow Newcombe's method "
        yield from (Cite("newcombe1998"), ". ")
    if rows and record.corpus.documents:
        yield "Their standard errors are clustered by document. "


def table(record: StudyRecord) -> list[list[str]]:
    """The header, then a row for the coders and for each run on every question."""
    alpha = "Alpha [95% CI]" if record.study.config.resamples else "Alpha"
    units = f"{record.noun.capitalize()}s"
    rows = [["Question", "Coders or run", alpha, units, "Unanswered", "Winning rate", "Verdict"]]
    against = "" if record.rated.coders else "model_vs_majority"
    for question in record.study.questions:
        name, metric = question.name, headline_metric(question)
        for run in ["", *record.study.runs]:
            if figure := record.results.figure(run, question.id, "", against, metric):
                tests = record.results.rows("alt_test", run=run, question_id=question.id)
                rate = tests and tests[0]["winning_rate"]
                rows.append(
                    [
                        *(name, run or "Human coders", with_interval(figure), figure["n_units"]),
                        # Among the coders this counts units with one coder, who may be all that
                        # was planned.
                        figure["n_missing"] if run else "",
                        f"{float(rate):.2f}" if rate else "",
                        VERDICTS[tests[0]["verdict"]] if tests else "",
                    ]
                )
                name = ""
    return rows
