"""Sampling more often where a model is unsure (Gligorić et al., 2025), by levels of its doubt."""

import numpy as np

from intercoder.stats.resampling import Floats, Ints

# Every unit keeps this much of the chance that an even draw would give it.
FLOOR = 0.3
# Errors gather among the few least certain answers, so the levels grow narrower.
_LEVEL_ENDS = (0.5, 0.75, 0.9)
# The model's own word on a level counts for as much as this many human-coded units.
_PRIOR_UNITS = 20


def levels_and_rates(stated: Floats, observed: Floats) -> tuple[Ints, Floats]:
    """Each unit's level, from 0 for the surest, and each level's chance. Chances average 1.

    `stated` is the squared error that the model expects on each unit, and `observed` the one that
    it made, NaN where nobody has looked.
    """
    ends = np.quantile(stated, _LEVEL_ENDS, method="lower")
    levels = np.unique(np.searchsorted(ends, stated), return_inverse=True)[1]
    if not levels.any():
        levels = (stated > stated.min()).astype(np.int64)
    sizes = np.bincount(levels)
    expected = np.bincount(levels, stated) / sizes
    if (seen := ~np.isnan(observed)).any():
        # An overconfident model errs on what it is sure of too.
        expected += max(0, observed[seen].mean() - stated[seen].mean())
        errors = np.bincount(levels[seen], observed[seen], len(sizes)) + _PRIOR_UNITS * expected
        expected = errors / (np.bincount(levels[seen], minlength=len(sizes)) + _PRIOR_UNITS)
    roots = np.sqrt(np.maximum.accumulate(expected) + 1e-12)
    return levels, FLOOR + (1 - FLOOR) * roots / np.average(roots, weights=sizes)
