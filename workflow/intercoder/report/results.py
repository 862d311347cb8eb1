"""Reads the tables of results back, for the pages that present them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from intercoder.errors import count_of
from intercoder.files import read_csv
from intercoder.models.usage import few_tokens_warning
from intercoder.study.answers import NOT_APPLICABLE, OK

Row = dict[str, str]
VERDICTS = {"yes": "yes", "with_caution": "with caution", "undecided": "undecided", "no": "no"}


class Results:
    def __init__(self, folder: Path | str) -> None:
        self.folder = Path(folder)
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


def describe_answers(usage: dict[str, Any]) -> Iterator[str]:
    counts = {status: n for status, n in usage["answers"].items() if status != NOT_APPLICABLE}
    failed = {status: n for status, n in counts.items() if status != OK}
    total = sum(counts.values())
    if failed:
        reasons = ", ".join(f"{n:,} {status}" for status, n in failed.items())
        yield (
            f"{sum(failed.values()):,} of {total:,} answers are missing ({reasons}); "
            "answers.csv says why."
        )
    else:
        yield f"All {total:,} answers are valid; none failed."
    if usage["cut"]:
        yield f"For {count_of(usage['cut'], 'answer')} the text was cut; see `cut` in answers.csv."
    if usage["invented_quotes"]:
        yield (
            f"{usage['invented_quotes']:,} of {usage['quotes']:,} quotations are not in their text."
        )
    if short := usage["requests_with_few_prompt_tokens"]:
        yield few_tokens_warning(short)
