"""From a reply's text to answers. Nothing that is off the codebook becomes a code."""

import json
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from intercoder.study.codebook import Answer, Question
from intercoder.study.names import Lookup, excerpt, parse_number

_THINKING_END = re.compile(r"</(?:think|thinking|thought|reasoning)>", re.IGNORECASE)
_THINKING_START = re.compile(r"\s*<(?:think|thinking|thought|reasoning)>", re.IGNORECASE)
_FENCE = re.compile(r"```[\w-]*\n(.*)```", re.DOTALL)
NOTHING_CHOSEN = "no option is chosen"
# Stands for a key that a reply gives twice, with different values.
_CONTRADICTION = object()


@dataclass(frozen=True)
class Parsed:
    status: str
    answer: Answer | None = None
    detail: str = ""
    # Names in the reply that the codebook lacks.
    unmatched_options: tuple[str, ...] = ()
    unmatched_questions: tuple[str, ...] = ()
    reason: str = ""
    quote: str = ""


def without_thinking(reply: str) -> str:
    if reply.lstrip().startswith("{") and _decode(reply) is not None:
        return reply.strip()
    # Some chat templates open the block themselves, so only its end is in the reply.
    answer = _THINKING_END.split(reply)[-1]
    return "" if _THINKING_START.match(answer) else answer.strip()


def json_object(reply: str) -> dict[str, Any] | None:
    """The reply's one JSON object, whatever fence or sentence stands around it."""
    body = without_thinking(reply)
    return _decode(body[body.find("{") : body.rfind("}") + 1])


def parse_reply(
    reply: str, questions: Sequence[Question], *, plain: bool = False, partial: bool = False
) -> dict[str, Parsed]:
    """With `partial`, known options count even beside unknown ones."""
    body = without_thinking(reply)
    given = json_object(body)
    if not body or given == {}:
        return {question.id: Parsed("empty", detail="the reply is empty") for question in questions}
    if given is None and plain:
        given = _plain_text(body, questions)
    if given is None:
        failure = Parsed("invalid", detail=f"not a JSON object: {excerpt(body)}")
        return {question.id: failure for question in questions}

    ids = Lookup((question.name, question.id) for question in questions)
    strangers = tuple(name for name in given if ids.get(name) is None)
    values = _merge_repeats([(ids.get(name) or "", value) for name, value in given.items()])
    parsed = {
        question.id: _with_evidence(question, values[question.id], partial)
        if question.id in values
        else Parsed("invalid", detail="the reply does not answer this question")
        for question in questions
    }
    first = questions[0].id
    return parsed | {first: replace(parsed[first], unmatched_questions=strangers)}


def _merge_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    merged: dict[str, Any] = {}
    for key, value in pairs:
        merged[key] = value if merged.get(key, value) == value else _CONTRADICTION
    return merged


def _decode(text: str) -> dict[str, Any] | None:
    try:
        value = json.loads(text, object_pairs_hook=_merge_repeats, strict=False)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def _plain_text(body: str, questions: Sequence[Question]) -> dict[str, Any]:
    fenced = _FENCE.fullmatch(body)
    body = fenced[1].strip() if fenced else body
    lines = [body] if len(questions) == 1 else body.splitlines()
    pairs = []
    for question in questions:
        label = re.compile(rf"[\s*#-]*{re.escape(question.name)}\**\s*:\**", re.IGNORECASE)
        for line in lines:
            labelled = None if question.id_by_name.get(line) else label.match(line)
            if labelled or len(questions) == 1:
                value = line[labelled.end() :].strip() if labelled else line
                pairs.append((question.name, _plain_value(question, value)))
    return _merge_repeats(pairs)


def _plain_value(question: Question, value: str) -> Any:
    def bare(name: str) -> str:
        return (
            name if question.id_by_name.get(name) else name.rstrip(" .").strip(" \"'*`").rstrip(".")
        )

    if question.type == "open" or not value:
        return value
    if question.type == "number":
        return value.rstrip(".")
    if question.type != "multiple" or question.id_by_name.get(value):
        return bare(value)
    return [] if bare(value) == "[]" else [bare(n) for n in re.split("[;\n]", value) if n.strip()]


def _with_evidence(question: Question, value: Any, partial: bool) -> Parsed:
    if not (isinstance(value, dict) and "answer" in value):
        return _answer(question, value, partial)
    evidence = {key: text for key in ("reason", "quote") if isinstance(text := value.get(key), str)}
    parsed = _answer(question, value["answer"], partial)
    return replace(parsed, reason=evidence.get("reason", ""), quote=evidence.get("quote", ""))


def _answer(question: Question, value: Any, partial: bool) -> Parsed:
    if value is _CONTRADICTION:
        return Parsed("invalid", detail="the reply gives two different answers")
    if value is None or (isinstance(value, str) and not value.strip()):
        return Parsed("empty", detail="the answer is empty")
    if question.has_options:
        return _choice(question, value if isinstance(value, list) else [value], partial)
    if isinstance(value, bool | list | dict):
        return Parsed("invalid", detail=f"not a plain answer: {excerpt(_as_name(value))}")
    if question.type == "open":
        return Parsed("ok", str(value).strip())
    try:
        number = parse_number(value) if isinstance(value, str) else float(value)
    except (ValueError, OverflowError) as error:
        return Parsed("invalid", detail=str(error))
    complaint = question.out_of_bounds(number) if math.isfinite(number) else "not a finite number"
    return Parsed("invalid", detail=complaint) if complaint else Parsed("ok", number)


def _as_name(value: Any) -> str:
    return (
        value
        if isinstance(value, str)
        else json.dumps(value, ensure_ascii=False, default=lambda _: "?")
    )


def _choice(question: Question, values: list[Any], partial: bool) -> Parsed:
    found = {name: question.id_by_name.get(name) for name in map(_as_name, values)}
    unknown = tuple(name for name, option in found.items() if option is None)
    chosen = tuple(dict.fromkeys(filter(None, found.values())))
    detail = f"not in the codebook: {excerpt(', '.join(unknown), 200)}" if unknown else ""
    if unknown and not (partial and chosen):
        return Parsed("invalid", detail=detail, unmatched_options=unknown)
    if not chosen and not (question.type == "multiple" and question.allow_none):
        return Parsed("empty", detail=NOTHING_CHOSEN)
    if question.type != "multiple" and len(chosen) > 1:
        return Parsed("invalid", detail=f"{len(chosen)} options are chosen where one is allowed")
    return Parsed("ok", chosen if question.type == "multiple" else chosen[0], detail, unknown)
