"""What is estimated: for each text, whether it is in a category, or its number."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from intercoder.analysis.codings import EXAMPLE, QuestionCodings
from intercoder.analysis.comparisons import human_means
from intercoder.analysis.filters import applies, voted_share
from intercoder.analysis.variables import options
from intercoder.stats.recalibration import cross_fitted
from intercoder.stats.resampling import Bools, Floats, Ints
from intercoder.stats.scales import MISSING, Variable

_MOST_UNANSWERED = 0.05


@dataclass(frozen=True)
class Quantity:
    """Each array covers the corpus, with NaN where there is no value."""

    question_id: str
    option_id: str
    is_share: bool
    human: Floats
    models: dict[str, Floats]
    # Where a run should have answered, and did not.
    failed: dict[str, Bools]
    # Why the human codes give no figure, and why they cannot correct the model's.
    obstacle: str = ""
    no_correction: str = ""
    # For the runs that give probabilities: those, and the answer where a text has none.
    likely: dict[str, Floats] = field(default_factory=dict)
    # For the runs with examples in their prompt: those, which count in none of their figures.
    shown: dict[str, Bools] = field(default_factory=dict)

    def recalibrated(self, documents: Ints | None) -> "Quantity":
        likely = {
            run: cross_fitted(self.human, self.models[run], stated, documents)
            for run, stated in self.likely.items()
        }
        return replace(self, likely=likely)

    def counted(self, run: str, texts: Ints) -> Ints:
        return texts[~self.shown[run][texts]] if run in self.shown else texts


def quantities(item: QuestionCodings, texts: int, only: str | None = None) -> Iterator[Quantity]:
    """One for a number, else one for each option or for the `only` one."""
    question = item.question
    failed = {run: codes[:, 0] == MISSING for run, codes in item.runs.items()}
    examples = {run: codes[:, 0] == EXAMPLE for run, codes in item.runs.items()}
    shown = {run: units for run, units in examples.items() if units.any()}
    if question.kind.is_number:
        numbers = np.append(np.array(item.values, dtype=np.float64), np.nan)
        models = {
            run: numbers[np.maximum(codes[:, 0], MISSING)] for run, codes in item.runs.items()
        }
        human = on_corpus(item, human_means(item), texts)
        reason = "a mean under a filter has no fixed set of texts to correct for"
        reason *= bool(question.ask_if)
        yield Quantity(question.id, "", False, human, models, failed, "", reason, {}, shown)
    for variable in options(item):
        if only in (None, option := variable.option_id):
            models = {run: _chosen(variable, codes[:, 0]) for run, codes in item.runs.items()}
            at = question.option_ids.index(option)
            likely = {
                run: np.where(np.isnan(stated[:, at]), models[run], stated[:, at])
                for run, stated in item.probabilities.items()
            }
            human = on_corpus(item, _human_share(item, variable), texts)
            obstacle = _unanswered(item)
            yield Quantity(
                question.id, option, True, human, models, failed, obstacle, "", likely, shown
            )


def on_corpus(item: QuestionCodings, on_rated: Floats, texts: int) -> Floats:
    values = np.full(texts, np.nan)
    values[item.rated] = on_rated
    return values


def _chosen(variable: Variable, codes: Ints) -> Floats:
    """A text that a filter rules out is not in the category."""
    unknown = (codes == MISSING) | (codes == EXAMPLE)
    return np.where(unknown, np.nan, np.maximum(variable.of(codes), 0))


def _human_share(item: QuestionCodings, variable: Variable) -> Floats:
    """1 or 0 by gold or majority. Tied answers share the text, so that no rule biases the total."""
    is_set = item.question.kind.is_set
    ballots = variable.of(item.humans) if is_set else item.humans
    voted = voted_share(ballots, _chosen(variable, item.humans))
    chosen = np.where(item.gold >= 0, _chosen(variable, item.gold), voted)
    share = applies(item)
    if item.parent and (answered := (share > 0) & ~np.isnan(chosen)).any():
        # Leaving out unanswered texts would give those that the filter rules out too much weight.
        chosen[np.isnan(chosen)] = np.average(chosen[answered], weights=share[answered])
    return np.where(share == 0, 0, share * chosen)


def _unanswered(item: QuestionCodings) -> str:
    passing = (applies(item) > 0) & bool(item.parent)
    lacking = passing & ~((item.humans >= 0).any(axis=1) | (item.gold >= 0))
    if lacking.sum() <= _MOST_UNANSWERED * passing.sum():
        return ""
    return f"{lacking.sum()} of the {passing.sum()} rated texts that pass the filter lack an answer"
