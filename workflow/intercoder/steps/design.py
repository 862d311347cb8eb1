"""Stages what the study's design needs of the corpus and its metadata.

The file holds ids, numbers and the names of columns, but no cell, since archives carry it.
"""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

from intercoder.errors import Problems, count_of
from intercoder.files import json_line, read_json
from intercoder.formats.names import fold_header
from intercoder.steps.metadata import read_columns
from intercoder.steps.staging import Facts, Stage, fingerprint
from intercoder.study.analysis_config import NO_CLUSTER
from intercoder.study.config import Config
from intercoder.study.parts import document_like

_SOURCES = ("metadata", "arrangement", "uncovered", "design")
# What an archive that was made before a fact existed has in its place.
_NOTHING: Facts = {
    **{"copies": [], "file_parts": "", "date_parts": "", "uncovered": None},
    **{"clusters": {}, "nestings": {}, "implied_documents": None},
}


def stage_design(config: Config, columns: list[str], stage: Stage, problems: Problems) -> None:
    """In a study without its texts, "design" is staged already, and only its settings are new."""
    sources = {name: stage.files[name] for name in _SOURCES if name in stage.files}
    stage.files.pop("design", None)
    keys = {"estimates", "regressions", "date_column", "document_column", "texts", "units"}
    inputs = [config.model_dump(mode="json", include=keys), [one.name for one in sources.values()]]
    write = partial(_stage, config, columns, sources, stage, problems)
    stage.once("design", fingerprint([], inputs), problems, write)


def read_design(path: Path | None) -> Facts:
    return _NOTHING | {"checked": [], "post_stratify": []} | (read_json(path) if path else {})


def _stage(
    config: Config,
    columns: list[str],
    sources: Mapping[str, Path],
    stage: Stage,
    problems: Problems,
) -> Facts:
    analysed = config.analysed_among(columns)
    facts = read_design(sources.get("design"))
    if "design" not in sources:
        facts |= read_json(sources["arrangement"]) if "arrangement" in sources else {}
        facts["uncovered"] = read_json(sources["uncovered"]) if "uncovered" in sources else None
        if columns:
            facts |= _of_metadata(config, read_columns(sources["metadata"]), analysed, problems)
    facts |= {"checked": analysed, "post_stratify": config.estimates.post_stratify}
    stage.write("design", json_line(facts))
    return {}


def _of_metadata(
    config: Config, metadata: dict[str, list[str]], analysed: list[str], problems: Problems
) -> Facts:
    wanted = config.estimates
    implied = None
    if not config.document_column and wanted.cluster != NO_CLUSTER:
        implied = document_like(metadata, is_split=config.splits_texts)
    dated = fold_header(config.date_column or "date")
    dates = next((cells for name, cells in metadata.items() if fold_header(name) == dated), None)
    if not (analysed or implied or dates or config.cluster_columns):
        return {}
    # Imported here, since it takes time that other studies need not spend.
    from intercoder.analysis.dependence import cluster_of, nestings
    from intercoder.analysis.randomness import parts_of_dates

    ignored = [wanted.probability_column, config.date_column, config.document_column, implied]
    nested = nestings(metadata, analysed, ignored)
    clusters = {one.column: one for own in nested.values() for one in own}
    for name in filter(None, [implied, *config.cluster_columns]):
        clusters[name] = cluster_of(name, metadata[name])
    if implied:
        problems.warn(
            config.texts,
            f'the texts share {count_of(clusters[implied].values, "value")} of "{implied}", so '
            "every interval and test takes them for parts of these documents. If they are, set "
            f"`document_column: {implied}`, which also draws and reports whole documents. If not, "
            "set `cluster: none` under `estimates`.",
        )
    found: dict[str, Any] = {
        "clusters": {n: [one.numbers.tolist(), one.values] for n, one in clusters.items()},
        "nestings": {name: [one.column for one in own] for name, own in nested.items()},
        "implied_documents": implied,
    }
    return found | {"date_parts": parts_of_dates(dates) if dates else ""}
