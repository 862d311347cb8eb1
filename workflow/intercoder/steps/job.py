"""What every step of the workflow gets, and how its failures reach the user."""

import datetime
import functools
import gc
import sys
import uuid
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from intercoder import console
from intercoder.errors import UserError, describe_os_error
from intercoder.files import read_json, write_text
from intercoder.steps.layout import Layout
from intercoder.steps.ownership import stop_with_owner
from intercoder.steps.plan import Plan, read_plan

if TYPE_CHECKING:
    from intercoder.study.study import Study


class Job:
    def __init__(self, layout: Layout, log: Path, wildcards: Mapping[str, str]) -> None:
        self.layout = layout
        self.wildcards = dict(wildcards.items())
        self._log = log

    @functools.cached_property
    def study(self) -> "Study":
        from intercoder.study.study import Study

        return Study.model_validate(read_json(self.layout.study)["study"])

    @functools.cached_property
    def plan(self) -> Plan:
        return read_plan(self.layout)

    @property
    def run(self) -> str:
        """Without run folders there is one run, and no wildcard for it."""
        return self.wildcards.get("run") or next(iter(self.plan.runs))

    @property
    def shard(self) -> str:
        return self.wildcards["shard"]

    def log(self, message: str) -> None:
        self._log.parent.mkdir(parents=True, exist_ok=True)
        with self._log.open("a", encoding="utf-8", errors="backslashreplace") as file:
            print(f"{datetime.datetime.now():%Y-%m-%d %H:%M:%S} {message}", file=file)


def step(
    work: Callable[[Job], None],
) -> Callable[[Mapping[str, Any], str, Mapping[str, str]], None]:
    """Makes `work` callable from a rule's script, with the config, the log and the wildcards."""

    @functools.wraps(work)
    def run(config: Mapping[str, Any], log: str, wildcards: Mapping[str, str]) -> None:
        stop_with_owner()
        # Spares every collection, and the exit, a walk through all the loaded modules.
        gc.freeze()
        job = Job(Layout.of(config), Path(log), wildcards)
        try:
            job.log(f"{work.__name__} started")
            work(job)
            job.log(f"{work.__name__} finished")
            gc.freeze()
        except (UserError, OSError) as error:
            message = describe_os_error(error) if isinstance(error, OSError) else str(error)
            # On a full disk the console is all that is left.
            console.complain(
                f"{console.ERROR_MARK}{message}".replace("\n", f"\n{console.ERROR_MARK}")
            )
            with suppress(OSError):
                write_text(job.layout.activity / f"{uuid.uuid4().hex}.error", message)
                job.log(message)
            sys.exit(1)

    return run
