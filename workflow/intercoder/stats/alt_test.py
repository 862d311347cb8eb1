"""The alternative annotator test (Calderon, Reichart and Dror, 2025)."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from intercoder.stats.clusters import by_document, effective_count, renumbered
from intercoder.stats.resampling import Bools, Floats, Ints

MIN_UNITS = 30
MIN_DOCUMENTS = 5
FALSE_DISCOVERY_RATE = 0.05
WORSE_AT = 0.05

# How well answers fit others, elementwise; higher is better. For numbers it is the negative
# squared error, whose mean ranks answers as the negative RMSE does.
Fit = Callable[[Ints, Ints], Floats]


@dataclass(frozen=True)
class CoderResult:
    coder: int
    units: int
    advantage_probability: float
    p_value: float
    rejected: bool


@dataclass(frozen=True)
class AltTestResult:
    coders: list[CoderResult]
    # Units with a model's label and at least two human labels, in all and per coder.
    units: int
    units_per_coder: list[int]
    # Failing the test is no proof of the opposite, so that has a test of its own.
    is_worse: bool = False

    @property
    def winning_rate(self) -> float | None:
        return float(np.mean([coder.rejected for coder in self.coders])) if self.coders else None

    @property
    def advantage_probability(self) -> float | None:
        return (
            float(np.mean([c.advantage_probability for c in self.coders])) if self.coders else None
        )

    @property
    def passed(self) -> bool | None:
        return None if self.winning_rate is None else self.winning_rate >= 0.5


def alt_test(
    humans: Ints,
    model: Ints,
    fit: Fit,
    epsilon: float,
    documents: Ints | None = None,
    weights: Floats | None = None,
    rate: float = FALSE_DISCOVERY_RATE,
) -> AltTestResult:
    """`weights` say how many units of the corpus each stands for."""
    kept = (model >= 0) & ((humans >= 0).sum(axis=1) >= 2)
    humans, model = humans[kept], model[kept]
    documents = np.arange(len(model)) if documents is None else documents[kept]
    weights = np.ones(len(model)) if weights is None else weights[kept]
    units_per_coder = (humans >= 0).sum(axis=0)
    spread = np.array([len(np.unique(documents[codes >= 0])) for codes in humans.T])
    tested = np.flatnonzero((units_per_coder >= MIN_UNITS) & (spread >= MIN_DOCUMENTS))
    advantages, p_values = [], []
    leads, leading = np.zeros((2, len(model)))
    for coder in tested:
        rated = humans[:, coder] >= 0
        others = np.delete(humans[rated], coder, axis=1)
        lead = mean_fit(model[rated], others, fit) - mean_fit(humans[rated, coder], others, fit)
        scale = np.abs(lead).max() * 1e-12
        model_wins, human_wins = lead >= -scale, lead <= scale
        advantages.append(float(np.average(model_wins, weights=weights[rated])))
        differences = human_wins.astype(np.float64) - model_wins
        p_values.append(p_value(differences, epsilon, documents[rated], weights[rated]))
        leads[rated] += np.where(model_wins & human_wins, 0, lead)
        leading[rated] += 1
    rejected = benjamini_yekutieli(np.array(p_values), rate)
    coders = [
        CoderResult(
            int(coder), int(units_per_coder[coder]), advantages[n], p_values[n], bool(rejected[n])
        )
        for n, coder in enumerate(tested)
    ]
    used = leading > 0
    is_worse = bool(coders) and (
        p_value(leads[used] / leading[used], 0, documents[used], weights[used]) < WORSE_AT
    )
    return AltTestResult(coders, int(kept.sum()), units_per_coder.tolist(), is_worse)


def mean_fit(answers: Ints, others: Ints, fit: Fit) -> Floats:
    """Each unit's answer against the other coders' answers. Every unit needs at least one."""
    unit, coder = np.nonzero(others >= 0)
    fits = np.bincount(unit, fit(answers[unit], others[unit, coder]), minlength=len(answers))
    return np.asarray(fits / np.bincount(unit, minlength=len(answers)))


def p_value(
    differences: Floats,
    epsilon: float,
    documents: Ints | None = None,
    weights: Floats | None = None,
) -> float:
    """One-sided t-test of the hypothesis that the mean difference is at least epsilon."""
    weights = np.ones(len(differences)) if weights is None else weights
    weights, documents = weights / weights.sum(), renumbered(documents)
    mean = float(weights @ differences)
    sums = by_document(weights * (differences - mean), documents)
    # Kish's count of the units, in the proportion that documents bear to units.
    count = max(2, effective_count(weights) * len(sums) / len(weights))
    error = np.sqrt((sums**2).sum() * count / (count - 1))
    if error < 1e-12:
        return float(mean >= epsilon - 1e-12)
    from scipy.special import stdtr  # Late, since every command loads this module.

    return float(stdtr(count - 1, (mean - epsilon) / error))


def benjamini_yekutieli(p_values: Floats, rate: float) -> Bools:
    ranks = np.arange(1, len(p_values) + 1)
    ordered = np.sort(p_values)
    passing = ordered[ordered * len(ranks) * (1 / ranks).sum() <= ranks * rate]
    return np.asarray(p_values <= passing.max(initial=-1))
