"""Stages what the record of earlier looks says of a study, and adds the present one to it."""

import datetime
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path

from pydantic import TypeAdapter

from intercoder.coding import tried
from intercoder.coding.trials import Trial, trial_of, trials_in
from intercoder.errors import Problems
from intercoder.experiments.rewording import Revision, comparable, previous_version
from intercoder.files import csv_line, digest, json_line, read_csv, read_json, read_json_lines
from intercoder.humans.looks import (
    ANSWER_COLUMNS,
    Look,
    Looks,
    Marks,
    SeenRun,
    mark_of,
    telling_texts,
)
from intercoder.humans.past import Past, Present, past_of, warnings_about
from intercoder.humans.wording import wording_of
from intercoder.steps.fieldwork import read_fieldwork
from intercoder.steps.metadata import read_ids
from intercoder.steps.split import hidden_texts, sample_facts
from intercoder.steps.staging import Facts, Stage, fingerprint
from intercoder.study.answers import OK, RATING_COLUMNS, read_answers
from intercoder.study.codebook import Codebook
from intercoder.study.study import Study

REVISIONS = TypeAdapter(dict[str, Revision])


def stage_past(study: Study, stage: Stage, problems: Problems) -> None:
    corpus = [path.name for path in [*stage.texts, stage.files["metadata"]]]
    stage.once("marks", fingerprint([], corpus), problems, partial(_stage_marks, stage, problems))
    cache, today = study.config.cache, datetime.datetime.now(datetime.UTC).date().isoformat()
    stored = sorted(path.name for path in (cache / tried.FOLDER).rglob("[!.]*.*"))
    staged = sorted(path.name for path in stage.files.values())
    settings = study.model_dump(mode="json", include={"codebook", "runs"})
    inputs = [today, stored, staged, settings, str(cache)]
    read = partial(_stage, study, today, stage, problems)
    stage.once("past", fingerprint([], inputs), problems, read)


def _stage_marks(stage: Stage, problems: Problems) -> Facts:
    """Shard by shard, so that a changed text costs only its own shard's."""

    def of_shard(name: str, shard: Path) -> Facts:
        marks = {unit["id"]: mark_of(unit["text"]) for unit in read_json_lines(shard)}
        stage.write(name, json_line(marks))
        return {}

    if not stage.texts:
        stage.write("marks", json_line(dict.fromkeys(read_ids(stage.files["metadata"]), "")))
        return {}
    entries = []
    for number, shard in enumerate(stage.texts):
        name = f"marks.{number}"
        stage.once(name, fingerprint([], shard.name), problems, partial(of_shard, name, shard))
        # Joined as they are written, since a million take seconds to parse.
        entries.append(stage.files[name].read_bytes().strip()[1:-1])
    stage.stream("marks", lambda: [b"{", b",".join(entries), b"}\n"])
    return {}


def _stage(study: Study, today: str, stage: Stage, problems: Problems) -> Facts:
    assert study.codebook
    files, store = stage.files, Looks(study.config.cache)
    marks, work = read_json(files["marks"]), read_fieldwork(files["fieldwork"])
    sample, rated = sample_facts(files["split"]), read_json(files["rated"])
    own = {
        name: Trial(
            tried.configuration(name, run),
            digest_of_answers(files[f"given/{name}"]) if run.settings.ratings else "",
        )
        for name, run in study.runs.items()
    }
    look = Look(
        wording=wording_of(study.codebook),
        merged={
            question.id: {option: into for option, into in question.successors.items() if into}
            for question in study.questions
            if question.successors
        },
        sample=work.sample,
        sample_size=sample.get("size", 0),
        rated={text: marks[text] for text in sorted(rated)},
        others=telling_texts(marks),
        coders=work.coders,
        runs={
            name: SeenRun(configuration=digest(trial.configuration), file=trial.answers)
            for name, trial in own.items()
        },
    )
    now = Present(
        *(study.codebook, look, today, read_csv(files["rounds"]), own),
        {name: wording_of(run.codebook) for name, run in study.runs.items()},
        *(set(work.pilot), set(work.test), hidden_texts(files["split"])),
        table=stage.digest_of("rounds"),
    )
    looks = list(store.about(study.codebook.by_id, marks, look.coders).values())
    trials = trials_in(tried.records_about(store.cache, set(study.codebook.by_id)).values())
    past = past_of(now, looks, trials, store.read)
    for warning in warnings_about(past, sample["figures_on"] if work.test else ""):
        problems.warnings.append(warning[0].upper() + warning[1:])
    stage.write("look", look.model_dump_json())
    stage.write("past", past.model_dump_json())

    revisions = {}
    for name, run in study.runs.items():
        seen = previous_version(name, look.runs[name], looks)
        if seen and (earlier := trial_of(trials, *seen.trial)):
            questions = earlier.configuration["codebook"]["questions"]
            types = {one["id"]: one.get("type", "single") for one in questions}
            rows = list(comparable(store.read(seen.answers) or (), types, run.codebook, marks))
            asked = {row[1] for row in rows}
            revisions[name] = Revision(
                changes=own[name].changes_since(earlier) or ["the codebook's name"],
                questions=[one.id for one in study.questions if one.id in asked],
            )
            stage.table(f"before/{name}", RATING_COLUMNS, rows)
    stage.write("revisions", REVISIONS.dump_json(dict(sorted(revisions.items()))).decode())
    return {}


