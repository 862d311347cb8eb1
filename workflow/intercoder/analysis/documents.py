"""From units back to documents: whether any unit is in a category, how many are, and what share."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from intercoder.analysis.codings import Codings
from intercoder.analysis.design import Design, weighting
from intercoder.analysis.estimates import key_of
from intercoder.analysis.estimator import FIGURE_COLUMNS, Estimator
from intercoder.analysis.figures import Row, join_notes
from intercoder.analysis.groups import Groups
from intercoder.analysis.quantities import Quantity, quantities
from intercoder.stats.resampling import Bools, Floats, Ints, ratio

COLUMNS = [
    *("run", "question_id", "option_id", "per_document", "group_by", "group", "method"),
    *("estimate", "ci_low", "ci_high", "n_documents", *FIGURE_COLUMNS[4:]),
]
MIXED = "(mixed)"
# Long documents are the likeliest to be left unfinished, so dropping many would bias the rest.
_MOST_UNFINISHED = 0.1


class Documents:
    """The documents that have content, in the order of their first units."""

    def __init__(self, codings: Codings) -> None:
        self.units = np.flatnonzero(codings.has_content)
        numbers = self.units if codings.documents is None else codings.documents[self.units]
        _, first, self._of_unit = np.unique(numbers, return_index=True, return_inverse=True)
        self.first_units: Ints = self.units[first]
        self.sizes = np.bincount(self._of_unit).astype(np.float64)

    def total(self, values: Floats | Bools) -> Floats:
        """`values` has one for each unit of the corpus."""
        return np.asarray(np.bincount(self._of_unit, values[self.units]), dtype=np.float64)

    def is_constant(self, codes: Ints) -> Bools:
        differs = codes[self.units] != codes[self.first_units][self._of_unit]
        return np.asarray(np.bincount(self._of_unit, differs) == 0)

    def summaries(self, quantity: Quantity) -> dict[str, Quantity]:
        """The humans' value needs every unit. A run's comes from the units that it answered."""
        coded = self.total(~np.isnan(quantity.human))
        unfinished, begun = int(((coded > 0) & (coded < self.sizes)).sum()), int((coded > 0).sum())
        obstacle = quantity.obstacle or quantity.no_correction
        if not obstacle and unfinished > _MOST_UNFINISHED * begun:
            obstacle = f"{unfinished} of the {begun} human-coded documents are coded only in part"
        human = self._summaries(quantity.human, quantity.is_share)
        models = {run: self._summaries(v, quantity.is_share) for run, v in quantity.models.items()}
        likely = {run: self._summaries(v, quantity.is_share) for run, v in quantity.likely.items()}
        return {
            name: replace(
                quantity,
                is_share=name == "any",
                human=np.where(coded == self.sizes, values, np.nan),
                models={run: own[name] for run, own in models.items()},
                failed={run: self.total(units) > 0 for run, units in quantity.failed.items()},
                obstacle=obstacle,
                likely={run: own[name] for run, own in likely.items()},
                shown={run: self.total(units) > 0 for run, units in quantity.shown.items()},
            )
            for name, values in human.items()
        }

    def groups(self, of_units: Groups) -> Groups:
        names = np.array(of_units.names, dtype=object)[of_units.codes[self.first_units]]
        return Groups.of(of_units.column, np.where(self.is_constant(of_units.codes), names, MIXED))

    def design(self, of_units: Design) -> Design:
        """The recorded probabilities add up to the corpus's units. These do to its documents."""
        own = of_units.of(self.first_units)
        if (given := own.stratum >= 0).all() or not given.any():
            return own
        implied = (1 / own.probability[given]).sum() / len(given)
        return replace(own, probability=np.minimum(1, own.probability * implied))

    def _summaries(self, values: Floats, is_share: bool) -> dict[str, Floats]:
        answered, known = self.total(~np.isnan(values)), np.nan_to_num(values)
        mean = ratio(self.total(known), answered)
        if not is_share:
            return {"mean": mean}
        # A unit on which the coders tie is in the category by half.
        none = np.ones(len(self.sizes))
        np.multiply.at(none, self._of_unit, 1 - known[self.units])
        found = {"any": 1 - none, "count": self.total(known), "share": mean}
        return {name: np.where(answered > 0, one, np.nan) for name, one in found.items()}


def document_rows(
    codings: Codings, groups: Sequence[Groups], design: Design | None
) -> Iterator[Row]:
    documents = Documents(codings)
    every = np.arange(len(documents.sizes))
    members = {"": {"": every}} | {g.column: documents.groups(g).members(every) for g in groups}
    drawn = design and documents.design(design)
    for item in codings.questions:
        for quantity in quantities(item, len(codings.text_ids)):
            counts = weighting(design, ~np.isnan(quantity.human))
            human = np.where(counts.coded, quantity.human, np.nan)
            counted = replace(quantity, human=human, obstacle=quantity.obstacle or counts.obstacle)
            for name, summary in documents.summaries(
                counted.recalibrated(codings.documents)
            ).items():
                estimator = Estimator(summary, drawn, None)
                methods = estimator.methods(bool(len(codings.rated)))
                for (run, method), column in itertools.product(methods, members):
                    for group, own in members[column].items():
                        cells = _within(name, estimator.estimate(run, method, own).cells())
                        cells["n_documents"] = cells.pop("n_texts")
                        cells["note"] = str(cells["note"]).replace(" text", " document")
                        where: Row = {"per_document": name, "group_by": column, "group": group}
                        yield key_of(estimator, run, method) | where | cells


def _within(name: str, cells: Row) -> Row:
    lowest, highest = {"count": (0, np.inf), "share": (0, 1)}.get(name, (-np.inf, np.inf))
    for column in FIGURE_COLUMNS[:3]:
        if isinstance(value := cells[column], float):
            cells[column] = float(min(highest, max(lowest, value)))
    if cells["estimate"] is not None and cells["ci_low"] == cells["ci_high"]:
        note = join_notes("no interval: the documents do not vary", str(cells["note"]))
        cells |= {"ci_low": None, "ci_high": None, "note": note}
    return cells
