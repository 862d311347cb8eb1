"""The steps that audit an ordinary codebook, on the texts that humans rated."""

from pathlib import Path

from pydantic import TypeAdapter

from intercoder.analysis.evaluation import evaluate
from intercoder.analysis.figures import Row
from intercoder.experiments.alterations import Condition, ask_under, conditions_of
from intercoder.experiments.codebook_figures import COLUMNS, question_rows
from intercoder.files import read_json, write_csv, write_json
from intercoder.question_sets.tables import write_table
from intercoder.steps.corpus import read_corpus
from intercoder.steps.job import Job, step
from intercoder.steps.load_codings import load_codings
from intercoder.steps.model_access import ModelAccess, require_responses
from intercoder.study.answers import OK, AnswerRow, read_answers
from intercoder.study.unit import Unit

_CONDITIONS = TypeAdapter(list[Condition])


def rated_texts(shards: list[Path], *ratings: Path) -> list[Unit]:
    rated = {row.text_id for path in ratings for row in read_answers(path) if row.status == OK}
    return [text for text in read_corpus(shards) if text.id in rated]


@step
def ask_altered(job: Job) -> None:
    run, folder = job.study.runs[job.run], job.output["answers"]
    texts = rated_texts(job.input.all("texts"), job.input["ratings"], job.input["gold"])
    conditions, settings = conditions_of(run, texts), run.settings
    with ModelAccess(job) as access:
        # The audit draws on what the run has left of its own `max_cost`.
        left = access.money_left(job.run, settings) if settings.max_cost is not None else None
        own = settings.model_copy(update={"max_cost": left})
        client = access.client(f"codebook_audit_{job.run}", own)
        coded = ask_under(conditions, run, texts, client, f"Altered codings by {job.run}")
        access.write_receipt()
    require_responses(job, f"The audit of {job.run}", [job.output["receipt"]])
    for number, rows in enumerate(coded.values()):
        write_csv(folder / f"{number}.csv", AnswerRow._fields, rows)
    write_json(folder / "conditions.json", _CONDITIONS.dump_python(conditions))


@step
def write_codebook_audit(job: Job) -> None:
    config = job.study.config
    rows: list[Row] = []
    for run, folder in zip(config.model_runs, job.input.all("altered"), strict=True):
        conditions = _CONDITIONS.validate_python(read_json(folder / "conditions.json"))
        # Each condition's answers count as a run's, under a name that no run can have.
        names = {condition: f"/{number}" for number, condition in enumerate(conditions)}
        codings = load_codings(job, {name: Path(f"{folder}{name}.csv") for name in names.values()})
        resamples = evaluate(codings, config.resamples, config.seed).resamples
        for item in codings.questions:
            asked = item.question.id in job.study.runs[run].codebook.by_id
            if item.runs or (asked and item.question.kind.is_text):
                own: Row = {"run": run, "question_id": item.question.id}
                rows += [own | row for row in question_rows(item, names, resamples)]
    write_table(job.output["table"], rows, COLUMNS)
