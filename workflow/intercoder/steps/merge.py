"""The steps that join a run's shards into answers.csv, and add up its usage."""

import heapq
import itertools
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from intercoder.coding import tried
from intercoder.coding.probabilities import has_probabilities
from intercoder.coding.published import ANSWER_COLUMNS, published
from intercoder.files import csv_writer, read_csv, write_csv, write_json
from intercoder.models.context import PromptSize, cut_prompts
from intercoder.models.usage import ESTIMATE, RequestRow, sum_usage
from intercoder.steps.job import Job, step
from intercoder.steps.model_access import require_responses
from intercoder.steps.run_files import write_model_ratings
from intercoder.study.answers import OK, AnswerRow, read_answers, spans_of
from intercoder.study.probabilities import TEACHER, UNAVAILABLE, decode_probabilities
from intercoder.study.unit import parts_of_id

PROMPT_CUT = "the server has probably cut the prompt"


@step
def merge_answers(job: Job) -> None:
    run, output = job.study.runs[job.run], job.output
    require_responses(job, job.run, job.input.all("receipts"))
    place: Callable[[str], Any] = parts_of_id if job.study.config.splits_texts else str
    cut = _write_requests(job)
    shards = map(read_answers, job.input.all("answers"))
    counts = _write_answers(job, heapq.merge(*shards, key=lambda row: place(row.text_id)), cut)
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


@step
def write_probabilities(job: Job) -> None:
    cells = (
        (row.text_id, row.question_id, option, probability, stated.source)
        for row in read_answers(job.input["answers"])
        if (stated := decode_probabilities(row.probabilities))
        for option, probability in stated.options.items()
    )
    columns = ("text_id", "question_id", "option_id", "probability", "source")
    write_csv(job.output["table"], columns, cells)


def _write_requests(job: Job) -> set[str]:
    """Returns the keys of those whose prompt the server has probably cut."""

    def distinct() -> Iterator[tuple[dict[str, str], PromptSize | None]]:
        rows = heapq.merge(*map(read_csv, job.input.all("requests")), key=lambda row: row["key"])
        # Equal texts in two shards share a request, which was paid for once.
        for row in (next(same) for _, same in itertools.groupby(rows, key=lambda row: row["key"])):
            estimate = row.pop(ESTIMATE, "")
            yield row, PromptSize(int(estimate), int(row["prompt_tokens"])) if estimate else None

    cut, keys = cut_prompts([size for _, size in distinct() if size]), set()
    with csv_writer(job.output["requests"], RequestRow._fields) as table:
        for row, size in distinct():
            if size in cut:
                row["few_prompt_tokens"] = "True"
                keys.add(row["key"])
            table.writerow(row.values())
    return keys


def _write_answers(job: Job, rows: Iterable[AnswerRow], cut: set[str]) -> dict[str, Any]:
    run = job.study.runs[job.run]
    codebook = run.codebook
    stated = {
        q.id for q in codebook.questions if run.settings.probabilities and has_probabilities(q)
    }
    sources: Counter[str] = Counter()
    statuses: Counter[str] = Counter()
    flags: Counter[str] = Counter(cut=0, quotes=0, invented_quotes=0)
    with (
        csv_writer(job.output["merged"], AnswerRow._fields) as internal,
        csv_writer(job.output["answers"], ANSWER_COLUMNS) as first_repeat,
    ):
        for row in (_noting_cut(row, cut) for row in rows):
            internal.writerow(row)
            if row.coder == "0":
                first_repeat.writerow(published(row, codebook))
                statuses[row.status] += 1
                if row.status == OK and row.question_id in stated:
                    found = decode_probabilities(row.probabilities)
                    sources[found.source if found else TEACHER if run.teacher else UNAVAILABLE] += 1
                flags["cut"] += bool(row.cut)
                flags["quotes"] += bool(row.quote_found)
                flags["invented_quotes"] += row.quote_found == "False"
                if codebook.by_id[row.question_id].kind.is_span:
                    flags["passages"] += len(spans_of(row))
                    flags["invented_passages"] += int(row.invented or 0)
    counts: dict[str, Any] = {"answers": dict(sorted(statuses.items())), **flags}
    if run.settings.probabilities:
        counts["probabilities"] = dict(sorted(sources.items()))
    if run.examples:
        counts["examples"] = [example.text_id for example in run.examples]
    return counts


def _noting_cut(row: AnswerRow, cut: set[str]) -> AnswerRow:
    if cut.isdisjoint(row.request.split()):
        return row
    return row._replace(detail="; ".join(filter(None, [row.detail, PROMPT_CUT])))
