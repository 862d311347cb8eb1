"""Shares and means of a corpus: from labels alone, and corrected for a model's errors.

`human` is NaN on the texts that no human coded. `model` has a value for every text.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from intercoder.stats.resampling import CONFIDENCE, Floats, Z

# Below this many texts in or outside a category, the normal interval is too narrow.
FEW = 5
# A sample with no model error does not show that there is none. This many assumed errors make
# the interval as wide as the rule of three.
_ASSUMED_ERRORS = (3 / Z) ** 2


@dataclass(frozen=True)
class Interval:
    estimate: float
    low: float
    high: float
    standard_error: float
    note: str = ""


def plain(values: Floats, *, share: bool, weights: Floats | None = None) -> Interval:
    """The (weighted) mean, with Wilson's interval for a share and Student's otherwise."""
    weights = np.ones(len(values)) if weights is None else weights
    mean = float(np.average(values, weights=weights))
    n = weights.sum() ** 2 / (weights**2).sum()
    error = float(np.sqrt((weights**2 * (values - mean) ** 2).sum()) / weights.sum())
    if not share:
        error *= np.sqrt(len(values) / (len(values) - 1))
        margin = float(special.stdtrit(len(values) - 1, (1 + CONFIDENCE) / 2)) * error
        return Interval(mean, mean - margin, mean + margin, error)
    if np.ptp(weights) and error and not _is_rare(values):
        n = mean * (1 - mean) / error**2
    centre = (mean + Z**2 / (2 * n)) / (1 + Z**2 / n)
    margin = Z * np.sqrt(mean * (1 - mean) / n + Z**2 / (4 * n**2)) / (1 + Z**2 / n)
    return Interval(
        mean, max(0.0, min(mean, centre - margin)), min(1.0, max(mean, centre + margin)), error
    )


def prediction_powered(human: Floats, model: Floats, *, share: bool) -> Interval:
    """PPI++, for human codes on a simple random sample."""
    coded = ~np.isnan(human)
    y, f, rest = human[coded], model[coded], model[~coded]
    if not len(rest) or not np.ptp(model):
        return plain(y, share=share)
    covariance = np.mean((y - y.mean()) * (f - f.mean()))
    trust = float(np.clip(covariance / ((1 + len(y) / len(rest)) * model.var(ddof=1)), 0, 1))
    if not trust:
        return plain(y, share=share)
    residuals = y - trust * f
    least = trust**2 * _ASSUMED_ERRORS / len(y) if share else 0
    variance = trust**2 * rest.var() / len(rest) + max(residuals.var(), least) / len(y)
    return _normal(trust * rest.mean() + residuals.mean(), variance, y, None, share)


def design_based(human: Floats, model: Floats, probability: Floats, *, share: bool) -> Interval:
    """For human codes on a sample with known inclusion probabilities."""
    coded = ~np.isnan(human)
    weights = 1 / probability[coded]
    corrected = model.astype(np.float64)
    corrected[coded] += weights * (human[coded] - model[coded])
    unseen = np.average(weights - 1, weights=weights) / len(model)
    least = _ASSUMED_ERRORS * unseen**2 if share else 0
    return _normal(
        corrected.mean(), max(corrected.var() / len(model), least), human[coded], weights, share
    )


def difference(first: Interval, second: Interval) -> Interval:
    """Of two independent groups, by Newcombe's method, which keeps lopsided intervals lopsided."""
    gap = first.estimate - second.estimate
    below = np.hypot(first.estimate - first.low, second.high - second.estimate)
    above = np.hypot(first.high - first.estimate, second.estimate - second.low)
    return Interval(
        gap, gap - below, gap + above, float(np.hypot(first.standard_error, second.standard_error))
    )


def _is_rare(values: Floats) -> bool:
    return bool(min(values.sum(), (1 - values).sum()) < FEW)


def _normal(
    estimate: float, variance: float, coded: Floats, weights: Floats | None, share: bool
) -> Interval:
    error = float(np.sqrt(variance))
    result = Interval(float(estimate), estimate - Z * error, estimate + Z * error, error)
    if not share:
        return result
    clipped, low, high = np.clip([result.estimate, result.low, result.high], 0, 1).tolist()
    note = (
        "" if clipped == result.estimate else "the correction went outside 0 to 1 and was cut off"
    )
    if _is_rare(coded) or note:
        humans = plain(coded, share=True, weights=weights)
        low, high = min(low, humans.low), max(high, humans.high)
        note = note or f"under {FEW} human-coded texts on one side, so the interval is widened"
    return replace(result, estimate=clipped, low=low, high=high, note=note)
