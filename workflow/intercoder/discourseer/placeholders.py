"""Discourseer's format strings. Their output is fixed to the byte: it is part of cached prompts."""

import json
from collections.abc import Callable, Sequence
from typing import Any

from intercoder.study.codebook import Question
from intercoder.study.question import Option


def placeholders(questions: Sequence[Question]) -> dict[str, str]:
    """Every format string, under its current name and its name of 2024."""

    def joined(separator: str, line: Callable[[Question], str]) -> str:
        return separator.join(map(line, questions))

    def names(*, multiple: bool) -> str:
        return ", ".join(q.name for q in questions if (q.kind.is_set) == multiple)

    parentheses = joined(". ", lambda q: f"{q.name} ({q.description})")
    current = {
        "question_names": joined(", ", lambda q: q.name),
        "question_descriptions": joined(" ", lambda q: q.description),
        "question_names_and_descriptions_colon": joined(
            ". ", lambda q: f"{q.name}: {q.description}"
        ),
        "question_names_and_descriptions_parentheses": parentheses,
        "single_choice_questions": names(multiple=False),
        "multiple_choice_questions": names(multiple=True),
        "first_question_single_or_multi_choice": (
            "multiple choice, meaning you can select multiple options."
            if questions[0].kind.is_set
            else "single choice, meaning you can select only one option."
        ),
        "question_options": joined(
            "\n", lambda q: f"{q.name}: {', '.join(map(_plain, q.options))}"
        ),
        "question_options_with_examples": joined("\n", lambda q: f"{q.name}: {_inline(q)}"),
        "question_options_with_examples_bulletpoints": joined(
            "\n", lambda q: f"{q.name}:{_bullets(q)}"
        ),
        "whole_question_info": joined("\n", lambda q: f"{_info(q)} options: {_inline(q)}"),
        "whole_question_info_bulletpoints": joined(
            "\n", lambda q: f"{_info(q)}options:{_bullets(q)}"
        ),
        "questions_json": _dump({"questions": {q.id: _as_current(q) for q in questions}}),
        "response_json_schema": _schema({q.wording or q.name: _field(q, False) for q in questions}),
        "response_json_schema_with_options": _schema({q.name: _field(q, True) for q in questions}),
        "custom_format_string": parentheses,
    }
    older = {name.replace("question", "prompt"): value for name, value in current.items()}
    del older["prompts_json"]
    older["prompt_json"] = _dump({"prompts": {q.wording or q.id: _as_2024(q) for q in questions}})
    return older | current


def _plain(option: Option) -> str:
    return f"{option.name} ({option.description})"


def _with_examples(option: Option, separator: str) -> str:
    return _plain(option) + (
        f" Examples: {separator.join(option.examples)}" if option.examples else ""
    )


def _inline(question: Question) -> str:
    return ", ".join(_with_examples(option, ", ") for option in question.options)


def _bullets(question: Question) -> str:
    return "".join("\n - " + _with_examples(option, "\n  - ") for option in question.options)


def _info(question: Question) -> str:
    kind = "multiple_choice" if question.kind.is_set else "single_choice"
    return f"{question.name}: {kind} (description: {question.description})"


def _dump(value: object) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False)


def _wording(option: Option) -> dict[str, Any]:
    return {"name": option.name, "description": option.description, "examples": option.examples}


def _as_current(question: Question) -> dict[str, Any]:
    return {
        "id": question.id,
        "name": question.name,
        "description": question.description,
        "multiple_choice": question.kind.is_set,
        "options": [{"id": option.id, **_wording(option)} for option in question.options],
    }


def _as_2024(question: Question) -> dict[str, Any]:
    described = {"name": question.name, "question_id": question.id} | _as_current(question)
    del described["id"]
    return described | {"options": list(map(_wording, question.options))}


def _field(question: Question, with_options: bool) -> dict[str, Any]:
    names = [option.name for option in question.options]
    value: dict[str, Any] = {"enum": names} if with_options and names else {}
    value["type"] = "number" if question.kind.is_number else "string"
    return {"items": value, "type": "array"} if question.kind.is_set else value


def _schema(fields: dict[str, dict[str, Any]]) -> str:
    properties = {
        name: dict(sorted({**field, "title": name.title().replace("_", " ").strip()}.items()))
        for name, field in fields.items()
    }
    return _dump(
        {
            "properties": properties,
            "required": list(fields),
            "title": "ResponseFormat",
            "type": "object",
        }
    )
