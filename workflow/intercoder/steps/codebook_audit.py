"""The steps that audit an ordinary codebook, on the texts that humans rated."""

from pydantic import TypeAdapter

from intercoder import console
from intercoder.analysis.figures import Row
from intercoder.experiments.alterations import Condition, ask_under, conditions_of
from intercoder.experiments.codebook_figures import COLUMNS, question_rows
from intercoder.files import read_json, write_csv, write_json
from intercoder.question_sets.tables import write_table
from intercoder.stats.resampling import Resamples
from intercoder.steps.corpus import read_corpus
from intercoder.steps.job import Job, step
from intercoder.steps.load_codings import load_codings
from intercoder.steps.merge import require_responses
from intercoder.steps.model_access import ModelAccess
from intercoder.steps.places import Places
from intercoder.study.answers import AnswerRow
from intercoder.study.unit import Unit

_CONDITIONS = TypeAdapter(list[Condition])


def rated_texts(job: Job) -> list[Unit]:
    codings = load_codings(job, [])
    rated = {codings.text_ids[number] for number in codings.rated}
    return [text for text in read_corpus(job.layout, job.plan.shards) if text.id in rated]


def _as_run(run: str, number: int) -> str:
    """Each condition's answers are kept like a run's, under a name that no run can have."""
    return f"{run}/audit/{number}"


@step
def ask_altered(job: Job) -> None:
    places, name = Places(job.layout), job.wildcards["audited"]
    own_job = f"codebook_audit_{name}"
    run, texts = job.study.runs[name], rated_texts(job)
    conditions = conditions_of(run, texts)
    label, total = f"Altered codings by {name}", len(conditions) * len(texts)
    with ModelAccess(job) as access, console.progress(label, total) as advance:
        # The audit draws on what the run has left of its own `max_cost`.
        left = access.money_left(name, run.settings) if run.settings.max_cost is not None else None
        client = access.client(own_job, run.settings.model_copy(update={"max_cost": left}))
        for number, rows in enumerate(ask_under(conditions, run, texts, client, advance).values()):
            write_csv(job.layout.answers(_as_run(name, number)), AnswerRow._fields, rows)
        access.write_receipt(places.receipt(own_job), places.requests(own_job))
    require_responses(job, f"The audit of {name}", [places.receipt(own_job)])
    write_json(places.work(f"conditions/{name}"), _CONDITIONS.dump_python(conditions))


@step
def write_codebook_audit(job: Job) -> None:
    places, config = Places(job.layout), job.study.config
    rows: list[Row] = []
    for run in config.model_runs:
        conditions = _CONDITIONS.validate_python(read_json(places.work(f"conditions/{run}")))
        names = {condition: _as_run(run, number) for number, condition in enumerate(conditions)}
        codings = load_codings(job, list(names.values()))
        resamples = Resamples(len(codings.rated), config.resamples, config.seed)
        for item in codings.questions:
            asked = item.question.id in job.study.runs[run].codebook.by_id
            if item.runs or (asked and item.question.kind.is_text):
                own: Row = {"run": run, "question_id": item.question.id}
                rows += [own | row for row in question_rows(item, names, resamples)]
    write_table(places.result("codebook_audit.csv"), rows, COLUMNS)
