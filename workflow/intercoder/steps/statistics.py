"""The steps that write the tables of reliability and of estimates, and the exports."""

import itertools
from collections.abc import Callable

from intercoder.analysis.evaluation import Evaluation, evaluate
from intercoder.files import spreadsheet_safe, write_csv
from intercoder.formats.exports import write_exports
from intercoder.humans.design import design_of
from intercoder.humans.inclusion import read_inclusion
from intercoder.report.export_columns import (
    CODER_COLUMNS,
    coder_rows,
    document_columns,
    export_columns,
)
from intercoder.report.journal_table import journal_table, write_tables
from intercoder.report.regressions import fitted
from intercoder.report.results import Results
from intercoder.steps.corpus import read_columns
from intercoder.steps.job import Job, step
from intercoder.steps.load_codings import answer_files, document_ids, load_codings, read_codings
from intercoder.steps.open_distances import with_distances
from intercoder.study.study import Study


@step
def write_reliability(job: Job) -> None:
    config = job.study.config
    codings = with_distances(load_codings(job), job.input.get("open_scores"))
    pairs = _pairs_to_list(job.study)
    _write(job, evaluate(codings, config.resamples, config.seed, config.alt_test, compared=pairs))


@step
def write_estimates(job: Job) -> None:
    config, files = job.study.config, job.input
    codings = read_codings(job.study, files, answer_files(job), with_pilot=True)
    metadata, sample = read_columns(files["metadata"]), read_inclusion(files["inclusion"])
    evaluation = evaluate(
        codings,
        seed=config.seed,
        groups={name: metadata[name] for name in config.estimates.by},
        design=design_of(sample, codings.text_ids),
        formulas=config.regressions,
        metadata=metadata,
        references=config.estimates.reference,
    )
    _write(job, evaluation, _safe)
    if journal := job.output.all("journal_tables"):
        found = fitted(job.study, Results(job.output.table("regressions").parent))
        is_clustered = codings.documents is not None
        write_tables([journal_table(one, is_clustered=is_clustered) for one in found], *journal)
    if exports := job.output.all("exports"):
        write_exports(export_columns(codings, metadata, sample), job.output["variables"], exports)
        write_csv(job.output["coder_answers"], CODER_COLUMNS, coder_rows(codings))
    if exports := job.output.all("document_exports"):
        of_documents = document_columns(codings, metadata, document_ids(files["units"]), sample)
        write_exports(of_documents, job.output["document_variables"], exports)


def _write(
    job: Job, evaluation: Evaluation, cell: Callable[[object], object] = lambda value: value
) -> None:
    for path in job.output.all("tables"):
        columns, rows = getattr(evaluation, path.stem)()
        write_csv(path, columns, ([cell(row[column]) for column in columns] for row in rows))


def _safe(value: object) -> object:
    """Groups and terms are the user's words."""
    return spreadsheet_safe(value) if isinstance(value, str) else value


def _pairs_to_list(study: Study) -> list[tuple[str, str]]:
    """Each run against the first, and every two that differ in their codebook's wording."""
    return [
        (name, other)
        for name, other in itertools.combinations(study.runs, 2)
        if name == next(iter(study.runs))
        or study.runs[name].settings.codebook != study.runs[other].settings.codebook
    ]
