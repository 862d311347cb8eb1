"""The step that gets a response for every prompt of a shard, and reads the answers."""

from intercoder.coding.coder import code
from intercoder.files import write_csv
from intercoder.steps.corpus import read_corpus
from intercoder.steps.job import Job, step
from intercoder.steps.model_access import NOT_IN_A_BATCH, ModelAccess
from intercoder.study.answers import AnswerRow


@step
def query_shard(job: Job) -> None:
    run, texts = job.study.runs[job.run], job.input["texts"]
    with texts.open("rb") as file:
        total = sum(1 for _ in file)
    with ModelAccess(job) as access:
        halted = NOT_IN_A_BATCH if run.settings.batch else None
        client = access.client(job.run, run.settings, halted)
        label = f"Texts coded by {job.run}{job.params.shard_label}"
        rows = code(run, read_corpus([texts]), client, label, total)
        access.write_receipt(is_shard=True)
    write_csv(job.output["answers"], AnswerRow._fields, rows)
