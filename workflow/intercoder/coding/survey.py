"""Walks through a run with the cache alone, to see which requests it still needs."""

from collections.abc import AsyncIterator, Iterable, Sequence
from typing import NamedTuple

from intercoder.coding.coder import Coder
from intercoder.coding.prompter import Prompted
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
    cached: list[tuple[Request, Reply]]
    # Requests that depend on the replies to these, by a filter or a re-ask, are not among them.
    needed: list[Request]


async def survey(
    run: Run, prompts: Iterable[tuple[Unit, Sequence[Prompted]]], cache: ResponseCache
) -> AsyncIterator[Surveyed]:
    seen: list[tuple[Request, Reply]] = []
    client = Client(
        run.settings, cache, halted="not sent", on_reply=lambda *asked: seen.append(asked)
    )
    coder = Coder(run, client)
    for text, units in prompts:
        answers = await coder.code(text, units)
        cached = [(request, reply) for request, reply in seen if reply.status != "error"]
        yield Surveyed(
            text, answers, cached, [request for request, reply in seen if reply.status == "error"]
        )
        seen.clear()
