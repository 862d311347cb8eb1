"""How the humans' sample was drawn, and the weights that follow from what they have coded."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from intercoder.stats.resampling import Floats, Ints

# The corpus that the probabilities imply, over the real one. Chance moves it a little from 1.
_TOO_MANY, _TOO_FEW = 1.5, 0.8


class Weighting(NamedTuple):
    probability: Floats
    basis: str
    # Why no estimate can rest on these probabilities, if so.
    obstacle: str


@dataclass(frozen=True)
class Design:
    """For every text; NaN and -1 where it has no probability.

    Either the sampled texts have one, or all do, and the sample is whatever has been coded.
    """

    probability: Floats
    stratum: Ints

    def in_effect(self, human: Floats) -> Weighting:
        """Sampled texts that are not coded yet lower their stratum's probability."""
        given, basis = self.stratum >= 0, "uses the recorded inclusion probabilities"
        stratum = np.unique(self.stratum[given], return_inverse=True)[1]
        drawn = self.probability if given.all() else np.ones(len(stratum))
        # Strata too small to expect a sampled text in count as one.
        is_small = np.bincount(stratum, drawn)[stratum] < 1 - 1e-9
        stratum = np.unique(np.where(is_small, -1, stratum), return_inverse=True)[1]
        coded_share = np.bincount(stratum, ~np.isnan(human[given])) / np.bincount(stratum, drawn)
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
        return Weighting(probability, basis, obstacle)
