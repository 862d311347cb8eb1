"""Plots of a question set's audit and leaderboard, and of a codebook's audit."""

from collections.abc import Iterator

import numpy as np
from matplotlib.figure import Figure

from intercoder.report.plots.forest import Point, Series, forest

Rows = list[dict[str, str]]
Plots = Iterator[tuple[str, Figure]]

_SUBSETS = {
    "all": "All questions",
    "not_degenerate": "Not degenerate",
    "hard": "Hard",
    "channel_reliant": "Channel-reliant",
}
_BLIND = {"blind": "blind: ", "held_out_blind": "held out: "}


def _audit(rows: Rows) -> Plots:
    if sum(bool(row["split"]) for row in rows) == 1:
        rows = [row for row in rows if not row["split"]]
    labels: dict[object, str] = {
        number: f"{row['category'] or row['split'] or 'All questions'} ({row['n_questions']})"
        for number, row in enumerate(rows)
    }

    def shares(column: str) -> dict[int, Point]:
        return {
            number: Point(float(row[column]) / int(row["n_questions"]), np.nan, np.nan)
            for number, row in enumerate(rows)
            if row["n_undecided"] != row["n_questions"]
        }

    series = [
        Series("flagged", shares("n_degenerate")),
        Series("by chance", shares("expected_by_chance")),
        Series("by one steady guess", shares("expected_by_steady_guess")),
    ]
    title = "Questions that can be answered without the text"
    yield "degenerate", forest(labels, series, title, "Share of the questions", [0])


def _leaderboard(rows: Rows) -> Plots:
    for name, is_category in (("accuracy", False), ("by_category", True)):
        title = "Accuracy on the test split" + ", by category" * is_category
        labels: dict[object, str] = {}
        points: dict[tuple[str, str], dict[object, Point]] = {
            (row["kind"], row["run"]): {} for row in rows
        }
        for row in (row for row in rows if (row["subset"] == "category") == is_category):
            key = row["category"] or _SUBSETS[row["subset"]]
            labels.setdefault(key, f"{key} ({row['n_questions']})")
            points[row["kind"], row["run"]][key] = Point.of(row, "accuracy", "ci_low", "ci_high")
        series = [
            Series(_BLIND.get(kind, "") + run.rpartition("/")[2], found, kind == "humans")
            for (kind, run), found in points.items()
        ]
        if labels:
            yield name, forest(labels, series, title, "Accuracy, with 95% interval")


def _codebook_audit(rows: Rows) -> Plots:
    conditions = {"full": "whole text", "no_text": "no text", "repeated": "asked again"}
    topics = {
        "text": ("krippendorff_alpha", "Agreement with the humans", "Krippendorff's alpha"),
        "order": ("changed_share", "Answers that change", "Share of the answers"),
    }
    for run in dict.fromkeys(row["run"] for row in rows):
        for name, (metric, title, axis) in topics.items():
            labels: dict[object, str] = {}
            points: dict[str, dict[object, Point]] = {}
            for row in (row for row in rows if (row["run"], row["metric"]) == (run, metric)):
                condition = conditions.get(row["condition"], "options reordered")
                own = points.setdefault(
                    f"only {row['channel']}" if row["channel"] else condition, {}
                )
                own[row["question_id"]] = Point.of(row)
                labels[row["question_id"]] = row["question_id"]
            series = [Series(*one) for one in points.items()]
            if labels:
                figure = forest(
                    labels, series, f"{title}: {run}", f"{axis}, with 95% interval", [0]
                )
                yield f"{name}_{run}", figure


PLOTS = {"audit": _audit, "leaderboard": _leaderboard, "codebook_audit": _codebook_audit}
