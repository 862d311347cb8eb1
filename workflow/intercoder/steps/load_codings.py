"""Reads a rule's staged ratings and merged answers into Codings."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pyarrow as pa

from intercoder.analysis.codings import COLUMNS, Codings, build_codings, document_numbers
from intercoder.columnar import Cells, Table, read_categories, read_table
from intercoder.files import read_json
from intercoder.humans.design import Placement, placement_of
from intercoder.humans.inclusion import read_inclusion
from intercoder.steps.job import Files, Job
from intercoder.steps.metadata import read_columns, read_ids
from intercoder.study.parts import DOCUMENT_ID
from intercoder.study.study import Study

_WANTED = (*COLUMNS, "probabilities")


def answer_files(job: Job) -> dict[str, Path]:
    return dict(zip(job.study.runs, job.input.all("answers"), strict=True))


def load_codings(job: Job, answers: Mapping[str, Path] | None = None) -> Codings:
    """With the ratings that the runs are validated on."""
    return read_codings(job.study, job.input, answer_files(job) if answers is None else answers)


def load_corpus(
    job: Job, answers: Mapping[str, Path]
) -> tuple[Codings, dict[str, list[str]], Placement | None]:
    """With the metadata, and each text's place in the human sample."""
    files, strata = job.input, job.input.get("strata")
    codings = read_codings(job.study, files, answers, for_estimates=True)
    sample = placement_of(
        read_inclusion(files["inclusion"]), codings.text_ids, read_json(strata) if strata else None
    )
    return codings, read_columns(files["metadata"]), sample


def read_codings(
    study: Study,
    files: Files | Mapping[str, Path],
    answers: Mapping[str, Path],
    *,
    for_estimates: bool = False,
) -> Codings:
    """Estimates also rest on ratings that would skew the figures of agreement."""

    def people(name: str) -> pd.DataFrame:
        further = files.get(f"further_{name}") if for_estimates else None
        if name == "ratings" and not further and (by_column := files.get("ratings_by_column")):
            return _as_frame(read_categories(by_column))
        return _read([files[name], *filter(None, [further])])

    if for_estimates:
        # A classifier's teacher does not cover the corpus.
        teachers = {name for name, run in study.runs.items() if run.is_partial}
        answers = {run: path for run, path in answers.items() if run not in teachers}
    ratings = people("ratings")
    codings = build_codings(
        study.questions,
        read_ids(files["metadata"]),
        list(dict.fromkeys([*study.coders, *ratings["coder"].cat.categories])),
        ratings,
        people("gold"),
        {run: _read([path]) for run, path in answers.items()},
    )
    units = files.get("units")
    return replace(
        codings,
        empty=frozenset(read_json(files["empty_texts"])),
        given_runs=frozenset(
            n for n, r in study.runs.items() if r.settings.ratings or r.is_partial
        ),
        documents=document_numbers(document_ids(units)) if units else None,
    )


def document_ids(units: Path) -> list[str]:
    return _read([units], [DOCUMENT_ID])[DOCUMENT_ID].tolist()


def _read(paths: Sequence[Path], columns: Sequence[str] = _WANTED) -> pd.DataFrame:
    """Every column as categories."""
    tables = [read_table(path, columns, as_categories=len(paths) == 1) for path in paths]
    frame = _as_frame(pa.concat_tables(tables))
    del tables
    pa.default_memory_pool().release_unused()
    return frame


def _as_frame(table: Table) -> pd.DataFrame:
    return pd.DataFrame({name: _categories(table[name]) for name in table.column_names}, copy=False)


def _categories(cells: Cells) -> "pd.Categorical[str]":
    encoded = cells.combine_chunks().dictionary_encode()
    # As objects, a million ids are checked in half the time of pandas' own type for text.
    distinct = pd.Index(encoded.dictionary.to_numpy(zero_copy_only=False), dtype=object)
    return pd.Categorical.from_codes(encoded.indices.to_numpy(), distinct)
