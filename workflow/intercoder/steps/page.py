"""The step that writes report.html, and each run's logfile.log as Discourseer has it."""

from intercoder.files import read_csv, read_json, write_text
from intercoder.models.cache import ResponseCache
from intercoder.question_sets.usage import usage_by_role, usage_of_codebook_audit
from intercoder.report.page.page import Page
from intercoder.report.page.render import render_page
from intercoder.report.results import describe_answers
from intercoder.steps.corpus import find_units
from intercoder.steps.declared import DeclaredResults
from intercoder.steps.job import Job, step
from intercoder.steps.load_codings import answer_files, load_codings
from intercoder.steps.past import read_revisions
from intercoder.steps.split import hidden_texts, sample_facts
from intercoder.study.answers import read_answers


@step
def write_report(job: Job) -> None:
    study, split, results = job.study, job.input.get("split"), DeclaredResults(job)
    usage = dict(zip(study.runs, map(read_json, job.input.all("usage")), strict=True))
    shards, answers = job.input.all("texts"), answer_files(job)
    with ResponseCache(study.config.cache, study.config.used_responses) as cache:
        page = Page(
            study,
            results,
            load_codings(job) if study.codebook else None,
            hidden_texts(split),
            texts=lambda ids: find_units(shards, ids),
            answers=lambda run, ids: read_answers(answers[run], ids),
            cache=cache,
            paths=job.params.paths,
            notes=[row for path in job.input.all("notes") for row in read_csv(path)],
            revisions=read_revisions(job.input.get("revisions")),
            sample=sample_facts(split),
            usage=usage,
            audit_usage=usage_of_codebook_audit(job.input.all("question_set")),
            role_usage=usage_by_role(job.input.all("question_set")),
        )
        write_text(job.output["page"], render_page(page))
    warnings = [f"WARNING {warning}" for warning in study.warnings]
    for path, one in zip(job.output.all("logfiles"), usage.values(), strict=True):
        remarks = (f"INFO {line}" for line in describe_answers(one))
        write_text(path, "\n".join([*warnings, *remarks, ""]))
