"""The cache's files: append-only JSON Lines, one writer each. docs/cache.md has the format."""

import datetime
import json
import os
import time
import uuid
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from intercoder.files import json_line, read_json, write_text

OPEN = ".open.jsonl"
SEALED = ".jsonl"
# Smaller files are read faster than an index would be.
_INDEX_FROM_BYTES = 1 << 20
_SYNC_SECONDS = 5
_START = b'{"id":"'
_CHECK = b',"check":"%08x"}\n'
_CHECK_LENGTH = len(_CHECK % 0)

# The first 60 bits of a record's id, and the record's offset.
Listing = tuple[list[int], list[int]]


def short_id(record_id: str | bytes) -> int:
    return int(record_id[:15], 16)


def decode(line: bytes) -> dict[str, Any] | None:
    """The record on a line, or None if the line is damaged."""
    content = line[:-_CHECK_LENGTH]
    if line[-_CHECK_LENGTH:] != _CHECK % zlib.crc32(content) or not line.startswith(_START):
        return None
    record: dict[str, Any] = json.loads(line)
    return record


class SegmentWriter:
    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        now = datetime.datetime.now(datetime.UTC)
        self.path = folder / f"{now:%Y%m%dT%H%M%S%f}-{uuid.uuid4().hex[:12]}{OPEN}"
        self.size = 0
        self.offsets: dict[str, int] = {}
        self._file = self.path.open("xb", buffering=0)
        self._synced = time.monotonic()

    def append(self, records: list[dict[str, Any]]) -> None:
        """Hand the records to the operating system at once, so that a kill cannot lose them."""
        contents = [json_line(record)[:-2].encode(errors="backslashreplace") for record in records]
        lines = [content + _CHECK % zlib.crc32(content) for content in contents]
        unwritten = b"".join(lines)
        try:
            while unwritten:
                unwritten = unwritten[self._file.write(unwritten) :]
        except OSError:
            self._file.truncate(self.size)
            self._file.seek(self.size)
            raise
        for record, line in zip(records, lines, strict=True):
            self.offsets[record["id"]] = self.size
            self.size += len(line)
        if time.monotonic() - self._synced > _SYNC_SECONDS:
            os.fsync(self._file.fileno())
            self._synced = time.monotonic()

    def seal(self) -> None:
        """A new name, so that a copy taken half-way can never overwrite the finished file."""
        os.fsync(self._file.fileno())
        self._file.close()
        if not self.size:
            self.path.unlink()
            return
        self.path = self.path.rename(sealed_name(self.path))
        listing = [short_id(one) for one in self.offsets], list(self.offsets.values())
        _save_index(self.path, self.size, listing)


def sealed_name(path: Path) -> Path:
    return path.with_name(path.name.replace(OPEN, SEALED))


def current_name(path: Path) -> Path:
    """Another job may have sealed the file since it was listed."""
    return path if path.exists() else sealed_name(path)


def list_records(path: Path, damaged: list[str]) -> Listing:
    """Where each record starts. Damaged lines are left out, and added to `damaged`."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        index = read_json(_index_path(path))
        if index["bytes"] == path.stat().st_size and index["check"] == _index_check(
            index["listing"]
        ):
            return index["listing"][0], index["listing"][1]
    listing: Listing = ([], [])
    size, known_damage = 0, len(damaged)
    for number, line in enumerate(_lines(path), 1):
        content = line[:-_CHECK_LENGTH]
        if line[-_CHECK_LENGTH:] == _CHECK % zlib.crc32(content) and line.startswith(_START):
            listing[0].append(short_id(line[len(_START) :]))
            listing[1].append(size)
        # An unfinished last line is a write in progress, or one that a kill cut short.
        elif line.strip() and (line.endswith(b"\n") or not path.name.endswith(OPEN)):
            damaged.append(f"{path}, line {number}")
        size += len(line)
    if len(damaged) == known_damage:
        _save_index(path, size, listing)
    return listing


def _lines(path: Path) -> Iterator[bytes]:
    with current_name(path).open("rb") as file:
        yield from file


def _index_path(segment: Path) -> Path:
    return segment.parent / "index" / f"{segment.stem}.json"


def _index_check(listing: Any) -> int:
    return int(sum(listing[0]) + sum(listing[1]))


def _save_index(segment: Path, size: int, listing: Listing) -> None:
    if size >= _INDEX_FROM_BYTES:
        # An index only saves time, so a read-only or full disk is no reason to stop.
        with suppress(OSError):
            index = {"bytes": size, "check": _index_check(listing), "listing": listing}
            write_text(_index_path(segment), json_line(index))
