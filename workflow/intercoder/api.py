"""The statistics of the workflow, on a dataframe. docs/python_api.md has examples."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from intercoder.analysis.design import Design
from intercoder.analysis.evaluation import Rows, evaluate
from intercoder.analysis.frames import as_ids, codings_from_frame
from intercoder.coding.load_study import read_codebook
from intercoder.errors import UserError
from intercoder.formats.documents import validate
from intercoder.study.analysis_config import AltTest
from intercoder.study.codebook import Codebook

CodebookSource = str | Path | Mapping[str, Any] | None


def reliability(
    ratings: pd.DataFrame,
    codebook: CodebookSource = None,
    *,
    models: str | Sequence[str] = (),
    resamples: int = 1000,
    seed: int = 1,
) -> pd.DataFrame:
    """The rows of reliability.csv.

    `ratings` has the columns text_id, coder, question_id and option_id. The coders named in
    `models` are compared with the others. Without a codebook, every question is nominal.
    """
    codings = codings_from_frame(ratings, _codebook(codebook), models)
    return _frame(evaluate(codings, resamples, seed).reliability())


def alt_test(
    ratings: pd.DataFrame,
    codebook: CodebookSource = None,
    *,
    models: str | Sequence[str],
    epsilon: float = 0.2,
    resamples: int = 1000,
    seed: int = 1,
) -> pd.DataFrame:
    """The rows of alt_test.csv: the alternative annotator test, and the verdict."""
    settings = validate(AltTest, {"epsilon": epsilon}, "alt_test")
    codings = codings_from_frame(ratings, _codebook(codebook), models)
    return _frame(evaluate(codings, resamples, seed, settings).alt_test())


def estimates(
    ratings: pd.DataFrame,
    codebook: CodebookSource = None,
    *,
    models: str | Sequence[str] = (),
    texts: pd.DataFrame | None = None,
    by: str | Sequence[str] = (),
    probability: str | None = None,
) -> pd.DataFrame:
    """The rows of estimates.csv.

    `texts` lists the corpus, with a column text_id, the columns to group `by`, and the column
    that holds each sampled text's inclusion `probability`.
    """
    by = [by] if isinstance(by, str) else list(by)
    for column in [*by, *filter(None, [probability]), *["text_id"] * (texts is not None)]:
        if texts is None or column not in texts:
            raise UserError(f'`texts` needs a column "{column}".')
    ids = None if texts is None else as_ids(texts["text_id"]).tolist()
    codings = codings_from_frame(ratings, _codebook(codebook), models, ids)
    groups, design = {}, None
    if texts is not None:
        groups = {column: as_ids(texts[column]).tolist() for column in by}
        design = _design(texts[probability]) if probability else None
    return _frame(evaluate(codings, groups=groups, design=design).estimates())


def _codebook(source: CodebookSource) -> Codebook | None:
    if isinstance(source, str | Path):
        return read_codebook(Path(source), [])
    return None if source is None else validate(Codebook, source, "codebook")


def _design(column: "pd.Series[float]") -> Design:
    probability = np.asarray(column.astype(float), dtype=np.float64)
    if ((probability <= 0) | (probability > 1)).any():
        raise UserError("Inclusion probabilities must be above 0 and at most 1, or missing.")
    return Design(probability, pd.factorize(probability)[0].astype(np.int64))


def _frame(table: Rows) -> pd.DataFrame:
    frame = pd.DataFrame(list(table.rows), columns=list(table.columns))
    numbers = ("value", "estimate", "ci_low", "ci_high", "winning_rate", "advantage_probability")
    return frame.astype({column: float for column in numbers if column in frame})
