"""The steps that draw plots from the tables of results."""

import re
from collections.abc import Iterable
from pathlib import Path

from matplotlib.figure import Figure

from intercoder.files import read_csv
from intercoder.report.plots.question_set import PLOTS
from intercoder.report.plots.study import plots_of
from intercoder.report.plots.style import save
from intercoder.steps.declared import DeclaredResults
from intercoder.steps.job import Job, step


@step
def draw_plots(job: Job) -> None:
    results = DeclaredResults(job)
    for folder in job.output.all("folders"):
        _save(folder, plots_of(folder.name, job.study, results))


@step
def draw_question_plots(job: Job) -> None:
    rows = list(read_csv(job.input["table"]))
    _save(job.output["folder"], PLOTS[job.wildcards["subject"]](rows))


def _save(folder: Path, plots: Iterable[tuple[str, Figure]]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, figure in plots:
        stem = re.sub(r"[^\w-]+", "_", name)[:100]
        save(figure, folder / f"{stem}.png", folder / f"{stem}.svg")
