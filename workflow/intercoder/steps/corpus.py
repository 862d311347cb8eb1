"""Splits the corpus into shards, rewriting only those whose texts changed."""

import hashlib
import heapq
import json
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO, NamedTuple

from intercoder.errors import Problems
from intercoder.files import file_digest, json_line, read_json_lines, replacing, write_if_changed
from intercoder.steps.layout import Layout
from intercoder.steps.staging import Staged, fingerprint, stage
from intercoder.study.config import Config
from intercoder.study.texts import named_columns, read_texts
from intercoder.study.unit import Metadata, Unit

# Large, because each job pays seconds for its start and for its last slow requests.
TEXTS_PER_SHARD = 10_000
READER_SETTINGS = {
    "texts",
    "id_column",
    "text_column",
    "text_count",
    "date_column",
    "date_order",
    "encoding",
    "encodings",
    "shards",
}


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


def stage_corpus(config: Config, source: Path, layout: Layout, problems: Problems) -> Staged:
    settings = config.model_dump(mode="json", include=READER_SETTINGS)
    inputs = fingerprint([source], [settings, named_columns(config), str(layout.work)])
    return stage(layout.work / "corpus.json", inputs, problems, lambda p: _split(config, layout, p))


def read_shard(layout: Layout, shard: str) -> Iterator[Unit]:
    for record in read_json_lines(layout.texts(shard)):
        yield Unit(**record | {"meta": Metadata(record["meta"])})


def read_corpus(layout: Layout, shards: Sequence[str]) -> Iterator[Unit]:
    """Every staged text, in order of id."""
    return heapq.merge(*(read_shard(layout, shard) for shard in shards), key=lambda text: text.id)


def read_metadata(layout: Layout) -> dict[str, dict[str, str]]:
    """Each text's metadata, in order of id."""
    return dict(read_json_lines(layout.metadata))


def write_metadata(
    layout: Layout, metadata: dict[str, dict[str, str]], empty: Sequence[str] = ()
) -> dict[str, str]:
    """`empty` holds the ids of texts without content."""
    contents = {
        layout.metadata: "".join(map(json_line, metadata.items())),
        layout.empty_texts: json_line(empty),
    }
    return {str(path): write_if_changed(path, content) for path, content in contents.items()}


def _split(config: Config, layout: Layout, problems: Problems) -> Staged:
    layout.work.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryFile(dir=layout.work) as spool:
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
        digests = {
            str(layout.texts(shard)): _write_shard(layout.texts(shard), members, spool)
            for shard, members in shards.items()
        }
    for path in layout.texts("").parent.glob("*"):
        if str(path) not in digests:
            path.unlink()
    columns = list(dict.fromkeys(name for text in texts for name in text.meta))
    empty = [text.id for text in texts if text.is_empty]
    digests |= write_metadata(layout, {text.id: text.meta for text in texts}, empty)
    facts = {"shards": sorted(shards), "count": len(texts), "columns": columns, "empty": empty}
    return Staged(digests, facts)


def _write_shard(path: Path, members: list[_Spooled], spool: IO[bytes]) -> str:
    def lines() -> Iterator[bytes]:
        for member in members:
            spool.seek(member.start)
            yield spool.read(member.size)

    content = hashlib.sha256()
    for line in lines():
        content.update(line)
    if not path.exists() or file_digest(path) != content.hexdigest():
        with replacing(path) as file:
            file.writelines(line.decode() for line in lines())
    return content.hexdigest()
