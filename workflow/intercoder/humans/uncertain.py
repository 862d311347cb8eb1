"""A sample that is drawn more often where a run is unsure.

Each stratum is divided into levels of doubt, with a chance of their own. What an even draw would
have reached as well serves to judge agreement. The rest is extra, and serves only the estimates.
"""

import itertools
from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from intercoder.errors import UserError
from intercoder.humans.sample import Lots, Sample, Stratum
from intercoder.stats.allocation import levels_and_rates


class Doubts(NamedTuple):
    run: str
    # By text: the squared error to expect of it.
    errors: Mapping[str, float]


def with_levels(sample: Sample, lots: Lots, doubts: Doubts) -> Sample:
    """Strata that have levels keep them, so that growing changes nobody's chance."""
    place = {
        lot: at
        for at, one in enumerate(sample.strata)
        for lot in ([] if one.level else one.documents or one.texts)
    }
    if not (present := [lot for lot in place if lot in lots]):
        return sample
    errors = [sum(map(doubts.errors.__getitem__, lots[lot])) / len(lots[lot]) for lot in present]
    levels, rates = levels_and_rates(np.array(errors))
    if len(rates) == 1 and not sample.uncertain:
        raise UserError(f"--uncertain: the run {doubts.run} is equally sure of every text.")
    level_of = dict(zip(present, levels.tolist(), strict=True))
    members = defaultdict(list)
    for lot, at in place.items():
        members[at, level_of.get(lot, 0)].append(lot)

    # Sampled texts that have left the corpus stay on record.
    gone = defaultdict(list)
    for text in (text for text in sample.texts if text.drawn_as not in lots):
        gone[text.drawn_as].append(text.id)
    strata: list[Stratum] = []
    for at, one in enumerate(sample.strata):
        strata += [one] * bool(one.level)
        origin = len(strata)
        for level, rate in enumerate(rates.tolist()):
            if own_lots := members.get((at, level)):
                texts = [t for lot in own_lots for t in lots.get(lot) or gone[lot]]
                parts = {"texts": texts, "documents": own_lots * bool(one.documents)}
                drawing = {"level": level + 1, "rate": round(rate, 6), "origin": origin}
                strata.append(one.model_copy(update=parts | drawing))
    return sample.with_strata(strata).model_copy(update={"uncertain": doubts.run})


def with_extras(sample: Sample, lots: Lots, order: Callable[[str], bytes]) -> Sample:
    """An even draw takes a stratum's lots in `order`. What lies past the first gap is extra."""
    growing = "test" if sample.is_split else "pilot"
    taken = {text.drawn_as for text in sample.texts}
    extra: set[str] = set()
    for _, strata in itertools.groupby(sample.strata, lambda one: one.level and one.origin + 1):
        own = {lot for one in strata if one.level for lot in one.documents or one.texts}
        if left := (own & lots.keys()) - taken:
            gap = min(map(order, left))
            extra |= {lot for lot in own & taken if order(lot) > gap}
    texts = [
        text.model_copy(update={"extra": text.drawn_as in extra}) if text.part == growing else text
        for text in sample.texts
    ]
    return sample.model_copy(update={"texts": texts})
