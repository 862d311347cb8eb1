"""The step that merges one run with the human ratings into Discourseer's tables and plots."""

from pathlib import Path
from typing import Any

import pandas as pd

from intercoder import columnar
from intercoder.discourseer.dataframe import merged_table, per_file
from intercoder.discourseer.human_results import write_human_results
from intercoder.discourseer.irr_results import irr_results
from intercoder.files import csv_cell, csv_line, replacing, write_json
from intercoder.report.plots.drawing import on_model_coders, with_footnote
from intercoder.report.plots.per_run import agreement_heatmap, irr_overview
from intercoder.report.plots.style import save
from intercoder.steps.job import Job, step
from intercoder.steps.load_codings import load_codings


@step
def merge_ratings(job: Job) -> None:
    """In a study without runs, the humans' own results."""
    study = job.study
    run, output, codings = job.run or None, job.output, load_codings(job)
    table = merged_table(codings, run, list(study.coders.values()))
    results = irr_results(codings, run, table)
    names = {question.id: question.name for question in study.questions}
    _write(table, output["dataframe"], index=False)
    write_json(output["irr"], results)
    note = on_model_coders(study.model_coders)
    save(with_footnote(irr_overview(results, names, run), note), output["plot"])
    if run is None:
        write_human_results(output["irr"].parent, results, list(names))
        return
    agreements = per_file(
        table, "maj_agreement_with_model", "file_majority_agreement", with_options=False
    )
    agreements = agreements.sort_values("file_majority_agreement", kind="stable")
    _write(agreements, output["agreements"], index=True)
    disagreements = per_file(table, "disagreement", "file_disagreement", with_options=True)
    disagreements = disagreements.sort_values("file_disagreement", ascending=False, kind="stable")
    _write(disagreements, output["disagreements"], index=True)
    heatmap = agreement_heatmap(agreements.iloc[:, 1:], names, run)
    save(with_footnote(heatmap, note), output["heatmap"])


def _write(table: pd.DataFrame, path: Path, *, index: bool) -> None:
    """As `to_csv` does, which takes ten times as long."""

    def cells(column: "pd.Series[Any] | pd.Index[Any]") -> columnar.Cells:
        places, distinct = pd.factorize(column)
        shown = [*(csv_cell(str(value)) for value in distinct.tolist()), ""]
        return columnar.texts(shown).take(places % len(shown))

    columns: list[Any] = [*[table.index] * index, *(column for _, column in table.items())]
    with replacing(path) as file:
        file.buffer.write(csv_line(str(column.name) for column in columns).encode())
        file.buffer.write(columnar.joined(*map(cells, columns), between=",", end="\n"))
