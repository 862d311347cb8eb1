"""The steps that write the tables of reliability and of estimates, and the exports."""

import itertools

import numpy as np

from intercoder.analysis.design import Design
from intercoder.analysis.evaluation import Evaluation, evaluate
from intercoder.analysis.figures import Row
from intercoder.files import spreadsheet_safe, write_csv
from intercoder.formats.exports import write_exports
from intercoder.humans.inclusion import read_inclusion
from intercoder.report.export_columns import export_columns
from intercoder.steps.corpus import read_metadata
from intercoder.steps.job import Job, step
from intercoder.steps.load_codings import load_codings
from intercoder.steps.open_distances import with_distances
from intercoder.steps.revisions import note_look, revision_rows, write_rounds
from intercoder.study.study import Study


@step
def write_reliability(job: Job) -> None:
    config = job.study.config
    codings = with_distances(load_codings(job), job.input.get("open_scores"))
    pairs = _pairs_to_list(job.study)
    evaluation = evaluate(codings, config.resamples, config.seed, config.alt_test, compared=pairs)
    _write(job, evaluation, **revision_rows(job))
    write_rounds(job, codings)
    note_look(job)


@step
def write_estimates(job: Job) -> None:
    metadata, codings = read_metadata(job.input["metadata"]), load_codings(job)
    groups = {
        column: [spreadsheet_safe(meta.get(column, "")) for meta in metadata.values()]
        for column in job.study.config.estimates.by
    }
    _write(job, evaluate(codings, groups=groups, design=_design(job, list(metadata))))
    if exports := job.output.all("exports"):
        write_exports(export_columns(codings, metadata), job.output["variables"], exports)


def _write(job: Job, evaluation: Evaluation, **further: list[Row]) -> None:
    for path in job.output.all("tables"):
        columns, rows = getattr(evaluation, path.stem)()
        rows = itertools.chain(rows, further.get(path.stem, ()))
        write_csv(path, columns, ([row[column] for column in columns] for row in rows))


def _pairs_to_list(study: Study) -> list[tuple[str, str]]:
    """Each run against the first, and every two that differ in their codebook's wording."""
    return [
        (name, other)
        for name, other in itertools.combinations(study.runs, 2)
        if name == next(iter(study.runs))
        or study.runs[name].settings.codebook != study.runs[other].settings.codebook
    ]


def _design(job: Job, text_ids: list[str]) -> Design | None:
    sampled = {row.text_id: row for row in read_inclusion(job.input["inclusion"])}
    if not sampled:
        return None
    strata = {
        name: code for code, name in enumerate(sorted({row.stratum for row in sampled.values()}))
    }
    rows = [sampled.get(text) for text in text_ids]
    return Design(
        np.array([row.probability if row else np.nan for row in rows]),
        np.array([strata[row.stratum] if row else -1 for row in rows]),
    )