def read_past(path: Path | None) -> Past:
    """An archive of format 1 has none."""
    return Past.model_validate_json(path.read_bytes()) if path else Past()


def read_revisions(path: Path | None) -> dict[str, Revision]:
    """In the order of the staged files `before/<run>`."""
    return REVISIONS.validate_json(path.read_bytes()) if path else {}


def digest_of_answers(path: Path) -> str:
    given = (row for row in read_answers(path) if row.status == OK)
    return digest(sorted((row.text_id, row.question_id, row.answer) for row in given))[:20]


def record_look(
    cache: Path, files: Mapping[str, Path], answers: Mapping[str, Path], alpha: float | None
) -> None:
    """`files` are the staged `look`, `marks` and `rounds`."""
    store, marks = Looks(cache), read_json(files["marks"])
    look = Look.model_validate_json(files["look"].read_bytes())
    runs = {
        name: run.model_copy(
            update={"answers": store.keep(b"".join(_first_answers(answers[name], marks)))}
        )
        for name, run in look.runs.items()
    }
    seen = {"ratings": store.keep(files["rounds"].read_bytes()), "alpha": alpha, "runs": runs}
    earlier = store.about(look.wording, marks, look.coders)
    store.add(look.model_copy(update=seen), list(earlier.values()))


def record_unsealing(cache: Path, codebook: Codebook, marks: Marks, coders: Iterable[str]) -> None:
    """`marks` are those of the test part's texts whose ratings an adjudicator gets to see."""
    if marks:
        look = Look(
            wording=wording_of(codebook), others=dict(marks), coders=sorted(coders), unsealed=True
        )
        store = Looks(cache)
        store.add(look, list(store.about(look.wording, marks, look.coders).values()))


def _first_answers(path: Path, marks: Marks) -> Iterator[bytes]:
    from intercoder import columnar  # Slow to load, and staging does not need it.

    yield csv_line(ANSWER_COLUMNS).encode()
    for block in columnar.blocks_of(path, RATING_COLUMNS):
        first = columnar.where(block, "coder", ["0"])
        own = columnar.texts(list(map(marks.__getitem__, first["text_id"].to_pylist())))
        cells = (own if one == "mark" else columnar.csv_cells(first[one]) for one in ANSWER_COLUMNS)
        yield columnar.joined(*cells, between=",", end="\n")


def record_files(cache: Path, staged: Mapping[str, Path]) -> set[Path]:
    """The study's looks, with the tables that they name."""
    if "look" not in staged:
        return set()
    store, look = Looks(cache), Look.model_validate_json(staged["look"].read_bytes())
    looks = store.about(look.wording, read_json(staged["marks"]), look.coders)
    names = {one.ratings for one in looks.values()}
    names |= {run.answers for one in looks.values() for run in one.runs.values()}
    return {*looks, *filter(Path.exists, map(store.table, names))}
