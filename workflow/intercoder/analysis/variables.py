"""The variables that a question is measured as: itself, and each of its options."""

from dataclasses import dataclass

import numpy as np

from intercoder.analysis.codings import NOT_APPLICABLE, QuestionCodings
from intercoder.analysis.filters import applies
from intercoder.stats.majority import Majority, majority
from intercoder.stats.resampling import Ints
from intercoder.stats.scales import MISSING, Scale, Sets

BINARY = Scale.categories(2)


@dataclass(frozen=True)
class Variable:
    # Empty for the question as a whole.
    option_id: str
    scale: Scale
    # The variable's code for each of the question's codes.
    recode: Ints
    # Which code wins a tied vote, where one must.
    tie_rank: Ints | None = None

    def of(self, codes: Ints) -> Ints:
        return np.where(codes >= 0, np.append(self.recode, MISSING)[np.maximum(codes, -1)], codes)


def whole(item: QuestionCodings) -> Variable:
    """The answer as one value, at the question's declared level."""
    question, size = item.question, len(item.values)
    same = np.arange(size)
    if item.distance:
        return Variable("", Scale.custom(size, item.distance), same)
    if question.type == "number":
        return Variable("", Scale(question.level, np.array(item.values, dtype=np.float64)), same)
    if question.type == "multiple":
        return Variable("", Scale.custom(size, option_sets(item).masi_distance), same)
    if question.type == "ordinal":
        return Variable("", Scale.categories(size, "ordinal"), same)
    by_id = np.argsort(np.argsort(np.array(item.values, dtype=object)))
    return Variable("", Scale.categories(size), same, by_id)


def options(item: QuestionCodings) -> list[Variable]:
    """For each option, whether it was chosen."""
    chosen = [value if isinstance(value, tuple) else (value,) for value in item.values]
    return [
        Variable(option, BINARY, np.array([option in one for one in chosen], dtype=np.int64))
        for option in item.question.option_ids
    ]


def headline(item: QuestionCodings) -> list[Variable]:
    """The variables whose mean is the question's figure."""
    return options(item) if item.question.type == "multiple" else [whole(item)]


def option_sets(item: QuestionCodings) -> Sets:
    return Sets([value for value in item.values if isinstance(value, tuple)])


def reference(item: QuestionCodings, variable: Variable) -> Majority:
    """The gold answer, or else the humans' majority. A unit with a tied vote has none."""
    voted_on = variable if item.question.type == "multiple" else whole(item)
    vote = majority(voted_on.of(item.humans))
    gold = voted_on.of(item.gold)
    if item.question.type == "open":
        return Majority(gold, np.zeros(len(gold), dtype=bool))
    share = applies(item)
    tied = (vote.tied | (share < 1)) & (share != 0) & (gold == MISSING)
    codes = np.where(gold != MISSING, gold, np.where(tied, MISSING, vote.codes))
    codes = np.where(share == 0, NOT_APPLICABLE, codes)
    return Majority(codes if voted_on is variable else variable.of(codes), tied)
