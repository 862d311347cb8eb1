"""Reads a rule's staged ratings and merged answers into Codings."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import pandas as pd

from intercoder.analysis.codings import COLUMNS, Codings, build_codings, document_numbers
from intercoder.files import read_json, read_json_lines
from intercoder.steps.job import Files, Job
from intercoder.study.parts import DOCUMENT_ID
from intercoder.study.study import Study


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
        return pd.concat([_read(files[name]), _read(further)]) if further else _read(files[name])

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
        {run: _read(path) for run, path in answers.items()},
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
    return pd.read_csv(units, usecols=[DOCUMENT_ID], dtype=object, na_filter=False)[
        DOCUMENT_ID
    ].tolist()


def _read(path: Path) -> pd.DataFrame:
    # No guessing of types: `NA`, `007` and `True` are ids.
    wanted = {*COLUMNS, "probabilities"}
    return pd.read_csv(path, usecols=wanted.__contains__, dtype=object, na_filter=False)
