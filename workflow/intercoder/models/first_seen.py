"""A study's record of how far it has seen each file of the cache, so that it keeps its answers."""

import time
import uuid
from contextlib import suppress
from pathlib import Path

from intercoder.files import read_json, write_json


class FirstSeen:
    """A file for each look at the cache that brought something new, so that jobs share none."""

    def __init__(self, folder: Path | None) -> None:
        self._path = folder and folder / f"{time.time_ns()}-{uuid.uuid4().hex[:8]}.json"
        self._looks: list[dict[str, int]] = []
        for path in sorted(folder.glob("[!.]*.json")) if folder else []:
            with suppress(ValueError, KeyError):
                self._looks.append(read_json(path)["seen"])
        self._looks.append({})

    def note(self, last_offsets: dict[Path, int]) -> None:
        known = dict(sorted(seen for look in self._looks for seen in look.items()))
        news = {_name(p): o for p, o in last_offsets.items() if o > known.get(_name(p), -1)}
        self._looks[-1] |= news
        if news and self._path:
            # A study in a read-only folder can still be reproduced.
            with suppress(OSError):
                write_json(self._path, {"format": 1, "seen": self._looks[-1]})

    def in_order(self, places: list[tuple[Path, int]]) -> list[tuple[Path, int]]:
        def unseen_at(place: tuple[Path, int]) -> list[bool]:
            return [place[1] > look.get(_name(place[0]), -1) for look in self._looks]

        return sorted(places, key=unseen_at) if len(places) > 1 else places


def _name(segment: Path) -> str:
    return segment.name.partition(".")[0]
