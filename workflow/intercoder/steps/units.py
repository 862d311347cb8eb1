"""The step that lists a study's sentences, paragraphs or rows."""

from intercoder.files import spreadsheet_safe, write_csv, write_text
from intercoder.steps.corpus import read_corpus
from intercoder.steps.job import Job, step


@step
def list_units(job: Job) -> None:
    """Their words have a file of their own, which an archive without texts leaves out."""
    write_text(job.output["places"], job.input["units"].read_bytes().decode())
    if words := job.output.get("words"):
        units = read_corpus(job.input.all("texts"))
        write_csv(words, ("text_id", "text"), ((u.id, spreadsheet_safe(u.text)) for u in units))
