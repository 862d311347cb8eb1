"""The steps that join a run's shards into answers.csv, and add up its usage."""

import heapq
import itertools
from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any

from intercoder.coding import tried
from intercoder.coding.published import ANSWER_COLUMNS, published
from intercoder.files import csv_writer, read_csv, write_csv, write_json
from intercoder.models.usage import RequestRow, sum_usage
from intercoder.steps.job import Job, step
from intercoder.steps.model_access import require_responses
from intercoder.steps.run_files import write_model_ratings
from intercoder.study.answers import AnswerRow, read_answers, spans_of
from intercoder.study.unit import parts_of_id


@step
def merge_answers(job: Job) -> None:
    run, output = job.study.runs[job.run], job.output
    require_responses(job, job.run, job.input.all("receipts"))
    place: Callable[[str], Any] = parts_of_id if job.study.config.splits_texts else str
    shards = map(read_answers, job.input.all("answers"))
    counts = _write_answers(job, heapq.merge(*shards, key=lambda row: place(row.text_id)))
    requests = heapq.merge(*map(read_csv, job.input.all("requests")), key=lambda row: row["key"])
    # Equal texts in two shards share a request, which was paid for once.
    distinct = (next(same) for _, same in itertools.groupby(requests, key=lambda row: row["key"]))
    write_csv(output["requests"], RequestRow._fields, (row.values() for row in distinct))
    write_json(output["usage"], counts | sum_usage(read_csv(output["requests"])))
    write_model_ratings(job)
    write_json(output["last_tried"], tried.configuration(job.run, run))
    tried.record(job.study.config.cache, job.run, run)


@step
def write_repeats(job: Job) -> None:
    codebook = job.study.runs[job.run].codebook
    rows = read_answers(job.input["answers"])
    cells = ((int(row.coder) + 1, *published(row, codebook)) for row in rows)
    write_csv(job.output["table"], ("repeat", *ANSWER_COLUMNS), cells)


def _write_answers(job: Job, rows: Iterable[AnswerRow]) -> dict[str, Any]:
    codebook = job.study.runs[job.run].codebook
    statuses: Counter[str] = Counter()
    flags: Counter[str] = Counter(cut=0, quotes=0, invented_quotes=0)
    with (
        csv_writer(job.output["merged"], AnswerRow._fields) as internal,
        csv_writer(job.output["answers"], ANSWER_COLUMNS) as first_repeat,
    ):
        for row in rows:
            internal.writerow(row)
            if row.coder == "0":
                first_repeat.writerow(published(row, codebook))
                statuses[row.status] += 1
                flags["cut"] += bool(row.cut)
                flags["quotes"] += bool(row.quote_found)
                flags["invented_quotes"] += row.quote_found == "False"
                if codebook.by_id[row.question_id].kind.is_span:
                    flags["passages"] += len(spans_of(row))
                    flags["invented_passages"] += int(row.invented or 0)
    return {"answers": dict(sorted(statuses.items())), **flags}
