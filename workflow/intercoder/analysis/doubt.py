"""How unsure a run is of each text, and how wrong it was where people have coded."""

import numpy as np

from intercoder.analysis.codings import Codings
from intercoder.analysis.quantities import quantities
from intercoder.errors import UserError
from intercoder.stats.resampling import Floats, ratio


def squared_errors(codings: Codings, run: str) -> tuple[Floats, Floats]:
    """Expected and observed, as means over the options. NaN where nothing was observed."""
    stated, observed, seen = np.zeros((3, len(codings.text_ids)))
    options = 0
    for item in (item for item in codings.questions if run in item.probabilities):
        for quantity in quantities(item, len(stated)):
            # Of a text on which it failed, the run knows nothing.
            likely = np.nan_to_num(quantity.likely[run], nan=0.5)
            stated += likely * (1 - likely)
            errors = (quantity.likely[run] - quantity.human) ** 2
            observed += np.nan_to_num(errors)
            seen += ~np.isnan(errors)
            options += 1
    if not options:
        raise UserError(
            f"--uncertain: the run {run} has no probabilities. Give it `probabilities: true`, and "
            "run the study."
        )
    return stated / options, ratio(observed, seen)
