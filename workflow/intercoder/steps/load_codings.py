"""Reads a rule's staged ratings and merged answers into Codings."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import pandas as pd

from intercoder.analysis.codings import COLUMNS, Codings, build_codings
from intercoder.files import read_json
from intercoder.steps.corpus import read_metadata
from intercoder.steps.job import Job


def answer_files(job: Job) -> dict[str, Path]:
    return dict(zip(job.study.runs, job.input.all("answers"), strict=True))


def load_codings(job: Job, answers: Mapping[str, Path] | None = None) -> Codings:
    files, study = job.input, job.study
    answers = answer_files(job) if answers is None else answers
    codings = build_codings(
        study.questions,
        list(read_metadata(files["metadata"])),
        list(study.coders),
        _read(files["ratings"]),
        _read(files["gold"]),
        {run: _read(path) for run, path in answers.items()},
    )
    return replace(
        codings,
        empty=frozenset(read_json(files["empty_texts"])),
        given_runs=frozenset(name for name, run in study.runs.items() if not run.settings.model),
    )


def _read(path: Path) -> pd.DataFrame:
    # No guessing of types: `NA`, `007` and `True` are ids.
    return pd.read_csv(path, usecols=COLUMNS, dtype=object, na_filter=False)
