"""The size of the sample that gives a corrected interval of a wanted width."""

import bisect

import numpy as np

from intercoder.stats.clusters import by_document, renumbered
from intercoder.stats.proportions import ASSUMED_ERRORS, CORRECTED_REACH
from intercoder.stats.resampling import Floats, Ints, student
from intercoder.stats.tuning import best_trust


def needed(
    human: Floats,
    model: Floats,
    weights: Floats,
    documents: Ints | None,
    *,
    corpus: int,
    half_width: float,
    share: bool,
) -> int:
    """From a pilot's values. One more than `corpus` if even all of it would not do."""
    documents, weights = renumbered(documents), weights / weights.sum()
    mean = float(weights @ human)
    root = np.sqrt(weights)
    y, f = (by_document(root * (v - weights @ v), documents) for v in (human, model))
    count, per_document = len(y), len(human) / len(y)
    trust = float(best_trust(y, -f)) if np.ptp(model) else 0
    # The variance per unit of the humans' values, and of what the model leaves unexplained.
    whole = float(y @ y) * count / (count - 1)
    left = float(((y - trust * f) ** 2).sum()) * count / (count - 2)
    if share:
        # A pilot may have missed a rare category, or the model's few errors.
        whole, left = (max(one, 1 / len(human)) for one in (whole, left))
        mean = min(max(mean, 1 / len(human)), 1 - 1 / len(human))
    left = min(left, whole) if trust else whole

    def is_enough(units: int) -> bool:
        variance = whole / corpus + left * (1 / units - 1 / corpus)
        drawn = max(2, units / per_document)
        reach = max(student(drawn - 1), CORRECTED_REACH)
        if share:
            spread, assumed = mean * (1 - mean), ASSUMED_ERRORS / drawn
            size = min(corpus, (spread + assumed) / (variance + assumed / drawn))
            variance = (spread * size + reach**2 / 4) / (size + reach**2) ** 2
        return bool(reach * variance**0.5 <= half_width)

    return 1 + bisect.bisect_left(range(1, corpus + 1), True, key=is_enough)
