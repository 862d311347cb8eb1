"""Removes what the study no longer has, so that no old figure stands beside new ones."""

import shutil
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from intercoder.files import read_json, write_json, write_text
from intercoder.steps.layout import Layout
from intercoder.steps.plan import Plan

_LAST_PLAN = "last_plan.txt"


def clear_outdated(plan: Plan, targets: Iterable[Path | str]) -> None:
    """A result stays if the study names it as an input, as it may a removed run's ratings."""
    layout, record = plan.layout, plan.layout.work / "targets.json"
    now = {Path(target) for target in targets}
    before = read_json(record)["targets"] if record.exists() else []
    named = {Path(value).absolute() for value in _strings(plan.study["config"])}
    named = {path for path in named if layout.results.absolute() in path.parents}
    for path in {layout.results / name for name in before} - now:
        if not any(map(path.absolute().is_relative_to, named)):
            if path.is_dir():
                shutil.rmtree(path)
            path.unlink(missing_ok=True)
            with suppress(OSError):
                path.parent.rmdir()
    write_json(record, {"targets": sorted(str(path.relative_to(layout.results)) for path in now)})
    staged = {plan.path, *map(Path, plan.staged.values())}
    for path in set(layout.stage.glob("[!.]*-*")) - staged:
        path.unlink(missing_ok=True)
    for folder in (layout.work, layout.stage):
        write_text(folder / _LAST_PLAN, plan.path.name)


def restage_foreign_results(layout: Layout) -> None:
    """Snakemake cannot know of results that a run from another folder has written since."""
    with suppress(FileNotFoundError):
        if len({(one / _LAST_PLAN).read_bytes() for one in (layout.work, layout.stage)}) > 1:
            shutil.rmtree(layout.stage)


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _strings(inner)
    elif isinstance(value, str):
        yield value
