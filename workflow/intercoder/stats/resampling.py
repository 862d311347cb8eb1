"""The bootstrap over texts, as weights, so that all resamples are computed at once."""

from dataclasses import dataclass
from functools import cached_property
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]

CONFIDENCE = 0.95
_NORMAL = NormalDist()
Z = _NORMAL.inv_cdf((1 + CONFIDENCE) / 2)
# Past these shares of resamples below the estimate, the correction would rest on a few extremes.
_BIAS_LIMITS = (0.2, 0.8)
# With more undefined resamples than this, the rest no longer describe the sample.
_MOST_UNDEFINED = 0.5
_DRAWS_AT_ONCE = 30_000


class Resamples:
    """How often each text is drawn. Column 0 is the sample itself.

    Texts with the same number in `documents` are drawn together.
    """

    def __init__(
        self, texts: int, count: int = 0, seed: int = 1, documents: Ints | None = None
    ) -> None:
        distinct, document = np.unique([] if documents is None else documents, return_inverse=True)
        if len(distinct) in (0, texts):
            self.weights = _draw(texts, texts, count, seed)
        elif len(distinct) == 1:
            self.weights = np.zeros((texts, count + 1), dtype=np.uint8)
            self.weights[:, 0] = 1
        else:
            # Percentiles of few documents lie too close together. Drawing fewer than there are
            # spreads them as Student's t spreads the normal distribution.
            free = len(distinct) - 1
            size = max(1, int(free * (Z / student(free)) ** 2))
            self.weights = _draw(len(distinct), size, count, seed)[document]

    @property
    def width(self) -> int:
        return int(self.weights.shape[1])

    def tabulate(self, rows: Ints, texts: Ints) -> tuple[Ints, Floats]:
        """The distinct rows, and how often each occurs in every resample.

        `texts` gives the text that each row belongs to.
        """
        if not len(rows):
            return rows, np.zeros((0, self.width))
        base = int(rows.max()) + 2
        if self.width == 1 and base ** rows.shape[1] <= len(rows):
            # Without resamples every weight is 1, and counting takes no sorting.
            times = np.bincount(_patterns(rows, base))
            (found,) = times.nonzero()
            distinct = found[:, None] // base ** np.arange(rows.shape[1]) % base - 1
            return distinct, times[found, None].astype(np.float64)
        order, starts = _runs_of_equal(rows)
        drawn = self.weights[texts[order]]
        if len(starts) * 50 < len(rows):
            blocks = np.split(drawn, starts[1:])
            counts = np.array([block.sum(axis=0, dtype=np.int32) for block in blocks])
        else:
            counts = np.add.reduceat(drawn, starts, axis=0, dtype=np.int32)
        return rows[order[starts]], counts.astype(np.float64)

    def mean(self, values: Floats, texts: Ints) -> "Estimate":
        distinct, codes = np.unique(values, return_inverse=True)
        rows, counts = self.tabulate(codes[:, None], texts)
        return Estimate(ratio(distinct[rows[:, 0]] @ counts, counts.sum(axis=0)), "no units")


def merged(rows: Ints, counts: Floats) -> tuple[Ints, Floats]:
    """As `Resamples.tabulate`, for rows that have their counts."""
    if not len(rows):
        return rows, counts
    order, starts = _runs_of_equal(rows)
    return rows[order[starts]], np.add.reduceat(counts[order], starts)


def _runs_of_equal(rows: Ints) -> tuple[Ints, Ints]:
    """An order of the rows that puts equal ones together, and where each run starts in it."""
    base = int(rows.max()) + 2
    if base ** rows.shape[1] < 2**62:
        pattern = _patterns(rows, base)
        # Small integers sort in linear time.
        pattern = pattern.astype(np.min_scalar_type(pattern.max()))
    else:
        pattern = np.unique(rows, axis=0, return_inverse=True)[1].ravel()
    order = np.argsort(pattern, kind="stable")
    ordered = pattern[order]
    return order, np.flatnonzero(np.r_[True, ordered[1:] != ordered[:-1]])


def _patterns(rows: Ints, base: int) -> Ints:
    """Each row as a number, with its last code as the highest digit."""
    pattern = np.zeros(len(rows), dtype=np.int64)
    for column in rows.T[::-1]:
        pattern *= base
        pattern += column
        pattern += 1
    return pattern


def _draw(among: int, size: int, count: int, seed: int) -> NDArray[np.uint8]:
    random = np.random.default_rng(seed)
    weights = np.ones((among, count + 1), dtype=np.uint8)
    at_once = max(1, _DRAWS_AT_ONCE // max(1, among))
    for start in range(1, count + 1 if among else 0, at_once):
        columns = weights[:, start : start + at_once]
        draws = random.integers(among, size=(columns.shape[1], size))
        draws += np.arange(len(draws))[:, None] * among
        columns[:] = np.bincount(draws.ravel(), minlength=columns.size).reshape(-1, among).T
    return weights


def student(degrees: float) -> float:
    """How many standard errors an interval reaches to each side."""
    from scipy.special import stdtrit  # Late, since every command loads this module.

    return float(stdtrit(degrees, (1 + CONFIDENCE) / 2))


@dataclass(frozen=True)
class Estimate:
    """A figure on the sample (first) and on each resample; NaN where it is undefined."""

    values: Floats
    # Why the figure is undefined, if it is.
    reason: str = ""

    @property
    def value(self) -> float | None:
        return None if np.isnan(self.values[0]) else float(self.values[0])

    @cached_property
    def interval(self) -> tuple[float, float] | None:
        defined = self.values[1:][~np.isnan(self.values[1:])]
        if self.value is None or len(defined) <= (len(self.values) - 1) * (1 - _MOST_UNDEFINED):
            return None
        # Bias-corrected: resampling lowers alpha a little, which adds up in a mean over options.
        offsets = np.round(defined - self.value, 12)
        below = np.clip(np.mean(offsets < 0) + np.mean(offsets == 0) / 2, *_BIAS_LIMITS)
        levels = [_NORMAL.cdf(2 * _NORMAL.inv_cdf(float(below)) + z) for z in (-Z, Z)]
        # As np.quantile, whose overhead adds up over thousands of figures.
        ranks = np.arange(len(defined))
        low, high = np.interp(np.multiply(levels, ranks[-1]), ranks, np.sort(defined))
        return float(low), float(high)

    def minus(self, other: "Estimate") -> "Estimate":
        """A paired difference: both must come from the same resamples."""
        return Estimate(
            self.values - other.values, self.reason if self.value is None else other.reason
        )


def undefined(width: int, reason: str) -> Estimate:
    return Estimate(np.full(width, np.nan), reason)


def mean_of(estimates: list[Estimate], weights: list[float] | None = None) -> Estimate:
    """The mean of those that are defined."""
    values = np.array([estimate.values for estimate in estimates])
    counted = ~np.isnan(values) & ~np.isnan(values[:, :1])
    shares = counted * np.array(weights or [1.0] * len(estimates))[:, None]
    total = (np.where(counted, values, 0) * shares).sum(axis=0)
    return Estimate(ratio(total, shares.sum(axis=0)), estimates[0].reason)


def ratio(numerator: Floats, denominator: Floats) -> Floats:
    """NaN where the denominator is zero, rounding error aside."""
    numerator, denominator = np.broadcast_arrays(numerator, denominator)
    result = np.full(numerator.shape, np.nan)
    np.divide(numerator, denominator, out=result, where=np.abs(denominator) > 1e-12)
    return result
