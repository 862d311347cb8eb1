"""The step that writes the figures of a codebook's audit."""

from intercoder.analysis.figures import Row
from intercoder.experiments.codebook_figures import COLUMNS, question_rows
from intercoder.question_sets.tables import write_table
from intercoder.steps.job import Job, step
from intercoder.steps.load_codings import load_codings
from intercoder.steps.model_access import require_responses
from intercoder.steps.variants import variant_files


@step
def write_codebook_audit(job: Job) -> None:
    config = job.study.config
    require_responses(job, "The audit", job.input.all("receipts"))
    rows: list[Row] = []
    for run, folder in zip(config.model_runs, job.input.all("altered"), strict=True):
        # Each variant's answers count as a run's.
        codings = load_codings(job, variant_files(folder))
        resamples = codings.resamples(config.resamples, config.seed)
        for item in codings.questions:
            asked = item.question.id in job.study.runs[run].codebook.by_id
            if item.runs or (asked and item.question.kind.is_text):
                own: Row = {"run": run, "question_id": item.question.id}
                rows += [own | row for row in question_rows(item, resamples)]
    write_table(job.output["table"], rows, COLUMNS)
