"""The embeddings of the example questions, kept so that a rerun needs no model."""

import base64
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from intercoder.errors import UserError
from intercoder.similarity.sources import Source
from intercoder.similarity.store import Store
from intercoder.stats.resampling import Floats


class ExampleVectors:
    def __init__(self, folders: Sequence[Path], model: str) -> None:
        self._folder, self._store = folders[0], Store(*folders)
        self._source = Source("embedding", model)

    def are_stored(self, examples: Sequence[str]) -> bool:
        return self._store.read(self._source, examples).keys() == set(examples)

    def of(self, examples: Sequence[str]) -> Floats:
        """A row of length 1 for each. The model embeds only those that are not stored."""
        found = self._store.read(self._source, examples)
        if missing := [example for example in examples if example not in found]:
            found |= self._store.compute(self._source, missing)
        rows = [np.frombuffer(base64.b64decode(found[example]), "<f4") for example in examples]
        vectors = np.array(rows, dtype=np.float64)
        lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
        return vectors / np.where(lengths > 0, lengths, 1.0)

    def copy(self, examples: Sequence[str], target: Path) -> None:
        """Into another folder."""
        if self._store.copy(self._source, examples, target) < len(set(examples)):
            raise UserError(
                f"{self._folder}: the embeddings of some example questions are gone. To restore "
                "them, run: intercoder run --forcerun question_templates"
            )
