"""The loops of all who ask models: once for each item, and again until a reply can be used."""

from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from typing import Protocol, TypeVar

from intercoder import console
from intercoder.models.client import Client
from intercoder.models.driver import drive
from intercoder.models.reply import Reply
from intercoder.models.request import Request
from intercoder.study.answers import OK


class _HasStatus(Protocol):
    @property
    def status(self) -> str: ...


T = TypeVar("T")
R = TypeVar("R")
Read = TypeVar("Read", bound=_HasStatus)


def for_each(
    items: Iterable[T],
    work: Callable[[T], Awaitable[R]],
    clients: Sequence[Client],
    label: str | None,
    total: int,
) -> list[R]:
    """In the order of the items. With a label, it shows its progress."""
    results: dict[int, R] = {}
    with console.progress(label, total) as advance:

        async def keep(numbered: tuple[int, T]) -> None:
            results[numbered[0]] = await work(numbered[1])
            advance()

        drive(enumerate(items), keep, clients)
    return [results[number] for number in range(len(results))]


async def first_valid(
    client: Client, request: Request, read: Callable[[Reply], Mapping[str, Read]]
) -> dict[str, tuple[Read, str]]:
    """For each part of a reply, its first valid reading or else its last, and the request's key."""
    found: dict[str, tuple[Read, str]] = {}

    def is_usable(reply: Reply) -> bool:
        for part, reading in read(reply).items():
            if part not in found or found[part][0].status != OK:
                found[part] = reading, reply.key
        return all(reading.status == OK for reading, _ in found.values())

    await client.ask_until(request, is_usable)
    return found
