"""Whether a job that asked models must run again, by the receipt that it left."""

import os
from collections.abc import Iterable
from pathlib import Path

from intercoder.files import read_json


def next_turn(receipt: Path) -> int:
    """For a rule's `params`. It goes up if the job lacks a response, or its cache files changed."""
    try:
        saved = read_json(receipt)
        holds = not saved["open"] and stamps_of(saved["cache_files"]) == saved["cache_files"]
        return int(saved["turn"]) + (not holds)
    except (OSError, ValueError, KeyError, TypeError):
        return 0


def stamps_of(files: Iterable[str]) -> dict[str, list[int]]:
    stats = {file: os.stat(file) for file in files if os.path.exists(file)}
    return {file: [stat.st_size, stat.st_mtime_ns] for file, stat in stats.items()}
