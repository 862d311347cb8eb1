"""The rows of estimates.csv: each category's share of the corpus, three ways."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from intercoder.analysis.codings import Codings, QuestionCodings
from intercoder.analysis.comparisons import human_means
from intercoder.analysis.design import Design
from intercoder.analysis.figures import Row, join_notes, rounded
from intercoder.analysis.filters import applies, voted_share
from intercoder.analysis.variables import options
from intercoder.stats import proportions
from intercoder.stats.proportions import Interval
from intercoder.stats.resampling import Floats, Ints
from intercoder.stats.scales import MISSING, Variable

COLUMNS = [
    "run",
    "question_id",
    "option_id",
    "group_by",
    "group",
    "versus",
    "method",
    "estimate",
    "ci_low",
    "ci_high",
    "n_texts",
    "n_human",
    "n_missing",
    "note",
]
MIN_HUMAN_CODED = 10
_ALL_PAIRS_UP_TO = 6
_MOST_UNANSWERED = 0.05


@dataclass(frozen=True)
class _Result:
    interval: Interval | None
    n_texts: int
    n_human: int
    n_missing: int
    note: str


def estimate_rows(
    codings: Codings, groups: Mapping[str, Sequence[str]], design: Design | None
) -> Iterator[Row]:
    """`groups` holds, for each metadata column, every text's value."""
    corpus = np.flatnonzero(codings.has_content)
    members = {"": {"": corpus}} | {
        name: _members(values, corpus) for name, values in groups.items()
    }
    for item in codings.questions:
        for option, human, models in _quantities(item, len(codings.text_ids)):
            estimator = _Estimator(item, human, design)
            methods = [("", "humans")] if len(item.rated) else []
            methods += [
                (run, m)
                for run in models
                for m in ("model", "corrected")[: 1 + bool(len(item.rated))]
            ]
            for (run, method), (column, texts_of) in itertools.product(methods, members.items()):
                results = {
                    g: estimator.estimate(method, models.get(run), texts)
                    for g, texts in texts_of.items()
                }
                for group, versus, result in _with_differences(results):
                    key = (run, item.question.id, option, column, group, versus, method)
                    yield dict(zip(COLUMNS, (*key, *_cells(result)), strict=True))


def _members(values: Sequence[str], corpus: Ints) -> dict[str, Ints]:
    names, codes = np.unique(
        np.array([value or "(empty)" for value in values])[corpus], return_inverse=True
    )
    return {str(name): corpus[codes == code] for code, name in enumerate(names)}


def _quantities(
    item: QuestionCodings, texts: int
) -> Iterator[tuple[str, Floats, dict[str, Floats]]]:
    """What the humans and each run say of every text: a share per option, or a number."""

    def on_corpus(on_rated: Floats) -> Floats:
        values = np.full(texts, np.nan)
        values[item.rated] = on_rated
        return values

    if item.question.kind.is_number:
        numbers = np.append(np.array(item.values, dtype=np.float64), np.nan)
        models = {
            run: numbers[np.maximum(codes[:, 0], MISSING)] for run, codes in item.runs.items()
        }
        yield "", on_corpus(human_means(item)), models
    for variable in options(item):
        models = {run: _chosen(variable, codes[:, 0]) for run, codes in item.runs.items()}
        yield variable.option_id, on_corpus(_human_share(item, variable)), models


def _chosen(variable: Variable, codes: Ints) -> Floats:
    """A text that a filter rules out is not in the category."""
    return np.where(codes == MISSING, np.nan, np.maximum(variable.of(codes), 0))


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


def _unanswered(item: QuestionCodings) -> tuple[int, int]:
    """Of the rated texts that pass a filter: how many lack an answer, and how many there are."""
    passing = (applies(item) > 0) & bool(item.parent)
    answered = (item.humans >= 0).any(axis=1) | (item.gold >= 0)
    return int((passing & ~answered).sum()), int(passing.sum())


class _Estimator:
    def __init__(self, item: QuestionCodings, human: Floats, design: Design | None) -> None:
        self._share = not item.question.kind.is_number
        self._human = human
        self._probability: Floats | None = None
        self._basis = "assumes that the human-coded texts are a random sample"
        # Why the corrected figure is undefined, and why the humans' is too.
        self._no_correction = self._obstacle = ""
        if design:
            self._human = np.where(design.stratum >= 0, human, np.nan)
            self._probability, self._basis, self._obstacle = design.in_effect(self._human)
        if item.question.ask_if and not self._share:
            self._no_correction = "a mean under a filter has no fixed set of texts to correct for"
        lacking, passing = _unanswered(item)
        if self._share and lacking > _MOST_UNANSWERED * passing:
            self._obstacle = (
                f"{lacking} of the {passing} rated texts that pass the filter lack an answer"
            )

    def estimate(self, method: str, model: Floats | None, texts: Ints) -> _Result:
        human = self._human[texts]
        coded = ~np.isnan(human)
        answers = human if model is None else model[texts]
        answered = ~np.isnan(answers)
        missing = 0 if model is None else int((~answered).sum())

        def result(interval: Interval | None, *notes: str) -> _Result:
            note = join_notes(*notes, interval.note if interval else "")
            return _Result(interval, len(texts), int(coded.sum()), missing, note)

        if answered.sum() < 2:
            return result(None, "undefined: fewer than two texts have an answer")
        if method == "model":
            return result(
                proportions.plain(answers[answered], share=self._share),
                "biased by the model's errors",
            )
        if obstacle := self._obstacle or (method == "corrected" and self._no_correction):
            return result(None, f"undefined: {obstacle}")
        probability = None if self._probability is None else self._probability[texts]
        if method == "humans" or coded.all():
            weights = None if probability is None else 1 / probability[coded]
            basis = "every text is human-coded" if coded.all() else self._basis
            return result(
                proportions.plain(human[coded], share=self._share, weights=weights), basis
            )
        if coded.sum() < MIN_HUMAN_CODED:
            return result(None, f"undefined: needs {MIN_HUMAN_CODED} human-coded texts")
        # Any constant keeps the correction unbiased, where dropping the texts would not.
        filled = np.where(answered, answers, answers[answered].mean())
        if probability is None:
            interval = proportions.prediction_powered(human, filled, share=self._share)
        else:
            interval = proportions.design_based(human, filled, probability, share=self._share)
        return result(interval, self._basis)


def _with_differences(results: dict[str, _Result]) -> Iterator[tuple[str, str, _Result]]:
    """Each group, then each pair of groups; with many groups, each against the largest."""
    for group, result in results.items():
        yield group, "", result
    largest = max(results, key=lambda group: results[group].n_texts, default="")
    pairs = list(itertools.combinations(results, 2))
    if len(results) > _ALL_PAIRS_UP_TO:
        pairs = [(group, largest) for group in results if group != largest]
    for group, versus in pairs:
        a, b = results[group], results[versus]
        gap = proportions.difference(a.interval, b.interval) if a.interval and b.interval else None
        note = join_notes(*a.note.split("; "), *b.note.split("; "))
        yield (
            group,
            versus,
            _Result(
                gap, a.n_texts + b.n_texts, a.n_human + b.n_human, a.n_missing + b.n_missing, note
            ),
        )


def _cells(result: _Result) -> tuple[object, ...]:
    interval = result.interval
    numbers = (interval.estimate, interval.low, interval.high) if interval else (None,) * 3
    return *map(rounded, numbers), result.n_texts, result.n_human, result.n_missing, result.note
