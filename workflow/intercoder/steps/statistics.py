"""The steps that write the tables of reliability and of estimates."""

import itertools
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from intercoder.analysis import coders, confusion, estimates, reliability, replacement, runs
from intercoder.analysis.design import Design
from intercoder.analysis.figures import Row
from intercoder.files import spreadsheet_safe, write_csv
from intercoder.formats.exports import write_exports
from intercoder.humans.inclusion import read_inclusion
from intercoder.report.export_columns import export_columns
from intercoder.stats.resampling import Resamples
from intercoder.steps.corpus import read_metadata
from intercoder.steps.job import Job, step
from intercoder.steps.load_codings import load_codings
from intercoder.steps.open_distances import with_distances
from intercoder.study.study import Study


def write_rows(path: Path, columns: Sequence[str], rows: Iterable[Row]) -> None:
    write_csv(path, columns, ([row[column] for column in columns] for row in rows))


@step
def write_reliability(job: Job) -> None:
    config, results = job.study.config, job.layout.results
    codings = with_distances(job, load_codings(job))
    resamples = Resamples(len(codings.rated), config.resamples, config.seed)
    figures = reliability.reliability(codings, resamples, config.seed)
    tests = list(replacement.replacement_rows(codings, figures, resamples, config.alt_test))
    tables = {
        "reliability": (reliability.COLUMNS, reliability.reliability_rows(figures)),
        "alt_test": (replacement.COLUMNS, (row for row, _ in tests)),
        "alt_test_coders": (replacement.CODER_COLUMNS, (row for _, rows in tests for row in rows)),
        "coder_pairs": (coders.PAIR_COLUMNS, coders.pair_rows(codings, resamples)),
        "leave_one_out": (coders.LEAVE_OUT_COLUMNS, coders.leave_one_out_rows(codings, resamples)),
        "confusion": (confusion.COLUMNS, confusion.confusion_rows(codings)),
        "ranking": (runs.RANKING_COLUMNS, runs.ranking_rows(codings, figures)),
        "differences": (runs.DIFFERENCE_COLUMNS, runs.difference_rows(codings, figures, resamples)),
        "changed_answers": (
            runs.CHANGE_COLUMNS,
            runs.change_rows(codings, _pairs_to_list(job.study)),
        ),
    }
    for name, (columns, rows) in tables.items():
        write_rows(results / f"{name}.csv", columns, rows)


@step
def write_estimates(job: Job) -> None:
    metadata = read_metadata(job.layout)
    by = job.study.config.estimates.by
    groups = {
        column: [spreadsheet_safe(meta.get(column, "")) for meta in metadata.values()]
        for column in by
    }
    rows = estimates.estimate_rows(load_codings(job), groups, _design(job, list(metadata)))
    write_rows(job.layout.results / "estimates.csv", estimates.COLUMNS, rows)


def _pairs_to_list(study: Study) -> list[tuple[str, str]]:
    """Each run against the first, and every two that differ in their codebook's wording."""
    return [
        (name, other)
        for name, other in itertools.combinations(study.runs, 2)
        if name == next(iter(study.runs))
        or study.runs[name].settings.codebook != study.runs[other].settings.codebook
    ]


def _design(job: Job, text_ids: list[str]) -> Design | None:
    sampled = {row.text_id: row for row in read_inclusion(job.layout)}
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


@step
def export_corpus(job: Job) -> None:
    columns = export_columns(load_codings(job), read_metadata(job.layout))
    folder = job.layout.results / "exports"
    kinds = [part.removeprefix("export_") for part in job.plan.parts if part.startswith("export_")]
    write_exports(columns, folder / "variables.csv", [folder / f"coded.{kind}" for kind in kinds])
