"""Discourseer's two codebook formats, as Intercoder's."""

from collections.abc import Sequence
from typing import Any

from intercoder.errors import UserError
from intercoder.formats.names import did_you_mean

_RENAMED = {"codebook_name": "name", "codebook_version": "version"}


def to_native(document: Any, subset: Sequence[str], source: object) -> tuple[Any, Sequence[str]]:
    """The codebook in Intercoder's keys, and the subset that is still to be applied."""
    if not isinstance(document, dict):
        return document, subset
    native = {_RENAMED.get(key, key): value for key, value in document.items() if value is not None}
    if isinstance(native.get("prompts"), dict):
        native["questions"] = _from_2024(native.pop("prompts"), subset, source)
        subset = []
    if isinstance(native.get("questions"), list):
        native["questions"] = list(map(_question, native["questions"]))
    return native, subset


def _question(given: Any) -> Any:
    if not isinstance(given, dict) or "multiple_choice" not in given:
        return given
    question = dict(given)
    flag = str(question["multiple_choice"]).lower()
    if flag not in ("true", "yes", "false", "no"):
        return given
    del question["multiple_choice"]
    is_multiple = flag in ("true", "yes")
    return {"type": "multiple", "allow_none": False, **question} if is_multiple else question


def _from_2024(prompts: dict[str, Any], subset: Sequence[str], source: object) -> list[Any]:
    for key in subset:
        if key not in prompts:
            raise UserError(f'{source}: there is no prompt "{key}".{did_you_mean(key, prompts)}')
    questions: dict[str, dict[str, Any]] = {}
    for key, prompt in prompts.items():
        if subset and key not in subset:
            continue
        if not isinstance(prompt, dict):
            raise UserError(f'{source}: the prompt "{key}" must be a question with options.')
        question = {"wording": key, **prompt}
        question["id"] = question_id = str(question.pop("question_id", None) or key)
        if question_id in questions:
            raise UserError(
                f'{source}: "{questions[question_id]["wording"]}" and "{key}" are two wordings of '
                f'"{question_id}". Choose one with --prompt-subset, or `questions` in the config.'
            )
        if isinstance(question.get("options"), list):
            question["options"] = list(map(_option_from_2024, question["options"]))
        questions[question_id] = question
    return list(questions.values())


def _option_from_2024(given: Any) -> Any:
    if not isinstance(given, dict):
        return given
    option = dict(given)
    return {"id": option.pop("option_id", None) or option.get("name"), **option}
