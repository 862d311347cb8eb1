"""What the report shows of a question set, and of a codebook's audit."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from intercoder.analysis.figures import join_notes
from intercoder.analysis.metrics import ALPHA
from intercoder.experiments.codebook_figures import CHANNEL_IS_ENOUGH
from intercoder.files import read_csv, spreadsheet_safe
from intercoder.question_sets.refine import REPAIRED
from intercoder.question_sets.tables import STALE_EDIT
from intercoder.question_sets.usage import Usages, usage_by_role, usage_of_codebook_audit
from intercoder.report.results import Row, grouped

MOST_EXAMPLES = 50


class Wording(NamedTuple):
    question: str
    choices: list[str]
    answer_index: int

    @classmethod
    def of(cls, row: Row) -> "Wording":
        return cls(row["question"], json.loads(row["choices"]), int(row["answer_index"]))


class Repair(NamedTuple):
    id: str
    round: str
    reasons: str
    before: Wording
    after: Wording


class AuditedQuestion(NamedTuple):
    id: str
    # By the condition, or "channel:<name>", and the metric.
    figures: dict[tuple[str, str], Row]
    flags: list[Row]


@dataclass
class QuestionSetPage:
    """Reads a table only when a template asks, and holds no table with a row per question."""

    folder: Path

    def rows(self, table: str, **wanted: str) -> list[Row]:
        return list(self._read(table, **wanted))

    def tally(self, table: str, column: str, **wanted: str) -> Counter[str]:
        return Counter(row[column] for row in self._read(table, **wanted))

    def degenerate(self) -> list[tuple[Row, Wording]]:
        rows = islice(self._read("audit", degenerate="True"), MOST_EXAMPLES)
        return [(row, Wording.of(row)) for row in rows]

    def rewrites(self) -> Counter[str]:
        """The outcomes of the writer's rounds."""
        rows = (row for row in self._read("versions") if row["version"] != "0")
        return Counter(row["outcome"] for row in rows if row["outcome"] != "edited")

    def repairs(self) -> list[Repair]:
        repairs: list[Repair] = []
        for row in self._read("versions"):
            if row["version"] == "0":
                first = row
            elif row["outcome"] == REPAIRED and len(repairs) < MOST_EXAMPLES:
                before, after = Wording.of(first), Wording.of(row)
                repairs.append(
                    Repair(row["id"], row["version"], first["blind_reasons"], before, after)
                )
        return repairs

    def stale_edits(self) -> int:
        return sum(STALE_EDIT in row["note"] for row in self._read("questions"))

    @cached_property
    def accuracies(self) -> dict[tuple[str, str], dict[tuple[str, str], Row]]:
        """By subset and category, then by kind and run."""
        found: dict[tuple[str, str], dict[tuple[str, str], Row]] = {}
        for row in self._read("leaderboard"):
            found.setdefault((row["subset"], row["category"]), {})[row["kind"], row["run"]] = row
        return found

    def usage(self) -> tuple[Usages, dict[str, Any]]:
        return usage_by_role(self.folder)

    def codebook_usage(self) -> Usages:
        return usage_of_codebook_audit(self.folder)

    @cached_property
    def audited(self) -> dict[str, list[AuditedQuestion]]:
        """The codebook's questions, by run."""
        return {
            run: [_audited(id_, rows) for id_, rows in grouped(own, "question_id").items()]
            for run, own in grouped(self._read("codebook_audit"), "run").items()
        }

    def _read(self, table: str, **wanted: str) -> Iterator[Row]:
        for row in read_csv(self.folder / f"{table}.csv"):
            if all(row[column] == value for column, value in wanted.items()):
                yield {column: _as_written(cell) for column, cell in row.items()}


def _audited(id_: str, rows: list[Row]) -> AuditedQuestion:
    figures = {
        (f"channel:{row['channel']}" if row["channel"] else row["condition"], row["metric"]): row
        for row in rows
    }
    for (condition, metric), row in figures.items():
        if metric == "alpha_lost" and CHANNEL_IS_ENOUGH in row["note"]:
            alone = figures[condition, ALPHA]
            alone["note"] = join_notes(CHANNEL_IS_ENOUGH, alone["note"])
        elif metric == "changed_share" and row["value"]:
            # The last note is the count, which the page shows in the cell.
            row["note"] = row["note"].rpartition("; ")[0]
    return AuditedQuestion(id_, figures, [row for row in rows if row["flag"]])


def _as_written(cell: str) -> str:
    """Without the apostrophe that keeps a spreadsheet from running it."""
    return cell[1:] if cell.startswith("'") and spreadsheet_safe(cell[1:]) == cell else cell
