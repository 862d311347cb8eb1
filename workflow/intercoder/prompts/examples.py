"""Coded units as a passage of the prompt."""

import re
from collections.abc import Sequence

from intercoder.files import digest
from intercoder.prompts.message import Slotted
from intercoder.study.codebook import Question
from intercoder.study.examples import Example

_TAG = re.compile(r"<(/?example)>", re.IGNORECASE)


def describe_examples(examples: Sequence[Example], questions: Sequence[Question]) -> str:
    """Empty if no example answers these questions."""
    passages = []
    # In no meaningful order, since models lean towards the last example.
    for example in sorted(examples, key=lambda one: digest(["order", one.text_id])):
        answered = [one for one in questions if one.id in example.answers]
        lines = [f"{one.name}: {_in_words(one, example.answers[one.id])}" for one in answered]
        if lines:
            text = _TAG.sub(r"[\1]", example.text)
            passages.append("\n".join(["<example>", text, "</example>", *lines]))
    heading = "## Examples\nThe coders gave these answers to other texts."
    return "\n\n".join([heading, *passages]) if passages else ""


def with_examples(prompt: tuple[Slotted, ...], passage: str) -> tuple[Slotted, ...]:
    """Before the message that holds the text, so that providers can cache the examples too."""
    at = next((n for n, (_, pieces) in enumerate(prompt) if None in pieces), len(prompt) - 1)
    if at and prompt[at - 1][0] != "assistant":
        role, pieces = prompt[at - 1]
        return (*prompt[: at - 1], (role, (*pieces, f"\n\n{passage}")), *prompt[at:])
    role, pieces = prompt[at]
    return (*prompt[:at], (role, (f"{passage}\n\n", *pieces)), *prompt[at + 1 :])


def _in_words(question: Question, cell: str) -> str:
    if not question.has_options:
        return cell
    answer = question.kind.decode(cell)
    chosen = answer if isinstance(answer, tuple) else (answer,)
    return "; ".join(option.name for option in question.options if option.id in chosen) or "(none)"
