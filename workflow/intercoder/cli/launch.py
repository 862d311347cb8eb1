"""Starts Snakemake on a checked study, and keeps its output to what a researcher needs."""

import os
import re
import shutil
import signal
import subprocess
import sys
from collections import deque
from contextlib import chdir, nullcontext
from pathlib import Path

from intercoder import console, workers
from intercoder.errors import INTERRUPTED, UserError
from intercoder.files import digest, write_json
from intercoder.shipped import PROFILES, SNAKEFILE
from intercoder.standby import Standby
from intercoder.steps import ownership
from intercoder.steps.activity import read_activity, read_errors
from intercoder.steps.layout import Layout
from intercoder.steps.plan import Plan
from intercoder.steps.prepare import prepare
from intercoder.steps.staging import scratch_stage
from intercoder.steps.summary import describe_other_activity, summary
from intercoder.study.config import Config
from intercoder.study.study import Study

_SETS_CORES = re.compile(r"-[cj]\d*$|-[cj]all$|--(cores|jobs|profile|executor)\b")
_STEP = re.compile(r"Job \d+: (.*)")
_LINES_KEPT = 60


def preview(config: Config, workdir: Path, *, is_rehearsal: bool = False) -> None:
    from intercoder.steps.dry_run import dry_run

    with chdir(workdir) if workdir.is_dir() else nullcontext(), scratch_stage() as stage:
        plan = prepare(config, stage, is_rehearsal=is_rehearsal)
        results = Layout(workdir / config.results, config.run_folders)
        plan.warn()
        for line in dry_run(Study.model_validate(plan.study), stage, results):
            console.say(line)
    console.say("This was a dry run: nothing was sent.")


def launch(
    config: Config,
    workdir: Path,
    flags: list[str],
    level: str,
    standby: Standby | None,
    *,
    is_rehearsal: bool = False,
) -> int:
    """Returns the exit status. Without a standby, Snakemake's own output is shown."""
    workdir.mkdir(parents=True, exist_ok=True)
    os.chdir(workdir)
    if "--unlock" in flags:
        ownership.forget_owners(Layout(config.results))
    elif standby:
        ownership.take_folder()
        workers.start(asks_models=bool(config.model_runs or config.question_set))
    plan = prepare(config, is_rehearsal=is_rehearsal)
    if level != "ERROR":
        plan.warn()
    arguments = arguments_for(config, plan, flags)
    if standby is None:
        return subprocess.call([sys.executable, "-m", "snakemake", *arguments])
    ownership.take_results(plan.layout)
    shutil.rmtree(plan.layout.activity, ignore_errors=True)
    status = _follow(standby, arguments, plan.layout, level)
    if status:
        for line in describe_other_activity(read_activity(plan.layout.activity), skip=set()):
            console.say(line)
        console.complain(
            f"The run did not finish, so any figures in {plan.layout.results.absolute()} may be "
            "from an earlier one."
        )
    elif level in ("DEBUG", "INFO"):
        console.say(f"\n{summary(plan)}")
    return status


def arguments_for(config: Config, plan: Plan, flags: list[str]) -> list[str]:
    """Snakemake's arguments. It copies its config to disk, so it gets one without credentials."""
    resolved = config.model_dump(mode="json", exclude_defaults=True)
    config_file = plan.layout.stage / "configs" / f"{digest(resolved)[:20]}.json"
    write_json(config_file, resolved)
    plan.hand_over(resolved)
    flags = list(flags)
    for at, flag in enumerate(flags[:-1]):
        if flag == "--profile" and not Path(flags[at + 1]).exists():
            places = (Path("profiles") / flags[at + 1], PROFILES / Path(flags[at + 1]).name)
            flags[at + 1] = str(next(filter(Path.exists, places), flags[at + 1]))
    cores = [] if any(map(_SETS_CORES.match, flags)) else ["--cores", "all"]
    return [
        *("--snakefile", str(SNAKEFILE), "--configfile", str(config_file)),
        *(*cores, "--scheduler", "greedy", "--rerun-incomplete", *flags),
    ]


def _follow(standby: Standby, arguments: list[str], layout: Layout, level: str) -> int:
    standby.begin(arguments, os.environ | {console.SUMMARY_BY_CLI: "1"})
    process = standby.process
    interrupted = False

    def on_signal(number: int, _: object) -> None:
        """A terminal signals the jobs too; `kill` reaches only this process."""
        nonlocal interrupted
        if not interrupted:
            interrupted = True
            ownership.interrupt_descendants()

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, on_signal)
    recent: deque[str] = deque(maxlen=_LINES_KEPT)
    errors: dict[str, None] = {}
    steps: set[str] = set()
    for line in map(str.rstrip, process.stderr or ()):
        recent.append(line)
        if level == "DEBUG":
            console.complain(line)
        elif line.startswith(console.ERROR_MARK):
            errors[line.removeprefix(console.ERROR_MARK)] = None
        elif level == "INFO" and line.startswith("Nothing to be done"):
            console.say("Nothing to be done: the results are up to date.")
        elif level == "INFO" and (step := _STEP.match(line)) and step[1] not in steps:
            steps.add(step[1])
            console.say(step[1])
    status = process.wait()
    if interrupted:
        raise UserError(INTERRUPTED)
    if status and level != "DEBUG":
        console.complain("\n".join(errors or dict.fromkeys(read_errors(layout.activity)) or recent))
    return status
