"""The response cache: the user's paid-for data."""

import datetime
import functools
import hashlib
import json
import re
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any, BinaryIO, Self

import numpy as np

from intercoder.errors import UserError
from intercoder.files import digest
from intercoder.models.reply import Response
from intercoder.models.request import Request
from intercoder.models.segments import (
    SEALED,
    SegmentWriter,
    current_name,
    decode,
    list_records,
    sealed_name,
    short_id,
)
from intercoder.prompts.message import Message

FORMAT = 1
_SEGMENT_BYTES = 128 << 20
_INLINE_CHARACTERS = 100
_OPEN_FILES = 64
# Requests in a row share their codebook and schema.
_RECENT_PARTS = 32


def format_folder(cache: Path) -> Path:
    for folder in cache.glob("v*"):
        if re.fullmatch(r"v\d+", folder.name) and int(folder.name[1:]) > FORMAT:
            raise UserError(f"{folder}: written by a newer Intercoder. Upgrade to read it.")
    return cache / f"v{FORMAT}"


def older_files(used: Collection[Path]) -> str:
    """A digest that changes when a merge brings files whose responses would outrank these."""
    if not used:
        return ""
    last = max(map(sealed_name, used))
    files = map(sealed_name, last.parent.glob(f"[!.]*{SEALED}"))
    return digest(sorted({file.name for file in files if file < last}))


class ResponseCache:
    """Sees what was stored when it was opened, and what it stores itself."""

    def __init__(self, folder: Path) -> None:
        self.damaged: list[str] = []
        self._folder = format_folder(folder)
        self._writer: SegmentWriter | None = None
        self._written: list[SegmentWriter] = []
        self._used: set[Path] = set()
        self._files: dict[Path, BinaryIO] = {}
        self._part = functools.lru_cache(_RECENT_PARTS)(self._read_part)
        self.refresh()

    def refresh(self) -> None:
        """See what others have stored since."""
        self._segments = sorted(self._folder.glob(f"[!.]*{SEALED}"))
        # Arrays, not a dict: millions of responses cost 24 bytes each.
        columns = [np.zeros((3, 0), dtype=np.int64)]
        for number, segment in enumerate(self._segments):
            ids, offsets = list_records(segment, self.damaged)
            columns.append(np.array([ids, [number] * len(ids), offsets], dtype=np.int64))
        table = np.concatenate(columns, axis=1)
        order = np.argsort(table[0], kind="stable")
        self._ids, self._places = table[0][order], table[1:, order]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        while self._files:
            self._files.popitem()[1].close()
        self._seal()

    def get(self, key: str) -> Response | None:
        """Where merged caches hold two responses to a request, the older file's counts."""
        return next(self.all_responses(key), None)

    def all_responses(self, key: str) -> Iterator[Response]:
        for record in self._records(key):
            yield Response(
                record["response"], record["http_status"], record["via"], record["received"]
            )

    def request(self, key: str) -> Request | None:
        """The request as it was sent, or None if it is not stored whole."""
        try:
            stored = next(self._records(key))["request"]
            messages = tuple(
                Message(one["role"], self._pieces(one["content"]), self._pieces(one["images"]))
                for one in stored["messages"]
            )
            (schema,) = self._pieces([stored["response_format"]])
        except StopIteration:
            return None
        choices = stored["choices"] and tuple(stored["choices"])
        restored = {"messages": messages, "response_format": json.loads(schema), "choices": choices}
        return Request(**stored | restored)

    def put(self, request: Request, response: Response) -> Response:
        """Store a response, and return it with the time of its arrival."""
        received = response.received or f"{datetime.datetime.now(datetime.UTC):%Y-%m-%dT%H:%M:%SZ}"
        try:
            if self._writer is None or self._writer.size > _SEGMENT_BYTES:
                self._seal()
                self._writer = SegmentWriter(self._folder)
                self._written.append(self._writer)
            parts: dict[str, str] = {}
            record = {
                "id": request.key,
                "received": received,
                "via": response.via,
                "request": _stored_request(request, parts),
                "http_status": response.http_status,
                "response": response.body,
            }
            # Each file holds the parts that its own requests need, so it can stand alone.
            new_parts = [
                {"id": i, "part": p} for i, p in parts.items() if i not in self._writer.offsets
            ]
            self._writer.append([*new_parts, record])
        except OSError as error:
            raise UserError(
                f"{self._folder.parent}: cannot store a response ({error.strerror}). Free some "
                "space or correct `cache`, and run again; what is stored so far is kept."
            ) from None
        return Response(response.body, response.http_status, response.via, received)

    def files_used(self) -> list[Path]:
        used = {*self._used, *(writer.path for writer in self._written if writer.size)}
        return sorted({current_name(path) for path in used})

    def _seal(self) -> None:
        writer, self._writer = self._writer, None
        if writer:
            writer.seal()

    def _pieces(self, stored: list[Any]) -> tuple[str, ...]:
        return tuple([one if isinstance(one, str) else self._part(one["part"]) for one in stored])

    def _read_part(self, part_id: str) -> str:
        return str(next(self._records(part_id))["part"])

    def _records(self, record_id: str) -> Iterator[dict[str, Any]]:
        for path, offset in self._candidates(record_id):
            record = decode(self._line(path, offset))
            if record is None:
                if (where := f"{path}, byte {offset}") not in self.damaged:
                    self.damaged.append(where)
            elif record["id"] == record_id:
                self._used.add(path)
                yield record

    def _candidates(self, record_id: str) -> Iterator[tuple[Path, int]]:
        wanted = short_id(record_id)
        position = int(self._ids.searchsorted(wanted))
        while position < len(self._ids) and self._ids[position] == wanted:
            segment, offset = self._places[:, position].tolist()
            yield self._segments[segment], offset
            position += 1
        for writer in self._written:
            if record_id in writer.offsets:
                yield writer.path, writer.offsets[record_id]

    def _line(self, path: Path, offset: int) -> bytes:
        if path not in self._files:
            if len(self._files) >= _OPEN_FILES:
                self._files.pop(next(iter(self._files))).close()
            self._files[path] = current_name(path).open("rb")
        self._files[path].seek(offset)
        return self._files[path].readline()


@functools.lru_cache(_RECENT_PARTS)
def _part_id(piece: str) -> str:
    return hashlib.sha256(b"part:" + piece.encode(errors="surrogatepass")).hexdigest()


def _stored_request(request: Request, parts: dict[str, str]) -> dict[str, Any]:
    """The request, with each long string moved into `parts` and referred to by its digest."""

    def stored(piece: str) -> str | dict[str, str]:
        if len(piece) <= _INLINE_CHARACTERS:
            return piece
        part_id = _part_id(piece)
        parts[part_id] = piece
        return {"part": part_id}

    return {
        "endpoint": request.endpoint,
        "model": request.model,
        "messages": [
            {
                "role": role,
                "content": list(map(stored, pieces)),
                "images": list(map(stored, images)),
            }
            for role, pieces, images in request.messages
        ],
        "params": request.params,
        "response_format": stored(json.dumps(request.response_format, ensure_ascii=False)),
        "choices": request.choices,
        "repeat": request.repeat,
        "attempt": request.attempt,
    }
