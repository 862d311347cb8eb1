"""The recorded inclusion probabilities, as the statistics take them."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from intercoder.analysis.design import Design
from intercoder.humans.inclusion import Inclusion
from intercoder.stats.resampling import Ints

PARTS = ("pilot", "test")


def design_of(sample: Sequence[Inclusion], text_ids: Sequence[str]) -> Design | None:
    if not sample:
        return None
    by_id = {row.text_id: row for row in sample}
    places = [at for at, text in enumerate(text_ids) if text in by_id]
    rows = [by_id[text_ids[at]] for at in places]
    probability, stratum = np.full(len(text_ids), np.nan), np.full(len(text_ids), -1)
    probability[places] = [row.probability for row in rows]
    stratum[places] = np.unique([row.stratum for row in rows], return_inverse=True)[1]
    pilot = np.zeros(len(text_ids), dtype=bool)
    pilot[places] = [row.part == "pilot" for row in rows]
    return Design(probability, stratum, pilot if any(row.part == "test" for row in rows) else None)


class Placement(NamedTuple):
    """Where each text of the corpus stands in the draw, sampled or not."""

    design: Design
    # Positions in PARTS and in `labels`; -1 for none.
    part: Ints
    stratum: Ints
    labels: list[str]


def placement_of(
    sample: Sequence[Inclusion], text_ids: Sequence[str], strata: Mapping[str, Any] | None
) -> Placement | None:
    """Without the `strata` of `inclusion.strata_of`, only the sampled texts have one."""
    if (design := design_of(sample, text_ids)) is None:
        return None
    parts = {row.text_id: PARTS.index(row.part) for row in sample if row.part}
    part = np.array([parts.get(text, -1) for text in text_ids])
    if strata:
        return Placement(design, part, np.array(strata["of_texts"]), strata["labels"])
    labels = {row.stratum: row.label for row in sample}
    return Placement(design, part, design.stratum, [labels[key] for key in sorted(labels)])
