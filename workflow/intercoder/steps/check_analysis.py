"""Checks what the statistics will need of the metadata, before anything is paid for."""

from functools import partial
from pathlib import Path

from intercoder.errors import Problems
from intercoder.formats.names import Lookup, did_you_mean, fold_header
from intercoder.humans.sample import SampleFolder
from intercoder.steps.design import read_design, stage_design
from intercoder.steps.metadata import read_columns
from intercoder.steps.staging import Facts, Stage, fingerprint
from intercoder.study.metadata_values import ask_about_na
from intercoder.study.study import Study


def check_analysis(study: Study, columns: list[str], stage: Stage, problems: Problems) -> None:
    """Stages the design too."""
    config = study.config
    # A study without its texts has its clusters as numbers.
    known = {*columns, *read_design(stage.files.get("design"))["clusters"]}
    lacking = [name for name in config.analysed_columns if name not in known]
    for name in lacking:
        problems.error(
            config.texts or "texts",
            f'there is no metadata column "{name}", which '
            f"`{'cluster' if name in config.cluster_columns else 'estimates'}` names."
            f"{did_you_mean(name, columns)}",
        )
    if config.regressions and not config.codebook:
        problems.error("regressions", "they need a codebook. Add `codebook` to the config.")
    if not study.codebook or lacking or not (metadata := stage.files.get("metadata")):
        return
    _check_post_strata(study, columns, problems)
    stage_design(config, columns, stage, problems)
    if (
        config.regressions
        or config.estimates.by
        or config.estimates.reference
        or config.estimates.planned
    ):
        settings = config.model_dump(
            mode="json", include={"estimates", "regressions", "missing_metadata"}
        )
        questions = [question.model_dump(mode="json") for question in study.questions]
        inputs = fingerprint([], [settings, questions, metadata.name])
        stage.once("analysis", inputs, problems, partial(_check, study, metadata, problems))


def _check_post_strata(study: Study, columns: list[str], problems: Problems) -> None:
    wanted = study.config.estimates
    answers = [
        "_".join(filter(None, [name, question.id, option]))
        for name, run in study.runs.items()
        for question in run.codebook.questions
        if question.has_options and not run.is_partial
        for option in (question.option_ids if question.kind.is_set else [""])
    ]
    for key in wanted.post_stratify:
        if fold_header(key) not in map(fold_header, [*columns, *answers]):
            problems.error(
                "estimates.post_stratify",
                f'"{key}" is no metadata column, nor a run\'s answer to a question with options.'
                f"{did_you_mean(key, [*columns, *answers])}",
            )
    if wanted.post_stratify and (
        wanted.probability_column or SampleFolder(study.config.sample).record.exists()
    ):
        problems.error(
            "estimates.post_stratify",
            "it is for texts that were not drawn with recorded probabilities, and these were. "
            "Remove it.",
        )


def _check(study: Study, path: Path, problems: Problems) -> Facts:
    # Imported here, since it takes time that other studies need not spend.
    from intercoder.analysis.formula_variables import resolve
    from intercoder.analysis.groups import Groups, chosen_reference
    from intercoder.analysis.multiplicity import check_planned
    from intercoder.analysis.regressions import naming

    config = study.config
    references = config.estimates.reference
    metadata = read_columns(path)
    ask_about_na(
        {name: metadata[name] for name in config.analysed_among(metadata)}, config, problems
    )
    for name, settings in config.regressions.items():
        with problems.collecting(), naming(name):
            resolve(settings, study.questions, metadata, references)
    for column in config.estimates.by:
        with problems.collecting():
            chosen_reference(column, Groups.of(column, metadata[column]).names, references)
    with problems.collecting():
        groups = {column: metadata[column] for column in config.estimates.by}
        check_planned(config.estimates.planned, study.questions, groups, config.regressions)
    options = {question.id: list(question.option_ids) for question in study.questions}
    known = Lookup((name, name) for name in [*metadata, *options])
    for typed in references:
        if (meant := known.get(typed)) is None:
            problems.error(
                "estimates.reference",
                f'"{typed}" is no metadata column or question.'
                f"{did_you_mean(typed, [*metadata, *options])}",
            )
        elif meant in options:
            with problems.collecting():
                chosen_reference(meant, options[meant], references)
    return {}
