"""Finds the questions that need no text, those that need several channels, and the hard ones."""

import asyncio
import math
from collections.abc import Iterable
from dataclasses import dataclass

from intercoder.question_sets.items import Item, Passage
from intercoder.question_sets.roles import OPEN, Role, Roles


@dataclass(frozen=True)
class Score:
    """How one model did on the rotations of one question."""

    rotations: int
    # For each rotation asked, the first being the stored order. None where the model failed.
    right: tuple[bool | None, ...]
    is_open: bool = False

    @property
    def failed(self) -> int:
        return self.right.count(None)

    @property
    def solved(self) -> bool | None:
        """Right in more than half of the rotations; None if the missing answers could decide."""
        needed = majority(self.rotations)
        if self.right.count(True) >= needed:
            return True
        return False if self.rotations - self.right.count(False) < needed else None


@dataclass(frozen=True)
class Audit:
    """None stands for a finding that was not asked for, or that failed answers leave open."""

    blind: tuple[Score, ...]
    degenerate: bool | None
    hard: bool | None = None
    channel_reliance: int | None = None
    answerable_from: tuple[str, ...] = ()
    reader_failures: int = 0


def majority(rotations: int) -> int:
    return rotations // 2 + 1


def chance_of_flag(choices: int, models: int, rule: str, *, steady: bool = False) -> float:
    """For models that guess anew in each rotation, or `steady` ones that keep to one guess."""
    guess = 1 / choices
    one = sum(
        math.comb(choices, right) * guess**right * (1 - guess) ** (choices - right)
        for right in range(majority(choices), choices + 1)
    )
    one = guess if steady else one
    return one**models if rule == "all" else 1 - (1 - one) ** models


def combine(rule: str, findings: Iterable[bool | None]) -> bool | None:
    """`all` or `any`, where None is unknown."""
    seen, decisive = set(findings), rule == "any"
    return decisive if decisive in seen else None if None in seen else not decisive


async def score(role: Role, item: Item, text: str | None = None) -> Score:
    """Blind, every rotation is asked. With a text, which costs far more, only those that decide."""
    rotations = len(item.choices)
    found = Score(rotations, ())
    while len(found.right) < rotations and found.solved is None and not found.is_open:
        right, wrong = found.right.count(True), found.right.count(False)
        needed = min(majority(rotations) - right, rotations - majority(rotations) + 1 - wrong)
        steps = range(len(found.right), rotations)[: rotations if text is None else needed]
        shown = [item.rotated(step) for step in steps]
        answers = await asyncio.gather(*(role.choose(one, text) for one in shown))
        results = (
            None if answer.value is None else one.is_right(answer.value)
            for one, answer in zip(shown, answers, strict=True)
        )
        is_open = any(answer.status == OPEN for answer in answers)
        found = Score(rotations, (*found.right, *results), is_open)
    return found


async def audit_blind(item: Item, roles: Roles) -> Audit:
    scores = await asyncio.gather(*(score(role, item) for role in roles.blind))
    return Audit(tuple(scores), combine(roles.settings.degenerate_if, (s.solved for s in scores)))


async def audit(item: Item, passage: Passage, roles: Roles) -> Audit:
    blind = await audit_blind(item, roles)
    if not roles.readers:
        return blind
    failures = 0

    async def is_solved(text: str) -> bool | None:
        nonlocal failures
        if not text:
            return False
        scores = await asyncio.gather(*(score(role, item, text) for role in roles.readers))
        failures += sum(one.failed for one in scores)
        return combine("any", (one.solved for one in scores))

    whole = await is_solved(passage.shown())
    channels = roles.settings.reliance_channels or passage.channels
    alone = {name: await is_solved(passage.shown([name])) for name in channels}
    one_is_enough = combine("any", alone.values()) if alone else None
    return Audit(
        blind.blind,
        blind.degenerate,
        None if whole is None else not whole,
        None if one_is_enough is None else int(not one_is_enough),
        tuple(name for name, solved in alone.items() if solved),
        failures,
    )
