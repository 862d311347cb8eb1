"""Gives each open question the distances between its answers."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from intercoder.analysis.codings import Codings, QuestionCodings
from intercoder.stats.resampling import Floats, Ints
from intercoder.stats.scales import Distance

# Scores have four places, so whole numbers hold them exactly, in two bytes each.
SCORE_UNITS = 10_000


def with_distances(codings: Codings, scores: Path | None) -> Codings:
    """`scores` holds a matrix for each open question, named by its position in the codebook."""
    if scores is None:
        return codings
    questions = [
        replace(item, distance=_distance(item, scores / f"{number}.npy"))
        if item.question.kind.is_text
        else item
        for number, item in enumerate(codings.questions)
    ]
    return replace(codings, questions=questions)


def scored_codes(item: QuestionCodings) -> Ints:
    """The answers given to texts that a human rated: the rows and columns of the matrix."""
    codes = np.unique(np.column_stack([item.humans, item.gold, *map(item.model, item.runs)]))
    return codes[codes >= 0]


def _distance(item: QuestionCodings, path: Path) -> Distance:
    scores, codes = np.load(path, mmap_mode="r"), scored_codes(item)
    # Past the matrix for an answer that was not scored, so that using one fails loudly.
    row = np.full(len(item.values), len(codes))
    row[codes] = np.arange(len(codes))

    def distance(first: Ints, second: Ints) -> Floats:
        return np.asarray(1 - scores[row[first], row[second]] / SCORE_UNITS)

    return distance
