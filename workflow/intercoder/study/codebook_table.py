"""A codebook in a spreadsheet, with a row per option."""

import re
from pathlib import Path
from typing import Any

from intercoder.errors import Problems, UserError, place
from intercoder.formats.documents import validate
from intercoder.formats.names import (
    did_you_mean,
    excerpt,
    fold,
    fold_header,
    parse_number,
    plain_id,
)
from intercoder.formats.tables import Row, Table, read_tables, refuse_repeated_columns
from intercoder.formats.workbooks import WORKBOOK_SUFFIXES
from intercoder.study.codebook import Codebook, Question

CODEBOOK_TABLE_SUFFIXES = (".csv", ".tsv", ".tab", ".txt", *WORKBOOK_SUFFIXES)
_SETTINGS = ("type", "allow_none", "group", "ask_if", "min", "max", "level")
_WORDING = ("id", "name", "description", "examples")
_COLUMNS = (
    *(f"{owner}_{key}" for owner in ("question", "option") for key in _WORDING),
    *_SETTINGS,
    # These two belong to the row's option, or in a row without one to the question.
    *("description", "examples"),
    *("instructions", "notes"),
)
_ALIASES = {"question": "question_name", "option": "option_name", "question_type": "type"}


def read_codebook_table(path: Path, encoding: str) -> Codebook:
    found = [(table, row) for table, row in read_tables(path, encoding, _header) if row]
    found = [one for one in found if fold(one[0].sheet or "") == "codebook"] or found
    if len(found) != 1:
        raise UserError(
            f"{path}: expected one table with the columns question_id and option_id, but found "
            f'{len(found)}. Among several worksheets, name the right one "Codebook".'
        )
    table, header = found[0]
    problems = Problems()
    columns = _columns(table, header, problems)
    drafts: dict[str, _Draft] = {}
    draft, instructions = None, []
    for row in table.below(header, problems):
        cells = {name: row.cell(at).strip() for name, at in columns.items() if row.cell(at).strip()}
        instructions.append(cells.pop("instructions", ""))
        cells.pop("notes", None)
        if key := plain_id(cells.pop("question_id", "")) or _named(cells, draft):
            draft = drafts.setdefault(fold(key), _Draft(key, row.number))
        try:
            if draft:
                draft.add(cells, row.number)
            elif cells:
                raise ValueError("the row belongs to no question. Fill in question_id.")
        except ValueError as error:
            problems.error(table, str(error), row.number)
    questions = []
    for draft in drafts.values():
        with problems.collecting():
            questions.append(validate(Question, draft.document, place(table, draft.row)))
    if not drafts:
        problems.error(table, "there are no questions below the header.")
    problems.raise_errors()
    text = "\n".join(dict.fromkeys(filter(None, instructions)))
    return validate(Codebook, {"instructions": text, "questions": questions}, table)


def _header(table: Table) -> Row | None:
    for row in table.head():
        names = set(map(_column_name, row.cells))
        if names & {"question_id", "question_name"} and names & {
            "option_id",
            "option_name",
            "type",
        }:
            return row
    return None


def _column_name(cell: str) -> str:
    name = fold_header(cell[:200])
    return _ALIASES.get(name, name)


def _columns(table: Table, header: Row, problems: Problems) -> dict[str, int]:
    names = Row(header.number, list(map(_column_name, header.cells)))
    columns = {name: at for at, name in enumerate(names.cells) if name}
    refuse_repeated_columns(table, names, columns.values())
    for name in sorted(columns.keys() - set(_COLUMNS)):
        problems.error(
            table,
            f'unknown column "{excerpt(name)}". Call it "notes" to keep it from the model.'
            f"{did_you_mean(name, _COLUMNS)}",
            header.number,
        )
    return {name: at for name, at in columns.items() if name in _COLUMNS}


def _named(cells: dict[str, str], above: "_Draft | None") -> str:
    """Without an id, a row goes on with the question above unless it names another."""
    name = cells.get("question_name", "")
    return "" if above and fold(name) == fold(above.document.get("name", "")) else plain_id(name)


class _Draft:
    def __init__(self, question_id: str, row: int) -> None:
        self.row = row
        self.document: dict[str, Any] = {"id": question_id, "options": []}
        self._option_rows: dict[tuple[str, str], int] = {}

    def add(self, cells: dict[str, str], row: int) -> None:
        owner = "option" if cells.keys() & {"option_id", "option_name"} else "question"
        option: dict[str, Any] = {}
        for column, cell in cells.items():
            column = f"{owner}_{column}" if column in _WORDING else column
            key = column.removeprefix("question_").removeprefix("option_")
            value = _value(key, cell)
            if column.startswith("option_"):
                option[key] = value
            elif fold(str(self.document.setdefault(key, value))) != fold(str(value)):
                raise ValueError(
                    f'"{self.document["id"]}" has another {key} in a row above. Give it once.'
                )
        if option:
            self._add_option(option, row)

    def _add_option(self, option: dict[str, Any], row: int) -> None:
        known_as = option.get("id") or option.get("name")
        if not known_as:
            raise ValueError("the option has no id. Fill in option_id.")
        option = {"id": known_as, "name": known_as} | option
        for key, value in (("id", option["id"]), ("name", fold(option["name"]))):
            if (first := self._option_rows.setdefault((key, value), row)) != row:
                raise ValueError(
                    f'two options have the {key} "{option[key]}", here and in row {first}. '
                    "Change one."
                )
        self.document["options"].append(option)


def _value(key: str, cell: str) -> Any:
    if key in ("id", "name"):
        return plain_id(cell)
    if key in ("min", "max"):
        return parse_number(cell)
    if key in ("type", "level", "allow_none"):
        return fold(cell)
    if key == "examples":
        return _parts(cell)
    if key == "ask_if":
        question, _, answers = cell.partition("=")
        if not answers.strip():
            raise ValueError(
                f'write ask_if like "topic = economy | health", not "{excerpt(cell)}".'
            )
        return {"question": plain_id(question), "answer": _parts(answers)}
    return cell


def _parts(cell: str) -> list[str]:
    return [part.strip() for part in re.split(r"[|\n]", cell) if part.strip()]
