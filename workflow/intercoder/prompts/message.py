"""A chat message."""

from typing import NamedTuple


class Message(NamedTuple):
    role: str
    # The content, cut where the text starts and ends, so that each piece is stored only once.
    pieces: tuple[str, ...]
    # Images as data URLs.
    images: tuple[str, ...] = ()

    @property
    def content(self) -> str:
        return "".join(self.pieces)


# A message in which None marks each place where the text goes.
Slotted = tuple[str, tuple[str | None, ...]]


def fill(messages: tuple[Slotted, ...], text: str) -> tuple[Message, ...]:
    return tuple(
        Message(role, tuple(text if piece is None else piece for piece in pieces))
        for role, pieces in messages
    )


def with_slots(role: str, content: str, text: str) -> Slotted:
    between = content.split(text) if text else [content]
    pieces = [piece for part in between for piece in (None, part)][1:]
    return role, tuple(piece for piece in pieces if piece != "")
