"""The columns of the export: the metadata, then what the humans and each run answered."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from intercoder.analysis.codings import Codings, QuestionCodings
from intercoder.analysis.comparisons import human_means
from intercoder.analysis.variables import headline, reference
from intercoder.formats.exports import Column, unused
from intercoder.stats.resampling import Floats, Ints
from intercoder.stats.scales import MISSING, Variable

# Not `007`, and no more digits than a float keeps.
_NUMBER = re.compile(r"-?(0|[1-9]\d{0,13})(\.\d{1,15})?")
_NO_YES = {0: "no", 1: "yes"}


def export_columns(codings: Codings, metadata: Mapping[str, Mapping[str, str]]) -> list[Column]:
    columns = [Column("text_id", "Text", codings.text_ids)]
    for name in dict.fromkeys(name for meta in metadata.values() for name in meta):
        cells = [meta.get(name, "") for meta in metadata.values()]
        if any(cells):
            is_numeric = all(map(_NUMBER.fullmatch, set(cells) - {""}))
            numbers = np.array([float(one or "nan") for one in cells]) if is_numeric else None
            columns.append(Column(name, name, cells, numbers))
    for item in codings.questions if len(codings.rated) else ():
        columns += _of_humans(item, len(codings.text_ids))
    for run in codings.runs:
        items = [item for item in codings.questions if run in item.runs]
        failed = np.zeros(len(codings.text_ids))
        for item in items:
            columns += _of_run(item, run)
            failed += item.runs[run][:, 0] == MISSING
        columns.append(_numeric(f"{run}_failed", f"{run}: questions without an answer", failed))
    return list(_named_apart(columns))


def _of_humans(item: QuestionCodings, texts: int) -> Iterator[Column]:
    """The reference that the runs are measured against: gold, or else the majority or mean."""
    if item.question.kind.is_number:
        means = np.full(texts, np.nan)
        means[item.rated] = human_means(item)
        yield _numeric(*_naming(item, "humans", ""), means)
        return
    for variable in headline(item):
        codes = np.full(texts, MISSING)
        codes[item.rated] = reference(item, variable).codes
        yield _coded(item, "humans", variable, codes)


def _of_run(item: QuestionCodings, run: str) -> Iterator[Column]:
    codes = item.runs[run][:, 0]
    if item.question.kind.is_number:
        numbers = np.append(np.array(item.values, dtype=np.float64), np.nan)
        yield _numeric(*_naming(item, run, ""), numbers[np.maximum(codes, MISSING)])
        return
    for variable in headline(item):
        yield _coded(item, run, variable, variable.of(codes))


def _naming(item: QuestionCodings, source: str, option_id: str) -> tuple[str, str]:
    question = item.question
    name, label = f"{source}_{question.id}", f"{source}: {question.name}"
    option = next((option for option in question.options if option.id == option_id), None)
    return (f"{name}_{option.id}", f"{label}: {option.name}") if option else (name, label)


def _coded(item: QuestionCodings, source: str, variable: Variable, codes: Ints) -> Column:
    naming = _naming(item, source, variable.option_id)
    codes = np.maximum(codes, MISSING)
    if variable.option_id:
        ticks = _numeric(*naming, np.where(codes < 0, np.nan, codes))
        return replace(ticks, value_labels=_NO_YES)
    ids = [str(value) for value in item.values]
    cells = np.array([*ids, ""], dtype=object)[codes].tolist()
    if item.question.kind.is_text:
        return Column(*naming, cells)
    # Options that the codebook numbers keep their numbers.
    is_numbered = all(re.fullmatch(r"0|-?[1-9]\d{0,8}", one) for one in ids)
    numbers = list(map(int, ids)) if is_numbered else list(range(1, len(ids) + 1))
    names = {option.id: option.name for option in item.question.options}
    option_ids = dict(zip(numbers, ids, strict=True))
    labels = {number: names.get(one, one) for number, one in option_ids.items()}
    return Column(*naming, cells, np.array([*numbers, np.nan])[codes], labels, option_ids)


def _numeric(name: str, label: str, numbers: Floats) -> Column:
    distinct, positions = np.unique(numbers, return_inverse=True)
    shown = ["" if np.isnan(number) else f"{number + 0.0:.15g}" for number in distinct]
    return Column(name, label, np.array(shown, dtype=object)[positions].tolist(), numbers)


def _named_apart(columns: list[Column]) -> Iterator[Column]:
    taken: set[str] = set()
    for column in columns:
        yield replace(column, name=unused(column.name, taken))
