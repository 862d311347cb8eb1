"""Keeps what each model said of each text, so that no text passes through a model twice.

A file appears whole, never changes, and is named by its digest. So writers need no locks, copying
one store onto another merges them, and damage shows.
"""

import hashlib
import json
import re
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from intercoder.errors import UserError
from intercoder.files import digest, write_text
from intercoder.models.local import folder_digest
from intercoder.similarity.sources import REVISIONS, Source

FORMAT = 1


class Store:
    def __init__(self, cache: Path) -> None:
        self._root = cache / "similarity"
        for folder in self._root.glob("v*"):
            if re.fullmatch(r"v\d+", folder.name) and int(folder.name[1:]) > FORMAT:
                raise UserError(f"{folder}: written by a newer Intercoder. Upgrade to read it.")

    def knows(self, source: Source) -> bool:
        return self._folder(source).is_dir()

    def key(self, source: Source) -> str:
        """Changes when a model in a folder does."""
        return self._folder(source).name

    def read(self, source: Source, texts: Collection[str]) -> dict[str, Any]:
        """The outputs that are stored. A damaged file is passed over, and its texts done again."""
        wanted, found = set(texts), dict[str, Any]()
        for path in sorted(self._folder(source).glob("*.json")):
            content = path.read_bytes()
            if _file_name(content) == path.name:
                outputs = json.loads(content)["outputs"]
                found |= {text: outputs[text] for text in (wanted & outputs.keys()) - found.keys()}
        return found

    def add(self, source: Source, outputs: Mapping[str, Any]) -> None:
        _write(self._folder(source), source, outputs)

    def copy(self, source: Source, texts: Collection[str], cache: Path) -> int:
        """Writes just these texts' outputs into another cache folder. Returns their number."""
        if outputs := self.read(source, texts):
            _write(cache / self._folder(source).relative_to(self._root.parent), source, outputs)
        return len(outputs)

    def _folder(self, source: Source) -> Path:
        name = f"{source.kind}-{digest([source.name, REVISIONS[source.kind]])[:16]}"
        parent = self._root / f"v{FORMAT}"
        if source.is_hugging_face and Path(source.name).is_dir():
            return parent / f"{name}-{folder_digest(Path(source.name))[:16]}"
        # An archive holds the outputs of a model in a folder, but not the model.
        versions = list(parent.glob(f"{name}*"))
        return versions[0] if len(versions) == 1 else parent / name


def _write(folder: Path, source: Source, outputs: Mapping[str, Any]) -> None:
    document = {"kind": source.kind, "source": source.name, "outputs": outputs}
    content = json.dumps(document, ensure_ascii=False, sort_keys=True, separators=(",", ":"))
    write_text(folder / _file_name(content.encode(errors="backslashreplace")), content)


def _file_name(content: bytes) -> str:
    return f"{hashlib.sha256(content).hexdigest()[:32]}.json"
