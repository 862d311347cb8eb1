"""The step that records what was tried, and writes the methods section."""

from intercoder.files import read_json, write_csv, write_text
from intercoder.report import history
from intercoder.report.methods.build import methods_files
from intercoder.report.methods.prose import Facts
from intercoder.report.results import Results
from intercoder.steps.job import Job, step
from intercoder.steps.split import sample_facts


@step
def write_methods(job: Job) -> None:
    files, results = job.input, Results(job.params.results)
    sample = sample_facts(files["split"])
    trials = history.rows(job.study, results, files["ratings"], sample)
    write_csv(job.output["history"], history.COLUMNS, trials)
    usage = dict(zip(job.study.runs, map(read_json, files.all("usage")), strict=True))
    facts = Facts(job.study, usage, sample, files["ratings"], files["gold"], files.get("scorer"))
    for name, content in methods_files(facts, results).items():
        write_text(job.output[name], content)
