"""The steps that draw plots from the tables of results."""

import re
from collections.abc import Iterable

from matplotlib.figure import Figure

from intercoder.files import read_csv
from intercoder.report.plots.question_set import PLOTS
from intercoder.report.plots.regressions import coefficient_plots, trend_plots
from intercoder.report.plots.study import plots_of
from intercoder.report.plots.style import save
from intercoder.report.results import Results
from intercoder.steps.job import Job, step


@step
def draw_plots(job: Job) -> None:
    results = Results(job.params.results)
    _save(job, plots_of(job.wildcards["topic"], job.study.questions, job.params.runs, results))
    if job.wildcards["topic"] == "estimates":
        _save(job, [*coefficient_plots(results, job.study), *trend_plots(results, job.study)])


@step
def draw_question_plots(job: Job) -> None:
    _save(job, PLOTS[job.wildcards["subject"]](list(read_csv(job.input["table"]))))


def _save(job: Job, plots: Iterable[tuple[str, Figure]]) -> None:
    folder = job.output["folder"]
    folder.mkdir(parents=True, exist_ok=True)
    for name, figure in plots:
        stem = re.sub(r"[^\w-]+", "_", name)[:100]
        save(figure, folder / f"{stem}.png", folder / f"{stem}.svg")
