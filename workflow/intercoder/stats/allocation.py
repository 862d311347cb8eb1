"""Sampling more often where a model is unsure (Gligorić et al., 2025), by levels of its doubt."""

import numpy as np

from intercoder.stats.resampling import Floats, Ints

# Every unit keeps this much of the chance that an even draw would give it.
FLOOR = 0.3
# Errors gather among the few least certain answers, so the levels grow narrower.
_LEVEL_ENDS = (0.5, 0.75, 0.9)


def levels_and_rates(errors: Floats) -> tuple[Ints, Floats]:
    """Each unit's level, from 0 for the surest, and each level's chance. Chances average 1.

    `errors` holds the squared error to expect of the model on each unit.
    """
    ends = np.quantile(errors, _LEVEL_ENDS, method="lower")
    levels = np.unique(np.searchsorted(ends, errors), return_inverse=True)[1]
    if not levels.any():
        levels = (errors > errors.min()).astype(np.int64)
    sizes = np.bincount(levels)
    roots = np.sqrt(np.bincount(levels, errors) / sizes + 1e-12)
    return levels, FLOOR + (1 - FLOOR) * roots / np.average(roots, weights=sizes)
