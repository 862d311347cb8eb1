"""The step that gets a response for every prompt of a shard, and reads the answers."""

from intercoder.coding.asking import for_each
from intercoder.coding.coder import Coder
from intercoder.files import csv_line, replacing
from intercoder.steps.corpus import read_corpus
from intercoder.steps.job import Job, step
from intercoder.steps.model_access import NOT_IN_A_BATCH, ModelAccess
from intercoder.study.answers import AnswerRow
from intercoder.study.unit import Unit


@step
def query_shard(job: Job) -> None:
    run, texts = job.study.runs[job.run], job.input["texts"]
    with texts.open("rb") as file:
        total = sum(1 for _ in file)
    with ModelAccess(job) as access:
        halted = NOT_IN_A_BATCH if run.settings.batch else None
        client = access.client(job.run, run.settings, halted)
        label = f"Texts coded by {job.run}{job.params.shard_label}"
        coder = Coder(run, client)

        async def lines_of(unit: Unit) -> str:
            return "".join(map(csv_line, await coder.code(unit)))

        lines = for_each(read_corpus([texts]), lines_of, [client], label, total)
        access.write_receipt(is_shard=True)
    with replacing(job.output["answers"]) as answers:
        answers.writelines([csv_line(AnswerRow._fields), *lines])
