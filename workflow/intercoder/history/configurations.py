"""What decides a run's answers, in the form in which the history records it."""

from typing import Any

from intercoder.study.study import Run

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
