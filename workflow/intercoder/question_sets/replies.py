"""From a model's reply to a choice, or to a question that it wrote."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from intercoder.formats.names import tidy
from intercoder.prompts.parse import json_object, without_thinking
from intercoder.prompts.schema import strict_object
from intercoder.question_sets.items import LETTERS, bare, encodable, names_a_position

_LEAD_IN = re.compile(r"^(the )?(correct |best |final )?(answer|choice|option)\b( is)?[:\s]*", re.I)
_LETTER = re.compile(r"[(\[]?([A-Za-z])(?:[)\]]?\.?|(?:[)\].:]+\s|\s-\s|\n)\s*(.*))", re.DOTALL)
_SECOND_LETTER = re.compile(r"(^|\n|\b(or|and) )\(?[A-Z]([).]\s|\)?\.?$)")
_OWN_LABEL = re.compile(r"\(?[A-E]\)\s+")


def read_choice(reply: str, choices: Sequence[str]) -> int | None:
    """A letter or a choice's words, in JSON or plain. None unless it names exactly one choice."""
    body = without_thinking(reply)
    given = json_object(body)
    value = body if given is None else {k.lower(): v for k, v in given.items()}.get("answer")
    if not isinstance(value, str):
        return None
    value = value.replace("**", "").strip(" \n\"'`")
    for candidate in (value, _LEAD_IN.sub("", value).strip(" \"'`")):
        labelled = _LETTER.fullmatch(candidate)
        index = LETTERS.index(labelled[1].upper()) if labelled else len(choices)
        rest = labelled[2] or "" if labelled else ""
        if index < len(choices) and not rest:
            return index
        if (named := _by_words(candidate, choices)) is not None:
            return named
        if index < len(choices):
            named = _by_words(rest, choices)
            if named is not None:
                return index if choices[named] == choices[index] else None
            return None if _SECOND_LETTER.search(rest) else index
    return None


def _by_words(words: str, choices: Sequence[str]) -> int | None:
    matches = {c: n for n, c in enumerate(choices) if bare(c) == bare(words) != ""}
    return next(iter(matches.values())) if len(matches) == 1 else None


class Malformed(ValueError):
    """The message says what is wrong with something that a model wrote."""


@dataclass(frozen=True)
class Draft:
    """The writer names the key by its words, so that its position is ours to choose."""

    question: str
    key: str
    distractors: tuple[str, ...]
    rationale: str

    def choices(self, position: int) -> tuple[str, ...]:
        return (*self.distractors[:position], self.key, *self.distractors[position:])


def draft_schema() -> dict[str, Any]:
    text = {"type": "string"}
    return strict_object(
        {
            "question": text,
            "correct_answer": text,
            "wrong_answers": {"type": "array", "items": text},
            "rationale": text,
        }
    )


def read_object(reply: str) -> dict[str, Any]:
    given = json_object(reply)
    if given is None:
        raise Malformed("the reply is not one JSON object")
    return given


def read_words(value: object, name: str) -> str:
    if isinstance(value, bool) or not isinstance(value, str | int | float) or not bare(str(value)):
        raise Malformed(f"`{name}` is missing or empty")
    return tidy(encodable(str(value)))


def read_draft(given: object, choices: int) -> Draft:
    if not isinstance(given, dict):
        raise Malformed("the question is not a JSON object")
    question, key, rationale = (
        read_words(given.get(name), name) for name in ("question", "correct_answer", "rationale")
    )
    wrong = given.get("wrong_answers")
    if not isinstance(wrong, list) or len(wrong) != choices - 1:
        raise Malformed(f"`wrong_answers` must list exactly {choices - 1} answers")
    answers = [key, *(read_words(answer, "wrong_answers") for answer in wrong)]
    if len(set(map(bare, answers))) < choices:
        raise Malformed("two answers are the same")
    if any(names_a_position(answer) or _OWN_LABEL.match(answer) for answer in answers):
        raise Malformed("an answer carries a letter, or refers to the position of others")
    return Draft(question, key, tuple(answers[1:]), rationale)
