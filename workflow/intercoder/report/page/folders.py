"""Keeps the folders of the user's machine out of a page that is passed on."""

import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path, PurePath

from intercoder.study.config import Config


def without_folders(config: Config) -> Callable[[str], str]:
    """Shortens each path under the study's folder, or that the config names, to its own end."""
    folders = {Path.cwd(), Path.home()}
    for path in _outside_paths(config.model_dump()):
        folders |= {path.parent, path.expanduser().parent, path.expanduser().resolve().parent}
    names = sorted((f"{folder}/" for folder in folders if folder.name), key=len, reverse=True)
    pattern = re.compile("|".join(rf"(?<![\w/]){re.escape(name)}" for name in names) or "(?!)")
    return lambda words: pattern.sub("", words)


def model_name(model: str) -> str:
    """A model that lies in a folder goes by that folder's name."""
    return PurePath(model).name if _leads_outside(model) else model


def _leads_outside(path: str) -> bool:
    return path.startswith(("/", "~/", "../"))


def _outside_paths(setting: object) -> Iterator[Path]:
    if isinstance(setting, str | Path):
        yield from [Path(setting)] * _leads_outside(str(setting))
    elif isinstance(setting, Iterable):
        for inner in setting.values() if isinstance(setting, dict) else setting:
            yield from _outside_paths(inner)
