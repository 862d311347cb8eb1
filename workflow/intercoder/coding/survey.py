"""Walks through a run with the cache alone, to see which requests it still needs."""

from collections.abc import AsyncIterator, Iterable
from typing import NamedTuple

from intercoder.coding.coder import Coder
from intercoder.models.cache import ResponseCache
from intercoder.models.client import Client
from intercoder.models.reply import Reply
from intercoder.models.request import Request
from intercoder.study.answers import AnswerRow
from intercoder.study.study import Run
from intercoder.study.unit import Unit


class Surveyed(NamedTuple):
    text: Unit
    answers: list[AnswerRow]
    # Requests that depend on the replies to these, by a filter or a re-ask, are not among them.
    asked: list[tuple[Request, Reply]]


async def survey(run: Run, texts: Iterable[Unit], cache: ResponseCache) -> AsyncIterator[Surveyed]:
    seen: list[tuple[Request, Reply]] = []
    client = Client(
        run.settings, cache, halted="not sent", on_reply=lambda *asked: seen.append(asked)
    )
    coder = Coder(run, client)
    for text in texts:
        yield Surveyed(text, await coder.code(text), list(seen))
        seen.clear()


async def answers_in_cache(
    run: Run, units: Iterable[Unit], cache: ResponseCache
) -> list[AnswerRow]:
    return [row async for one in survey(run, units, cache) for row in one.answers]
