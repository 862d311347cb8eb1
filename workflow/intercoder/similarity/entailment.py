"""Asks a model whether one text follows from another, once for each two texts."""

from collections.abc import Callable, Sequence

import numpy as np

from intercoder.similarity.profiles import outputs_of
from intercoder.similarity.sources import Source, pair_key
from intercoder.similarity.store import Store
from intercoder.stats.resampling import Floats


class Entailments:
    def __init__(
        self, model: str, store: Store | None, report: Callable[[str], None] = lambda _: None
    ) -> None:
        self.source = Source("entailment", model)
        # By `pair_key`.
        self.known: dict[str, list[float]] = {}
        self._store, self._report = store, report

    def __call__(self, pairs: Sequence[tuple[str, str]]) -> Floats:
        keys = [pair_key(*pair) for pair in pairs]
        if new := sorted(set(keys) - self.known.keys(), key=lambda key: (len(key), key)):
            self.known |= outputs_of(self.source, new, self._store, self._report)
        return np.array([self.known[key] for key in keys], dtype=np.float64).reshape(-1, 2)
