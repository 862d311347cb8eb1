"""The variables that a question is measured as: itself, and each of its options."""

import numpy as np

from intercoder.analysis.codings import NOT_APPLICABLE, QuestionCodings
from intercoder.analysis.filters import applies
from intercoder.stats.majority import Majority, majority
from intercoder.stats.scales import MISSING, Scale, Variable


def whole(item: QuestionCodings) -> Variable:
    """The answer as one value, at the question's declared level."""
    if item.distance:
        size = len(item.values)
        return Variable("", Scale.custom(size, item.distance), np.arange(size))
    return item.question.kind.whole(item.values)


def options(item: QuestionCodings) -> list[Variable]:
    return item.question.kind.by_option(item.values)


def headline(item: QuestionCodings) -> list[Variable]:
    return [whole(item)] if item.distance else item.question.kind.headline(item.values)


def reference(item: QuestionCodings, variable: Variable) -> Majority:
    """The gold answer, or else the humans' majority. A unit with a tied vote has none."""
    voted_on = variable if item.question.kind.is_set else whole(item)
    vote = majority(voted_on.of(item.humans))
    gold = voted_on.of(item.gold)
    if item.question.kind.is_text:
        return Majority(gold, np.zeros(len(gold), dtype=bool))
    share = applies(item)
    tied = (vote.tied | (share < 1)) & (share != 0) & (gold == MISSING)
    codes = np.where(gold != MISSING, gold, np.where(tied, MISSING, vote.codes))
    codes = np.where(share == 0, NOT_APPLICABLE, codes)
    return Majority(codes if voted_on is variable else variable.of(codes), tied)
