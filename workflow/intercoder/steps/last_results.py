"""For commands outside the workflow: the study as it is now, with the last run's answers."""

from typing import NamedTuple

from intercoder.analysis.codings import Codings
from intercoder.analysis.design import Design
from intercoder.errors import UserError
from intercoder.humans.design import design_of
from intercoder.humans.inclusion import read_inclusion
from intercoder.steps.load_codings import read_codings
from intercoder.steps.prepare import prepare
from intercoder.steps.staging import scratch_stage
from intercoder.study.config import Config
from intercoder.study.study import Study


class LastResults(NamedTuple):
    # Of the runs that have answered.
    codings: Codings
    design: Design | None
    # Runs that code only part of the corpus, for a classifier, and so are not in `codings`.
    teachers: set[str]


def last_results(config: Config) -> LastResults:
    if not config.codebook:
        raise UserError("The study has no codebook. Add `codebook` to the config.")
    with scratch_stage() as stage:
        plan = prepare(config, stage)
        answers = {run: path for run in plan.runs if (path := plan.layout.answers(run)).exists()}
        study = Study.model_validate(plan.study)
        codings = read_codings(study, stage.files, answers, for_estimates=True)
        sample = read_inclusion(stage.files["inclusion"])
    teachers = {name for name, run in study.runs.items() if run.is_partial}
    return LastResults(codings, design_of(sample, codings.text_ids), teachers)
