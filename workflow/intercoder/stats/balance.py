"""Whether the coded texts can be a random sample, judged by a variable that every text has."""

from typing import NamedTuple

import numpy as np
from scipy import special

from intercoder.stats.resampling import Bools, Floats, Ints

_FEWEST_EXPECTED = 5


class Balance(NamedTuple):
    p_value: float
    # The value that is most over-represented, with its share of the coded texts and the share that
    # a random sample would have.
    value: int
    observed: float
    expected: float


def balance(values: Ints, coded: Bools, chance: Floats, documents: Ints | None) -> Balance | None:
    """A chi-square test of coded against uncoded texts. None if there is nothing to compare.

    `chance` is each text's probability of being coded, were the sample what it is taken for.
    """
    sizes = np.bincount(values)
    observed, expected = np.bincount(values, coded), np.bincount(values, chance)
    if np.count_nonzero(sizes) < 2 or coded.all() or not coded.any():
        return None
    effect = 1 if documents is None else _design_effect(values, coded, documents)
    is_small = np.minimum(expected, sizes - expected) < _FEWEST_EXPECTED * effect
    # Small cells are pooled, all but the largest, which the others can then be held against.
    is_small[sizes.argmax()] = False
    cell = np.where(is_small, 0, 1 + np.arange(len(sizes)))
    found, due = (
        np.array([np.bincount(cell, one), np.bincount(cell, sizes - one)])
        for one in (observed, expected)
    )
    free = (due > 1e-9).all(axis=0)
    if free.sum() < 2:
        return None
    found, due = found[:, free], due[:, free]
    # In the far tail Pearson's statistic is too large for a rare value that turns up, and the
    # likelihood ratio for one that does not.
    pearson = ((found - due) ** 2 / due).sum()
    likelihood = 2 * (special.xlogy(found, found / due) - found + due).sum()
    p_value = special.chdtrc(free.sum() - 1, min(pearson, likelihood) / effect)
    most = int(((observed - expected) / np.sqrt(expected + 1)).argmax())
    return Balance(
        float(p_value), most, observed[most] / coded.sum(), expected[most] / expected.sum()
    )


def _design_effect(values: Ints, coded: Bools, documents: Ints) -> float:
    """Rao and Scott's, from how alike the units of a document are, and how often coded together."""

    def pairs(counts: Ints | Floats) -> float:
        return float(counts @ (counts - 1.0))

    sizes, share = np.bincount(documents), coded.mean()
    if not (mates := pairs(sizes)):
        return 1
    by_chance = float(((np.bincount(values) / len(values)) ** 2).sum())
    same = pairs(np.unique(documents * (values.max() + 1) + values, return_counts=True)[1]) / mates
    alike = max(0, (same - by_chance) / (1 - by_chance))
    together = pairs(np.bincount(documents, coded)) / coded.sum() - share * mates / len(values)
    return float(1 + alike * max(0, together) / (1 - share))
