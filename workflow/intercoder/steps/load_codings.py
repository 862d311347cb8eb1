"""Reads a rule's staged ratings and merged answers into Codings."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pyarrow as pa
from pyarrow import csv

from intercoder.analysis.codings import COLUMNS, Codings, build_codings, document_numbers
from intercoder.files import MAX_CELL_CHARACTERS, read_json, read_json_lines
from intercoder.steps.job import Files, Job
from intercoder.study.parts import DOCUMENT_ID
from intercoder.study.study import Study

_WANTED = (*COLUMNS, "probabilities")
# A row must fit into one block.
_BLOCK_BYTES = 2 * MAX_CELL_CHARACTERS


def answer_files(job: Job) -> dict[str, Path]:
    return dict(zip(job.study.runs, job.input.all("answers"), strict=True))


def load_codings(job: Job, answers: Mapping[str, Path] | None = None) -> Codings:
    """With the ratings that the runs are validated on."""
    return read_codings(job.study, job.input, answer_files(job) if answers is None else answers)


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
        return _read([files[name], *filter(None, [further])])

    if for_estimates:
        # A classifier's teacher does not cover the corpus.
        teachers = {name for name, run in study.runs.items() if run.is_partial}
        answers = {run: path for run, path in answers.items() if run not in teachers}
    ratings = people("ratings")
    codings = build_codings(
        study.questions,
        [text for text, _ in read_json_lines(files["metadata"])],
        list(dict.fromkeys([*study.coders, *ratings["coder"].unique()])),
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
    """Every column as categories of text: `NA`, `007` and `True` are ids."""
    parse = csv.ParseOptions(newlines_in_values=True)
    tables = []
    for path in paths:
        with path.open(encoding="utf-8") as file:
            present = [name for name in file.readline().rstrip().split(",") if name in columns]
        types = dict.fromkeys(present, pa.string())
        convert = csv.ConvertOptions(include_columns=present, column_types=types)
        read = csv.ReadOptions(use_threads=False, block_size=_BLOCK_BYTES)
        tables.append(csv.read_csv(path, read, parse, convert))
    frame: pd.DataFrame = pa.concat_tables(tables).to_pandas(
        strings_to_categorical=True, use_threads=False
    )
    del tables
    pa.default_memory_pool().release_unused()
    return frame
