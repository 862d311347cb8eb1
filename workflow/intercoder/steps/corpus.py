"""Splits the corpus into shards, so that a changed text reruns only its own."""

import hashlib
import heapq
import json
import tempfile
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import partial
from operator import attrgetter
from pathlib import Path
from typing import IO, Any, NamedTuple

from intercoder.errors import Problems
from intercoder.files import json_line, read_json_lines
from intercoder.steps.staging import Facts, Stage, fingerprint
from intercoder.study.config import Config
from intercoder.study.input_config import InputSettings
from intercoder.study.parts import DOCUMENT_ID, units_of, warn_of_documents
from intercoder.study.texts import named_columns, read_texts
from intercoder.study.unit import Metadata, Unit

# Large, because each job pays seconds for its start and for its last slow requests.
TEXTS_PER_SHARD = 10_000


UNIT_COLUMNS = ("text_id", DOCUMENT_ID, "start", "end")


class _Spooled(NamedTuple):
    """A text whose units wait in a file."""

    id: str
    start: int
    size: int
    meta: dict[str, str]
    is_empty: bool
    # Where it is part of a document or is split: each unit's row of UNIT_COLUMNS.
    parts: tuple[tuple[str, str, int, int], ...]

    @property
    def unit_ids(self) -> list[str]:
        return [part[0] for part in self.parts] or [self.id]


def shard_count(texts: int) -> int:
    """A power of two, so that it seldom changes as the corpus grows."""
    return 1 << (max(0, texts - 1) // TEXTS_PER_SHARD).bit_length()


def shard_of(text_id: str, shards: int) -> int:
    return int.from_bytes(hashlib.sha256(text_id.encode(errors="replace")).digest()[:8]) % shards


def stage_corpus(config: Config, stage: Stage, problems: Problems) -> Facts:
    """Stages "texts/<shard>", "metadata", "empty_texts" and, given documents, "units".

    There are no facts without `texts`.
    """
    if not config.texts:
        return {}
    settings = config.model_dump(mode="json", include={*InputSettings.model_fields, "shards"})
    inputs = fingerprint([config.texts], [settings, named_columns(config)])
    return stage.once("corpus", inputs, problems, lambda: _split(config, stage, problems))


def read_corpus(shards: Iterable[Path]) -> Iterator[Unit]:
    """In order of their texts' ids, and within a text from its start."""
    return heapq.merge(*map(_read_shard, shards), key=attrgetter("place"))


def find_units(shards: Iterable[Path], ids: Collection[str]) -> dict[str, Unit]:
    """Parses only the lines of these units, which start with their id."""
    starts = {json_line({"id": id_})[:-2].encode(errors="backslashreplace") for id_ in ids}
    found: dict[str, Unit] = {}
    for shard in shards if ids else ():
        with shard.open("rb") as file:
            lines = (line for line in file if line[: line.find(b',"text":')] in starts)
            found |= {unit.id: unit for unit in map(_unit, map(json.loads, lines))}
    return found


def unit_line(unit: Unit) -> str:
    """As a shard holds it."""
    return json_line({k: one for k, one in vars(unit).items() if one or k in ("text", "meta")})


def _read_shard(path: Path) -> Iterator[Unit]:
    return map(_unit, read_json_lines(path))


def _unit(fields: dict[str, Any]) -> Unit:
    fields["meta"] = Metadata(fields["meta"])
    return Unit(**fields)


def read_metadata(path: Path) -> dict[str, dict[str, str]]:
    """Each unit's metadata, in the corpus's order."""
    return dict(read_json_lines(path))


def read_columns(path: Path) -> dict[str, list[str]]:
    """The same by column. A value is kept once, however many units have it."""
    columns: dict[str, list[str]] = {}
    distinct: dict[str, str] = {}
    count = 0
    for count, (_, meta) in enumerate(read_json_lines(path), 1):
        for name, cell in meta.items():
            cells = columns.setdefault(name, [])
            if len(cells) < count - 1:
                cells += [""] * (count - 1 - len(cells))
            cells.append(distinct.setdefault(cell, cell))
    for cells in columns.values():
        cells += [""] * (count - len(cells))
    return columns


def stage_metadata(
    stage: Stage, metadata: dict[str, dict[str, str]], empty: Sequence[str] = ()
) -> None:
    """`empty` holds the ids of texts without content."""
    stage.write("metadata", "".join(map(json_line, metadata.items())))
    stage.write("empty_texts", json_line(empty))


def _split(config: Config, stage: Stage, problems: Problems) -> Facts:
    stage.folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryFile(dir=stage.folder) as spool:
        found = units_of(read_texts(config, problems), config, problems)
        texts = sorted(_spooled(units, spool) for units in found)[: config.text_count]
        metadata = {unit: text.meta for text in texts for unit in text.unit_ids}
        count = config.shards or shard_count(len(metadata))
        shards: dict[str, list[_Spooled]] = {}
        for spooled in texts:
            shards.setdefault(f"{shard_of(spooled.id, count):03d}", []).append(spooled)
        for shard, members in shards.items():
            stage.stream(f"texts/{shard}", partial(_lines, members, spool))
    columns = list(dict.fromkeys(name for text in texts for name in text.meta))
    empty = [unit for text in texts if text.is_empty for unit in text.unit_ids]
    stage_metadata(stage, metadata, empty)
    if config.units or config.document_column:
        stage.table("units", UNIT_COLUMNS, (part for text in texts for part in text.parts))
    if not config.document_column:
        warn_of_documents([text.meta for text in texts], config.texts, problems)
    return {"shards": sorted(shards), "count": len(metadata), "columns": columns, "empty": empty}


def _spooled(units: list[Unit], spool: IO[bytes]) -> _Spooled:
    first, start = units[0], spool.tell()
    for unit in units:
        spool.write(unit_line(unit).encode(errors="backslashreplace"))
    parts = tuple((u.id, u.part_of, u.start, u.start + len(u.text)) for u in units if u.part_of)
    is_empty = not first.text.strip()
    return _Spooled(first.place[0], start, spool.tell() - start, first.meta, is_empty, parts)


def _lines(members: list[_Spooled], spool: IO[bytes]) -> Iterator[bytes]:
    for member in members:
        spool.seek(member.start)
        yield spool.read(member.size)
