"""Copies the part of the cache that a study's results rest on."""

from pathlib import Path

from intercoder.archive.inputs import HISTORY, copy_file
from intercoder.coding.load_study import load_study
from intercoder.errors import Problems, UserError
from intercoder.files import read_csv
from intercoder.models.cache import ResponseCache
from intercoder.question_sets.example_vectors import ExampleVectors
from intercoder.question_sets.templates import read_examples
from intercoder.steps.classify import copy_fits
from intercoder.steps.layout import Layout
from intercoder.steps.open_scores import copy_used_outputs
from intercoder.steps.prepare import prepare
from intercoder.steps.staging import scratch_stage
from intercoder.study.config import Config

_REQUESTS = ("requests.csv", "robustness_requests.csv")


def copy_responses(config: Config, target: Path) -> int:
    """Returns their number."""
    layout, cache = Layout(config.results, config.run_folders), config.cache
    tables = [layout.run(run) / name for run in config.runs for name in _REQUESTS]
    tables = [*filter(Path.exists, tables), *layout.question_set.glob("requests/*.csv")]
    keys = sorted({row["key"] for table in tables for row in read_csv(table)})
    with ResponseCache(cache, config.used_responses) as source, ResponseCache(target) as copy:
        for key in keys:
            request, response = source.request(key), source.get(key)
            if not request or not response:
                raise UserError(
                    f"{cache}: a response that the results rest on is gone or damaged. Restore the "
                    "cache, or run the study again."
                )
            copy.put(request, response)
    copy_used_outputs(layout.open_scores, cache, target)
    study = load_study(config, Problems())
    if (settings := config.question_set) and settings.examples:
        examples = read_examples(settings.examples, config.encoding_of(settings.examples))
        ExampleVectors(cache, settings.embedding_model).copy(examples, target)
    for path in config.history.rglob("[!.]*.*"):
        copy_file(path, target.parent / HISTORY / path.relative_to(config.history))
    with scratch_stage() as stage:
        prepare(config, stage)
        copy_fits(study, stage, layout, target)
    return len(keys)
