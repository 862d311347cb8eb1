"""How the humans' sample was drawn, and the weights that follow from what they have coded."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from intercoder.stats.clusters import effective_count
from intercoder.stats.resampling import Bools, Floats, Ints

# The corpus that the probabilities imply, over the real one. Chance moves it a little from 1.
_TOO_MANY, _TOO_FEW = 1.5, 0.8
_HARMLESS_GAP = 0.02


class Weighting(NamedTuple):
    # The texts whose human answers count.
    coded: Bools
    # None where nothing is known of the draw.
    probability: Floats | None
    basis: str
    # Why no estimate can rest on these probabilities, if so.
    obstacle: str = ""

    def inverse(self, coded: Ints) -> Floats:
        return np.ones(len(coded)) if self.probability is None else 1 / self.probability[coded]

    def weights(self, texts: Ints) -> Floats:
        """Of the coded ones among `texts`. They add up to all of `texts`."""
        coded = texts[self.coded[texts]]
        weights = np.ones(len(coded)) if len(coded) == len(texts) else self.inverse(coded)
        return weights * (len(texts) / weights.sum()) if len(coded) else weights


@dataclass(frozen=True)
class Design:
    """For every text; NaN and -1 where it has no probability.

    Either the sampled texts have one, or all do, and the sample is whatever has been coded.
    """

    probability: Floats
    stratum: Ints
    # Once the test part is open: the texts on which the wording was tuned.
    pilot: Bools | None = None

    def of(self, texts: Ints) -> "Design":
        pilot = None if self.pilot is None else self.pilot[texts]
        return Design(self.probability[texts], self.stratum[texts], pilot)

    def in_effect(self, coded: Bools) -> Weighting:
        """Sampled texts that are not coded yet lower their stratum's probability."""
        given, basis = self.stratum >= 0, "uses the recorded inclusion probabilities"
        stratum = np.unique(self.stratum[given], return_inverse=True)[1]
        drawn = self.probability if given.all() else np.ones(len(stratum))
        # Strata too small to expect a sampled text in count as one.
        is_small = np.bincount(stratum, drawn)[stratum] < 1 - 1e-9
        stratum = np.unique(np.where(is_small, -1, stratum), return_inverse=True)[1]
        coded_share = np.bincount(stratum, coded[given]) / np.bincount(stratum, drawn)
        probability = self.probability.copy()
        probability[given] = np.minimum(1, probability[given] * coded_share[stratum])

        implied = float((drawn / self.probability[given]).sum())
        obstacle = "" if coded_share.all() else "a stratum of the sample has no coded text yet"
        if implied > _TOO_MANY * len(given):
            obstacle = (
                f"the inclusion probabilities imply {implied:,.0f} texts, not {len(given):,}: give "
                "one for the sampled texts only, or for all"
            )
        elif implied < _TOO_FEW * len(given):
            basis += f", which stand for only {implied / len(given):.0%} of the corpus"
        if self.pilot is not None and not obstacle and (coded & self.pilot).any():
            probability[coded], note = _pilot_for_itself(
                probability[coded], stratum[coded[given]], self.pilot[coded]
            )
            basis += f"; {note}"
        return Weighting(coded, probability, basis, obstacle)


def weighting(design: Design | None, answered: Bools) -> Weighting:
    """`answered` marks the texts that have a human's answer."""
    if design is None:
        return Weighting(answered, None, "assumes that the human-coded texts are a random sample")
    return design.in_effect(answered & (design.stratum >= 0))


def favours_the_sample(answered: Bools, coded: Bools, weights: Floats) -> str:
    """Why a run cannot be corrected, if it was made on the sample and not on all the rest."""
    in_corpus, in_sample = answered.mean(), np.average(answered[coded], weights=weights)
    chance = 3 * np.sqrt(in_corpus * (1 - in_corpus) / effective_count(weights))
    if in_sample - in_corpus <= max(chance, _HARMLESS_GAP):
        return ""
    return (
        f"the run answered {in_sample:.0%} of the human-coded texts but only {in_corpus:.0%} of "
        "all, so its answers cannot stand for the corpus"
    )


def _pilot_for_itself(probability: Floats, stratum: Ints, pilot: Bools) -> tuple[Floats, str]:
    """The model does too well on the pilot, so only the test part may stand for uncoded texts."""
    rest = np.bincount(stratum, 1 / probability - pilot)[stratum]
    tested = np.bincount(stratum, ~pilot / probability)[stratum]
    apart = np.where(pilot, 1, probability * tested / np.maximum(rest, 1))
    note = "the pilot counts with its human codes, and the test part stands for the rest"
    if ((tested == 0) & (rest > 0.5)).any():
        note = "the pilot stands in where the test part has no coded text, which flatters the model"
    return np.where(tested > 0, apart, probability), note
