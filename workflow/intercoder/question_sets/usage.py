"""Adds up the responses that a question set, or a codebook's audit, rests on."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from intercoder.files import read_csv
from intercoder.models.usage import sum_usage

CODEBOOK_AUDIT = "codebook_audit_"

Usages = dict[str, dict[str, Any]]


def usage_by_role(files: Iterable[Path]) -> tuple[Usages, dict[str, Any]]:
    """For each role, and in all. A response that two roles share was paid for once."""
    roles: dict[str, dict[str, dict[str, str]]] = {}
    for table in sorted(_of_requests(files), key=_in_order_of_work):
        if not table.name.startswith(CODEBOOK_AUDIT):
            for row in read_csv(table):
                roles.setdefault(row["name"], {})[row["key"]] = row
    distinct = {key: row for rows in roles.values() for key, row in rows.items()}
    by_role = {name: sum_usage(rows.values()) for name, rows in roles.items()}
    return by_role, sum_usage(distinct.values())


def usage_of_codebook_audit(files: Iterable[Path]) -> Usages:
    """By run, without the responses that the run itself paid for."""
    usages = {}
    for table in sorted(one for one in _of_requests(files) if one.name.startswith(CODEBOOK_AUDIT)):
        run = table.stem.removeprefix(CODEBOOK_AUDIT)
        # Without run folders, the one run's files lie in the results themselves.
        places = (table.parents[2] / at / "requests.csv" for at in (run, ""))
        paid = next(filter(Path.exists, places))
        own = {row["key"] for row in read_csv(paid)}
        usages[run] = sum_usage(row for row in read_csv(table) if row["key"] not in own)
    return usages


def _of_requests(files: Iterable[Path]) -> list[Path]:
    """`files` are the results in question_set/."""
    return [file for file in files if file.parent.name == "requests"]


def _in_order_of_work(table: Path) -> tuple[int, str]:
    jobs = ["templates", "generation", "audit", "refinement", table.stem]
    return jobs.index(table.stem), table.stem
