"""The recorded inclusion probabilities, as the statistics take them."""

from collections.abc import Sequence

import numpy as np

from intercoder.analysis.design import Design
from intercoder.humans.inclusion import Inclusion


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
