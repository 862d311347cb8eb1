"""Asks a run's codebook again with less of the text, or with its options in another order."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace

from intercoder.coding.asking import for_each
from intercoder.coding.coder import Coder
from intercoder.models.client import Client
from intercoder.study.answers import AnswerRow
from intercoder.study.codebook import Codebook, Question
from intercoder.study.study import Run
from intercoder.study.unit import Unit

FULL, NO_TEXT, CHANNEL, ROTATED = "full", "no_text", "channel", "rotated"
# An empty text would not be sent.
WITHHELD = "(The text is not shown.)"


@dataclass(frozen=True)
class Condition:
    kind: str
    channel: str = ""
    turn: int = 0


def turns_of(question: Question) -> int:
    return len(question.kind.other_orders())


def conditions_of(run: Run, texts: Sequence[Unit]) -> list[Condition]:
    channels = dict.fromkeys(name for text in texts for name in text.channels)
    turns = max(map(turns_of, run.codebook.questions))
    return [
        Condition(FULL),
        Condition(NO_TEXT),
        *(Condition(CHANNEL, name) for name in channels),
        *(Condition(ROTATED, turn=turn) for turn in range(1, turns + 1)),
    ]


def ask_under(
    conditions: Sequence[Condition],
    run: Run,
    texts: Sequence[Unit],
    client: Client,
    label: str | None = None,
) -> dict[Condition, list[AnswerRow]]:
    # Agreement on open answers is not audited, but dropping one would change a shared request.
    together = run.settings.ask == "together"
    kept = [q for q in run.codebook.questions if not q.kind.is_text or q.group or together]
    coders = {one: Coder(_altered(run, kept, one), client) for one in conditions if kept}
    tasks = list(itertools.product(coders, texts))
    coded = for_each(
        tasks,
        lambda task: coders[task[0]].code(_reduced(task[1], task[0])),
        [client],
        label,
        len(tasks),
    )
    rows: dict[Condition, list[AnswerRow]] = {one: [] for one in conditions}
    for (condition, _), own in zip(tasks, coded, strict=True):
        rows[condition] += own
    return rows


def _altered(run: Run, questions: Sequence[Question], condition: Condition) -> Run:
    """The full condition is asked twice, to show how many answers change for no reason."""
    turned = [reordered(question, condition.turn) for question in questions]
    return Run(
        settings=run.settings.model_copy(update={"repeats": 2 if condition.kind == FULL else 1}),
        codebook=Codebook(instructions=run.codebook.instructions, questions=turned),
        template=run.template,
        examples=run.examples,
    )


def reordered(question: Question, turn: int) -> Question:
    if not 0 < turn <= turns_of(question):
        return question
    options = question.kind.other_orders()[turn - 1]
    # Built anew, since a copy would keep the cached order of the options.
    return Question.model_validate(question.model_dump() | {"options": options})


def _reduced(text: Unit, condition: Condition) -> Unit:
    if condition.kind not in (NO_TEXT, CHANNEL):
        return text
    channels = {
        name: part if name == condition.channel else WITHHELD
        for name, part in text.channels.items()
    }
    shown = text.channels.get(condition.channel, "") if condition.kind == CHANNEL else WITHHELD
    return replace(text, text=shown, channels=channels)
