"""The step that writes report.html."""

from intercoder.files import read_json, write_text
from intercoder.models.cache import ResponseCache
from intercoder.question_sets.usage import usage_by_role, usage_of_codebook_audit
from intercoder.report.page.page import Page
from intercoder.report.page.render import render_page
from intercoder.report.results import Results
from intercoder.steps.corpus import read_corpus
from intercoder.steps.job import Job, step
from intercoder.steps.load_codings import load_codings
from intercoder.steps.split import hidden_texts, sample_facts
from intercoder.steps.summary import describe_answers
from intercoder.study.answers import read_answers


@step
def write_report(job: Job) -> None:
    study, layout = job.study, job.layout
    usage = {run: read_json(layout.run(run) / "usage.json") for run in study.runs}
    with ResponseCache(study.config.cache) as cache:
        page = Page(
            study,
            Results(layout.results),
            load_codings(job) if study.codebook else None,
            hidden_texts(layout),
            texts=lambda ids: {
                u.id: u for u in read_corpus(layout, job.plan.shards) if u.id in ids
            },
            answers=lambda run, ids: read_answers(layout.answers(run), ids),
            cache=cache,
            warnings=job.plan.warnings,
            sample=sample_facts(layout),
            usage=usage,
            remarks={run: list(describe_answers(one)) for run, one in usage.items()},
            audit_usage=usage_of_codebook_audit(job.plan),
            role_usage=usage_by_role(job.plan),
        )
        write_text(layout.results / "report.html", render_page(page))
