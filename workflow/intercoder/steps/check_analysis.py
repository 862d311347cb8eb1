"""Checks what the statistics will need of the metadata, before anything is paid for."""

from functools import partial
from pathlib import Path

from intercoder.errors import Problems
from intercoder.formats.names import Lookup, did_you_mean
from intercoder.steps.metadata import read_columns
from intercoder.steps.staging import Facts, Stage, fingerprint
from intercoder.study.study import Study


def check_analysis(study: Study, columns: list[str], stage: Stage, problems: Problems) -> None:
    config = study.config
    lacking = [name for name in config.analysed_columns if name not in columns]
    for name in lacking:
        problems.error(
            config.texts or "texts",
            f'there is no metadata column "{name}", which `estimates` names.'
            f"{did_you_mean(name, columns)}",
        )
    if config.regressions and not config.codebook:
        problems.error("regressions", "they need a codebook. Add `codebook` to the config.")
    is_needed = study.codebook and (config.regressions or config.estimates.reference)
    if is_needed and not lacking and (metadata := stage.files.get("metadata")):
        settings = config.model_dump(mode="json", include={"estimates", "regressions"})
        questions = [question.model_dump(mode="json") for question in study.questions]
        inputs = fingerprint([], [settings, questions, metadata.name])
        stage.once("analysis", inputs, problems, partial(_check, study, metadata, problems))


def _check(study: Study, path: Path, problems: Problems) -> Facts:
    # Imported here, since it takes time that other studies need not spend.
    from intercoder.analysis.formula_variables import resolve
    from intercoder.analysis.groups import Groups, chosen_reference
    from intercoder.analysis.regressions import naming

    config = study.config
    references = config.estimates.reference
    metadata = read_columns(path)
    for name, settings in config.regressions.items():
        with problems.collecting(), naming(name):
            resolve(settings, study.questions, metadata, references)
    for column in config.estimates.by:
        with problems.collecting():
            chosen_reference(column, Groups.of(column, metadata[column]).names, references)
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
