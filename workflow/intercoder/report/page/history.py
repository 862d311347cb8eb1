"""The section on every configuration that has been tried."""

from typing import Any, NamedTuple

from intercoder.report.page.page import Page
from intercoder.report.results import Row, grouped

MOST_COLUMNS = 10


class Trial(NamedTuple):
    """A configuration, against one version and part of the ratings."""

    about: Row
    is_current: bool
    # By question; the mean over them has an empty id.
    alphas: dict[str, Row]
    # The questions that it reworded, each with its alpha in the run's trial before, if any.
    reworded: dict[str, Row | None]


def context(page: Page) -> dict[str, Any] | None:
    configurations = grouped(page.results.rows("history"), "configuration")
    trials: list[Trial] = []
    for own in configurations.values():
        earlier = [trial for trial in trials if trial.about["run"] == own[0]["run"]]
        for rows in (
            rows
            for same_ratings in grouped(own, "ratings_version").values()
            for rows in grouped(same_ratings, "split").values()
        ):
            current = [row for row in rows if row["is_current"] == "True"]
            alphas = {row["question_id"]: row for row in current or rows}
            reworded = {
                question.id: _before(question.id, rows[0], earlier)
                for question in page.study.questions
                if f'the question "{question.id}"' in rows[0]["changed"]
            }
            trials.append(Trial((current or rows)[0], bool(current), alphas, reworded))
    if not trials:
        return None
    measured = [trial for trial in trials if trial.about["ratings_version"]]
    latest = sorted(range(len(measured)), key=lambda at: (measured[at].is_current, at))
    untaken = [t for t in trials if t.about["proposed_by"] and not t.about["ratings_version"]]
    return {
        "configurations": len(configurations),
        "trials": [trial for trial in trials if trial.is_current or trial not in untaken],
        "proposals": grouped((t.about for t in untaken if not t.is_current), "proposed_by"),
        "measured": measured,
        "columns": [measured[at] for at in sorted(latest[-MOST_COLUMNS:])],
    }


def _before(question_id: str, about: Row, earlier: list[Trial]) -> Row | None:
    """Only against the same ratings, since other alphas do not compare."""
    alike = [
        trial
        for trial in earlier
        if trial.about["configuration"] == earlier[-1].about["configuration"]
        and all(trial.about[column] == about[column] for column in ("ratings_version", "split"))
    ]
    return alike[-1].alphas.get(question_id) if alike else None
