"""A coder's answers in Discourseer's two layouts, and the names that matched nothing."""

import itertools
import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from intercoder.files import spreadsheet_safe
from intercoder.study.answer_types.choice import NOTHING_CHOSEN
from intercoder.study.answers import SEPARATOR, AnswerRow
from intercoder.study.codebook import Codebook, Question


def rating_rows(answers: Iterable[AnswerRow], codebook: Codebook) -> Iterator[list[str]]:
    for row in answers:
        if row.status == "ok":
            kind = codebook.by_id[row.question_id].kind
            chosen = filter(None, _cell(row, codebook).split(SEPARATOR))
            values = chosen if kind.is_set else [kind.published(row.answer)]
            yield [row.text_id, row.question_id, *values]


def spreadsheet_rows(answers: Iterable[AnswerRow], codebook: Codebook) -> Iterator[list[str]]:
    """Three header rows, then a row per text. A missing answer leaves its cells empty."""
    columns = [
        (question, option)
        for question in codebook.questions
        for option in (question.option_ids if question.kind.is_set else [None])
    ]

    def numbered(question: Question) -> str:
        return ", ".join(f"{number}) {option}" for number, option in enumerate(question.option_ids))

    def cell(answer: str | None, option: str | None) -> str:
        if answer is None or option is None:
            return answer or ""
        return str(int(option in answer.split(SEPARATOR)))

    rows: Iterable[list[str]] = [
        ["file", *(option or question.id for question, option in columns)],
        ["otázky", *(question.id for question, _ in columns)],
        ["možnosti", *(option or numbered(question) for question, option in columns)],
    ]
    yield from ([*map(spreadsheet_safe, row)] for row in rows)
    for text, own in itertools.groupby(answers, key=lambda row: row.text_id):
        if given := {row.question_id: _cell(row, codebook) for row in own if row.status == "ok"}:
            cells = (cell(given.get(question.id), option) for question, option in columns)
            yield [*map(spreadsheet_safe, (text, *cells))]


def unmatched_responses(answers: Iterable[AnswerRow], codebook: Codebook) -> dict[str, Any]:
    options: dict[str, list[str]] = defaultdict(list)
    questions: list[str] = []
    for row in answers:
        names = json.loads(row.unmatched) if row.unmatched else {"options": [], "questions": []}
        questions += names["questions"]
        if names["options"] or row.detail.startswith(NOTHING_CHOSEN):
            options[row.question_id] += names["options"]
    report: dict[str, Any] = {
        "codebook_name": codebook.name,
        "codebook_version": codebook.version,
        "rater_name": "model",
        "unmatched_question_names_count": len(questions),
        "unmatched_option_names_count": sum(map(len, options.values())),
    }
    if questions:
        report["unmatched_question_names"] = questions
    if options:
        report["unmatched_option_names"] = options
    if questions or options:
        report["question_name_to_question_id"] = [{q.name: q.id for q in codebook.questions}]
        report["option_name_to_option_id"] = {
            question.id: {option.name: option.id for option in question.options}
            for question in codebook.questions
        }
    return report


def _cell(row: AnswerRow, codebook: Codebook) -> str:
    """These layouts have no place for offsets, so of passages they hold the options present."""
    kind = codebook.by_id[row.question_id].kind
    return kind.published(row.answer) if kind.is_span else row.answer
