"""The step that gets a response for every prompt of a shard, and reads the answers."""

from intercoder import console
from intercoder.coding.coder import Coder
from intercoder.coding.prompter import Prompted
from intercoder.files import write_csv
from intercoder.models.driver import drive
from intercoder.steps.job import Job, step
from intercoder.steps.model_access import ModelAccess
from intercoder.steps.render import read_prompts
from intercoder.study.answers import AnswerRow
from intercoder.study.unit import Unit

_NOT_IN_BATCH = "no batch has answered it yet"


@step
def query_shard(job: Job) -> None:
    layout, name, shard = job.layout, job.run, job.shard
    run, shards = job.study.runs[name], job.plan.shards
    label = (
        name if len(shards) == 1 else f"{name}, shard {shards.index(shard) + 1} of {len(shards)}"
    )
    with layout.texts(shard).open("rb") as file:
        total = sum(1 for _ in file)
    rows: dict[str, list[AnswerRow]] = {}
    with ModelAccess(job) as access, console.progress(f"Texts coded by {label}", total) as advance:
        # A batch run never falls back on direct requests, which cost twice as much.
        coder = Coder(
            run, access.client(name, run.settings, _NOT_IN_BATCH if run.settings.batch else None)
        )

        async def code(item: tuple[Unit, list[Prompted]]) -> None:
            rows[item[0].id] = await coder.code(*item)
            advance()

        drive(read_prompts(layout, name, shard), code, access.clients)
        access.write_receipt(layout.receipt(name, shard), layout.shard_requests(name, shard))
    in_order = (row for text in sorted(rows) for row in rows[text])
    write_csv(layout.shard_answers(name, shard), AnswerRow._fields, in_order)
