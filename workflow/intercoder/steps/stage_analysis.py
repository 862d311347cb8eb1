"""Checks what the statistics will need of the metadata, before anything is paid for."""

from functools import partial

from intercoder.errors import Problems
from intercoder.files import json_line
from intercoder.formats.names import Lookup, did_you_mean
from intercoder.steps.corpus import read_metadata
from intercoder.steps.staging import Facts, Stage, fingerprint
from intercoder.study.config import Config
from intercoder.study.parts import DOCUMENT_ID
from intercoder.study.study import Study


def stage_analysis(study: Study, columns: list[str], stage: Stage, problems: Problems) -> list[str]:
    """Stages "documents", each text's document, where texts are parts. Returns `Study.parts`."""
    config = study.config
    if lacking := [name for name in config.analysed_columns if name not in columns]:
        for name in lacking:
            problems.error(
                config.texts or "texts",
                f'there is no metadata column "{name}", which `estimates` names.'
                f"{did_you_mean(name, columns)}",
            )
    has_documents = has_parts(config) and DOCUMENT_ID in columns
    is_needed = has_documents or config.regressions or config.estimates.reference
    if is_needed and not lacking and "metadata" in stage.files:
        settings = config.model_dump(mode="json", include={"estimates", "regressions"})
        questions = [question.model_dump(mode="json") for question in study.questions]
        inputs = fingerprint([], [settings, questions, has_documents, stage.files["metadata"].name])
        read = partial(_read, study, columns, has_documents, stage, problems)
        stage.once("analysis", inputs, problems, read)
    return ["documents"] * has_documents + ["regressions"] * bool(config.regressions)


def has_parts(config: Config) -> bool:
    return bool(config.document_column or config.units)


def _read(
    study: Study, columns: list[str], has_documents: bool, stage: Stage, problems: Problems
) -> Facts:
    metadata = read_metadata(stage.files["metadata"]).values()
    if has_documents:
        stage.write("documents", json_line([meta[DOCUMENT_ID] for meta in metadata]))
    config = study.config
    if config.regressions or config.estimates.reference:
        used = {*config.analysed_among(columns), *config.estimates.reference}
        cells = {name: [meta.get(name, "") for meta in metadata] for name in used & set(columns)}
        _check(study, {name: cells.get(name, []) for name in columns}, problems)
    return {}


def _check(study: Study, metadata: dict[str, list[str]], problems: Problems) -> None:
    # Imported here, since it takes time that other studies need not spend.
    from intercoder.analysis.groups import Groups, chosen_reference
    from intercoder.analysis.regressions import variables_of

    config = study.config
    references = config.estimates.reference
    if config.regressions and not study.codebook:
        problems.error("regressions", "they need a codebook. Add `codebook` to the config.")
    for name, settings in config.regressions.items() if study.codebook else ():
        with problems.collecting():
            variables_of(name, settings, study.questions, metadata, references)
    for column in config.estimates.by:
        with problems.collecting():
            chosen_reference(column, Groups.of(column, metadata[column]).names, references)
    options = {question.id: list(question.option_ids) for question in study.questions}
    known = Lookup((name, name) for name in [*metadata, *options])
    for typed in references:
        if (name := known.get(typed)) is None:
            problems.error(
                "estimates.reference",
                f'"{typed}" is no metadata column or question.'
                f"{did_you_mean(typed, [*metadata, *options])}",
            )
        elif name in options:
            with problems.collecting():
                chosen_reference(name, options[name], references)
