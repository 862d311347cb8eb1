"""The step that records this run's figures, and lists every configuration tried so far."""

from collections.abc import Iterator
from typing import Any

from intercoder.coding import tried
from intercoder.files import digest, file_digest, read_csv, write_csv
from intercoder.steps.job import Job, step
from intercoder.steps.split import sample_facts

COLUMNS = [
    "configuration",
    "first_tried",
    "run",
    "model",
    "codebook_version",
    "changed",
    "is_current",
    "ratings_version",
    "split",
    "question_id",
    "value",
    "ci_low",
    "ci_high",
    "n_units",
    "n_missing",
]
_FIGURE = COLUMNS[-6:]


@step
def write_history(job: Job) -> None:
    study, layout = job.study, job.layout
    headline = [
        row
        for row in read_csv(layout.results / "reliability.csv")
        if (row["comparison"], row["metric"], row["option_id"])
        == ("model_vs_humans", "krippendorff_alpha", "")
    ]
    current = set()
    for name, run in study.runs.items():
        figures = [{key: row[key] for key in _FIGURE} for row in headline if row["run"] == name]
        outcome = {
            "ratings": file_digest(layout.ratings),
            "split": sample_facts(layout).get("figures_on", ""),
            "figures": figures,
        }
        tried.record(study.config.cache, name, run, outcome if figures else None)
        current.add(digest([tried.configuration(name, run), outcome if figures else None]))
    records = tried.records_about(study.config.cache, {question.id for question in study.questions})
    write_csv(layout.results / "history.csv", COLUMNS, _rows(list(records.values()), current))


def _version(codebook: dict[str, Any], known: list[dict[str, Any]]) -> int:
    """From 1. A subset of the questions is no other wording."""
    wording = {"": codebook.get("instructions")} | {q["id"]: q for q in codebook["questions"]}
    for number, other in enumerate(known, 1):
        if all(other.get(part, words) == words for part, words in wording.items()):
            other |= wording
            return number
    known.append(wording)
    return len(known)


def _rows(records: list[dict[str, Any]], current: set[str]) -> Iterator[list[object]]:
    by_configuration: dict[str, list[dict[str, Any]]] = {}
    for one in records:
        by_configuration.setdefault(digest(one["configuration"]), []).append(one)
    codebooks: list[dict[str, Any]] = []
    ratings: dict[str, int] = {}
    latest: dict[str, tried.Configuration] = {}
    for number, own in enumerate(by_configuration.values(), 1):
        first, configuration = own[0], own[0]["configuration"]
        earlier = latest.get(first["run"])
        latest[first["run"]] = configuration
        head = [
            number,
            first["time"][:10],
            first["run"],
            configuration["settings"]["model"],
            _version(configuration["codebook"], codebooks),
            ", ".join(tried.changes(earlier, configuration)) if earlier else "",
        ]
        for one in [one for one in own if one["outcome"]] or [first]:
            outcome = one["outcome"]
            is_current = digest([configuration, outcome]) in current
            if not outcome:
                yield [*head, is_current, *[""] * (2 + len(_FIGURE))]
                continue
            version = ratings.setdefault(outcome["ratings"], len(ratings) + 1)
            for figure in outcome["figures"]:
                yield [
                    *head,
                    is_current,
                    version,
                    outcome["split"],
                    *(figure[key] for key in _FIGURE),
                ]
