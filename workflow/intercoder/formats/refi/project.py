"""What Intercoder reads and writes of a project."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

PROJECT_SUFFIX = ".qdpx"
# A project's XML, unpacked beside its folder of sources.
UNPACKED_SUFFIX = ".qde"
PROJECT_SUFFIXES = (PROJECT_SUFFIX, UNPACKED_SUFFIX)
REFI_SUFFIXES = (*PROJECT_SUFFIXES, ".qdc")
NAMESPACE = "urn:QDA-XML:project:1.0"
ORIGIN = "Intercoder"
# Starts the name of a set of sources. The standard cannot say "read, nothing to mark" otherwise.
READ_BY = "Read by "
# As the `id` of a user.
MODEL_LABELLED = "model-labelled"


@dataclass(frozen=True)
class Code:
    # Unique in the project, as are the keys of sources.
    key: str
    name: str
    description: str = ""
    # A heading is not.
    is_codable: bool = True
    children: Sequence["Code"] = ()


class Coding(NamedTuple):
    """`text[start:end]` of its source."""

    start: int
    end: int
    code: str
    user: str


@dataclass(frozen=True)
class Source:
    key: str
    name: str
    text: str
    codings: Sequence[Coding] = ()
    variables: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Project:
    name: str
    codes: Sequence[Code]
    sources: Sequence[Source] = ()
    users: Sequence[str] = ()
    # By name, the keys of each set's sources.
    sets: dict[str, list[str]] = field(default_factory=dict)
    description: str = ""
    # The users whose codings a model made, though they count as coders.
    model_labelled: Sequence[str] = ()
    # What was left out or assumed in reading its sources, and their codings.
    source_remarks: Sequence[str] = ()
    coding_remarks: Sequence[str] = ()


def lineages(codes: Sequence[Code], above: tuple[Code, ...] = ()) -> Iterator[tuple[Code, ...]]:
    """Each code, after those under which it stands."""
    for code in codes:
        yield (*above, code)
        yield from lineages(code.children, (*above, code))
