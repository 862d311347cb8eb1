"""Skips reading inputs again when neither they nor the code have changed."""

import hashlib
import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from intercoder.errors import Problems
from intercoder.files import digest, file_digest, read_json, write_json
from intercoder.formats.folders import files_in
from intercoder.shipped import code_digest


@dataclass
class Staged:
    """Files written for the rules, each with the digest of its content, and what was learnt."""

    digests: dict[str, str] = field(default_factory=dict)
    facts: dict[str, Any] = field(default_factory=dict)


def fingerprint(sources: Iterable[Path], settings: object) -> str:
    """Changes with any byte of the sources. Modification times play no part."""
    content = hashlib.sha256(digest([code_digest(), settings]).encode())
    for source in sources:
        content.update(os.fsencode(f"{source}\0{source.exists()}"))
        for file in files_in(source):
            with suppress(OSError):  # The reader reports it.
                content.update(os.fsencode(f"{file}\0{file_digest(file)}"))
    return content.hexdigest()


def stage(
    record: Path, inputs: str, problems: Problems, read: Callable[[Problems], Staged]
) -> Staged:
    """Call `read`, unless `record` shows that it succeeded on the same inputs before."""
    with suppress(OSError, ValueError, KeyError):
        saved = read_json(record)
        if saved["inputs"] == inputs and saved["stamps"] == _stamps(saved["staged"]["digests"]):
            problems.warnings += saved["warnings"]
            return Staged(**saved["staged"])
    record.unlink(missing_ok=True)
    warnings_before = len(problems.warnings)
    staged = read(problems)
    if not problems.errors:
        warnings = problems.warnings[warnings_before:]
        found = {"warnings": warnings, "staged": asdict(staged), "stamps": _stamps(staged.digests)}
        write_json(record, {"inputs": inputs, **found})
    return staged


def _stamps(paths: Iterable[str]) -> list[list[int]]:
    """Another config with the same `results` may have overwritten a staged file."""
    return [[stat.st_size, stat.st_mtime_ns] for stat in map(os.stat, paths)]
