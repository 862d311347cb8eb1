"""Ratings as a table under RATING_COLUMNS. There can be millions."""

import itertools
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from intercoder.files import csv_cell, csv_line
from intercoder.formats.blocks import Numbered, numbered
from intercoder.stats.resampling import Ints
from intercoder.study.answers import NOT_APPLICABLE, OK, encode_answer
from intercoder.study.ratings import Ratings


class _Series(NamedTuple):
    """The rows of one question, coder and status."""

    shared: tuple[str, str, str]
    # Positions among the table's texts.
    texts: Ints
    answers: Numbered[str]


class RatingTable:
    def __init__(self, ratings: Ratings) -> None:
        self._texts = sorted(ratings.text_ids().union(*ratings.not_applicable.values()))
        self._positions = dict(zip(self._texts, itertools.count()))
        self._series: list[_Series] = []
        # Questions and coders mostly have the same texts in the same order.
        for texts, alike in itertools.groupby(
            sorted(ratings.answers.items()), lambda one: [*one[1]]
        ):
            order = np.argsort(rows := self._find(texts))
            rows = rows[order]
            for key, given in alike:
                distinct, places = numbered(given.values())
                answers = Numbered(list(map(encode_answer, distinct)), places[order])
                self._series.append(_Series((*key, OK), rows, answers))
        for key, ruled_out in sorted(ratings.not_applicable.items()):
            blank = numbered([""] * len(ruled_out))
            self._series.append(
                _Series((*key, NOT_APPLICABLE), self._find(sorted(ruled_out)), blank)
            )

    def lines(self, *further: object) -> Iterator[str]:
        """Many at a time. Each ends with the `further` cells."""
        texts = np.array(list(map(csv_cell, self._texts)), object)
        for shared, rows, (answers, places) in self._series:
            cells = ([*shared, answer, *map(str, further)] for answer in answers)
            endings = np.array([f",{csv_line(one)}" for one in cells], object)
            yield "".join(np.column_stack([texts[rows], endings[places]]).ravel().tolist())

    def columns(self) -> list[Numbered[str]]:
        """For a table that has rows."""
        series = self._series
        sizes = [len(one.texts) for one in series]
        shared = map(numbered, zip(*(one.shared for one in series), strict=True))
        answers = numbered(cell for one in series for cell in one.answers.distinct)
        own = np.split(answers.places, np.cumsum([len(one.answers.distinct) for one in series]))
        chosen = [places[one.answers.places] for one, places in zip(series, own, strict=False)]
        return [
            Numbered(self._texts, np.concatenate([one.texts for one in series])),
            *(Numbered(distinct, places.repeat(sizes)) for distinct, places in shared),
            Numbered(answers.distinct, np.concatenate(chosen)),
        ]

    def _find(self, texts: Iterable[str]) -> Ints:
        return np.fromiter(map(self._positions.__getitem__, texts), np.int64)
