"""What a coder or a model marked in one text."""

from collections.abc import Iterable
from typing import NamedTuple, Self

SEPARATOR = "|"


class Span(NamedTuple):
    """`text[start:end]`: code points from 0, with the end exclusive."""

    start: int
    end: int
    option_id: str


class Quotation(NamedTuple):
    """A passage known by its words, before it is found in the text."""

    option_id: str
    quote: str
    # The words that lead up to it, which tell repeated phrases apart.
    before: str = ""


class Passages(tuple[str, ...]):
    """A multiple-choice answer that also says where: as a tuple, it holds the options present.

    Without spans it means "read, nothing to mark". A text that was not read has no answer at all.
    The text's length travels along, so that agreement can be computed without the texts.
    """

    spans: tuple[Span, ...]
    length: int

    def __new__(cls, spans: Iterable[Span], length: int) -> Self:
        ordered = tuple(sorted(set(spans)))
        for start, end, _ in ordered:
            if not 0 <= start < end <= length:
                raise ValueError(
                    f"{start} to {end} is no passage of a text of {length:,} characters."
                )
        self = super().__new__(cls, sorted({span.option_id for span in ordered}))
        self.spans, self.length = ordered, length
        return self

    def __getnewargs__(self) -> tuple[tuple[Span, ...], int]:
        return self.spans, self.length

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Passages) and self.__getnewargs__() == other.__getnewargs__()

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return hash((self.spans, self.length))

    def __repr__(self) -> str:
        return f"Passages({list(self.spans)}, {self.length})"

    @property
    def cell(self) -> str:
        """As in `120|blame@0-14|remedy@40-77`."""
        marks = (f"{option}@{start}-{end}" for start, end, option in self.spans)
        return SEPARATOR.join([str(self.length), *marks])

    @classmethod
    def from_cell(cls, cell: str) -> Self:
        length, *marks = cell.split(SEPARATOR)
        spans = []
        for mark in marks:
            option, _, place = mark.rpartition("@")
            start, end = place.split("-")
            spans.append(Span(int(start), int(end), option))
        return cls(spans, int(length))

    def within(self, start: int, end: int) -> "Passages":
        """What falls in one part of the text, with offsets from that part's start."""
        return Passages(
            (
                Span(max(one.start, start) - start, min(one.end, end) - start, one.option_id)
                for one in self.spans
                if max(one.start, start) < min(one.end, end)
            ),
            end - start,
        )


def joined(spans: Iterable[Span]) -> list[Span]:
    """Overlapping spans of one option become one. Those that only touch stay apart."""
    last: dict[str, int] = {}
    result: list[Span] = []
    for span in sorted(spans):
        at = last.get(span.option_id)
        if at is not None and span.start < result[at].end:
            result[at] = result[at]._replace(end=max(span.end, result[at].end))
        else:
            last[span.option_id] = len(result)
            result.append(span)
    return result
