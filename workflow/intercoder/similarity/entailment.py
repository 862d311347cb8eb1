"""Asks a model whether one text follows from another, once for each two texts."""

import math
from collections.abc import Callable, Sequence
from typing import Self

import numpy as np

from intercoder.errors import UserError
from intercoder.similarity.profiles import outputs_of
from intercoder.similarity.scorers import EntailmentScorer, Scorer
from intercoder.similarity.sources import Source, pair_key
from intercoder.similarity.store import Store
from intercoder.stats.resampling import Floats


class Entailments:
    def __init__(
        self, model: str, store: Store | None, report: Callable[[str], None], most: float = math.inf
    ) -> None:
        self.source = Source("entailment", model)
        # By `pair_key`.
        self.known: dict[str, list[float]] = {}
        self._store, self._report, self._most = store, report, most

    @classmethod
    def of(
        cls,
        scorer: Scorer,
        store: Store | None,
        report: Callable[[str], None] = lambda _: None,
        most: float = math.inf,
    ) -> Self | None:
        """None for a scorer that asks for no entailment."""
        if not isinstance(scorer, EntailmentScorer):
            return None
        return cls(scorer.entailment_model, store, report, most)

    def __call__(self, pairs: Sequence[tuple[str, str]]) -> Floats:
        keys = [pair_key(*pair) for pair in pairs]
        if new := sorted(set(keys) - self.known.keys(), key=lambda key: (len(key), key)):
            if len(self.known) + len(new) > 2 * self._most:
                raise UserError(
                    f"The profile `entailment` would have to judge over {self._most:,} pairs of "
                    "answers, since alpha compares every two. Use the profile `standard`."
                )
            self.known |= outputs_of(self.source, new, self._store, self._report)
        return np.array([self.known[key] for key in keys], dtype=np.float64).reshape(-1, 2)
