"""The units on which the coders disagree, and the workbook in which somebody decides them."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from intercoder.files import read_csv
from intercoder.formats.folders import files_in
from intercoder.formats.names import label, plain_id
from intercoder.formats.spreadsheets import new_workbook, write_cells
from intercoder.formats.tables import TABLE_SUFFIXES, find_header, read_tables
from intercoder.humans.form import TEXT_WIDTH, Form, option_labels
from intercoder.study.answer_types.multiple import NONE_OF_THESE
from intercoder.study.answers import OK
from intercoder.study.codebook import Codebook, Question
from intercoder.study.config import Config
from intercoder.study.rating_layouts import DECISION

_NOT_ASKED = "(not asked)"
_HOW_TO = (
    'Each row of "Adjudication" is a question on which the coders disagree. Enter the right '
    f'answer under "{DECISION}". While it is empty, the majority of the coders counts.',
    "Where several options can apply, pick a coder's answer or type the options with | "
    "between them.",
)
_LISTED = {"text": ["text_id"], "question": ["question_id"], "decision": [DECISION]}


class Dispute(NamedTuple):
    text_id: str
    question: Question
    # By coder, as the sheet shows them.
    answers: dict[str, str]


def disputes(ratings: Path, gold: Path, codebook: Codebook) -> list[Dispute]:
    """Those that have no gold answer. Open answers are left out: they hardly ever match."""
    decided = {(row["text_id"], row["question_id"]) for row in read_csv(gold)}
    units: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
    for row in read_csv(ratings):
        question = codebook.by_id[row["question_id"]]
        if not question.kind.is_text and (row["text_id"], question.id) not in decided:
            shown = _shown(question, row["answer"]) if row["status"] == OK else _NOT_ASKED
            units[row["text_id"], question.id][row["coder"]] = shown
    order = list(codebook.by_id)
    found = [
        Dispute(text, codebook.by_id[question], answers)
        for (text, question), answers in units.items()
        if len(set(answers.values())) > 1
    ]
    return sorted(found, key=lambda one: (one.text_id, order.index(one.question.id)))


def already_listed(folder: Path, codebook: Codebook, config: Config) -> Iterator[tuple[str, str]]:
    """The text and question of every row in earlier sheets."""
    for file in map(Path, files_in(folder)):
        if file.suffix.lower() not in TABLE_SUFFIXES:
            continue
        tables = read_tables(file, config.encoding_of(file), lambda one: find_header(one, _LISTED))
        for table, header in tables:
            if header:
                text, question = header.columns["text"], header.columns["question"]
                for row in table.below(header.row):
                    question_id = codebook.lookup.get_labelled(row.cell(question))
                    yield plain_id(row.cell(text)), question_id or ""


def write_adjudication(
    path: Path, units: Sequence[Dispute], codebook: Codebook, texts: Mapping[str, str]
) -> None:
    coders = sorted({coder for unit in units for coder in unit.answers})
    widths = {"text_id": 16, "text": TEXT_WIDTH if texts else 6, "whole text": 10}
    widths |= {"question_id": 20} | {f"coder: {coder}": 22 for coder in coders}
    decision = len(widths)
    widths |= {DECISION: 28, "notes": 30}
    with new_workbook(path) as workbook:
        form = Form(workbook, "Adjudication", codebook, _HOW_TO)
        form.write_header([(name, width, form.plain) for name, width in widths.items()], frozen=2)
        for row, (text, question, answers) in enumerate(units, 1):
            write_cells(form.sheet, row, [text], form.plain)
            form.write_text(row, 1, text, texts.get(text, ""))
            given = [answers.get(coder) for coder in coders]
            write_cells(form.sheet, row, [label(question.name, question.id), *given], form.plain, 3)
            if question.has_options:
                is_single = not question.kind.is_set
                choices = _choices(question, answers)
                form.offer(range(row, row + 1), decision, choices, only=is_single)


def _shown(question: Question, cell: str) -> str:
    labels, answer = option_labels(question), question.kind.decode(cell)
    if isinstance(answer, tuple):
        return " | ".join(labels[option] for option in answer) or NONE_OF_THESE
    return labels.get(cell, cell)


def _choices(question: Question, answers: dict[str, str]) -> list[str]:
    options = list(option_labels(question).values())
    if not question.kind.is_set:
        return options
    given = sorted(set(answers.values()) - {_NOT_ASKED})
    return list(dict.fromkeys([*given, *options, *[NONE_OF_THESE] * question.allow_none]))
