"""The step that gets a response for every prompt of a shard, and reads the answers."""

from collections.abc import Iterator
from operator import itemgetter
from pathlib import Path

from intercoder.coding.asking import for_each
from intercoder.coding.coder import Coder, is_coded
from intercoder.files import csv_line, replacing
from intercoder.steps.corpus import read_corpus
from intercoder.steps.job import Job, step
from intercoder.steps.model_access import NOT_IN_A_BATCH, ModelAccess
from intercoder.study.answers import AnswerRow
from intercoder.study.unit import Unit


class _Shard:
    """Its units, read from the file as they are needed."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def __iter__(self) -> Iterator[Unit]:
        return read_corpus([self._path])

    def __len__(self) -> int:
        with self._path.open("rb") as file:
            return sum(1 for _ in file)


@step
def query_shard(job: Job) -> None:
    run, units = job.study.runs[job.run], _Shard(job.input["texts"])
    with ModelAccess(job) as access:
        halted = NOT_IN_A_BATCH if run.settings.batch else None
        client = access.client(job.run, run.settings, halted)
        label = f"Texts coded by {job.run}{job.params.shard_label}"
        coder = Coder(run, client)

        async def lines_of(unit: Unit) -> tuple[str, bool]:
            rows = await coder.code(unit)
            return "".join(map(csv_line, rows)), is_coded(rows)

        coded = for_each(units, lines_of, [client], label, len(units), itemgetter(1))
        access.write_receipt(is_shard=True)
    with replacing(job.output["answers"]) as answers:
        answers.writelines([csv_line(AnswerRow._fields), *map(itemgetter(0), coded)])
