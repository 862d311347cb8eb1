"""How many units people must code for an interval of a wanted width, judged from the pilot."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from intercoder.analysis.codings import Codings
from intercoder.analysis.design import Design
from intercoder.analysis.estimates import estimators
from intercoder.analysis.estimator import MIN_HUMAN_CODED, Estimator, filled
from intercoder.stats.alt_test import MIN_DOCUMENTS
from intercoder.stats.planning import needed


class Need(NamedTuple):
    question_id: str
    option_id: str
    # The units that this is judged from.
    coded: int
    # For the humans alone (under "") and with each run. Above the corpus's size if out of reach.
    units: dict[str, int]
    # Why there is no answer.
    reason: str = ""


def needs(codings: Codings, design: Design | None, half_width: float) -> Iterator[Need]:
    """For a random sample of units, or of documents."""
    corpus = int(codings.has_content.sum())
    for estimator in estimators(codings, design):
        yield _need(estimator, corpus, half_width)


def _need(estimator: Estimator, corpus: int, half_width: float) -> Need:
    quantity, sample = estimator.quantity, estimator.sample
    texts = np.flatnonzero(sample.coded)
    documents = estimator.documents_of(texts)
    count = len(texts if documents is None else np.unique(documents))
    need = Need(quantity.question_id, quantity.option_id, len(texts), {})
    reason = quantity.obstacle or sample.obstacle or quantity.no_correction
    if len(texts) < MIN_HUMAN_CODED:
        reason = f"needs {MIN_HUMAN_CODED} human-coded texts"
    elif count < MIN_DOCUMENTS:
        reason = f"needs human-coded texts from {MIN_DOCUMENTS} documents"
    elif not quantity.is_share and not np.ptp(quantity.human[texts]):
        reason = "the humans' answers do not vary"
    if reason:
        return need._replace(reason=reason)
    least = max(MIN_HUMAN_CODED, math.ceil(MIN_DOCUMENTS * len(texts) / count))
    answers = {"": np.zeros(len(quantity.human))} | quantity.models
    for run, model in [*answers.items(), *quantity.likely.items()]:
        own = quantity.counted(run, texts)
        documents = estimator.documents_of(own)
        if len(np.unique(own if documents is None else documents)) < MIN_DOCUMENTS:
            continue
        if not np.isnan(model[own]).all():
            given = quantity.human[own], filled(model)[own], sample.inverse(own), documents
            units = needed(*given, corpus=corpus, half_width=half_width, share=quantity.is_share)
            units = max(units, min(least, corpus))
            need.units[run] = min(units, need.units.get(run, units))
    return need
