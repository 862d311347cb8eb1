"""One quantity's share or mean in any set of texts: by the model, by the humans, or corrected."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from intercoder.analysis.design import Design, favours_the_sample, weighting
from intercoder.analysis.figures import Row, join_notes, rounded
from intercoder.analysis.quantities import Quantity
from intercoder.stats import proportions
from intercoder.stats.alt_test import MIN_DOCUMENTS
from intercoder.stats.proportions import Interval
from intercoder.stats.resampling import Floats, Ints

MIN_HUMAN_CODED = 10
WITH_PROBABILITIES = "uses the model's probabilities"
FIGURE_COLUMNS = [
    *("estimate", "ci_low", "ci_high", "n_texts", "n_human", "n_missing", "note", "n_effective")
]


@dataclass(frozen=True)
class Result:
    interval: Interval | None
    n_texts: int
    n_human: int
    n_missing: int
    note: str
    n_effective: int | None = None
    # The document of each text that has an influence on the interval.
    documents: Ints | None = None

    @property
    def ends(self) -> tuple[float, float, float] | None:
        found = self.interval
        return (found.estimate, found.low, found.high) if found else None

    def cells(self) -> Row:
        counts = self.n_texts, self.n_human, self.n_missing
        cells = *map(rounded, self.ends or (None,) * 3), *counts, self.note, self.n_effective
        return dict(zip(FIGURE_COLUMNS, cells, strict=True))

    def minus(self, other: "Result") -> "Result":
        gap = None
        if self.interval and other.interval:
            gap = proportions.difference(self.interval, other.interval, _correlation(self, other))
        return Result(
            gap,
            self.n_texts + other.n_texts,
            self.n_human + other.n_human,
            self.n_missing + other.n_missing,
            join_notes(*self.note.split("; "), *other.note.split("; ")),
        )


class Estimator:
    def __init__(self, quantity: Quantity, design: Design | None, documents: Ints | None) -> None:
        self.quantity, self._documents = quantity, documents
        self.sample = weighting(design, ~np.isnan(quantity.human))
        self.human = np.where(self.sample.coded, quantity.human, np.nan)

    def methods(self, has_humans: bool) -> Iterator[tuple[str, str]]:
        """Each run and method. The humans' own figure belongs to no run."""
        if has_humans:
            yield "", "humans"
        for run in self.quantity.models:
            yield run, "model"
            if has_humans:
                yield run, "corrected"

    def estimate(self, run: str, method: str, texts: Ints) -> Result:
        quantity, share = self.quantity, self.quantity.is_share
        texts = quantity.counted(run, texts)
        human, coded = self.human[texts], self.sample.coded[texts]
        answers = quantity.models[run][texts] if run else human
        answered = ~np.isnan(answers)
        missing = int(quantity.failed[run][texts].sum()) if run else 0
        nothing = Result(None, len(texts), int(coded.sum()), missing, "")

        def undefined(reason: str) -> Result:
            return replace(nothing, note=f"undefined: {reason}")

        def result(interval: Interval, used: Ints, note: str) -> Result:
            worth = min(round(interval.gain * nothing.n_human), len(texts))
            return replace(
                nothing,
                interval=interval,
                note=join_notes(note, interval.note),
                n_effective=worth if method == "corrected" else None,
                documents=self.documents_of(used),
            )

        def plain(values: Floats, used: Ints, weights: Floats | None, note: str) -> Result:
            if self._count_documents(used) < 2:
                return undefined("all the answers come from one document")
            documents = self.documents_of(used)
            found = proportions.plain(values, share=share, weights=weights, documents=documents)
            return result(found, used, note)

        if answered.sum() < 2:
            return undefined("fewer than two texts have an answer")
        if method == "model":
            return plain(answers[answered], texts[answered], None, "biased by the model's errors")
        obstacle = quantity.obstacle or self.sample.obstacle
        if obstacle := obstacle or (quantity.no_correction if method == "corrected" else ""):
            return undefined(obstacle)
        weights = self.sample.weights(texts)
        if method == "humans" or coded.all():
            basis = "every text is human-coded" if coded.all() else self.sample.basis
            return plain(human[coded], texts[coded], weights, basis)
        if coded.sum() < MIN_HUMAN_CODED:
            return undefined(f"needs {MIN_HUMAN_CODED} human-coded texts")
        if self._count_documents(texts[coded]) < MIN_DOCUMENTS:
            return undefined(f"needs human-coded texts from {MIN_DOCUMENTS} documents")
        if reason := favours_the_sample(answered, coded, weights):
            return undefined(reason)
        found = self._corrected(answers, texts)
        if run in quantity.likely:
            finer = self._corrected(quantity.likely[run][texts], texts)
            if finer.high - finer.low < found.high - found.low:
                return result(finer, texts, join_notes(self.sample.basis, WITH_PROBABILITIES))
        return result(found, texts, self.sample.basis)

    def _corrected(self, answers: Floats, texts: Ints) -> Interval:
        given = self.human[texts], filled(answers)
        share, documents = self.quantity.is_share, self.documents_of(texts)
        if self.sample.probability is None:
            return proportions.prediction_powered(*given, share=share, documents=documents)
        probability = self.sample.probability[texts]
        return proportions.design_based(*given, probability, share=share, documents=documents)

    def documents_of(self, texts: Ints) -> Ints | None:
        return None if self._documents is None else self._documents[texts]

    def _count_documents(self, texts: Ints) -> int:
        return len(texts if self._documents is None else np.unique(self._documents[texts]))


def filled(answers: Floats) -> Floats:
    """Any constant keeps the correction unbiased, where dropping the texts would not."""
    return np.where(np.isnan(answers), np.nanmean(answers), answers)


def _correlation(first: Result, second: Result) -> float:
    """Two groups are independent unless they share documents."""
    if first.documents is None or second.documents is None:
        return 0
    size = max(first.documents.max(), second.documents.max()) + 1
    a, b = (
        np.bincount(one.documents, one.interval.influence, size)
        for one in (first, second)
        if one.interval and one.documents is not None
    )
    return float(a @ b) / max(float(np.linalg.norm(a) * np.linalg.norm(b)), 1e-300)
