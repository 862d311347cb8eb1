"""The steps that write Discourseer's files: for each run, or for the humans alone."""

import itertools
import json
import shutil
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

from intercoder.discourseer.conversation_log import Exchange, write_conversation_log
from intercoder.discourseer.model_ratings import rating_rows, spreadsheet_rows, unmatched_responses
from intercoder.files import read_json, write_csv, write_json, write_text
from intercoder.formats.folders import files_in
from intercoder.models.cache import ResponseCache
from intercoder.models.reply import read_response
from intercoder.steps.job import Job, step
from intercoder.steps.summary import describe_answers
from intercoder.study.answers import OK, AnswerRow, read_answers
from intercoder.study.codebook import Codebook


@step
def write_model_ratings(job: Job) -> None:
    run, folder = job.study.runs[job.run], job.layout.run(job.run)
    write_csv(folder / "model_ratings.csv", None, rating_rows(_first_repeat(job), run.codebook))
    write_csv(
        folder / "model_ratings_spreadsheet.csv",
        None,
        spreadsheet_rows(_first_repeat(job), run.codebook),
    )
    write_json(
        folder / "unmatched_model_responses.json",
        unmatched_responses(_first_repeat(job), run.codebook),
    )
    lines = [f"WARNING {warning}" for warning in job.plan.warnings]
    lines += [f"INFO {line}" for line in describe_answers(read_json(folder / "usage.json"))]
    write_text(folder / "logfile.log", "\n".join(lines) + "\n")


@step
def write_conversations(job: Job) -> None:
    run = job.study.runs[job.run]
    with ResponseCache(job.study.config.cache) as cache:
        path = job.layout.run(job.run) / "conversation_log.json"
        write_conversation_log(path, run.settings, run.template, _exchanges(job, cache))


@step
def copy_ratings(job: Job) -> None:
    config, folder = job.study.config, job.layout.results / "input_ratings"
    folder.mkdir(parents=True, exist_ok=True)
    if config.copy_ratings == "original":
        files = [Path(file) for source in config.ratings for file in files_in(source)]
        names = Counter(file.name for file in files)
        for number, file in enumerate(files, 1):
            shutil.copyfile(
                file, folder / (f"{number}_{file.name}" if names[file.name] > 1 else file.name)
            )
        return
    packed: dict[int, list[AnswerRow]] = defaultdict(list)
    seen: Counter[tuple[str, str]] = Counter()
    for row in read_answers(job.layout.ratings):
        if row.status == OK:
            seen[row.text_id, row.question_id] += 1
            packed[seen[row.text_id, row.question_id]].append(row)
    codebook = Codebook(questions=job.study.questions)
    for number, rows in packed.items():
        write_csv(folder / f"rater_{number}.csv", None, rating_rows(sorted(rows), codebook))


def _first_repeat(job: Job) -> Iterator[AnswerRow]:
    return (row for row in read_answers(job.layout.answers(job.run)) if row.coder == "0")


def _exchanges(job: Job, cache: ResponseCache) -> Iterator[Exchange]:
    for text, rows in itertools.groupby(_first_repeat(job), key=lambda row: row.text_id):
        questions = defaultdict(list)
        for row in rows:
            for key in row.request.split():
                questions[key].append(row.question_id)
        for key, asked in questions.items():
            request, response = cache.request(key), cache.get(key)
            if request and response:
                reply = read_response(key, response)
                scores = dict(zip(request.choices or (), reply.scores, strict=False))
                yield Exchange(
                    text, asked, request.messages, json.dumps(scores) if scores else reply.text
                )
