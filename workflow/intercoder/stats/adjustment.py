"""Allowing for many comparisons, and for the choice of the best among them."""

from statistics import NormalDist

import numpy as np

from intercoder.stats.resampling import Floats

LEVEL = 0.05


def holm(p_values: Floats, family: int = 0) -> Floats:
    """Adjusted p-values. A larger `family` counts further tests as having shown nothing."""
    order = np.argsort(p_values, kind="stable")
    remaining = max(family, len(p_values)) - np.arange(len(p_values))
    adjusted = np.empty(len(p_values))
    adjusted[order] = np.minimum(1, np.maximum.accumulate(p_values[order] * remaining))
    return adjusted


def optimism(criterion: Floats, figures: Floats) -> float:
    """How far choosing the best candidate by `criterion` raises its figure.

    Both have a row per candidate, and a column for the sample and for each shared resample. Each
    resample chooses anew, and its winner is compared with the same candidate in the sample.
    """
    winners = np.nan_to_num(criterion[:, 1:], nan=-np.inf).argmax(axis=0)
    gains = figures[:, 1:] - figures[:, :1]
    # Resampling shifts all candidates a little, which is no gain of the winner's.
    known = ~np.isnan(gains)
    gains = np.where(known, gains, 0)
    gains -= known * (gains.sum(axis=1) / np.maximum(1, known.sum(axis=1)))[:, None]
    return max(0.0, float(gains[winners, np.arange(len(winners))].mean())) if len(winners) else 0


def most_optimism(figure: Floats, candidates: int) -> float:
    """What the best would gain, were all equally good and independent (Blom's formula)."""
    resamples = figure[1:][~np.isnan(figure[1:])]
    largest = NormalDist().inv_cdf((candidates - 0.375) / (candidates + 0.25))
    return largest * float(resamples.std()) if len(resamples) else 0
