"""What the Snakefile does before and after its rules."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from intercoder import console
from intercoder.steps import ownership
from intercoder.steps.activity import clear_activity
from intercoder.steps.outdated import clear_outdated
from intercoder.steps.plan import Plan, plan_for


def start(config: Mapping[str, Any], source: object, *, is_main_process: bool) -> Plan:
    if is_main_process:
        ownership.stop_with_owner()
        ownership.claim()
    return plan_for(config, source)


def on_start(plan: Plan, targets: Iterable[Path | str]) -> None:
    clear_activity(plan.layout)
    clear_outdated(plan, targets)


def on_success(plan: Plan) -> None:
    if console.SUMMARY_BY_CLI not in os.environ:
        # Imported late, since every cluster job reads the Snakefile.
        from intercoder.steps.summary import summary

        console.say(summary(plan))
