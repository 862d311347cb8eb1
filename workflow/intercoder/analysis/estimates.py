"""The rows of estimates.csv: each category's share of the corpus, three ways."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from intercoder.analysis.codings import NOT_APPLICABLE, Codings, QuestionCodings
from intercoder.analysis.comparisons import human_means
from intercoder.analysis.figures import Row, join_notes, rounded
from intercoder.analysis.variables import Variable, options
from intercoder.stats import proportions
from intercoder.stats.majority import leading
from intercoder.stats.proportions import Interval
from intercoder.stats.resampling import Floats, Ints, ratio
from intercoder.stats.scales import MISSING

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


@dataclass(frozen=True)
class Design:
    """How the humans' sample was drawn: for every text, NaN and -1 where it was not."""

    probability: Floats
    stratum: Ints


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
    members = {"": {"": np.arange(len(codings.text_ids))}} | {
        name: _members(values) for name, values in groups.items()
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


def _members(values: Sequence[str]) -> dict[str, Ints]:
    names, codes = np.unique(
        np.array([value or "(empty)" for value in values]), return_inverse=True
    )
    return {str(name): np.flatnonzero(codes == code) for code, name in enumerate(names)}


def _quantities(
    item: QuestionCodings, texts: int
) -> Iterator[tuple[str, Floats, dict[str, Floats]]]:
    """What the humans and each run say of every text: a share per option, or a number."""

    def on_corpus(on_rated: Floats) -> Floats:
        values = np.full(texts, np.nan)
        values[item.rated] = on_rated
        return values

    if item.question.type == "number":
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
    chosen = _chosen(variable, item.humans)
    if item.question.type == "multiple":
        ballots = np.nan_to_num(chosen, nan=MISSING).astype(np.int64)
    else:
        ballots = np.where(item.humans == NOT_APPLICABLE, len(item.values), item.humans)
    leads = leading(ballots)
    voted = ratio(np.where(leads, chosen, 0).sum(axis=1), leads.sum(axis=1).astype(np.float64))
    return np.where(item.gold == MISSING, voted, _chosen(variable, item.gold))


class _Estimator:
    def __init__(self, item: QuestionCodings, human: Floats, design: Design | None) -> None:
        self._share = item.question.type != "number"
        self._human = human
        self._probability: Floats | None = None
        self._basis = "assumes that the human-coded texts are a random sample"
        self._obstacle = ""
        if design:
            self._use(design)
        if item.question.ask_if and not self._share:
            self._obstacle = "a mean under a filter has no fixed set of texts to be corrected for"

    def _use(self, design: Design) -> None:
        """Sampled texts that are not coded yet lower their stratum's probability."""
        sampled = design.stratum >= 0
        self._human = np.where(sampled, self._human, np.nan)
        coded = ~np.isnan(self._human[sampled])
        coded_share = np.bincount(design.stratum[sampled], coded) / np.bincount(
            design.stratum[sampled]
        )
        self._probability = design.probability * coded_share[design.stratum]
        self._basis = "uses the recorded inclusion probabilities"
        if not coded_share.all():
            self._obstacle = "a stratum of the sample has no coded text yet"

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
        if self._obstacle and (method == "corrected" or self._probability is not None):
            return result(None, f"undefined: {self._obstacle}")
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
