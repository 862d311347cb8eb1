"""The step that writes robustness.csv and specifications.csv."""

from dataclasses import replace
from pathlib import Path

from intercoder.experiments.robustness import (
    COLUMNS,
    SPECIFICATION_COLUMNS,
    Recoded,
    change_rows,
    key_of,
    specification_rows,
)
from intercoder.experiments.variants import ORIGINAL
from intercoder.files import read_json
from intercoder.question_sets.tables import write_table
from intercoder.steps.job import Job, step
from intercoder.steps.load_codings import answer_files, load_codings, load_corpus
from intercoder.steps.model_access import require_responses
from intercoder.steps.statistics import evaluate_corpus
from intercoder.steps.variants import variant_files


@step
def write_robustness(job: Job) -> None:
    config, answers = job.study.config, dict[str, Path]()
    require_responses(job, "The check of robustness", job.input.all("receipts"))
    folders = dict(zip(config.model_runs, job.input.all("variants"), strict=True))
    for run, own in answer_files(job).items():
        files = {ORIGINAL: own} | (variant_files(folders[run]) if run in folders else {})
        answers |= {key_of(run, variant): path for variant, path in files.items()}
    # The design goes by the runs' own answers, which cover the corpus.
    whole = evaluate_corpus(job, answer_files(job))
    varied = replace(load_corpus(job, answers)[0], design=whole.codings.design)
    recoded = Recoded.of(whole.codings, read_json(job.input["robustness_sample"]))

    validated = replace(load_codings(job, answers), design=load_codings(job).design)
    rows = change_rows(recoded.codings(validated), recoded, config.resamples, config.seed)
    write_table(job.output.table("robustness"), rows, COLUMNS)

    evaluation = replace(
        whole,
        codings=recoded.codings(varied),
        groups=recoded.columns(whole.groups),
        metadata=recoded.columns(whole.metadata if whole.formulas else {}),
    )
    rows = specification_rows(evaluation, recoded)
    write_table(job.output.table("specifications"), rows, SPECIFICATION_COLUMNS)
