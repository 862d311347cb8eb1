"""Stages how the human coding went: its notes, decisions and wordings."""

import itertools
from collections.abc import Set
from pathlib import Path

from intercoder.errors import Problems, count_of
from intercoder.files import read_csv
from intercoder.formats.names import some_of
from intercoder.humans import fieldwork
from intercoder.humans.decisions import Decisions
from intercoder.humans.sample import Sample, SampleFolder
from intercoder.humans.sheets import wordings_had
from intercoder.humans.wording import wording_of
from intercoder.steps.staging import Stage
from intercoder.study.answers import OK, read_answers
from intercoder.study.codebook import Codebook
from intercoder.study.rating_layouts import Known
from intercoder.study.ratings import Note, Ratings


def stage_fieldwork(
    stage: Stage,
    humans: Ratings,
    decisions: Decisions,
    left_out: Set[str],
    further: Set[str],
    sample: Sample | None,
    known: Known,
    problems: Problems,
) -> None:
    """`humans` holds the texts in `left_out` too: once the test part is open, the pilot.

    Those of them in `further` count for the estimates.
    """
    config, codebook = known.config, known.codebook
    sheets = SampleFolder(config.sample).sheets
    others = humans.without(humans.text_ids() - further) if further else None
    humans = humans.without(left_out if config.split == "pilot" else ())
    if sample and config.split == "test":
        left_out = {*left_out, *sample.part("pilot")}
    had = wordings_had(humans, sheets, codebook)
    gone = {text.id for text in sample.texts if not known.texts.get(text.id)} if sample else set()
    work = fieldwork.fieldwork_of(humans, left_out, codebook, sample, decisions, had, gone)
    if others:
        had = wordings_had(others, sheets, codebook)
        own = fieldwork.fieldwork_of(others, set(), codebook, None, decisions, had)
        kept = fieldwork.Fieldwork(
            answers=own.answers,
            worded=own.worded,
            adjudicated=sum(text in further for text, _ in decisions.standing),
            set_aside=sum(text in further for text, _ in decisions.set_aside),
        )
        work = work.model_copy(update={"further": kept})
    stage.write("fieldwork", work.model_dump_json())
    stage.table("notes", fieldwork.NOTE_COLUMNS, fieldwork.note_rows(humans))
    decisions.warn(problems, left_out - further)
    for one, kind in ((work, ""), (work.further, " for the estimates alone")):
        answers, parts = one.under_other_wording(wording_of(codebook)) if one else (0, [])
        if answers:
            problems.warn(
                sheets,
                f"the coders gave {count_of(answers, 'answer')}{kind} under another wording of "
                f"{some_of(part or 'instructions' for part in parts)} than the codebook has now. "
                "The methods section says so.",
            )


def read_fieldwork(path: Path | None) -> fieldwork.Fieldwork:
    """An archive of format 1 has none."""
    model = fieldwork.Fieldwork
    return model.model_validate_json(path.read_bytes()) if path else model()


def staged_ratings(stage: Stage, name: str, codebook: Codebook) -> Ratings:
    """The "ratings" or "gold" answers that count for any figure, read back with the notes."""
    found = Ratings()
    paths = filter(None, map(stage.files.get, (name, f"further_{name}")))
    for row in itertools.chain.from_iterable(map(read_answers, paths)):
        found.coders[row.coder], key = row.coder, (row.question_id, row.coder)
        if row.status == OK:
            answer = codebook.by_id[row.question_id].kind.decode(row.answer)
            found.answers.setdefault(key, {})[row.text_id] = answer
        else:
            found.not_applicable.setdefault(key, set()).add(row.text_id)
    found.notes = [
        Note(row["text_id"], row["coder"], row["question_id"], int(row["round"]), row["note"])
        for row in read_csv(stage.files["notes"])
    ]
    return found
