"""Weighs the alternative annotator test with what that test cannot see."""

from dataclasses import dataclass
from typing import Literal

from intercoder.analysis.figures import TENTATIVE
from intercoder.stats.alt_test import MIN_DOCUMENTS, MIN_UNITS, AltTestResult
from intercoder.stats.resampling import Estimate

Verdict = Literal["yes", "with_caution", "undecided", "no"]

FEW_FAILURES, TOO_MANY_FAILURES = 0.05, 0.2
COMMONEST = "always giving the most common answer"
_OPENING: dict[Verdict, str] = {
    "yes": "The model can stand in for a coder.",
    "with_caution": "The model may stand in for a coder, with caution.",
    "undecided": "These data cannot show that the model can stand in for a coder.",
    "no": "The model cannot stand in for a coder.",
}


@dataclass(frozen=True)
class Evidence:
    test: AltTestResult
    human_alpha: Estimate
    model_alpha: Estimate
    lead_over_baseline: Estimate
    failed_share: float
    # The name of the question that filters this one, and the verdict on it.
    filter: tuple[str, Verdict] | None = None
    baseline: str = COMMONEST


Finding = tuple[Verdict, str]


def verdict(evidence: Evidence) -> Finding:
    """The least favourable finding decides; the explanation gives them all, worst first."""
    checks = (_test, _baseline, _humans, _model, _failures, _filter)
    findings = [finding for check in checks if (finding := check(evidence))]
    findings.sort(key=lambda finding: -list(_OPENING).index(finding[0]))
    worst = findings[0][0]
    return worst, " ".join([_OPENING[worst], *(sentence for _, sentence in findings)])


def _test(evidence: Evidence) -> Finding:
    test = evidence.test
    tested = len(test.coders)
    if tested < 2:
        counts = [*sorted(test.units_per_coder, reverse=True), 0, 0]
        if counts[1] >= MIN_UNITS:
            return "undecided", (
                f"The replacement test needs 2 coders whose texts come from {MIN_DOCUMENTS} "
                "documents or more: have more documents coded twice."
            )
        return "undecided", (
            f"The replacement test needs at least 2 coders (3 are better), each with {MIN_UNITS} "
            f"texts that the model and another coder also rated. The two busiest have {counts[0]} "
            f"and {counts[1]}: have {MIN_UNITS - counts[1]} more coded twice."
        )
    won = sum(coder.rejected for coder in test.coders)
    result = (
        f"the replacement test, in which it was shown to be as good as {won} of {tested} coders"
    )
    if not test.passed:
        return "no", f"It fails {result}."
    if tested == 2:
        return "with_caution", f"It passes {result}, but the test is meant for 3 or more."
    return "yes", f"It passes {result}."


def _baseline(evidence: Evidence) -> Finding | None:
    lead, alpha = evidence.lead_over_baseline, evidence.model_alpha.value
    if lead.value is None:
        return None
    if alpha is None:
        return "undecided", "The answers do not vary enough to tell it from a constant answer."
    if lead.value <= 1e-9 or alpha <= 0:
        return "no", f"It does no better than {evidence.baseline}."
    if lead.interval and lead.interval[0] <= 0:
        return "with_caution", f"Its lead over {evidence.baseline} may be chance."
    return None


def _humans(evidence: Evidence) -> Finding | None:
    alpha = evidence.human_alpha.value
    if alpha is None:
        return (
            "undecided",
            f"The coders' own reliability is undefined: {evidence.human_alpha.reason}.",
        )
    if alpha < TENTATIVE:
        return "undecided", (
            f"The coders agree too little with each other (alpha {alpha:.2f}, below {TENTATIVE}) "
            "to be a yardstick: sharpen the question or train them first."
        )
    return None


def _model(evidence: Evidence) -> Finding | None:
    model, humans = evidence.model_alpha, evidence.human_alpha.value
    if model.value is None:
        return None
    beside = "" if humans is None else f", against {humans:.2f} among themselves"
    sentence = f"It agrees with the coders at alpha {model.value:.2f}{beside}"
    if model.value >= TENTATIVE or humans is None or humans < TENTATIVE:
        return "yes", f"{sentence}."
    highest = model.interval[1] if model.interval else model.value
    return (
        "no" if highest < TENTATIVE else "with_caution",
        f"{sentence}; the usual minimum is {TENTATIVE}.",
    )


def _filter(evidence: Evidence) -> Finding | None:
    if not evidence.filter or evidence.filter[1] == "yes":
        return None
    name, inherited = evidence.filter
    return inherited, (
        f'Its own answer to "{name}" decides where it is asked this, so the verdict can be no '
        "better than on that question."
    )


def _failures(evidence: Evidence) -> Finding | None:
    share = evidence.failed_share
    if not share:
        return None
    level: Verdict = (
        "no" if share > TOO_MANY_FAILURES else "with_caution" if share > FEW_FAILURES else "yes"
    )
    return (
        level,
        f"It gave no usable answer on {share:.1%} of the texts, which these figures leave out.",
    )
