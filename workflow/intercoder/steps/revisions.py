"""Sets each changed run against its previous version, for the step that computes reliability."""

from intercoder.analysis.figures import Row
from intercoder.experiments.rewording import before, comparison_rows
from intercoder.steps.job import Job
from intercoder.steps.load_codings import answer_files, load_codings
from intercoder.steps.past import read_revisions


def revision_rows(job: Job) -> dict[str, list[Row]]:
    """Further rows, by the name of their table."""
    config, revisions = job.study.config, read_revisions(job.input.get("revisions"))
    found: dict[str, list[Row]] = {"differences": [], "changed_answers": []}
    for (run, revision), earlier in zip(revisions.items(), job.input.all("before"), strict=True):
        if revision.questions:
            codings = load_codings(job, {run: answer_files(job)[run], before(run): earlier})
            resamples = codings.resamples(config.resamples, config.seed)
            differences, changes = comparison_rows(codings, run, resamples)
            found["differences"] += differences
            found["changed_answers"] += changes
    return found
