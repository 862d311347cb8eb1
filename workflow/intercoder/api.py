"""The statistics of the workflow, on a dataframe. docs/python_api.md has examples."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from intercoder.analysis.codings import Codings, document_numbers
from intercoder.analysis.design import Design
from intercoder.analysis.evaluation import Rows, evaluate
from intercoder.analysis.frames import as_ids, codings_from_frame
from intercoder.analysis.groups import Cells
from intercoder.coding.load_study import read_codebook
from intercoder.errors import UserError
from intercoder.formats.documents import validate
from intercoder.study.analysis_config import AltTest, Regression
from intercoder.study.codebook import Codebook

CodebookSource = str | Path | Mapping[str, Any] | None


def reliability(
    ratings: pd.DataFrame,
    codebook: CodebookSource = None,
    *,
    models: str | Sequence[str] = (),
    resamples: int = 1000,
    seed: int = 1,
    texts: pd.DataFrame | None = None,
    document: str | None = None,
) -> pd.DataFrame:
    """The rows of reliability.csv.

    `ratings` has the columns text_id, coder, question_id and option_id. The coders named in
    `models` are compared with the others. Without a codebook, every question is nominal. Where
    texts are parts of documents, `texts` has their text_id and the column named in `document`.
    """
    codings = _codings(ratings, codebook, models, texts, document)
    return _frame(evaluate(codings, resamples, seed).reliability())


def alt_test(
    ratings: pd.DataFrame,
    codebook: CodebookSource = None,
    *,
    models: str | Sequence[str],
    epsilon: float = 0.2,
    resamples: int = 1000,
    seed: int = 1,
    texts: pd.DataFrame | None = None,
    document: str | None = None,
) -> pd.DataFrame:
    """The rows of alt_test.csv: the alternative annotator test, and the verdict."""
    settings = validate(AltTest, {"epsilon": epsilon}, "alt_test")
    codings = _codings(ratings, codebook, models, texts, document)
    return _frame(evaluate(codings, resamples, seed, settings).alt_test())


def estimates(
    ratings: pd.DataFrame,
    codebook: CodebookSource = None,
    *,
    models: str | Sequence[str] = (),
    texts: pd.DataFrame | None = None,
    by: str | Sequence[str] = (),
    probability: str | None = None,
    document: str | None = None,
) -> pd.DataFrame:
    """The rows of estimates.csv.

    `texts` lists the corpus, with a column text_id, the columns to group `by`, and the column
    that holds each sampled text's inclusion `probability`.
    """
    by = [by] if isinstance(by, str) else list(by)
    groups = {column: as_ids(_column(texts, column)).to_numpy() for column in by}
    design = _design(_column(texts, probability)) if probability else None
    codings = _codings(ratings, codebook, models, texts, document)
    return _frame(evaluate(codings, groups=groups, design=design).estimates())


def regress(
    ratings: pd.DataFrame,
    codebook: CodebookSource = None,
    *,
    formula: str,
    family: str = "linear",
    models: str | Sequence[str] = (),
    texts: pd.DataFrame | None = None,
    probability: str | None = None,
    document: str | None = None,
) -> pd.DataFrame:
    """The rows of regressions.csv, for one R-style `formula`. `family` may be "logistic".

    `texts` lists the corpus, as for `estimates`, with the metadata that the formula names.
    """
    settings = validate(Regression, {"formula": formula, "family": family}, "regress")
    design = _design(_column(texts, probability)) if probability else None
    codings = _codings(ratings, codebook, models, texts, document)
    columns = {} if texts is None else {str(name): texts[name] for name in texts}
    named = settings.named_among(columns)
    metadata = {name: _cells(one) if name in named else () for name, one in columns.items()}
    found = evaluate(codings, design=design, formulas={"formula": settings}, metadata=metadata)
    return _frame(found.regressions())


def _codings(
    ratings: pd.DataFrame,
    codebook: CodebookSource,
    models: str | Sequence[str],
    texts: pd.DataFrame | None,
    document: str | None,
) -> Codings:
    ids = None if texts is None else as_ids(_column(texts, "text_id")).tolist()
    documents = document_numbers(as_ids(_column(texts, document)).tolist()) if document else None
    codings = codings_from_frame(ratings, _codebook(codebook), models, ids)
    return replace(codings, documents=documents)


def _column(texts: pd.DataFrame | None, name: str) -> "pd.Series[Any]":
    if texts is None or name not in texts:
        raise UserError(f'`texts` needs a column "{name}".')
    return texts[name]


def _cells(column: "pd.Series[Any]") -> Cells:
    is_number = pd.api.types.is_numeric_dtype(column)
    return column.to_numpy(np.float64, na_value=np.nan) if is_number else as_ids(column).to_numpy()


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
    numbers = ["value", "estimate", "ci_low", "ci_high", "winning_rate", "advantage_probability"]
    numbers += ["std_error", "p_value", "n_effective", "model_weight"]
    return frame.astype({column: float for column in numbers if column in frame})
