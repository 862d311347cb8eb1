"""Tables about single coders: each pair of them, and the rest without each one."""

from collections.abc import Iterator

import numpy as np

from intercoder.analysis.codings import Codings, QuestionCodings
from intercoder.analysis.comparisons import among
from intercoder.analysis.figures import Figure, Row, over_options, over_questions, rounded
from intercoder.analysis.metrics import ALPHA, alpha, cohen_kappas, overlapping_pairs
from intercoder.analysis.passages import UNITIZING_ALPHA, PassageAgreement
from intercoder.analysis.variables import headline
from intercoder.stats.paired import Crosstab
from intercoder.stats.resampling import Ints, Resamples
from intercoder.stats.scales import Variable

_FIGURE = ["value", "ci_low", "ci_high", "n_units", "n_missing", "note"]
PAIR_COLUMNS = ["question_id", "option_id", "coder", "other", "other_is_model", "metric", *_FIGURE]
LEAVE_OUT_COLUMNS = [
    "question_id",
    "coder_left_out",
    *_FIGURE[:3],
    "change",
    "change_ci_low",
    "change_ci_high",
    *_FIGURE[3:],
]


def pair_rows(codings: Codings, resamples: Resamples) -> Iterator[Row]:
    """Each pair of humans that shares units, and each human with each run."""
    for item in [] if codings.has_votes else _measured(codings):
        names = [*codings.coders, *item.runs]
        codes = np.column_stack([item.humans, *map(item.model, item.runs)])
        variables = headline(item)
        placed = item.passages and PassageAgreement(item.passages)
        for first, second in overlapping_pairs(codes):
            if first >= len(codings.coders):
                continue
            parts = {
                v.option_id: _pair_figures(v, codes[:, [first, second]], resamples)
                for v in variables
            }
            if "" not in parts:
                metrics = next(iter(parts.values()))
                parts = {
                    "": {m: over_options([p[m] for p in parts.values()]) for m in metrics}
                } | parts
            if placed:
                parts[""][UNITIZING_ALPHA] = placed.alpha_among([first, second], resamples)
            for option, figures in parts.items():
                for metric, figure in figures.items():
                    is_model = second >= len(codings.coders)
                    key = (item.question.id, option, names[first], names[second], is_model, metric)
                    yield dict(zip(PAIR_COLUMNS, key, strict=False)) | figure.cells()


def leave_one_out_rows(codings: Codings, resamples: Resamples) -> Iterator[Row]:
    """Alpha rises without a coder who strays from the rest."""
    items = _measured(codings)
    if len(codings.coders) < 3 or not items or codings.has_votes:
        return

    def alphas(without: list[int]) -> dict[str, Figure]:
        found = {}
        for item in items:
            if item.passages:
                rest = [number for number in range(len(codings.coders)) if number not in without]
                found[item.question.id] = PassageAgreement(item.passages).alpha_among(
                    rest, resamples
                )
                continue
            humans = np.delete(item.humans, without, axis=1)
            parts = [alpha(among(v.of(humans), v.scale), resamples) for v in headline(item)]
            found[item.question.id] = over_options(parts)
        return {"": over_questions(list(found.values()))} | found

    everyone = alphas([])
    without = [alphas([number]) for number in range(len(codings.coders))]
    for question, all_coders in everyone.items():
        for coder, figures in zip(codings.coders, without, strict=True):
            change = figures[question].estimate.minus(all_coders.estimate)
            low, high = change.interval or (None, None)
            yield {
                "question_id": question,
                "coder_left_out": coder,
                "change": rounded(change.value),
                "change_ci_low": rounded(low),
                "change_ci_high": rounded(high),
            } | figures[question].cells()


def _measured(codings: Codings) -> list[QuestionCodings]:
    return [item for item in codings.questions if item.is_measured]


def _pair_figures(variable: Variable, pair: Ints, resamples: Resamples) -> dict[str, Figure]:
    codes, scale = variable.of(pair), variable.scale
    rated = (codes >= 0).any(axis=1)
    table = among(codes, scale)
    agreement = table.agreement(resamples)
    found = {ALPHA: agreement.alpha(), "agreement": agreement.agreement()}
    if scale.level in ("nominal", "ordinal"):
        found |= cohen_kappas(Crosstab(codes, scale.size, resamples), ordered=scale.is_ordered)
    return {m: Figure(e, table.n_units, int(rated.sum()) - table.n_units) for m, e in found.items()}
