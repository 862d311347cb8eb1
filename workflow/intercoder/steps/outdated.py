"""Removes results that the study no longer has, so that no old figure stands beside new ones."""

import shutil
from collections.abc import Iterable
from pathlib import Path

from intercoder.files import read_json, write_json
from intercoder.steps.places import Places
from intercoder.steps.plan import Plan


def clear_outdated(plan: Plan, targets: Iterable[Path | str]) -> None:
    """The folder of a run that was removed stays, since another run may name its ratings."""
    layout, record = plan.layout, plan.layout.work / "targets.json"
    now = {Path(target) for target in targets}
    before = read_json(record) if record.exists() else {"runs": [], "targets": []}
    removed = [layout.results / run for run in before["runs"] if run not in plan.runs]
    # A question set clears its own, sparing a sheet that a person has edited.
    spared = [*removed, Places(layout).result("")]
    for path in {layout.results / name for name in before["targets"]} - now:
        if not any(map(path.is_relative_to, spared)):
            if path.is_dir():
                shutil.rmtree(path)
            path.unlink(missing_ok=True)
    names = sorted(str(path.relative_to(layout.results)) for path in now)
    write_json(record, {"runs": list(plan.runs), "targets": names})
