"""The steps that write the tables of reliability and of estimates, and the exports."""

import itertools
from collections.abc import Mapping
from pathlib import Path

from intercoder.analysis.evaluation import Evaluation, evaluate
from intercoder.analysis.figures import Row
from intercoder.files import read_json, replacing, spreadsheet_safe, write_csv
from intercoder.formats.exports import write_exports
from intercoder.humans.design import Placement, placement_of
from intercoder.humans.inclusion import read_inclusion
from intercoder.report.export_columns import (
    coder_lines,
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
from intercoder.steps.revisions import note_look, revision_rows, write_rounds
from intercoder.study.study import Study

_USERS_WORDS = {
    *("group_by", "group", "versus", "reference", "period_by", "period", "regression", "term"),
    *("depends_on", "highest_group", "lowest_group"),
}


@step
def write_reliability(job: Job) -> None:
    config = job.study.config
    codings = with_distances(load_codings(job), job.input.get("open_scores"))
    pairs = _pairs_to_list(job.study)
    evaluation = evaluate(codings, config.resamples, config.seed, config.alt_test, compared=pairs)
    _write(job, evaluation, **revision_rows(job))
    write_rounds(job, codings)
    note_look(job)


def evaluate_corpus(job: Job, answers: Mapping[str, Path]) -> tuple[Evaluation, Placement | None]:
    """For estimates and regressions, with each text's place in the human sample."""
    config, files = job.study.config, job.input
    codings = read_codings(job.study, files, answers, for_estimates=True)
    metadata, strata = read_columns(files["metadata"]), files.get("strata")
    sample = placement_of(
        read_inclusion(files["inclusion"]), codings.text_ids, read_json(strata) if strata else None
    )
    evaluation = evaluate(
        codings,
        seed=config.seed,
        groups={name: metadata[name] for name in config.estimates.by},
        design=sample.design if sample else None,
        formulas=config.regressions,
        metadata=metadata,
        references=config.estimates.reference,
    )
    return evaluation, sample


@step
def write_estimates(job: Job) -> None:
    evaluation, sample = evaluate_corpus(job, answer_files(job))
    codings, metadata, files = evaluation.codings, evaluation.metadata, job.input
    _write(job, evaluation)
    if journal := job.output.all("journal_tables"):
        found = fitted(job.study, Results(job.output.table("regressions").parent))
        is_clustered = codings.documents is not None
        write_tables([journal_table(one, is_clustered=is_clustered) for one in found], *journal)
    if exports := job.output.all("exports"):
        write_exports(export_columns(codings, metadata, sample), job.output["variables"], exports)
        with replacing(job.output["coder_answers"]) as file:
            file.writelines(coder_lines(codings))
    if exports := job.output.all("document_exports"):
        of_documents = document_columns(codings, metadata, document_ids(files["units"]), sample)
        write_exports(of_documents, job.output["document_variables"], exports)


def _write(job: Job, evaluation: Evaluation, **further: list[Row]) -> None:
    def cell(row: Row, column: str) -> object:
        value = row[column]
        return (
            spreadsheet_safe(value) if column in _USERS_WORDS and isinstance(value, str) else value
        )

    for path in job.output.all("tables"):
        columns, rows = getattr(evaluation, path.stem)()
        rows = itertools.chain(rows, further.get(path.stem, ()))
        write_csv(path, columns, ([cell(row, column) for column in columns] for row in rows))


def _pairs_to_list(study: Study) -> list[tuple[str, str]]:
    """Each run against the first, and every two that differ in their codebook's wording."""
    return [
        (name, other)
        for name, other in itertools.combinations(study.runs, 2)
        if name == next(iter(study.runs))
        or study.runs[name].settings.codebook != study.runs[other].settings.codebook
    ]
