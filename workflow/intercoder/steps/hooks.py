"""What the Snakefile does before and after its rules."""

import gc
import os
import shutil
import threading
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from intercoder import console, workers
from intercoder.errors import UserError, describe
from intercoder.loading import without_garbage_collection
from intercoder.steps import ownership
from intercoder.steps.outdated import clear_outdated
from intercoder.steps.plan import Plan, handed_over

_DEFAULT_JOBS_A_SECOND = 100


def plan_for(config: Mapping[str, Any], source: object) -> Plan:
    if plan := handed_over(config):
        return plan

    with without_garbage_collection():
        from intercoder.formats.documents import validate
        from intercoder.steps.prepare import prepare
        from intercoder.study.config import Config

    workers.start()
    try:
        plan = prepare(validate(Config, dict(config), source))
        plan.hand_over(config)
    except (UserError, OSError) as error:
        console.complain(describe(error))
        # Snakemake would wrap any exception in a traceback.
        os._exit(1)
    plan.warn()
    return plan


def on_start(plan: Plan, targets: Iterable[Path | str]) -> None:
    """Snakemake holds its lock by now, and means to run jobs."""
    ownership.stop_with_owner()
    ownership.claim()
    shutil.rmtree(plan.layout.activity, ignore_errors=True)
    clear_outdated(plan, targets)
    plan.save_unit_numbers()
    plan.save_examples()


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
