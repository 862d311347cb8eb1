"""Reads the staged ratings and the merged answers into Codings."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from intercoder.analysis.codings import COLUMNS, Codings, build_codings
from intercoder.files import read_json
from intercoder.steps.corpus import read_metadata
from intercoder.steps.job import Job


def load_codings(job: Job, runs: Sequence[str] | None = None) -> Codings:
    layout, study = job.layout, job.study
    codings = build_codings(
        study.questions,
        list(read_metadata(layout)),
        list(study.coders),
        _read(layout.ratings),
        _read(layout.gold),
        {run: _read(layout.answers(run)) for run in (study.runs if runs is None else runs)},
    )
    return replace(
        codings,
        empty=frozenset(read_json(layout.empty_texts)),
        given_runs=frozenset(study.runs.keys() - study.config.model_runs.keys()),
    )


def _read(path: Path) -> pd.DataFrame:
    # No guessing of types: `NA`, `007` and `True` are ids.
    return pd.read_csv(path, usecols=COLUMNS, dtype=object, na_filter=False)
