"""The record of every configuration tried. It lies with the cache, so deleting results keeps it."""

import datetime
from contextlib import suppress
from pathlib import Path
from typing import Any

from intercoder import console
from intercoder.errors import describe
from intercoder.files import digest, read_json, write_json
from intercoder.study.study import Run

FORMAT = 1
FOLDER = "history"
# What decides a run's answers, besides its codebook and template.
_SETTINGS = (
    "provider",
    "model",
    "base_url",
    "params",
    "response_format",
    "ask",
    "evidence",
    "repeats",
    "reask",
    "partial_answers",
    "max_text_chars",
    "too_long",
    "calibrate",
)

Configuration = dict[str, Any]


def configuration(name: str, run: Run) -> Configuration:
    """Holds no path, so that it is the same wherever the study lies."""
    settings = run.settings.model_dump(mode="json", include=set(_SETTINGS))
    if run.marks_passages and not run.settings.can.scores:
        settings["window_chars"] = run.settings.window_chars
    if run.settings.probabilities:
        settings["probabilities"] = run.settings.probabilities
    if run.examples:
        settings["examples"] = {example.text_id: example.answers for example in run.examples}
    if run.settings.model_digest:
        settings["model"] = f"sha256:{run.settings.model_digest}"
    if not run.settings.model:
        settings = {"model": f"answers from a file ({name})"}
    if run.teacher:
        own = run.settings
        settings = {
            "model": f"classifier taught by {own.teacher}",
            "teacher": configuration(str(own.teacher), run.teacher)["settings"],
            "training_texts": own.training_texts,
            "embedding_model": own.model_digest or own.embedding_model,
            "ask_teacher_below": own.ask_teacher_below,
        }
    codebook = run.codebook.model_dump(mode="json", exclude_defaults=True)
    return {"settings": settings, "template": (run.teacher or run).template, "codebook": codebook}


def changes(earlier: Configuration, later: Configuration) -> list[str]:
    before, after = earlier["settings"], later["settings"]
    found = [key for key in before | after if before.get(key) != after.get(key)]
    found += ["the template"] * (earlier["template"] != later["template"])
    old, new = earlier["codebook"], later["codebook"]
    found += ["the instructions"] * (old.get("instructions") != new.get("instructions"))
    old, new = ({question["id"]: question for question in one["questions"]} for one in (old, new))
    return found + [f'the question "{id}"' for id in old | new if old.get(id) != new.get(id)]


def record(
    cache: Path,
    name: str,
    run: Run,
    outcome: dict[str, Any] | None = None,
    answers: str = "",
    proposal: dict[str, Any] | None = None,
) -> dict[str, Any] | None:
    """Returns the record if it could not be stored, as in a read-only cache.

    `answers` is the digest of those of a run from a file. `proposal` tells of the search by
    `intercoder improve` that the wording comes from.
    """
    now = datetime.datetime.now(datetime.UTC).isoformat()
    about = {"format": FORMAT, "time": now, "run": name, "answers": answers}
    one = about | {"configuration": configuration(name, run), "outcome": outcome}
    one |= {"proposal": proposal} if proposal else {}
    try:
        store(cache, one)
    except OSError as error:
        console.say_once(f"Warning: {describe(error)} Later runs will not know of this trial.")
        return one
    return None


def store(cache: Path, one: dict[str, Any]) -> None:
    """Each file is named by its content and written once, so copying caches merges records."""
    parts = digest(one["configuration"])[:20], digest(one["outcome"])[:20], one.get("answers")
    name = f"{'-'.join(filter(None, parts))}.json"
    if not (cache / FOLDER / name).exists():
        write_json(cache / FOLDER / name, one)


def records_about(cache: Path, question_ids: set[str]) -> dict[Path, dict[str, Any]]:
    """Oldest first. Where studies share a cache, their questions tell them apart."""
    found = {}
    for path in sorted((cache / FOLDER).glob("[!.]*.json")):
        with suppress(ValueError, KeyError, TypeError):
            one = read_json(path)
            if question_ids & {q["id"] for q in one["configuration"]["codebook"]["questions"]}:
                found[path] = one
    return dict(sorted(found.items(), key=lambda item: item[1]["time"]))
