"""The step that renders a shard's prompts, and the file that it leaves for the next step."""

import itertools
from collections.abc import Iterator
from typing import Any

from intercoder.coding.prompter import Prompt, Prompted, Prompter
from intercoder.files import json_line, read_json_lines, replacing
from intercoder.steps.corpus import read_shard
from intercoder.steps.job import Job, step
from intercoder.steps.layout import Layout
from intercoder.study.unit import Unit


@step
def render_shard(job: Job) -> None:
    """A record per text and request. One equal to the previous text's is not spelled out again."""
    prompter = Prompter(job.study.runs[job.run])
    previous: dict[tuple[str, ...], Prompted] = {}
    with replacing(job.layout.prompts(job.run, job.shard)) as file:
        for text in read_shard(job.layout, job.shard):
            for unit in prompter.units(text):
                record: dict[str, object] = {"text_id": text.id, "questions": unit.question_ids}
                if previous.get(unit.question_ids) != unit:
                    previous[unit.question_ids] = unit
                    record |= {"prompts": unit.prompts, "blank_prompts": unit.blank_prompts}
                file.write(json_line(record))


def read_prompts(layout: Layout, run: str, shard: str) -> Iterator[tuple[Unit, list[Prompted]]]:
    latest: dict[tuple[str, ...], Prompted] = {}
    records = read_json_lines(layout.prompts(run, shard))
    by_text = itertools.groupby(records, key=lambda record: record["text_id"])
    for text, (_, own) in zip(read_shard(layout, shard), by_text, strict=True):
        units = []
        for record in own:
            ids = tuple(record["questions"])
            if "prompts" in record:
                latest[ids] = Prompted(
                    ids, _prompts(record["prompts"]), _prompts(record["blank_prompts"])
                )
            units.append(latest[ids])
        yield text, units


def _prompts(stored: Any) -> tuple[Prompt, ...]:
    return tuple(tuple((role, tuple(pieces)) for role, pieces in prompt) for prompt in stored)
