"""Has the writer pick the templates that suit a text, and write questions from them."""

import asyncio
import difflib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from intercoder.formats.names import Lookup
from intercoder.prompts.schema import strict_object
from intercoder.question_sets.items import LETTERS, Item, bare, seeded, split_of
from intercoder.question_sets.replies import Draft, Malformed, draft_schema, read_draft, read_object
from intercoder.question_sets.roles import OK, OPEN, Outcome, Role, Roles
from intercoder.question_sets.templates import Template

CHOICES = 5
_PER_REQUEST = 8
# Rejected questions are replaced until this many times the wanted number has been asked for.
_MOST_ASKED = 2
_NEARLY_THE_SAME = 0.9


class Rejection(NamedTuple):
    template: str
    # "malformed", "duplicate", or the status of a request that failed.
    reason: str
    detail: str
    question: str = ""


@dataclass
class Generated:
    templates: list[str] = field(default_factory=list)
    items: list[Item] = field(default_factory=list)
    rejections: list[Rejection] = field(default_factory=list)


async def generate(
    text_id: str, text: str, templates: Sequence[Template], roles: Roles, seed: int
) -> Generated:
    """No request depends on any other text."""
    settings, writer = roles.settings, roles["writer"]
    picked = await _pick(text, templates, settings.templates_per_text, writer)
    if not picked.value:
        return Generated(rejections=[Rejection("", picked.status, picked.detail)])
    found = Generated([template.name for template in picked.value])
    drafts = await _write(text, picked.value, settings.questions_per_text, writer, found.rejections)
    positions = balanced_positions(len(drafts), seed, text_id)
    found.items = [
        Item(
            f"{text_id}_{number}",
            text_id,
            draft.question,
            draft.choices(position),
            position,
            template.category,
            split_of(text_id, settings.test_share, seed),
            draft.rationale,
            template.name,
        )
        for number, ((template, draft), position) in enumerate(
            zip(drafts, positions, strict=True), 1
        )
    ]
    return found


def balanced_positions(count: int, seed: int, text_id: str) -> list[int]:
    """Every five questions of a text have their keys in five different places."""
    random = seeded("positions", seed, text_id)
    blocks = (random.sample(range(CHOICES), CHOICES) for _ in range(0, count, CHOICES))
    return [position for block in blocks for position in block][:count]


async def _pick(
    text: str, templates: Sequence[Template], count: int, writer: Role
) -> Outcome[list[Template]]:
    if writer.is_local:
        return await _pick_by_score(text, templates, count, writer)
    by_name = Lookup((template.name, template) for template in templates)

    def read(reply: str) -> list[Template]:
        names = read_object(reply).get("templates")
        named = (by_name.get(str(name)) for name in (names if isinstance(names, list) else ()))
        if not (known := list(dict.fromkeys(filter(None, named)))):
            raise Malformed("the writer picked none of the templates")
        return known[:count]

    name = {"type": "string", "enum": [template.name for template in templates]}
    schema = strict_object({"templates": {"type": "array", "items": name}})
    prompt = writer.prompt("pick", text, templates=templates, count=count)
    return await writer.write(prompt, schema, read)


async def _pick_by_score(
    text: str, templates: Sequence[Template], count: int, writer: Role
) -> Outcome[list[Template]]:
    scores: list[float] = []
    for start in range(0, len(templates), len(LETTERS)):
        shown = templates[start : start + len(LETTERS)]
        prompt = writer.prompt("pick", text, templates=shown, count=count)
        reply = await writer.score(prompt, LETTERS[: len(shown)])
        if reply.status != OK:
            return Outcome(reply.status, detail=reply.detail)
        scores += reply.scores
    best = sorted(range(len(templates)), key=lambda number: -scores[number])[:count]
    return Outcome(OK, [templates[number] for number in best])


async def _write(
    text: str, templates: list[Template], wanted: int, writer: Role, rejections: list[Rejection]
) -> list[tuple[Template, Draft]]:
    """Asks in passes, each of which shows the writer what it has written so far."""
    kept: list[tuple[Template, Draft]] = []
    per_pass = len(templates) * (1 if writer.is_local else _PER_REQUEST)
    asked = 0
    while (missing := min(wanted - len(kept), _MOST_ASKED * wanted - asked, per_pass)) > 0:
        shares = Counter(templates[(asked + n) % len(templates)] for n in range(missing))
        asked += missing
        written = [draft.question for _, draft in kept]
        replies = await asyncio.gather(
            *(_ask(text, template, n, written, writer) for template, n in shares.items())
        )
        for (template, count), reply in zip(shares.items(), replies, strict=True):
            if reply.value is None:
                reason = "malformed" if reply.status == "invalid" else reply.status
                rejections.append(Rejection(template.name, reason, reply.detail))
            for given in (reply.value or [])[:count]:
                sifted = _sift(given, template, [draft for _, draft in kept])
                if isinstance(sifted, Draft):
                    kept.append((template, sifted))
                else:
                    rejections.append(sifted)
        # Going on past an open request would pay for a pass that the next run cannot use.
        if len(kept) == len(written) or any(reply.status == OPEN for reply in replies):
            break
    return kept


async def _ask(
    text: str, template: Template, count: int, written: list[str], writer: Role
) -> Outcome[list[object]]:
    def read(reply: str) -> list[object]:
        given = read_object(reply)
        questions = given.get("questions", [given])
        if not isinstance(questions, list) or not questions:
            raise Malformed("the reply lists no questions")
        return questions

    schema = strict_object({"questions": {"type": "array", "items": draft_schema()}})
    prompt = writer.prompt("write", text, template=template, count=count, written=written)
    return await writer.write(prompt, schema, read)


def _sift(given: object, template: Template, kept: list[Draft]) -> Draft | Rejection:
    try:
        draft = read_draft(given, CHOICES)
    except Malformed as fault:
        question = given.get("question") if isinstance(given, dict) else ""
        return Rejection(template.name, "malformed", str(fault), str(question or ""))
    if twin := next((other for other in kept if _repeats(draft, other)), None):
        return Rejection(template.name, "duplicate", f"repeats: {twin.question}", draft.question)
    return draft


def _repeats(draft: Draft, other: Draft) -> bool:
    first, second = bare(draft.question), bare(other.question)
    return first == second or (
        bare(draft.key) == bare(other.key)
        and difflib.SequenceMatcher(None, first, second).ratio() >= _NEARLY_THE_SAME
    )
