"""Adds up the responses that a question set, or a codebook's audit, rests on."""

from typing import Any

from intercoder.files import read_csv
from intercoder.steps.merge import sum_usage
from intercoder.steps.places import Jobs, Places
from intercoder.steps.plan import Plan

CODEBOOK_AUDIT = "codebook_audit_"

Usages = dict[str, dict[str, Any]]


def usage_by_role(plan: Plan) -> tuple[Usages, dict[str, Any]]:
    """For each role, and in all. A response that two roles share was paid for once."""
    roles: dict[str, dict[str, dict[str, str]]] = {}
    for job in Jobs(plan.parts).named(""):
        if not job.startswith(CODEBOOK_AUDIT):
            for row in _requests(plan, job):
                roles.setdefault(row["name"], {})[row["key"]] = row
    distinct = {key: row for rows in roles.values() for key, row in rows.items()}
    by_role = {name: sum_usage(rows.values()) for name, rows in roles.items()}
    return by_role, sum_usage(distinct.values())


def usage_of_codebook_audit(plan: Plan) -> Usages:
    """By run, without the responses that the run itself paid for."""
    usages = {}
    for run in Jobs(plan.parts).named(CODEBOOK_AUDIT):
        own = {row["key"] for row in read_csv(plan.layout.run(run) / "requests.csv")}
        added = (row for row in _requests(plan, CODEBOOK_AUDIT + run) if row["key"] not in own)
        usages[run] = sum_usage(added)
    return usages


def _requests(plan: Plan, job: str) -> list[dict[str, str]]:
    """None for a job that has yet to run."""
    path = Places(plan.layout).requests(job)
    return list(read_csv(path)) if path.exists() else []
