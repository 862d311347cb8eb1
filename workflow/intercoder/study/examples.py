"""Coded units that a run shows to its model, and how they are chosen."""

import statistics
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from intercoder.files import digest
from intercoder.formats.documents import Strict
from intercoder.study.answers import Answer, encode_answer
from intercoder.study.codebook import Question
from intercoder.study.ratings import Ratings
from intercoder.study.unit import MODEL_MARKS, Unit


class Example(Strict):
    text_id: str
    # As the model sees it, within its context.
    text: str
    # By question, as `encode_answer` writes them.
    answers: dict[str, str]


def settled_answers(
    text_id: str, questions: Iterable[Question], ratings: Ratings, gold: Ratings
) -> tuple[dict[str, str], bool]:
    """The adjudicated answers, or else those of most coders; and whether nobody dissented."""

    def votes(source: Ratings, question: Question) -> Counter[str]:
        given = (source.answers.get((question.id, coder), {}) for coder in source.coders)
        return Counter(encode_answer(own[text_id]) for own in given if text_id in own)

    answers, is_unanimous = {}, True
    for question in questions:
        coded = votes(ratings, question)
        counted = votes(gold, question) or coded
        is_unanimous &= len(coded) <= 1
        condition = question.ask_if
        if question.kind.is_span or (condition and condition.question not in answers):
            continue
        answers |= {question.id: cell for cell, n in counted.items() if n > counted.total() / 2}
    return answers, is_unanimous


def choose_examples(
    count: int,
    kept: Sequence[Example],
    units: Sequence[Unit],
    questions: Sequence[Question],
    ratings: Ratings,
    gold: Ratings,
) -> list[Example]:
    """`kept`, and as many more of `units` as make `count`, each adding the rarest answers."""
    middle = statistics.median([len(unit.text) for unit in units] or [0])
    waiting = []
    for unit in units:
        answers, is_unanimous = settled_answers(unit.id, questions, ratings, gold)
        example = Example(text_id=unit.id, text=unit.marked(MODEL_MARKS), answers=answers)
        if answers and unit.text.strip():
            # Among equals, clear cases go first, and short ones, which cost less in every request.
            waiting.append(((not is_unanimous, len(unit.text) > middle, digest(unit.id)), example))
    candidates = [example for _, example in sorted(waiting, key=lambda one: one[0])]
    chosen = list(kept[:count])
    while len(chosen) < count:
        taken = {one.text_id for one in chosen}, {one.text for one in chosen}
        candidates = [c for c in candidates if c.text_id not in taken[0] and c.text not in taken[1]]
        if not candidates:
            break
        shown = Counter(value for one in chosen for value in _values(one, questions))
        gains = [sum(0.1 ** shown[value] for value in _values(c, questions)) for c in candidates]
        chosen.append(candidates[gains.index(max(gains))])
    return chosen


def _values(example: Example, questions: Sequence[Question]) -> Iterator[tuple[str, Answer]]:
    for question in questions:
        if question.id in example.answers:
            answer = question.kind.decode(example.answers[question.id])
            for value in (answer or [""]) if isinstance(answer, tuple) else [answer]:
                yield question.id, value
