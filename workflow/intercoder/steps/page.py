"""The step that writes report.html, and each run's logfile.log as Discourseer has it."""

from intercoder.files import read_json, write_text
from intercoder.report.page.browser import browser_data
from intercoder.report.page.build import report_page
from intercoder.report.results import Results, describe_answers
from intercoder.steps.corpus import read_corpus
from intercoder.steps.job import Job, step
from intercoder.steps.load_codings import answer_files, load_codings
from intercoder.steps.split import hidden_texts, sample_facts


@step
def write_report(job: Job) -> None:
    study, split = job.study, job.input.get("split")
    hidden, data = hidden_texts(split), None
    if study.codebook:
        texts = read_corpus(job.input.all("texts"))
        data = browser_data(study, load_codings(job), texts, answer_files(job), hidden)
    usage = dict(zip(study.runs, map(read_json, job.input.all("usage")), strict=True))
    page = report_page(study, Results(job.params.results), usage, sample_facts(split), hidden, data)
    write_text(job.output["page"], page)
    for path, one in zip(job.output.all("logfiles"), usage.values(), strict=True):
        lines = [f"WARNING {warning}" for warning in study.warnings]
        write_text(
            path, "\n".join([*lines, *(f"INFO {line}" for line in describe_answers(one)), ""])
        )
