"""Reads the tables of results back, for the pages that present them."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from intercoder.files import read_csv

Row = dict[str, str]
VERDICTS = {"yes": "yes", "with_caution": "with caution", "undecided": "undecided", "no": "no"}


class Results:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._tables: dict[str, list[Row]] = {}
        self._figures: dict[tuple[str, ...], Row] = {}

    def rows(self, table: str, **wanted: str) -> list[Row]:
        if table not in self._tables:
            self._tables[table] = list(read_csv(self.folder / f"{table}.csv"))
        return [row for row in self._tables[table] if all(row[k] == v for k, v in wanted.items())]

    def figure(
        self,
        run: str,
        question: str,
        option: str = "",
        comparison: str = "",
        metric: str = "krippendorff_alpha",
    ) -> Row | None:
        """A row of reliability.csv; by default the headline, which without a run is the humans'."""
        if not self._figures:
            self._figures = {tuple(row.values())[:5]: row for row in self.rows("reliability")}
        comparison = comparison or ("model_vs_humans" if run else "humans")
        return self._figures.get((run, question, option, comparison, metric))


def grouped(rows: Iterable[Row], column: str) -> dict[str, list[Row]]:
    groups = defaultdict(list)
    for row in rows:
        groups[row[column]].append(row)
    return dict(groups)


def decimal(cell: str, places: int = 2) -> str:
    """With a real minus sign, and none on zero."""
    return f"{float(cell):z.{places}f}".replace("-", "\N{MINUS SIGN}") if cell else ""


def with_interval(row: Row | None) -> str:
    if not row or not row["value"]:
        return "undefined" if row else ""
    interval = f" [{decimal(row['ci_low'])}, {decimal(row['ci_high'])}]" if row["ci_low"] else ""
    return decimal(row["value"]) + interval
