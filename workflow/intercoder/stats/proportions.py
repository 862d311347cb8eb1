"""Shares and means of a corpus: from labels alone, and corrected for a model's errors.

`human` is NaN on the texts that no human coded. `model` has a value for every text. `documents`
gives each text's document, where a document has several.
"""

from dataclasses import dataclass, field, replace

import numpy as np

from intercoder.stats.clusters import by_document, effective_count, renumbered
from intercoder.stats.resampling import Floats, Ints, Z, student
from intercoder.stats.tuning import best_trust, unseen_variance

# A sample with no model error does not show that there is none, so a few are assumed. Unequal
# weights need one more, since an error that was missed may be a heavy one.
ASSUMED_ERRORS = 2
# The weight of the model is estimated too, which the normal distribution's 1.96 leaves out.
CORRECTED_REACH = 2.0


@dataclass(frozen=True)
class Interval:
    estimate: float
    low: float
    high: float
    # The variance that the interval rests on.
    variance: float
    note: str = ""
    # How many times as many texts the humans alone would have to code for this precision.
    gain: float = 1
    # The weight that the model's answers got, from 0 to 1.
    trust: float = 0
    # What each text adds to the estimate's error.
    influence: Floats | None = field(default=None, repr=False, compare=False)


def plain(
    values: Floats, *, share: bool, weights: Floats | None = None, documents: Ints | None = None
) -> Interval:
    """The (weighted) mean, with Wilson's interval for a share and Student's otherwise."""
    return _Sample(values, weights, documents, share).interval()


def prediction_powered(
    human: Floats, model: Floats, *, share: bool, documents: Ints | None = None
) -> Interval:
    """PPI++, for human codes on a simple random sample."""
    coded = ~np.isnan(human)
    trust = None
    if documents is None and np.ptp(model):
        y, f = human[coded], model[coded]
        trust = float(np.clip(np.mean((y - y.mean()) * (f - f.mean())) / model.var(ddof=1), 0, 1))
    return _corrected(human, model, np.ones(coded.sum()), documents, share, trust)


def design_based(
    human: Floats, model: Floats, probability: Floats, *, share: bool, documents: Ints | None = None
) -> Interval:
    """For human codes on a sample with known inclusion probabilities."""
    return _corrected(human, model, 1 / probability[~np.isnan(human)], documents, share, None)


def difference(first: Interval, second: Interval, correlation: float = 0) -> Interval:
    """By Newcombe's method, which keeps lopsided intervals lopsided."""

    def joined(a: float, b: float) -> float:
        return float(np.sqrt(max(0, a**2 + b**2 - 2 * correlation * a * b)))

    gap = first.estimate - second.estimate
    below = joined(first.estimate - first.low, second.high - second.estimate)
    above = joined(first.high - first.estimate, second.estimate - second.low)
    error = joined(first.variance**0.5, second.variance**0.5)
    return Interval(gap, gap - below, gap + above, error**2)


class _Sample:
    def __init__(
        self, values: Floats, weights: Floats | None, documents: Ints | None, share: bool
    ) -> None:
        self.share, self.units = share, len(values)
        weights = np.ones(self.units) if weights is None else weights
        self.weights, self.documents = weights / weights.sum(), renumbered(documents)
        self.mean = float(weights @ values / weights.sum())
        self.influence = self.weights * (values - self.mean)
        self.sizes = by_document(self.weights, self.documents)
        self.count = effective_count(self.sizes)
        is_plain_share = share and self.documents is None
        self.degrees = max(1, (self.units if is_plain_share else self.count) - 1)
        self._assumed = ASSUMED_ERRORS + (not np.isclose(weights.min(), weights.max()))

    def size(self, share: float, variance: float) -> float:
        """Of a simple random sample that would be as precise."""
        assumed = self._assumed / self.count
        return (share * (1 - share) + assumed) / (variance + assumed / self.count)

    @property
    def variance(self) -> float:
        squares = by_document(self.influence, self.documents) ** 2
        is_plain_share = self.share and self.documents is None
        return float((squares if is_plain_share else squares / (1 - self.sizes)).sum())

    @property
    def own_size(self) -> float:
        size = self.size(self.mean, self.variance)
        return size if self.documents is None else min(size, effective_count(self.weights))

    def interval(self) -> Interval:
        if self.share:
            reach = Z if self.documents is None else student(self.degrees)
            found = _wilson(self.mean, self.own_size, reach)
        else:
            found = _symmetric(self.mean, self.variance, student(self.degrees))
        return replace(found, influence=self.influence)


def _corrected(
    human: Floats,
    model: Floats,
    weights: Floats,
    documents: Ints | None,
    share: bool,
    trust: float | None,
) -> Interval:
    coded = np.flatnonzero(~np.isnan(human))
    sample = _Sample(human[coded], weights, None if documents is None else documents[coded], share)
    on_sample = float(sample.weights @ model[coded])
    of_humans, of_model = np.zeros(len(model)), (model - model.mean()) / len(model)
    of_humans[coded] = sample.influence
    of_model[coded] -= sample.weights * (model[coded] - on_sample)
    documents = renumbered(documents)
    a, c = by_document(of_humans, documents), by_document(of_model, documents)
    if trust is None:
        trust = float(best_trust(a, c)) if np.ptp(model) else 0
    estimate = sample.mean + trust * float(model.mean() - on_sample)

    leverage = np.zeros(len(model))
    leverage[coded] = sample.weights
    variance = float(((a + trust * c) ** 2 / (1 - by_document(leverage, documents))).sum())
    reach, note = max(student(sample.degrees), CORRECTED_REACH), ""
    if share:
        if not -1e-9 <= estimate <= 1 + 1e-9:
            note = "the correction went outside 0 to 1 and was cut off"
        estimate = min(1.0, max(0.0, estimate))
        size = max(sample.own_size, min(sample.size(estimate, variance), len(model)))
        found, gain = _wilson(estimate, size, reach), size / sample.own_size
    else:
        variance += float(unseen_variance(trust * c, len(coded)))
        found = _symmetric(estimate, variance, reach)
        gain = sample.variance / variance if variance else 1
    return replace(found, note=note, gain=gain, trust=trust, influence=of_humans + trust * of_model)


def _wilson(share: float, size: float, reach: float) -> Interval:
    shrink = 1 + reach**2 / size
    centre = (share + reach**2 / (2 * size)) / shrink
    margin = (
        reach * (max(0, share * (1 - share)) / size + (reach / (2 * size)) ** 2) ** 0.5 / shrink
    )
    low, high = max(0.0, min(share, centre - margin)), min(1.0, max(share, centre + margin))
    return Interval(share, low, high, centre * (1 - centre) / size)


def _symmetric(mean: float, variance: float, reach: float) -> Interval:
    margin = reach * variance**0.5
    return Interval(mean, mean - margin, mean + margin, variance)
