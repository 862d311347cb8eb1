"""The steps that fit a classifier and let it code a shard, and what a dry run says of it."""

import asyncio
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path

from intercoder.coding.asking import for_each
from intercoder.coding.classifier.answers import TRAINING_COLUMNS, Doubt, classify, training_rows
from intercoder.coding.classifier.saving import saving
from intercoder.coding.classifier.store import (
    Embeddings,
    fit_file,
    read_arrays,
    stored_fit,
    write_arrays,
)
from intercoder.coding.classifier.student import Lesson, Student
from intercoder.coding.coder import Coder
from intercoder.coding.survey import answers_in_cache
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
    run, computed = job.study.runs[job.run], job.study.config.computed_in
    units = list(read_corpus([job.input["texts"]]))
    lesson = Lesson(run, units, read_answers(job.input["teacher"], {unit.id for unit in units}))
    if not (arrays := stored_fit(lesson.key, computed)):
        arrays = Student.learn(lesson, *computed).arrays
        write_arrays(fit_file(computed[0], lesson.key), arrays)
    write_arrays(job.output["fit"], arrays)
    rows = training_rows(lesson, Student(run, arrays, *computed))
    write_csv(job.output["table"], TRAINING_COLUMNS, rows)


@step
def classify_shard(job: Job) -> None:
    run, units = job.study.runs[job.run], list(read_corpus([job.input["texts"]]))
    student = Student(run, read_arrays(job.input["fit"]), *job.study.config.computed_in)
    with ModelAccess(job) as access:
        rows = list(classify(run, student, units, partial(_ask, job, access)))
        access.write_receipt(is_shard=True)
    write_csv(job.output["answers"], AnswerRow._fields, rows)


def _ask(job: Job, access: ModelAccess, doubts: list[Doubt]) -> Iterator[AnswerRow]:
    """What the teacher's own run has answered is neither asked nor counted again."""
    if not doubts:
        return
    asked = {(u.id, id_) for one in doubts for u in one.units for id_ in one.teacher.codebook.by_id}
    known = list(read_answers(job.input["teacher"], {text for text, _ in asked}))
    yield from (row for row in known if (row.text_id, row.question_id) in asked)
    model, covered = doubts[0].teacher.settings, {row.text_id for row in known}
    if not model.model:
        return
    if (limit := job.study.runs[job.run].settings.max_cost) is not None:
        model = model.model_copy(update={"max_cost": limit})
    client = access.client(job.run, model)
    coders = [(Coder(doubt.teacher, client), doubt.units) for doubt in doubts]
    work = [(coder, unit) for coder, own in coders for unit in own if unit.id not in covered]
    label = f"Texts that {job.run} passes to its teacher{job.params.shard_label}"
    for rows in for_each(work, lambda one: one[0].code(one[1]), [client], label, len(work)):
        yield from rows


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
        lines = saving(run, training, count, corpus, cache, study.config.computed_in)
        yield from (f"  {line}" for line in lines)


def classified_from_cache(
    name: str, run: Run, stage: Stage, cache: ResponseCache, computed: Sequence[Path]
) -> Iterator[AnswerRow]:
    """Nothing is asked or fitted, so there is none before the classifier has run as it is now."""
    assert run.teacher

    def told(teacher: Run, units: list[Unit]) -> Iterable[AnswerRow]:
        if not teacher.settings.ratings:
            return asyncio.run(answers_in_cache(teacher, units, cache))
        rows = read_answers(stage.files[f"given/{run.settings.teacher}"], {u.id for u in units})
        return (row for row in rows if row.question_id in teacher.codebook.by_id)

    def ask(doubts: list[Doubt]) -> Iterator[AnswerRow]:
        return (row for doubt in doubts for row in told(*doubt))

    training = list(read_corpus([stage.files[f"training/{name}"]]))
    lesson = Lesson(run, training, told(run.teacher, training))
    if arrays := stored_fit(lesson.key, computed):
        student = Student(run, arrays, *computed)
        for shard in stage.texts:
            yield from classify(run, student, list(read_corpus([shard])), ask)


def copy_fits(study: Study, stage: Stage, layout: Layout, target: Path) -> None:
    """Into another folder: the last run's classifiers, and the embeddings of the corpus."""
    for name, run in study.runs.items():
        if run.settings.teacher and (arrays := read_arrays(layout.of_run(name, "classifier.npz"))):
            write_arrays(fit_file(target, str(arrays["key"])), arrays)
        for shard in stage.texts if run.settings.embedding_model else ():
            texts = [unit.text for unit in read_corpus([shard])]
            Embeddings(run.settings, *study.config.computed_in).copy(texts, target)
