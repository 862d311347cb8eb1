"""The files of a folder, without what programs leave there."""

import os
from pathlib import Path


def is_clutter(name: str) -> bool:
    """Files that an operating system or an office program leaves in a folder."""
    return name.startswith((".", "~$")) or name.lower() in ("thumbs.db", "desktop.ini", "__macosx")


def files_in(path: Path) -> list[str]:
    """The file itself, or all that lie below a folder, in a fixed order."""
    if not path.is_dir():
        return [str(path)] if path.exists() else []
    found, visited = [], set()
    for folder, subfolders, names in os.walk(path, followlinks=True):
        if (real := os.path.realpath(folder)) in visited:
            subfolders.clear()
            continue
        visited.add(real)
        subfolders[:] = sorted(name for name in subfolders if not is_clutter(name))
        found += [os.path.join(folder, name) for name in names if not is_clutter(name)]
    return sorted(found)
