"""Whether a model's errors depend on something else than the right answer."""

import numpy as np
from scipy import special

from intercoder.stats.clusters import by_document, renumbered
from intercoder.stats.resampling import Floats, Ints


def p_value_of_even_errors(
    human: Floats,
    model: Floats,
    predictors: Floats,
    weights: Floats,
    documents: Ints | None,
    *,
    share: bool,
) -> float | None:
    """A score test: given the humans' value, do the predictors tell anything of the model's?

    For a category, that asks whether misses or false finds are uneven. A group in which the
    category is merely more common does not count. None if there is nothing to compare.
    """
    root = np.sqrt(weights)[:, None]
    given = np.column_stack([np.ones(len(human)), human])

    def left_over(values: Floats) -> Floats:
        return np.asarray(values - given @ np.linalg.lstsq(given * root, values * root)[0])

    errors = left_over(model[:, None])[:, 0]
    spread = predictors.std(axis=0)
    scaled = (predictors - predictors.mean(axis=0))[:, spread > 0] / spread[spread > 0]
    level = (human - human.mean()) / (human.std() or 1)
    terms = left_over(np.hstack([scaled, scaled * level[:, None]])) * weights[:, None]
    # Under even errors their variance needs no estimate per group, which few errors could not give.
    kind = np.rint(2 * human).astype(np.int64) * share
    variance = (np.bincount(kind, weights * errors**2) / np.bincount(kind, weights).clip(1e-9))[
        kind
    ]
    values, vectors = np.linalg.eigh((terms.T * variance) @ terms)
    kept = values > 1e-9 * values.max(initial=0)
    if not kept.any():
        return None
    scores = terms @ (vectors[:, kept] / np.sqrt(values[kept])) * errors[:, None]
    # Rao and Scott's correction, for errors that come in runs within a document.
    sums = by_document(scores, renumbered(documents))
    design_effect = max(1, (sums**2).sum() / (scores**2).sum())
    statistic = (scores.sum(axis=0) ** 2).sum() / design_effect
    return float(special.chdtrc(kept.sum(), statistic))


def benjamini_hochberg(p_values: Floats) -> Floats:
    """Adjusted p-values. SciPy's would add a second to the start of every analysis."""
    order = np.argsort(-p_values)
    adjusted = np.empty(len(p_values))
    ranks = np.arange(len(p_values), 0, -1)
    adjusted[order] = np.minimum.accumulate(p_values[order] * len(p_values) / ranks)
    return adjusted
