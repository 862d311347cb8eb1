"""The step that records what was tried, and writes the methods section and the checklist."""

from collections.abc import Sequence
from pathlib import Path

from intercoder.files import read_json, write_csv, write_text
from intercoder.humans.inclusion import read_inclusion
from intercoder.report import history
from intercoder.report.methods.documents import documents
from intercoder.report.methods.record import Corpus, Draw, Rated, StudyRecord
from intercoder.report.results import Results
from intercoder.steps.declared import DeclaredResults
from intercoder.steps.fieldwork import read_fieldwork
from intercoder.steps.job import Job, step
from intercoder.steps.load_codings import load_codings, read_codings
from intercoder.steps.past import digest_of_answers, read_past
from intercoder.steps.split import sample_facts


@step
def write_methods(job: Job) -> None:
    files, runs = job.input, job.study.runs
    from_files = [name for name, run in runs.items() if run.settings.ratings]
    given = dict(zip(from_files, map(digest_of_answers, files.all("given")), strict=True))
    past = read_past(files.get("past"))
    given |= past.answer_files
    results, sample = DeclaredResults(job), sample_facts(files["split"])
    trials = history.rows(job.study, results, files["ratings"], sample, given, past.others_trials)
    write_csv(job.output["history"], history.COLUMNS, trials)
    for name, content in documents(_record(job, results))._asdict().items():
        write_text(job.output[name], content)


def _record(job: Job, results: Results) -> StudyRecord:
    files, codings = job.input, load_codings(job, {})
    has_further = files.get("further_ratings")
    estimated = read_codings(job.study, files, {}, for_estimates=True) if has_further else codings
    return StudyRecord(
        job.study,
        Corpus.of(codings),
        results,
        draw=Draw.of(sample_facts(files["split"])),
        rated=Rated.of(codings),
        estimated=Rated.of(estimated),
        fieldwork=read_fieldwork(files.get("fieldwork")),
        past=read_past(files.get("past")),
        usage=dict(zip(job.study.runs, map(read_json, files.all("usage")), strict=True)),
        weighted=len(read_inclusion(files["inclusion"])),
        scoring=_scoring(files.get("scorer"), job.study.config.computed_in),
    )


def _scoring(scorer: Path | None, folders: Sequence[Path]) -> str:
    if not scorer:
        return ""
    # Imported here, since it takes time that other studies need not spend.
    from intercoder.report.methods.scoring import describe
    from intercoder.similarity.scorers import staged_scorer

    return describe(staged_scorer(scorer), *folders)
