"""Adds up the responses that a question set, or a codebook's audit, rests on."""

from pathlib import Path
from typing import Any

from intercoder.files import read_csv
from intercoder.models.usage import sum_usage

CODEBOOK_AUDIT = "codebook_audit_"

Usages = dict[str, dict[str, Any]]


def usage_by_role(folder: Path) -> tuple[Usages, dict[str, Any]]:
    """For each role, and in all. A response that two roles share was paid for once."""
    roles: dict[str, dict[str, dict[str, str]]] = {}
    for table in sorted(folder.glob("requests/*.csv"), key=_in_order_of_work):
        if not table.name.startswith(CODEBOOK_AUDIT):
            for row in read_csv(table):
                roles.setdefault(row["name"], {})[row["key"]] = row
    distinct = {key: row for rows in roles.values() for key, row in rows.items()}
    by_role = {name: sum_usage(rows.values()) for name, rows in roles.items()}
    return by_role, sum_usage(distinct.values())


def usage_of_codebook_audit(folder: Path) -> Usages:
    """By run, without the responses that the run itself paid for."""
    usages = {}
    for table in sorted(folder.glob(f"requests/{CODEBOOK_AUDIT}*.csv")):
        run = table.stem.removeprefix(CODEBOOK_AUDIT)
        # Without run folders, the one run's files lie in the results themselves.
        paid = next(filter(Path.exists, (folder.parent / at / "requests.csv" for at in (run, ""))))
        own = {row["key"] for row in read_csv(paid)}
        usages[run] = sum_usage(row for row in read_csv(table) if row["key"] not in own)
    return usages


def _in_order_of_work(table: Path) -> tuple[int, str]:
    jobs = ["templates", "generation", "audit", "refinement", table.stem]
    return jobs.index(table.stem), table.stem
