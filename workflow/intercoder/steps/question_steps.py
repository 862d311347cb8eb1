"""The steps of a question set, one per rule."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from intercoder.errors import UserError
from intercoder.files import file_digest, write_text
from intercoder.question_sets import leaderboard, tables
from intercoder.question_sets.export import export
from intercoder.question_sets.final_set import EDITED_VERSION, Entry
from intercoder.question_sets.items import Item, Passage
from intercoder.question_sets.phases import Phases
from intercoder.question_sets.review import SheetRow, write_sheet
from intercoder.question_sets.roles import Roles
from intercoder.question_sets.templates import templates_as_yaml, with_distinct_names
from intercoder.steps import question_store as store
from intercoder.steps.job import Job, step
from intercoder.steps.merge import require_responses
from intercoder.steps.model_access import ModelAccess
from intercoder.steps.places import Places
from intercoder.study.question_set_config import QuestionSet


def _settings(job: Job) -> QuestionSet:
    assert job.study.config.question_set is not None
    return job.study.config.question_set


def _items(job: Job) -> list[Item]:
    return (store.GIVEN if _settings(job).questions else store.GENERATED).load(job.layout)


@contextmanager
def _asking(job: Job, name: str) -> Iterator[Phases]:
    """Records the responses used. Open requests stop the job, unless the study says go on."""
    places = Places(job.layout)
    with ModelAccess(job) as access:
        roles = Roles(_settings(job), access.client)
        yield Phases(roles, store.PASSAGES.load(job.layout), job.study.config.seed)
        access.write_receipt(places.receipt(name), places.requests(name))
    require_responses(job, f"question_set ({name})", [places.receipt(name)])


@step
def make_templates(job: Job) -> None:
    places = Places(job.layout)
    with _asking(job, "templates") as phases:
        made = phases.templates(store.EXAMPLES.load(job.layout), job.study.config.cache)
    templates = with_distinct_names([outcome.value for _, outcome in made if outcome.value])
    if not templates:
        raise UserError(
            f"The writer made no usable template ({made[0][1].detail}). Use a stronger `writer`, "
            "or remove `examples` to use the starter templates."
        )
    names = iter(template.name for template in templates)
    rows: list[dict[str, object]] = []
    for number, (picks, outcome) in enumerate(made, 1):
        shared = {"cluster": number, "template": outcome.value and next(names)}
        rows += [shared | {"example": one, "note": outcome.detail} for one in picks]
    tables.write_table(places.result("clusters.csv"), rows)
    write_text(places.result("templates.yaml"), templates_as_yaml(templates))
    store.MADE_TEMPLATES.save(job.layout, templates)


@step
def generate_questions(job: Job) -> None:
    settings, places = _settings(job), Places(job.layout)
    source = store.MADE_TEMPLATES if settings.examples else store.GIVEN_TEMPLATES
    with _asking(job, "generation") as phases:
        generated = phases.generate(source.load(job.layout))
    items = [item for found in generated.values() for item in found.items]
    rejected = [(text, one) for text, found in generated.items() for one in found.rejections]
    if not items:
        why = f" ({rejected[0][1].reason}: {rejected[0][1].detail})" if rejected else ""
        raise UserError(
            f"The writer wrote no usable question{why}. Use a stronger `writer`, or check its "
            "`params`."
        )
    rows = tables.generation_rows(generated, settings.questions_per_text)
    tables.write_table(places.result("generation.csv"), rows)
    tables.write_table(
        places.result("rejected.csv"), ({"text_id": text} | one._asdict() for text, one in rejected)
    )
    store.GENERATED.save(job.layout, items)


@step
def audit_questions(job: Job) -> None:
    places, items = Places(job.layout), _items(job)
    with _asking(job, "audit") as phases:
        audits = phases.audit(items)
    tables.write_table(places.result("audit.csv"), tables.audit_rows(items, audits))
    summary = tables.audit_summary_rows(items, audits, _settings(job))
    tables.write_table(places.result("audit_summary.csv"), summary)
    store.AUDITS.save(job.layout, audits)


@step
def refine_questions(job: Job) -> None:
    layout, places = job.layout, Places(job.layout)
    with _asking(job, "refinement") as phases:
        entries = phases.settle(_items(job), store.AUDITS.load(layout), store.EDITS.load(layout))
    tables.write_table(places.result("questions.csv"), tables.question_rows(entries))
    tables.write_table(places.result("versions.csv"), tables.version_rows(entries))
    if _settings(job).refines:
        tables.write_table(places.result("refinement.csv"), tables.refinement_rows(entries))
    sheet = places.result("review.xlsx")
    write_sheet(sheet, [_sheet_row(one, phases.passages) for one in entries if one.is_for_review])
    write_text(places.result("review.sha256"), file_digest(sheet))
    export(places.result("dataset"), entries, phases.passages)
    store.ENTRIES.save(layout, entries)


@step
def answer_questions(job: Job) -> None:
    name = job.wildcards["entrant"]
    with _asking(job, f"leaderboard_{name}") as phases:
        answers = phases.answer(name, store.ENTRIES.load(job.layout))
    store.answers_of(name).save(job.layout, answers)


@step
def write_leaderboard(job: Job) -> None:
    layout, places, config = job.layout, Places(job.layout), job.study.config
    entries = leaderboard.tested(store.ENTRIES.load(layout))
    answers = {name: store.answers_of(name).load(layout) for name in _settings(job).runs}
    rows = leaderboard.leaderboard_rows(
        entries, answers, store.RATINGS.load(layout), _settings(job), config.resamples, config.seed
    )
    tables.write_table(places.result("leaderboard.csv"), rows, leaderboard.COLUMNS)
    tables.write_table(places.result("answers.csv"), tables.answer_rows(entries, answers))


def _sheet_row(entry: Entry, passages: Mapping[str, Passage]) -> SheetRow:
    problem = ["Answered without the text."] if entry.audit.degenerate else []
    if entry.item.version != EDITED_VERSION and entry.versions:
        problem += [f"The blind model's reason: {one}" for one in entry.versions[0].reasons]
        outcomes = ", ".join(version.outcome for version in entry.versions[1:])
        problem.append(f"Rewrites (see versions.csv): {outcomes}.")
    text = passages[entry.item.text_id].shown()
    return SheetRow(entry.original, entry.item, entry.decision, "\n".join(problem), text)
