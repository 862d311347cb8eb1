"""Repairs a question by its wrong answers alone: of many, those stay that tempt the blind models.

This is adversarial filtering (Zellers et al., 2018). The question and its key keep every word.
"""

import asyncio
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from intercoder.prompts.schema import strict_object
from intercoder.question_sets.audit import score
from intercoder.question_sets.items import Item, bare, names_a_position
from intercoder.question_sets.replies import Malformed, read_object, read_words
from intercoder.question_sets.roles import OK, OPEN, Outcome, Roles

ASKED_PER_ROUND = 5
_SCHEMA = strict_object({"wrong_answers": {"type": "array", "items": {"type": "string"}}})
# With fewer questions on a text, a choice that most of them share may be chance.
_ENOUGH_SIBLINGS = 4
# Such an answer tempts every blind model, and is not plainly wrong.
_NO_ANSWER = re.compile(
    r"(there is )?(no|not enough|insufficient) information.*|(it is )?(unknown|unclear)"
    r"|not (known|stated|specified|mentioned)|(it )?cannot be (determined|known)"
)


class Rivals:
    """The wrong answers to one question so far, and how much each tempts."""

    def __init__(self, original: Item, text: str, siblings: Sequence[Item], roles: Roles) -> None:
        self._original, self._text, self._roles = original, text, roles
        wrong = list(dict.fromkeys(one for one in original.choices if one != original.key))
        # Were "not enough information" left only where it is the key, it would be a cue itself.
        shared = Counter(choice for one in siblings for choice in set(map(bare, one.choices)))
        often = max(_ENOUGH_SIBLINGS, 0.75 * len(siblings))
        stock = [one for one in wrong if shared[bare(one)] >= often]
        self._fixed = stock if stock != wrong else []
        self._pool = [one for one in wrong if one not in self._fixed]
        self._written: list[str] = []
        # Rounds that brought no new answer. Told of them, the writer gets a new request.
        self._idle = 0
        self._temptation: dict[str, int] = {}

    async def propose(self, number: int) -> Outcome[Item]:
        """The question with the most tempting wrong answers, after the writer has added some."""
        original, writer = self._original, self._roles["writer"]
        context = {"tried": self._written, "idle": self._idle, "count": ASKED_PER_ROUND}
        prompt, before = writer.prompt("rivals", item=original, **context), len(self._written)
        written = await writer.write(prompt, _SCHEMA, _read_answers)
        for answer in written.value or ():
            if bare(answer) not in map(bare, [*original.choices, *self._written]):
                self._written.append(answer)
                if not restates(answer, original.key) and not _NO_ANSWER.fullmatch(bare(answer)):
                    self._pool.append(written_like(original.key, answer, self._text))
        self._idle += len(self._written) == before
        if written.value is None:
            return Outcome(written.status, detail=written.detail)
        if not all(await asyncio.gather(*map(self._weigh, self._pool))):
            return Outcome(OPEN, detail="a blind model has not answered")
        # Of equally tempting ones, the newest: the older have not been enough.
        ranked = sorted(self._pool, key=self._temptation.__getitem__)[::-1]
        wrong = [*self._fixed, *ranked][: len(original.choices) - 1]
        if len(wrong) < len(original.choices) - 1:
            return Outcome("invalid", detail="too few wrong answers are left")
        wrong.insert(original.answer_index, original.key)
        return Outcome(OK, replace(original, choices=tuple(wrong), version=number))

    async def drop_doubtful(self, item: Item) -> None:
        """An answer that the judge chose with the text may be true as well. The cache has these."""
        judge, text = self._roles["judge"], self._text
        for step, is_right in enumerate((await score(judge, item, text)).right):
            shown = item.rotated(step)
            if not is_right and (chosen := (await judge.choose(shown, text)).value) is not None:
                self._pool = [one for one in self._pool if one != shown.choices[chosen]]

    async def _weigh(self, rival: str) -> bool:
        """Counts how often blind models take it over the key. False if a request is still open."""
        if rival not in self._temptation:
            duel = replace(self._original, choices=(self._original.key, rival), answer_index=0)
            scores = await asyncio.gather(*(score(role, duel) for role in self._roles.blind))
            if any(one.is_open for one in scores):
                return False
            self._temptation[rival] = sum(one.right.count(False) for one in scores)
        return True


def restates(answer: str, key: str) -> bool:
    """Whether one holds all of the other's words, as "Senator Graham" and "Graham" do."""
    own, keys = set(bare(answer).split()), set(bare(key).split())
    return own <= keys or keys <= own


def written_like(key: str, answer: str, text: str) -> str:
    """With its capital letter and full stop, which would otherwise give the key away.

    A first word may be a name, so it loses its capital only if the text has it without.
    """
    first = answer.split()[0]
    if key[:1].isupper() and first.islower():
        answer = answer[0].upper() + answer[1:]
    elif key[:1].islower() and first.istitle() and first.lower() in text.split():
        answer = answer[0].lower() + answer[1:]
    if key.endswith("."):
        return answer + "." * answer[-1].isalnum()
    # The point of "U.S." stays.
    return re.sub(r"(?<=\w\w)\.$", "", answer)


def _read_answers(reply: str) -> list[str]:
    given = read_object(reply).get("wrong_answers")
    if not isinstance(given, list) or not given:
        raise Malformed("`wrong_answers` must list answers")
    answers = [read_words(one, "wrong_answers") for one in given[: 2 * ASKED_PER_ROUND]]
    return [one for one in answers if not names_a_position(one)]
