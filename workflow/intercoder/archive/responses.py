"""Copies the part of the cache that a study's results rest on."""

from pathlib import Path

from intercoder.archive.inputs import copy_file
from intercoder.coding import tried
from intercoder.errors import UserError
from intercoder.files import read_csv, read_json
from intercoder.models.cache import ResponseCache
from intercoder.question_sets.example_vectors import ExampleVectors
from intercoder.steps.layout import Layout
from intercoder.steps.open_scores import copy_used_outputs
from intercoder.steps.places import Places
from intercoder.steps.plan import read_plan
from intercoder.steps.question_store import EXAMPLES
from intercoder.study.study import Study


def copy_responses(layout: Layout, cache: Path, target: Path) -> int:
    """Returns their number."""
    tables = [layout.run(run) / "requests.csv" for run in read_plan(layout).runs]
    tables += Places(layout).result("requests").glob("*.csv")
    keys = sorted({row["key"] for table in tables for row in read_csv(table)})
    with ResponseCache(cache) as source, ResponseCache(target) as copy:
        for key in keys:
            request, response = source.request(key), source.get(key)
            if not request or not response:
                raise UserError(
                    f"{cache}: a response that the results rest on is gone or damaged. Restore the "
                    "cache, or run the study again."
                )
            copy.put(request, response)
    copy_used_outputs(layout, cache, target)
    study = Study.model_validate(read_json(layout.study)["study"])
    if (settings := study.config.question_set) and "templates" in read_plan(layout).parts:
        ExampleVectors(cache, settings.embedding_model).copy(EXAMPLES.load(layout), target)
    for path in tried.records_about(cache, {question.id for question in study.questions}):
        copy_file(path, target / tried.FOLDER / path.name)
    return len(keys)
