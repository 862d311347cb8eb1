"""The steps that fit a classifier and let it code a shard, and what a dry run says of it."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from intercoder.coding.classifier.answers import TRAINING_COLUMNS, classify, training_rows
from intercoder.coding.classifier.saving import saving
from intercoder.coding.classifier.store import Embeddings, fit_file, read_arrays, write_arrays
from intercoder.coding.classifier.student import Lesson, Student
from intercoder.coding.coder import code
from intercoder.errors import count_of
from intercoder.files import read_json, write_csv
from intercoder.models.cache import ResponseCache
from intercoder.steps.corpus import read_corpus
from intercoder.steps.job import Job, step
from intercoder.steps.layout import Layout
from intercoder.steps.model_access import ModelAccess
from intercoder.steps.staging import Stage
from intercoder.study.answers import AnswerRow, read_answers
from intercoder.study.study import Run, Study
from intercoder.study.unit import Unit


@step
def train_classifier(job: Job) -> None:
    run, cache = job.study.runs[job.run], job.study.config.cache
    units = list(read_corpus([job.input["texts"]]))
    lesson = Lesson(run, units, read_answers(job.input["teacher"], {unit.id for unit in units}))
    stored = fit_file(cache, lesson.key)
    if not (arrays := read_arrays(stored)):
        write_arrays(stored, arrays := Student.learn(lesson, cache).arrays)
    write_arrays(job.output["fit"], arrays)
    rows = training_rows(lesson, Student(run, arrays, cache))
    write_csv(job.output["table"], TRAINING_COLUMNS, rows)


@step
def classify_shard(job: Job) -> None:
    run, texts = job.study.runs[job.run], [job.input["texts"]]
    assert run.teacher
    student = Student(run, read_arrays(job.input["fit"]), job.study.config.cache)
    # What the teacher's own run has answered is neither asked nor counted again.
    known: dict[str, list[AnswerRow]] = defaultdict(list)
    if answered := job.input.get("teacher"):
        for row in read_answers(answered, {unit.id for unit in read_corpus(texts)}):
            known[row.text_id].append(row)
    with ModelAccess(job) as access:
        model = run.teacher.settings.model_copy(update={"max_cost": run.settings.max_cost})
        client = access.client(job.run, model) if answered and model.model else None

        def ask(teacher: Run, units: list[Unit]) -> Iterator[AnswerRow]:
            yield from (row for unit in units for row in known.get(unit.id, ()))
            if client and (new := [unit for unit in units if unit.id not in known]):
                label = f"Texts that {job.run} passes to its teacher{job.params.shard_label}"
                yield from code(teacher, new, client, label, len(new))

        rows = list(classify(run, student, read_corpus(texts), ask))
        access.write_receipt(is_shard=True)
    write_csv(job.output["answers"], AnswerRow._fields, rows)


def forecast(name: str, study: Study, stage: Stage, cache: ResponseCache) -> Iterator[str]:
    run = study.runs[name]
    yield (
        f"{name}: a classifier that learns from {count_of(run.training_size, 'text')} coded by "
        f"{run.settings.teacher}, and codes all {study.text_count:,}."
    )
    if taught := stage.files.get(f"texts_of/{run.settings.teacher}"):
        training = list(read_corpus([stage.files[f"training/{name}"]]))
        corpus = study.text_count - len(read_json(stage.files["empty_texts"]))
        count = sum(bool(unit.text.strip()) for unit in read_corpus([taught]))
        yield from (f"  {line}" for line in saving(run, training, count, corpus, cache))


def copy_fits(study: Study, stage: Stage, layout: Layout, target: Path) -> None:
    """Into another cache: the last run's classifiers, and the embeddings of the corpus."""
    for name, run in study.runs.items():
        if run.teacher and (arrays := read_arrays(layout.of_run(name, "classifier.npz"))):
            write_arrays(fit_file(target, str(arrays["key"])), arrays)
        for shard in stage.texts if run.settings.embedding_model else ():
            texts = [unit.text for unit in read_corpus([shard])]
            Embeddings(run.settings, study.config.cache).copy(texts, target)
