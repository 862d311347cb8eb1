"""Writes report.html: one file that needs no network."""

import base64
import hashlib
import heapq
import json
from collections.abc import Iterator
from importlib.metadata import version
from typing import Any

import jinja2
from markupsafe import Markup

from intercoder.files import read_csv
from intercoder.report.page.question_set import QuestionSetPage
from intercoder.report.results import VERDICTS, Results, Row, decimal, describe_answers, grouped
from intercoder.shipped import TEMPLATES
from intercoder.study.study import Study

FOLDER = TEMPLATES / "report"
_LEAST_SIMILAR = 25


def report_page(
    study: Study,
    results: Results,
    usage: dict[str, Any],
    sample: dict[str, Any],
    hidden: set[str],
    data: dict[str, Any] | None,
) -> str:
    script = (FOLDER / "browser.js").read_text("utf-8")
    return (
        _environment()
        .get_template("report.html.j2")
        .render(
            study=study,
            plan=study,
            results=results,
            usage=usage,
            remarks={run: list(describe_answers(one)) for run, one in usage.items()},
            sample=sample,
            least_similar=list(
                _least_similar(results, hidden) if "open_answers" in study.parts else ()
            ),
            question_set=QuestionSetPage(results.folder / "question_set"),
            counts=data and data["counts"],
            data=_inside_script(data),
            style=Markup((FOLDER / "style.css").read_text("utf-8")),
            script=Markup(script),
            script_digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
            version=version("intercoder"),
        )
    )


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


def _least_similar(results: Results, hidden: set[str]) -> Iterator[tuple[str, list[Row]]]:
    scored = read_csv(results.folder / "open_answers.csv")
    rows = (row for row in scored if row["score"] and row["text_id"] not in hidden)
    for question, own in grouped(rows, "question_id").items():
        of_models = [row for row in own if row["run"]] or own
        yield (
            question,
            heapq.nsmallest(_LEAST_SIMILAR, of_models, key=lambda row: float(row["score"])),
        )
