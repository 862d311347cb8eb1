"""The step that joins a run's shards into answers.csv, and adds up its usage."""

import heapq
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from intercoder.coding import tried
from intercoder.errors import UserError
from intercoder.files import csv_writer, read_csv, read_json, spreadsheet_safe, write_json
from intercoder.models.client import OFFLINE
from intercoder.models.reply import Usage
from intercoder.steps.job import Job, step
from intercoder.steps.model_access import RequestRow, describe_open
from intercoder.study.answers import AnswerRow, read_answers

ANSWER_COLUMNS = (
    "text_id",
    "question_id",
    "status",
    "answer",
    "detail",
    "cut",
    "reason",
    "quote",
    "quote_found",
)


@step
def merge_answers(job: Job) -> None:
    layout, name = job.layout, job.run
    run = job.study.runs[name]
    shards = [] if job.plan.runs[name] == "file" else job.plan.shards
    require_responses(job, name, [layout.receipt(name, shard) for shard in shards])
    files = [layout.shard_answers(name, shard) for shard in shards] or [layout.given_answers(name)]
    counts = _write_answers(
        job, heapq.merge(*map(read_answers, files), key=lambda row: row.text_id)
    )
    tables = [layout.shard_requests(name, shard) for shard in shards]
    tables += [layout.given_requests(name)] if job.study.config.recorded else []
    requests = heapq.merge(*map(read_csv, tables), key=lambda row: row["key"])
    with csv_writer(layout.run(name) / "requests.csv", RequestRow._fields) as table:
        usage = sum_usage(_written_once(requests, table))
    write_json(layout.run(name) / "usage.json", counts | usage)
    write_json(layout.last_tried(name), tried.configuration(name, run))
    tried.record(job.study.config.cache, name, run)


def require_responses(job: Job, name: str, receipts: Iterable[Path]) -> None:
    """Stop here if requests are open, unless the study asks to go on without them."""
    reasons: Counter[str] = sum((Counter(read_json(path)["open"]) for path in receipts), Counter())
    if reasons and job.study.config.on_error == "stop":
        mend = (
            "Run without --offline to send them, or restore the cache."
            if OFFLINE in reasons
            else "Every response so far is stored: run the same command to send only these, or "
            "set `on_error: continue` to analyse without them."
        )
        raise UserError(f"{name}: {describe_open(reasons)}\n{mend}")


def sum_usage(requests: Iterable[dict[str, str]]) -> dict[str, Any]:
    totals: Counter[str] = Counter()
    models: set[str] = set()
    days: set[str] = set()
    cost = 0.0
    for row in requests:
        totals["requests"] += 1
        totals["requests_without_price"] += not row["cost"]
        totals["requests_without_usage"] += not row["prompt_tokens"]
        totals["requests_with_few_prompt_tokens"] += row["few_prompt_tokens"] == "True"
        for column in Usage._fields:
            totals[column] += int(row[column] or 0)
        cost += float(row["cost"] or 0)
        models.add(row["model"])
        if row["via"] != "import":
            days.add(row["received"][:10])
    unpriced = totals.pop("requests_without_price", 0)
    counted = (
        "requests",
        "requests_without_usage",
        "requests_with_few_prompt_tokens",
        *Usage._fields,
    )
    return {key: totals[key] for key in counted} | {
        "cost_usd": None if unpriced else round(cost, 6),
        "models": sorted(models - {""}),
        "first_day": min(days, default=None),
        "last_day": max(days, default=None),
    }


def _written_once(requests: Iterable[dict[str, str]], table: Any) -> Iterator[dict[str, str]]:
    """Equal texts in two shards share a request, which was paid for once."""
    last_key = None
    for row in requests:
        if row["key"] != last_key:
            last_key = row["key"]
            table.writerow(row.values())
            yield row


def _write_answers(job: Job, rows: Iterable[AnswerRow]) -> dict[str, Any]:
    run, folder = job.study.runs[job.run], job.layout.run(job.run)
    statuses: Counter[str] = Counter()
    flags: Counter[str] = Counter(cut=0, quotes=0, invented_quotes=0)
    repeats = folder / "answers_all_repeats.csv"
    with (
        csv_writer(job.layout.answers(job.run), AnswerRow._fields) as internal,
        csv_writer(folder / "answers.csv", ANSWER_COLUMNS) as first_repeat,
        csv_writer(repeats, ("repeat", *ANSWER_COLUMNS)) as all_repeats,
    ):
        for row in rows:
            internal.writerow(row)
            answer = run.codebook.by_id[row.question_id].kind.published(row.answer)
            detail, reason, quote = map(spreadsheet_safe, (row.detail, row.reason, row.quote))
            cells = (
                row.text_id,
                row.question_id,
                row.status,
                answer,
                detail,
                row.cut or "False",
                reason,
                quote,
                row.quote_found,
            )
            if run.settings.repeats > 1:
                all_repeats.writerow((int(row.coder) + 1, *cells))
            if row.coder == "0":
                first_repeat.writerow(cells)
                statuses[row.status] += 1
                flags["cut"] += bool(row.cut)
                flags["quotes"] += bool(row.quote_found)
                flags["invented_quotes"] += row.quote_found == "False"
    if run.settings.repeats == 1:
        repeats.unlink()
    return {"answers": dict(sorted(statuses.items())), **flags}
