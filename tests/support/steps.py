"""Runs a study's steps in this process, which takes a tenth of the time of a whole command."""

import contextlib
from pathlib import Path

from intercoder.files import write_json
from intercoder.report.history import write_history
from intercoder.report.methods.build import write_methods
from intercoder.report.page.build import write_report
from intercoder.steps.activity import clear_activity
from intercoder.steps.batches import run_batches
from intercoder.steps.job import Job
from intercoder.steps.merge import merge_answers
from intercoder.steps.plan import Plan
from intercoder.steps.prepare import prepare
from intercoder.steps.query import query_shard
from intercoder.steps.render import render_shard
from intercoder.steps.statistics import write_estimates, write_reliability
from intercoder.study.config import read_config

UP_TO_REPORT = (write_reliability, write_estimates, write_history, write_methods, write_report)


def call(step, plan: Plan, **wildcards):
    step.__wrapped__(Job(plan.layout, plan.layout.log("test"), wildcards))


def code_texts(study, *later_steps):
    """Up to answers.csv, then any steps over the whole study. A UserError is raised as it is."""
    with contextlib.chdir(study.folder):
        plan = prepare(read_config(Path("config/config.yaml")))
        write_json(plan.layout.plan, vars(plan))
        clear_activity(plan.layout)
        for run, kind in plan.runs.items():
            shards = [] if kind == "file" else plan.shards
            for shard in shards:
                call(render_shard, plan, run=run, shard=shard)
            if kind == "batch":
                call(run_batches, plan, run=run)
            for shard in shards:
                call(query_shard, plan, run=run, shard=shard)
            call(merge_answers, plan, run=run)
        for step in later_steps:
            call(step, plan)
    return plan


def statuses(study, run="m"):
    rows = study.rows(f"{run}/answers.csv")
    return {(row["text_id"], row["question_id"]): row["status"] for row in rows}
