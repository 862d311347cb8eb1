"""From each round's answers as typed to the answers that count under today's codebook."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping

from intercoder.errors import count_of
from intercoder.formats.names import some_of
from intercoder.study.answers import Answer
from intercoder.study.codebook import Codebook, Question
from intercoder.study.passages import Passages
from intercoder.study.ratings import Ratings, Recoded

# (question, coder) -> text -> answer
Answers = dict[tuple[str, str], dict[str, Answer]]


def settle(
    rounds: Mapping[int, Answers],
    coders: Mapping[str, str],
    codebook: Codebook,
    warn: Callable[[str], None],
) -> Ratings:
    """Each coder's latest answer, with merged and retired options and filters applied."""
    latest: Answers = {}
    for number in sorted(rounds):
        for key, given in rounds[number].items():
            latest[key] = latest[key] | given if key in latest else given
    ratings = _under(codebook, latest, coders, warn)
    ratings.recoded = _recodings(rounds, codebook)
    retired = Counter((one.question, one.option) for one in ratings.recoded if one.into is None)
    for (question, option), count in retired.items():
        warn(f'left out {count_of(count, "rating")} of the retired "{option}" of "{question}".')
    if len(rounds) > 1:
        for number, answers in sorted(rounds.items()):
            active = {coder for _, coder in answers}
            own = {coder: label for coder, label in coders.items() if coder in active}
            ratings.rounds[number] = _under(codebook, answers, own, lambda _: None)
        _report_mixed_rounds(rounds, ratings, warn)
    return ratings


def under_present_options(question: Question, answer: Answer) -> Answer | None:
    """None where the one option chosen is retired."""

    def present(option: str) -> str | None:
        return question.successors.get(option, option)

    if isinstance(answer, Passages):
        kept = (
            span._replace(option_id=option)
            for span in answer.spans
            if (option := present(span.option_id))
        )
        return Passages(kept, answer.length)
    if isinstance(answer, tuple):
        return question.selection(filter(None, map(present, answer)))
    return present(answer) if isinstance(answer, str) else answer


def _under(
    codebook: Codebook, typed: Answers, coders: Mapping[str, str], warn: Callable[[str], None]
) -> Ratings:
    ratings = Ratings(dict(sorted(coders.items())), dict(typed))
    for (question_id, coder), given in typed.items():
        if (question := codebook.by_id[question_id]).former_options:
            now = ((text, under_present_options(question, one)) for text, one in given.items())
            ratings.answers[question_id, coder] = {k: one for k, one in now if one is not None}
    _apply_filters(ratings, codebook, warn)
    return ratings


def _recodings(rounds: Mapping[int, Answers], codebook: Codebook) -> list[Recoded]:
    return sorted(
        Recoded(text, coder, question, number, option, successors[option])
        for number, answers in rounds.items()
        for (question, coder), given in answers.items()
        if (successors := codebook.by_id[question].successors)
        for text, answer in given.items()
        for option in (answer if isinstance(answer, tuple) else [str(answer)])
        if option in successors
    )


def _apply_filters(ratings: Ratings, codebook: Codebook, warn: Callable[[str], None]) -> None:
    for question in codebook.questions:
        if (condition := question.ask_if) is None:
            continue
        for coder in ratings.coders:
            parent = ratings.answers.get((condition.question, coder), {})
            ruled_out = {text for text, answer in parent.items() if not condition.met_by(answer)}
            ruled_out |= ratings.not_applicable.get((condition.question, coder), set())
            ratings.not_applicable[question.id, coder] = ruled_out
            if (given := ratings.answers.get((question.id, coder))) is None:
                continue
            kept = {text: one for text, one in given.items() if text not in ruled_out}
            ratings.answers[question.id, coder] = kept
            stray = sorted(text for text in given.keys() & ruled_out if not _is_none(given[text]))
            if stray:
                warn(
                    f'left out {count_of(len(stray), "answer")} of {coder} to "{question.id}", '
                    f'which their answer to "{condition.question}" rules out, as on "{stray[0]}".'
                )


def _is_none(answer: Answer) -> bool:
    return isinstance(answer, tuple) and not answer


def _report_mixed_rounds(
    rounds: Mapping[int, Answers], ratings: Ratings, warn: Callable[[str], None]
) -> None:
    # (question, text) -> coder -> their latest round
    last: dict[tuple[str, str], dict[str, int]] = defaultdict(dict)
    for number in sorted(rounds):
        for (question, coder), given in rounds[number].items():
            for text in given.keys() & ratings.answers[question, coder].keys():
                last[question, text][coder] = number
    behind: dict[str, set[str]] = defaultdict(set)
    for (_, text), by_coder in last.items():
        for coder, number in by_coder.items():
            if number < max(by_coder.values()):
                behind[coder].add(text)
    for coder, texts in sorted(behind.items()):
        warn(
            f"{coder} has not coded {count_of(len(texts), 'text')} again, as others have: "
            f"{some_of(sorted(texts))}. Their earlier answers count beside the others' later ones."
        )
