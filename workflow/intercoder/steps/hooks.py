"""What the Snakefile does before and after its rules."""

import gc
import os
import shutil
import sys
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from intercoder import console, workers
from intercoder.errors import UserError, describe
from intercoder.loading import without_garbage_collection
from intercoder.steps import ownership
from intercoder.steps.outdated import Review
from intercoder.steps.plan import Plan, handed_over

_DEFAULT_JOBS_A_SECOND = 100
_ONCE_IN_THE_CACHE = ("similarity", "classifiers")


def plan_for(config: Mapping[str, Any], source: object) -> Plan:
    if plan := handed_over(config):
        return plan

    with without_garbage_collection():
        from intercoder.formats.documents import validate
        from intercoder.steps.prepare import prepare
        from intercoder.steps.rehearsal import as_rehearsal
        from intercoder.study.config import Config

    workers.start()
    try:
        settings = validate(Config, dict(config), source)
        rehearsal = as_rehearsal(settings)
        plan = prepare(rehearsal or settings, is_rehearsal=bool(rehearsal))
        plan.hand_over(config)
    except (UserError, OSError) as error:
        console.complain(describe(error))
        # Snakemake would wrap any exception in a traceback.
        os._exit(1)
    plan.warn()
    return plan


def review(plan: Plan, targets: Iterable[Path | str]) -> Review:
    with _without_traceback():
        return Review(plan, targets)


def on_start(review: Review) -> None:
    """Snakemake holds its lock by now, and means to run jobs."""
    plan = review.plan
    ownership.stop_with_owner()
    ownership.claim()
    with _without_traceback():
        ownership.take_results(plan.layout)
        shutil.rmtree(plan.layout.activity, ignore_errors=True)
        try:
            review.clear_outdated()
        finally:
            for note in review.keeper.take_notes():
                console.say(note)
        plan.save_unit_numbers()
        if not plan.is_rehearsal:
            plan.save_examples()
        _migrate_cache(plan)


def on_end(review: Review) -> None:
    keeper, targets = review.keeper, sorted(review.targets)
    with _without_traceback():
        for name in targets:
            keeper.put_back(name)
        for note in (*keeper.take_notes(), *keeper.still_sheltered(targets)):
            console.say(note)
        ownership.leave_results(review.plan.layout)


def _migrate_cache(plan: Plan) -> None:
    cache = Path(plan.study["config"]["cache"])
    if "inherited" in plan.staged or any((cache / name).exists() for name in _ONCE_IN_THE_CACHE):
        # Imported here, since it takes time that other studies need not spend.
        from intercoder.steps.past import migrate_cache

        migrate_cache(plan)


@contextmanager
def _without_traceback() -> Iterator[None]:
    try:
        yield
    except (UserError, OSError) as error:
        hint = " If a program has it open, close it there." * isinstance(error, PermissionError)
        console.complain(f"{console.ERROR_MARK}{describe(error)}{hint}")
        sys.exit(1)


def lift_job_rate(workflow: Any) -> None:
    """Under a limit on jobs a second, each finished job adds a look at all waiting ones per second.

    With 128 shards that takes a fifth of a core. Local jobs never reach the default limit.
    """
    limit = workflow.scheduler.job_rate_limiter
    if workflow.local_exec and limit and limit.max_jobs >= _DEFAULT_JOBS_A_SECOND * limit.timespan:
        workflow.scheduler.job_rate_limiter = None


def on_success(plan: Plan) -> None:
    if console.SUMMARY_BY_CLI not in os.environ:
        # Imported late, since every cluster job reads the Snakefile.
        from intercoder.steps.summary import summary

        console.say(summary(plan))
    # On a cluster the scheduler leaves timers behind, and Python would wait a second for them.
    for thread in threading.enumerate():
        if isinstance(thread, threading.Timer):
            thread.cancel()
    # Spares the exit a walk through all that was loaded.
    gc.freeze()
