"""What the Snakefile does before and after its rules."""

import os
import shutil
from collections.abc import Iterable
from pathlib import Path

from intercoder import console
from intercoder.steps import ownership
from intercoder.steps.outdated import clear_outdated
from intercoder.steps.plan import Plan


def on_start(plan: Plan, targets: Iterable[Path | str]) -> None:
    """Snakemake holds its lock by now, and means to run jobs."""
    ownership.stop_with_owner()
    ownership.claim()
    shutil.rmtree(plan.layout.activity, ignore_errors=True)
    clear_outdated(plan, targets)
    plan.save_unit_numbers()
    plan.save_examples()


def on_success(plan: Plan) -> None:
    if console.SUMMARY_BY_CLI not in os.environ:
        # Imported late, since every cluster job reads the Snakefile.
        from intercoder.steps.summary import summary

        console.say(summary(plan))
