"""The recorded inclusion probabilities, as the statistics take them."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from intercoder.analysis.sampling import Sampling
from intercoder.humans.inclusion import PARTS, Inclusion
from intercoder.stats.resampling import Ints


def sampling_of(
    sample: Sequence[Inclusion],
    text_ids: Sequence[str],
    uncovered: Collection[str] | None,
    empty: int,
) -> Sampling | None:
    """`uncovered` are the texts that had no chance, where that is known."""
    if not sample:
        return None
    by_id = {row.text_id: row for row in sample}
    places = [at for at, text in enumerate(text_ids) if text in by_id]
    rows = [by_id[text_ids[at]] for at in places]
    probability, stratum = np.full(len(text_ids), np.nan), np.full(len(text_ids), -1)
    probability[places] = [row.probability for row in rows]
    # In the corpus's order, so that an archive's strata can do without their names.
    numbers: dict[str, int] = {}
    stratum[places] = [numbers.setdefault(row.stratum, len(numbers)) for row in rows]
    pilot = np.zeros(len(text_ids), dtype=bool)
    pilot[places] = [row.is_drawn_for_pilot for row in rows]
    left_out = None
    if uncovered is not None:
        left_out = np.fromiter(map(set(uncovered).__contains__, text_ids), bool, len(text_ids))
    is_split = any(row.part for row in rows)
    return Sampling(probability, stratum, pilot if is_split else None, left_out, empty=empty)


class Placement(NamedTuple):
    """Where each text of the corpus stands in the draw, sampled or not."""

    sampling: Sampling
    # Positions in PARTS and in `labels`; -1 for none.
    part: Ints
    stratum: Ints
    labels: list[str]


def placement_of(
    sampling: Sampling | None,
    sample: Sequence[Inclusion],
    text_ids: Sequence[str],
    strata: Mapping[str, Any] | None,
) -> Placement | None:
    """Without the `strata` of `inclusion.strata_of`, only the sampled texts have one."""
    if sampling is None:
        return None
    parts = {row.text_id: PARTS.index(row.part) for row in sample if row.part}
    part = np.array([parts.get(text, -1) for text in text_ids])
    if strata:
        return Placement(sampling, part, np.array(strata["of_texts"]), strata["labels"])
    label_of = {row.text_id: row.label for row in sample}
    labels = [""] * (int(sampling.stratum.max()) + 1)
    for at in np.flatnonzero(sampling.stratum >= 0).tolist():
        labels[sampling.stratum[at]] = label_of.get(text_ids[at], "")
    return Placement(sampling, part, sampling.stratum, labels)
