"""The step that writes the coded corpus for statistics programs."""

from intercoder.files import replacing
from intercoder.formats.exports import write_exports
from intercoder.report.export_columns import coder_lines, document_columns, export_columns
from intercoder.steps.job import Job, step
from intercoder.steps.load_codings import answer_files, document_ids, load_corpus


@step
def export_corpus(job: Job) -> None:
    (codings, metadata, sample), output = load_corpus(job, answer_files(job)), job.output
    write_exports(
        export_columns(codings, metadata, sample), output["variables"], output.all("units")
    )
    with replacing(output["coder_answers"]) as file:
        file.buffer.writelines(coder_lines(codings))
    if tables := output.all("documents"):
        columns = document_columns(codings, metadata, document_ids(job.input["units"]), sample)
        write_exports(columns, output["document_variables"], tables)
