"""Compares profiles, many pairs at once."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from intercoder.similarity.profiles import Profile
from intercoder.stats.resampling import Bools, Floats, Ints, ratio

COMPONENTS = ("overlap", "semantic", "entity", "sentiment_gap")
_PAIRS_AT_ONCE = 10_000
# Below this cosine, texts that share no word are not worth the entailment model's time.
RELATED = 0.3

# For each premise and conclusion, the probabilities of entailment and of contradiction.
Judge = Callable[[Sequence[tuple[str, str]]], Floats]


class _Sets:
    """A set for each text, as a row of a sparse matrix."""

    def __init__(self, sets: Iterable[Iterable[Hashable]]) -> None:
        columns: dict[Hashable, int] = {}
        rows = [sorted({columns.setdefault(item, len(columns)) for item in one}) for one in sets]
        self.sizes: Floats = np.array([len(row) for row in rows], dtype=np.float64)
        starts = np.append(0, self.sizes.cumsum()).astype(np.int64)
        members = np.array([column for row in rows for column in row], dtype=np.int64)
        shape = (len(rows), len(columns) + 1)
        self.matrix = sparse.csr_array((np.ones(len(members)), members, starts), shape=shape)


class Texts:
    """Profiles as arrays. A text is known by its position."""

    def __init__(self, profiles: Sequence[Profile], judge: Judge | None = None) -> None:
        self._profiles, self._judge = profiles, judge
        first_seen: dict[str, int] = {}
        self.identity = np.array(
            [first_seen.setdefault(one.text, len(first_seen)) for one in profiles], dtype=np.int64
        )
        self.is_empty = np.array([not one.text for one in profiles], dtype=bool)
        self.words = _Sets(one.words for one in profiles)
        self.content = _Sets(one.content for one in profiles)
        self.entities = _Sets(one.entities.items() for one in profiles)
        self.sentiments = np.array([one.sentiment for one in profiles], dtype=np.float64)
        width = max(
            (len(one.embedding) for one in profiles if one.embedding is not None), default=1
        )
        self.embeddings = np.zeros((len(profiles), width))
        for row, one in zip(self.embeddings, profiles, strict=True):
            if one.embedding is not None:
                row[:] = one.embedding / (np.linalg.norm(one.embedding) or 1)

    def verdicts(self, premises: Ints, conclusions: Ints) -> Floats:
        assert self._judge is not None
        words = [one.text for one in self._profiles]
        return self._judge(
            [(words[a], words[b]) for a, b in zip(premises, conclusions, strict=True)]
        )

    @cached_property
    def numbers(self) -> _Sets:
        return _Sets([word for word in one.words if word[0].isdigit()] for one in self._profiles)

    @cached_property
    def facts(self) -> list[_Sets]:
        """For each type of entity."""
        kinds = {kind for one in self._profiles for kind in one.facts}
        return [_Sets(one.facts.get(kind, ()) for one in self._profiles) for kind in kinds]

    @cached_property
    def trigrams(self) -> _Sets:
        """Of the content words, so that inflected and misspelt forms still match in part."""
        padded = ([f" {word} " for word in one.content or one.words] for one in self._profiles)
        return _Sets(
            [word[start : start + 3] for word in words for start in range(len(word) - 2)]
            for words in padded
        )


class Pairs:
    """Each reference with its candidate or, in a grid, with every candidate."""

    def __init__(self, texts: Texts, references: Ints, candidates: Ints) -> None:
        """A grid has `references` as a column and `candidates` as a row."""
        self._texts, self._references, self._candidates = texts, references, candidates
        self._is_grid = references.ndim == 2

    def swapped(self) -> Self:
        return type(self)(self._texts, self._candidates, self._references)

    @cached_property
    def identical(self) -> Bools:
        return np.asarray(np.equal(*self._sides(self._texts.identity)) & ~self.has_empty)

    @cached_property
    def has_empty(self) -> Bools:
        return np.asarray(np.logical_or(*self._sides(self._texts.is_empty)))

    @cached_property
    def overlap(self) -> Floats:
        """Jaccard. Where both texts have only stop words, as "no" and "none" do, those count."""
        jaccard = np.where(self.identical, 1.0, 0.0)
        for sets in (self._texts.words, self._texts.content):
            shared = self._shared(sets)
            joint = np.add(*self._sides(sets.sizes)) - shared
            jaccard = np.where(joint > 0, ratio(shared, joint), jaccard)
        return jaccard

    @cached_property
    def semantic(self) -> Floats:
        vectors, first, second = self._texts.embeddings, self._references, self._candidates
        if self._is_grid:
            cosines = self._oriented(vectors[first.ravel()] @ vectors[second.ravel()].T)
        else:
            cosines = np.zeros(len(first))
            for start in range(0, len(first), _PAIRS_AT_ONCE):
                part = slice(start, start + _PAIRS_AT_ONCE)
                cosines[part] = (vectors[first[part]] * vectors[second[part]]).sum(axis=1)
        # Rounded, so that the order of summing leaves no trace.
        return np.where(self.identical, 1.0, cosines.round(10))

    @cached_property
    def both_have_entities(self) -> Bools:
        return np.asarray(np.minimum(*self._sides(self._texts.entities.sizes)) > 0)

    @cached_property
    def entity(self) -> Floats:
        return np.minimum(self._shared(self._texts.entities), 1)

    @cached_property
    def conflict(self) -> Bools:
        """For some type of entity, each text states something that the other does not."""
        found = np.zeros_like(self.identical)
        for sets in self._texts.facts:
            found |= self._each_has_its_own(sets)
        return found

    @cached_property
    def sentiment_gap(self) -> Floats:
        """0 where a sentiment is lacking. Rounded, since 0.8 − 0.5 is just over 0.3 in binary."""
        gap = np.abs(np.subtract(*self._sides(self._texts.sentiments)))
        return np.asarray(np.nan_to_num(gap).round(10))

    @cached_property
    def is_judged(self) -> Bools:
        is_related = (self.semantic >= RELATED) | (self.overlap > 0)
        return np.asarray(is_related & ~self.identical & ~self.has_empty)

    @cached_property
    def verdicts(self) -> Floats:
        """By direction (first from the candidate to the reference), verdict and pair."""
        references, candidates = (
            side[self.is_judged] for side in np.broadcast_arrays(self._references, self._candidates)
        )
        judged = self._texts.verdicts(
            np.append(candidates, references), np.append(references, candidates)
        )
        found = np.zeros((2, 2, *self.identical.shape))
        found[:, 0, self.identical] = 1
        found[:, :, self.is_judged] = judged.reshape(2, -1, 2).swapaxes(1, 2)
        return found

    @cached_property
    def entailment(self) -> Floats:
        return np.asarray(self.verdicts[:, 0].mean(axis=0))

    @cached_property
    def contradiction(self) -> Floats:
        return np.asarray(self.verdicts[:, 1].mean(axis=0))

    def features(self) -> dict[str, Floats]:
        """What a fitted scorer learns from. Saved scorers rely on these names and meanings."""
        texts = self._texts
        content = self._recall_and_precision(texts.content)
        words = self._recall_and_precision(texts.words)
        trigrams = self._recall_and_precision(texts.trigrams)
        lengths = self._sides(texts.words.sizes)
        return {
            **{name: getattr(self, name) for name in COMPONENTS},
            # Near 1, small steps of the cosine mean much.
            "semantic_distance": np.sqrt(1 - np.minimum(self.semantic, 1)),
            "entity_conflict": self.both_have_entities * (1 - self.entity),
            "number_conflict": 1.0 * self._each_has_its_own(texts.numbers),
            "word_recall": content[0],
            "word_precision": content[1],
            "all_words_recalled": 1.0 * (content[0] == 1),
            "token_f1": _share(2 * words[0] * words[1], words[0] + words[1]),
            "trigram_recall": trigrams[0],
            "trigram_precision": trigrams[1],
            "containment": np.maximum(*trigrams),
            "reference_length": np.log1p(lengths[0]),
            "candidate_length": np.log1p(lengths[1]),
            "length_ratio": _share(np.minimum(*lengths), np.maximum(*lengths)),
        }

    def _each_has_its_own(self, sets: _Sets) -> Bools:
        return np.asarray(self._shared(sets) < np.minimum(*self._sides(sets.sizes)))

    def _recall_and_precision(self, sets: _Sets) -> tuple[Floats, Floats]:
        shared, (in_reference, in_candidate) = self._shared(sets), self._sides(sets.sizes)
        return _share(shared, in_reference), _share(shared, in_candidate)

    def _sides(self, values: Floats | Ints | Bools) -> tuple[Floats, Floats]:
        numbers = np.asarray(values, dtype=np.float64)
        return numbers[self._references], numbers[self._candidates]

    def _shared(self, sets: _Sets) -> Floats:
        first, second = sets.matrix[self._references.ravel()], sets.matrix[self._candidates.ravel()]
        if self._is_grid:
            return self._oriented(np.asarray((first @ second.T).toarray(), dtype=np.float64))
        return np.asarray(first.multiply(second).sum(axis=1), dtype=np.float64)

    def _oriented(self, references_by_candidates: Floats) -> Floats:
        is_swapped = self._references.shape[1] > 1 or self._candidates.shape[0] > 1
        return references_by_candidates.T if is_swapped else references_by_candidates


def _share(part: Floats, whole: Floats) -> Floats:
    return np.asarray(part / np.where(whole > 0, whole, 1))
