"""Tells apart the trials of studies that lie in one folder, and so share its history."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from intercoder.files import digest
from intercoder.history.looks import Look
from intercoder.history.trials import Record


def label_of(results: Path) -> str:
    """Studies in one folder differ in where their results lie."""
    return digest(results.as_posix())[:12]


def trials_of_others(
    records: Mapping[str, Record], looks: Sequence[Look], own: Collection[Look], now: Look
) -> list[str]:
    """By name. Another study has other results, and no text in common with this one.

    `looks` come oldest first, and `own` are those of them that are about this study's texts.
    """
    ours = {"", now.results, *(look.results for look in own)}
    theirs = {look.results for look in looks} - ours
    current = {run.configuration for run in now.runs.values()}

    def is_theirs(record: Record) -> bool:
        key = digest(record["configuration"])
        naming = [one for one in looks if key in (run.configuration for run in one.runs.values())]
        if record["outcome"]:
            # Figures are recorded just after their look.
            naming = [look for look in naming if look.time <= record["time"]][-1:]
        elif key in current:
            return False
        labels = {look.results for look in naming} or {record.get("results", "")}
        return labels <= theirs

    return [name for name, record in records.items() if theirs and is_theirs(record)]
