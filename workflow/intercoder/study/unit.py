"""The unit of coding."""

from dataclasses import dataclass, field

from intercoder.formats.names import fold_header


class Metadata(dict[str, str]):
    """A template finds a column in whatever letter case the table has it."""

    def __missing__(self, name: str) -> str:
        for column, value in self.items():
            if fold_header(column) == fold_header(str(name)):
                return value
        raise KeyError(name)


@dataclass(frozen=True)
class Unit:
    """What is coded: a whole text, or a part of one."""

    id: str
    text: str
    meta: dict[str, str] = field(default_factory=dict)
    # Named parts, such as headline and body. `text` holds them all.
    channels: dict[str, str] = field(default_factory=dict)
    # The document that it is part of, unless it is a whole one.
    part_of: str = ""

    @property
    def document(self) -> str:
        """Documents are independent of each other; the units of one are not."""
        return self.part_of or self.id
