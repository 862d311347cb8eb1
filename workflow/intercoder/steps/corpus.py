"""Splits the corpus into shards, so that a changed text reruns only its own."""

import hashlib
import heapq
import json
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import IO, NamedTuple

from intercoder.errors import Problems
from intercoder.files import json_line, read_json_lines
from intercoder.steps.staging import Facts, Stage, fingerprint
from intercoder.study.config import Config
from intercoder.study.input_config import InputSettings
from intercoder.study.texts import named_columns, read_texts
from intercoder.study.unit import Metadata, Unit

# Large, because each job pays seconds for its start and for its last slow requests.
TEXTS_PER_SHARD = 10_000


class _Spooled(NamedTuple):
    id: str
    start: int
    size: int
    meta: dict[str, str]
    is_empty: bool


def shard_count(texts: int) -> int:
    """A power of two, so that it seldom changes as the corpus grows."""
    return 1 << (max(0, texts - 1) // TEXTS_PER_SHARD).bit_length()


def shard_of(text_id: str, shards: int) -> int:
    return int.from_bytes(hashlib.sha256(text_id.encode(errors="replace")).digest()[:8]) % shards


def stage_corpus(config: Config, stage: Stage, problems: Problems) -> Facts:
    """Stages "texts/<shard>", "metadata" and "empty_texts". No facts without `texts`."""
    if not config.texts:
        return {}
    settings = config.model_dump(mode="json", include={*InputSettings.model_fields, "shards"})
    inputs = fingerprint([config.texts], [settings, named_columns(config)])
    return stage.once("corpus", inputs, problems, lambda: _split(config, stage, problems))


def read_corpus(shards: Iterable[Path]) -> Iterator[Unit]:
    """In order of id."""
    records = heapq.merge(*map(read_json_lines, shards), key=lambda record: record["id"])
    return (Unit(**record | {"meta": Metadata(record["meta"])}) for record in records)


def read_metadata(path: Path) -> dict[str, dict[str, str]]:
    """Each text's metadata, in order of id."""
    return dict(read_json_lines(path))


def stage_metadata(
    stage: Stage, metadata: dict[str, dict[str, str]], empty: Sequence[str] = ()
) -> None:
    """`empty` holds the ids of texts without content."""
    stage.write("metadata", "".join(map(json_line, metadata.items())))
    stage.write("empty_texts", json_line(empty))


def _split(config: Config, stage: Stage, problems: Problems) -> Facts:
    stage.folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryFile(dir=stage.folder) as spool:
        texts = []
        for text in read_texts(config, problems):
            line = json.dumps(vars(text), ensure_ascii=False).encode(errors="backslashreplace")
            start, size = spool.tell(), spool.write(line + b"\n")
            texts.append(_Spooled(text.id, start, size, text.meta, not text.text.strip()))
        texts = sorted(texts)[: config.text_count]
        count = config.shards or shard_count(len(texts))
        shards: dict[str, list[_Spooled]] = {}
        for spooled in texts:
            shards.setdefault(f"{shard_of(spooled.id, count):03d}", []).append(spooled)
        for shard, members in shards.items():
            stage.stream(f"texts/{shard}", partial(_lines, members, spool))
    columns = list(dict.fromkeys(name for text in texts for name in text.meta))
    empty = [text.id for text in texts if text.is_empty]
    stage_metadata(stage, {text.id: text.meta for text in texts}, empty)
    return {"shards": sorted(shards), "count": len(texts), "columns": columns, "empty": empty}


def _lines(members: list[_Spooled], spool: IO[bytes]) -> Iterator[bytes]:
    for member in members:
        spool.seek(member.start)
        yield spool.read(member.size)
