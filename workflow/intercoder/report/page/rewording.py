"""The section on what the last change to a run did."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from intercoder.experiments.rewording import before
from intercoder.report.page.page import Page
from intercoder.report.results import Row

MOST_FLIPS = 25


class Effect(NamedTuple):
    question: str
    difference: Row | None
    changed: int
    # Of the changed answers on rated texts: those that now match the reference, and that did.
    gained: int
    lost: int
    # Those that may be shown, rated texts first.
    flips: list[Row]


def context(page: Page) -> dict[str, Any] | None:
    effects = {run: list(_effects(page, run)) for run in page.revisions}
    shown = {row["text_id"] for own in effects.values() for one in own for row in one.flips}
    return (
        {"revisions": page.revisions, "effects": effects, "units": page.texts(shown)}
        if effects
        else None
    )


def _effects(page: Page, run: str) -> Iterator[Effect]:
    pair = {"run": run, "other_run": before(run)}
    changed: dict[str, list[Row]] = {question: [] for question in page.revisions[run].questions}
    for row in page.results.scan("changed_answers", **pair):
        changed[row["question_id"]].append(row)
    for question, rows in changed.items():
        rated = [row for row in rows if row["reference"]]
        visible = [row for row in rows if row["text_id"] not in page.hidden]
        yield Effect(
            question,
            next(iter(page.results.rows("differences", question_id=question, **pair)), None),
            len(rows),
            sum(row["answer"] == row["reference"] for row in rated),
            sum(row["other_answer"] == row["reference"] for row in rated),
            sorted(visible, key=lambda row: not row["reference"])[:MOST_FLIPS],
        )
