"""Answers from the likelihoods that the embedded model gives to each choice."""

import math
from collections.abc import Sequence

from intercoder.study.codebook import Answer, Question

YES_NO = ("yes", "no")
MAX_SCORED_NUMBERS = 101


def choices_for(question: Question) -> tuple[str, ...] | None:
    """The replies to score, or None where the model has to write its answer."""
    if question.type == "multiple":
        return YES_NO
    if question.has_options:
        return tuple(option.name for option in question.options)
    low, high = question.lowest, question.max
    if low is None or high is None or not (low.is_integer() and high.is_integer()):
        return None
    # A range of 0 to 1 means a share, not two whole numbers.
    if not 2 <= high - low < MAX_SCORED_NUMBERS:
        return None
    return tuple(str(number) for number in range(int(low), math.floor(high) + 1))


def best_answer(question: Question, scores: Sequence[Sequence[float]]) -> Answer:
    """`scores` has a row per prompt: one row, or one per option of a multiple-choice question."""
    if question.type == "multiple":
        margins = dict(zip(question.option_ids, (yes - no for yes, no in scores), strict=True))
        chosen = tuple(option for option, margin in margins.items() if margin > 0)
        return chosen if chosen or question.allow_none else (max(margins, key=margins.__getitem__),)
    best = max(range(len(scores[0])), key=scores[0].__getitem__)
    return question.option_ids[best] if question.has_options else (question.lowest or 0.0) + best
