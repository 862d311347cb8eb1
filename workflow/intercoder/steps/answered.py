"""What a run's merged answers were given to, for commands that use them outside the workflow."""

from pathlib import Path

from intercoder.files import digest, file_digest, read_json, write_json
from intercoder.steps.layout import Layout
from intercoder.steps.plan import Plan


def record_of(layout: Layout, run: str) -> Path:
    return layout.of_run(run, "answered.json")


def asked(plan: Plan, run: str) -> str:
    """A digest of the run's settings, codebook and texts, and of any file that it is read from."""
    sources = [*plan.shards_of(run).values(), plan.staged.get(f"given/{run}", "")]
    return digest([plan.digests[f"run/{run}"], [Path(path).name for path in sources]])


def note_answers(record: Path, asked: str, answers: Path) -> None:
    write_json(record, [asked, file_digest(answers)])


def current_answers(plan: Plan) -> dict[str, Path]:
    """Of the runs for which nothing has changed since they answered."""
    found = {}
    for run in plan.runs:
        record, answers = record_of(plan.layout, run), plan.layout.answers(run)
        is_there = record.exists() and answers.exists()
        if is_there and read_json(record) == [asked(plan, run), file_digest(answers)]:
            found[run] = answers
    return found
