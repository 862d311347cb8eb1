"""Discourseer's ratings: rows without a header, and coding sheets with two header rows."""

import itertools
import re
from collections.abc import Iterator

from intercoder.errors import Problems
from intercoder.formats.names import did_you_mean, narrow
from intercoder.formats.tables import Row, Table
from intercoder.study.codebook import Question
from intercoder.study.rating_layouts import CODER_COLUMNS, Entry, Known, Reading, Sure
from intercoder.study.wide_ratings import Block, Grid

_LIST_NUMBER = re.compile(r"(?:^|[;,\n])\s*(\d+)\s*[).:=]|\s(\d+)\)\s")


def headerless_rows(table: Table, known: Known) -> Reading | None:
    """`file,question_id,option_id[,option_id…]`."""
    if not any(known.codebook.lookup.get(row.cell(1)) for row in table.readable_rows()):
        return None

    def entries(_: Problems) -> Iterator[Entry]:
        for row in itertools.dropwhile(lambda title: len(title.cells) < 2, table.rows()):
            if row.cells[2:] or known.config.empty_choice != "missing":
                yield Entry(row.number, row.cell(0), row.cell(1), row.cells[2:])

    return Reading(entries, "discourseer_rows", Sure.INFERRED)


def coding_sheet(table: Table, known: Known) -> Reading | None:
    """Each question over its first column; below it an option per column, or a numbered list."""
    for upper, lower in itertools.pairwise(table.head()):
        id_column = _named_in_either(upper, lower, known.id_columns) or 0
        if lower.cell(id_column).strip() and lower.column_named(known.id_columns) != id_column:
            continue
        grid = _grid(table, upper, lower, id_column, known)
        if any(block.ticks or block.numbered for block in grid.blocks):
            return Reading(grid.entries, "discourseer_sheet", Sure.CONFIRMED)
    return None


def _named_in_either(upper: Row, lower: Row, names: list[str]) -> int | None:
    column = upper.column_named(names)
    return lower.column_named(names) if column is None else column


def _grid(table: Table, upper: Row, lower: Row, id_column: int, known: Known) -> Grid:
    codebook, width = known.codebook, max(len(upper.cells), len(lower.cells))
    coder_column = _named_in_either(upper, lower, list(CODER_COLUMNS))
    blocks: dict[str, Block] = {}
    strangers = {}
    block = None
    for column in range(width):
        heading, below = upper.cell(column).strip(), lower.cell(column).strip()
        if column in (id_column, coder_column) or not (heading or below):
            continue
        if heading and (question := codebook.lookup.get_labelled(heading)):
            block = blocks.setdefault(question, Block(codebook.by_id[question]))
        elif heading:
            block, strangers[heading] = None, did_you_mean(heading, codebook.by_id)
        if block and not _add_column(block, column, below, is_first=bool(heading)):
            strangers[below] = did_you_mean(below, block.question.option_ids)
    used = [block for block in blocks.values() if block.answers or block.ticks]
    # In this format an empty cell is as good as a 0.
    policies = (known.config.empty_choice or "none", known.config.unknown_options)
    return Grid(table, lower, width, id_column, coder_column, used, strangers, *policies)


def _add_column(block: Block, column: int, below: str, *, is_first: bool) -> bool:
    question = block.question
    if option := question.id_by_id_or_name.get(below):
        block.ticks[column] = option
    elif is_first and (not question.kind.is_set or not below):
        block.answers.append(column)
        block.numbered = _numbered_list(question, below)
    else:
        return False
    return True


def _numbered_list(question: Question, cell: str) -> dict[str, str]:
    marks = list(_LIST_NUMBER.finditer(narrow(cell))) if question.has_options else []
    ends = [mark.start() for mark in marks[1:]] + [len(cell)]
    return {
        mark[1] or mark[2]: cell[mark.end() : end].strip(" ;,\n")
        for mark, end in zip(marks, ends, strict=False)
    }
