"""What the human coders say together, and how a model's answers are paired with theirs."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from intercoder.stats.resampling import Bools, Ints
from intercoder.stats.scales import MISSING, Scale

# More than these seldom rate the same units.
_FEW_CODERS = 8


class Majority(NamedTuple):
    # The most frequent code on each unit; MISSING where nobody rated it.
    codes: Ints
    # Units on which another code is as frequent.
    tied: Bools


def _votes(codes: Ints) -> NDArray[np.unsignedinteger[Any]]:
    """For each rating, how many coders gave it on that unit."""
    counts = np.zeros(codes.shape, dtype=np.min_scalar_type(codes.shape[1]), order="F")
    if codes.shape[1] <= _FEW_CODERS:
        codes = np.asfortranarray(codes)
        for column in codes.T:
            counts += codes == column[:, None]
        counts *= codes >= 0
        return counts
    for coder in range(codes.shape[1]):
        rated = codes[:, coder] >= 0
        counts[rated, coder] = (codes[rated] == codes[rated, coder, None]).sum(axis=1)
    return counts


def leading(codes: Ints) -> Bools:
    """Which ratings are among the most frequent on their unit."""
    counts = _votes(codes)
    return np.asarray((counts == counts.max(axis=1, keepdims=True, initial=0)) & (codes >= 0))


def majority(codes: Ints, tie_rank: Ints | None = None) -> Majority:
    """A tie goes to the code of lowest `tie_rank`, by default the lowest code."""
    if not codes.size or codes.max() < 0:
        return Majority(np.full(len(codes), MISSING), np.zeros(len(codes), dtype=bool))
    # Over a few coders, NumPy reduces far quicker in this order.
    codes = np.asfortranarray(codes)
    leads = leading(codes)
    size = int(codes.max()) + 1
    ranked = codes if tie_rank is None else tie_rank[np.maximum(codes, 0)] * size + codes
    best = np.where(leads, ranked, np.iinfo(np.int64).max).min(axis=1)
    winner = np.where(leads.any(axis=1), best if tie_rank is None else best % size, MISSING)
    return Majority(winner, (leads & (codes != winner[:, None])).any(axis=1))


def opposite(codes: Ints, scale: Scale, *, binary: bool) -> Ints:
    """The worst answer that a further coder could give. For categories it is a new code."""
    if binary:
        worst = 1 - codes
    elif scale.is_ordered and scale.size:
        values = scale.values[np.maximum(codes, 0)]
        worst = np.where(values - scale.values[0] > scale.values[-1] - values, 0, scale.size - 1)
    else:
        worst = np.full(len(codes), scale.size)
    return np.where(codes >= 0, worst, MISSING)


def pair_with_each(humans: Ints, model: Ints) -> tuple[Ints, Ints]:
    """A row (human, model) for each human rating of a unit that the model rated, and its unit."""
    unit, coder = np.nonzero((humans >= 0) & (model >= 0)[:, None])
    return np.column_stack([humans[unit, coder], model[unit]]), unit
