"""Reads a rule's staged ratings and merged answers into Codings."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from intercoder.analysis import randomness
from intercoder.analysis.codings import COLUMNS, EXAMPLE, Codings, build_codings, document_numbers
from intercoder.analysis.dependence import originals_of
from intercoder.analysis.design import Cluster, Design
from intercoder.columnar import Cells, Table, read_categories, read_table
from intercoder.files import read_json
from intercoder.humans.design import Placement, placement_of, sampling_of
from intercoder.humans.inclusion import read_inclusion
from intercoder.steps.design import read_design
from intercoder.steps.job import Files, Job
from intercoder.steps.metadata import read_columns, read_ids
from intercoder.study.analysis_config import Estimates
from intercoder.study.parts import DOCUMENT_ID
from intercoder.study.study import Study

_WANTED = (*COLUMNS, "probabilities")


def answer_files(job: Job) -> dict[str, Path]:
    return dict(zip(job.study.runs, job.input.all("answers"), strict=True))


def load_codings(job: Job, answers: Mapping[str, Path] | None = None) -> Codings:
    """With the ratings that the runs are validated on."""
    return read_codings(job.study, job.input, answer_files(job) if answers is None else answers)


def load_corpus(
    job: Job, answers: Mapping[str, Path]
) -> tuple[Codings, dict[str, list[str]], Placement | None]:
    """With the metadata, and each text's place in the human sample."""
    files, strata = job.input, job.input.get("strata")
    codings = read_codings(job.study, files, answers, for_estimates=True)
    sample = placement_of(
        *(codings.design.sampling, read_inclusion(files["inclusion"]), codings.text_ids),
        read_json(strata) if strata else None,
    )
    return codings, read_columns(files["metadata"]), sample


def read_codings(
    study: Study,
    files: Files | Mapping[str, Path],
    answers: Mapping[str, Path],
    *,
    for_estimates: bool = False,
) -> Codings:
    """Estimates also rest on ratings that would skew the figures of agreement."""

    def people(name: str) -> pd.DataFrame:
        further = files.get(f"further_{name}") if for_estimates else None
        if name == "ratings" and not further and (by_column := files.get("ratings_by_column")):
            return _as_frame(read_categories(by_column))
        return _read([files[name], *filter(None, [further])])

    if for_estimates:
        # A classifier's teacher does not cover the corpus.
        teachers = {name for name, run in study.runs.items() if run.is_partial}
        answers = {run: path for run, path in answers.items() if run not in teachers}
    ratings = people("ratings")
    codings = build_codings(
        study.questions,
        read_ids(files["metadata"]),
        list(dict.fromkeys([*study.coders, *ratings["coder"].cat.categories])),
        ratings,
        people("gold"),
        {run: _read([path]) for run, path in answers.items()},
    )
    codings = replace(
        codings,
        empty=frozenset(read_json(files["empty_texts"])),
        given_runs=frozenset(
            n for n, r in study.runs.items() if r.settings.ratings or r.is_partial
        ),
    )
    codings = _with_design(codings, files)
    return codings if for_estimates else _with_copies_of_examples(codings)


def with_settings(codings: Codings, settings: Estimates) -> Codings:
    """Those that bear on the estimates alone."""
    design = codings.design.clustered_by(settings.cluster)
    return replace(codings, design=replace(design, is_of_all_texts=settings.base == "all"))


def _with_design(codings: Codings, files: Files | Mapping[str, Path]) -> Codings:
    facts, ids, units = read_design(files.get("design")), codings.text_ids, files.get("units")
    clusters = {n: Cluster(n, np.array(own), size) for n, (own, size) in facts["clusters"].items()}
    place = {text: at for at, text in enumerate(ids)} if facts["copies"] else {}
    sample = read_inclusion(files["inclusion"])
    design = Design(
        sampling=sampling_of(sample, ids, facts["uncovered"], len(codings.empty)),
        documents=document_numbers(document_ids(units)) if units else None,
        implied_documents=clusters.get(facts["implied_documents"]),
        originals=originals_of((map(place.__getitem__, one) for one in facts["copies"]), len(ids)),
        named_clusters=clusters,
        nestings={name: [clusters[n] for n in own] for name, own in facts["nestings"].items()},
    )
    codings = replace(codings, design=design)
    if not randomness.is_in_doubt(codings):
        return codings
    columns = read_columns(files["metadata"], facts["checked"])
    traits = [randomness.trait_of_column(*pair) for pair in columns.items()]
    traits += [randomness.trait_of_dates(facts["date_parts"])] if facts["date_parts"] else []
    file_parts = randomness.numbers_of(facts["file_parts"]) if facts["file_parts"] else None
    return randomness.checked(codings, traits, file_parts, facts["post_stratify"])


def _with_copies_of_examples(codings: Codings) -> Codings:
    """A run that was shown a text with its answer was shown its copies too."""
    if (originals := codings.design.originals) is not None:
        for item in codings.questions:
            for codes in [*item.runs.values(), *(item.passages or item).runs.values()]:
                codes[np.isin(originals, originals[codes[:, 0] == EXAMPLE])] = EXAMPLE
    return codings


def document_ids(units: Path) -> list[str]:
    return _read([units], [DOCUMENT_ID])[DOCUMENT_ID].tolist()


def _read(paths: Sequence[Path], columns: Sequence[str] = _WANTED) -> pd.DataFrame:
    """Every column as categories."""
    tables = [read_table(path, columns, as_categories=len(paths) == 1) for path in paths]
    frame = _as_frame(pa.concat_tables(tables))
    del tables
    pa.default_memory_pool().release_unused()
    return frame


def _as_frame(table: Table) -> pd.DataFrame:
    return pd.DataFrame({name: _categories(table[name]) for name in table.column_names}, copy=False)


def _categories(cells: Cells) -> "pd.Categorical[str]":
    encoded = cells.combine_chunks().dictionary_encode()
    # As objects, a million ids are checked in half the time of pandas' own type for text.
    distinct = pd.Index(encoded.dictionary.to_numpy(zero_copy_only=False), dtype=object)
    return pd.Categorical.from_codes(encoded.indices.to_numpy(), distinct)
