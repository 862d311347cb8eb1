"""The step that writes report.html: one file that needs no network."""

import base64
import hashlib
import heapq
import json
from collections.abc import Iterator
from importlib.metadata import version
from typing import Any

import jinja2
from markupsafe import Markup

from intercoder.files import read_csv, read_json, write_text
from intercoder.report.page.browser import browser_data
from intercoder.report.page.question_set import QuestionSetPage
from intercoder.report.results import VERDICTS, Results, Row, decimal, grouped
from intercoder.shipped import TEMPLATES
from intercoder.steps.job import Job, step
from intercoder.steps.load_codings import load_codings
from intercoder.steps.split import hidden_texts, sample_facts
from intercoder.steps.summary import describe_answers

FOLDER = TEMPLATES / "report"
_LEAST_SIMILAR = 25


@step
def write_report(job: Job) -> None:
    study, layout = job.study, job.layout
    script = (FOLDER / "browser.js").read_text("utf-8")
    data = browser_data(job, load_codings(job)) if study.codebook else None
    usage = {run: read_json(layout.run(run) / "usage.json") for run in study.runs}
    page = (
        _environment()
        .get_template("report.html.j2")
        .render(
            study=study,
            plan=job.plan,
            results=Results(layout.results),
            usage=usage,
            remarks={run: list(describe_answers(one)) for run, one in usage.items()},
            sample=sample_facts(layout),
            least_similar=list(_least_similar(job)),
            question_set=QuestionSetPage(job.plan),
            counts=data and data["counts"],
            data=_inside_script(data),
            style=Markup((FOLDER / "style.css").read_text("utf-8")),
            script=Markup(script),
            script_digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
            version=version("intercoder"),
        )
    )
    write_text(layout.results / "report.html", page)


def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(FOLDER),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        decimal=decimal,
        grouped=grouped,
        zip=zip,
        percent=lambda cell: f"{decimal(str(float(cell) * 100), 1)}%" if cell != "" else "",
        thousands=lambda count: f"{int(count or 0):,}",
    )
    environment.globals["VERDICTS"] = VERDICTS
    return environment


def _inside_script(data: Any) -> Markup:
    """Without a `<`, no text can close the script element that holds it."""
    return Markup(
        json.dumps(data, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")
    )


def _least_similar(job: Job) -> Iterator[tuple[str, list[Row]]]:
    if "open_answers" not in job.plan.parts:
        return
    hidden = hidden_texts(job.layout)
    scored = read_csv(job.layout.results / "open_answers.csv")
    rows = (row for row in scored if row["score"] and row["text_id"] not in hidden)
    for question, own in grouped(rows, "question_id").items():
        of_models = [row for row in own if row["run"]] or own
        yield (
            question,
            heapq.nsmallest(_LEAST_SIMILAR, of_models, key=lambda row: float(row["score"])),
        )
