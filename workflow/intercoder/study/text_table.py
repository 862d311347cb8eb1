"""A corpus in a table, with a row per text."""

import re
from collections.abc import Iterator
from pathlib import Path

from intercoder.errors import Problems, UserError, count_of, place
from intercoder.formats.dates import FIRST_TWO_DIGIT_YEAR, AmbiguousDate, iso_date, year_and_month
from intercoder.formats.names import did_you_mean, excerpt, fold_header, plain_id, some_of, tidy
from intercoder.formats.refi.project import PROJECT_SUFFIX
from intercoder.formats.refi.read import read_project
from intercoder.formats.tables import (
    Header,
    Row,
    Table,
    find_header,
    read_tables,
    refuse_repeated_columns,
)
from intercoder.study.config import Config
from intercoder.study.row_ids import ContentIds, id_column_among, identifying_columns
from intercoder.study.unit import Unit

ID_COLUMNS = ("id", "text_id", "file", "file_name", "filename", "doc_id")
EXCEL_CELL_CHARACTERS = 32_767
ROUNDED_NUMBER = re.compile(r"\d([.,]\d+)?[eE]\+\d+")
# As a workbook holds a date, and as Excel writes one without a year to CSV: 2-Jan, Mar-15, 02. Jan.
_MONTHS = "Jan|Feb|Mar|Mär|Mrz|Apr|Ma[yi]|Jun|Jul|Aug|Sep|O[ck]t|Nov|De[cz]"
_DATE = re.compile(
    rf"\d{{4}}-\d\d-\d\d(T[\d:]+)?|\d\d?([./])\d\d?\2\d{{4}}"
    rf"|\d\d?(-|\. ?)({_MONTHS})|({_MONTHS})[- ]\d\d"
)
# In `Header.columns`, beside the names of the text's columns.
_ID = ""


def read_text_table(path: Path, config: Config, problems: Problems) -> Iterator[tuple[str, Unit]]:
    """Each text, after its place."""
    is_project = path.suffix.lower() == PROJECT_SUFFIX
    tables = [_project_table(path, problems)] if is_project else _with_texts(path, config)
    has_ids = any(header and _ID in header.columns for _, header in tables)
    found = []
    for table, header in tables:
        if header and (_ID in header.columns or not has_ids):
            found.append((table, header if has_ids else _find_ids(table, header, config, problems)))
        else:
            problems.warn(table, "left out, since it has no id and text columns.")
    ids = ContentIds(
        _joined(_channels(row, header))
        for table, header in found
        if _ID not in header.columns
        for row in table.below(header.row, Problems())
    )
    for table, header in found:
        yield from _from_rows(table, header, ids, config, problems)


def _with_texts(path: Path, config: Config) -> list[tuple[Table, Header | None]]:
    texts = {name: [name] for name in config.text_column or ["text"]}
    # Rows that are parts of one document share its id.
    usual = [name for name in ID_COLUMNS if name != fold_header(config.document_column or "")]
    with_ids = {_ID: [config.id_column] if config.id_column else usual} | texts

    def recognise(table: Table) -> Header | None:
        if (header := find_header(table, with_ids)) or config.id_column:
            return header
        header = find_header(table, texts)
        if header is None or table.sheet or len(header.row.cells) > 1:
            return header
        # A lone column's separator is one that no text holds.
        return header if all(len(row.cells) == 1 for row in table.readable_rows()) else None

    tables = read_tables(path, config.encoding_of(path), recognise)
    if not any(header for _, header in tables):
        head = tables[0][0].head(5) if tables else []
        names = max((row.cells for row in head), key=len, default=[])
        wanted = [*filter(None, [config.id_column]), *texts]
        raise UserError(
            f"{path}: found no header with the column{'s' * (len(wanted) > 1)} {some_of(wanted)} "
            f'(the table starts "{excerpt(", ".join(names), 120)}"). '
            "Name yours with `id_column` and `text_column` in the config."
        )
    return tables


def _project_table(path: Path, problems: Problems) -> tuple[Table, Header | None]:
    """A QDA project's sources, with a column per variable."""
    project = read_project(path)
    for remark in project.source_remarks:
        problems.warn(path, remark)
    names = list(dict.fromkeys(name for one in project.sources for name in one.variables))
    rows = [Row(0, ["", "", *names])]
    rows += (
        Row(number, [one.name, one.text, *(one.variables.get(name, "") for name in names)])
        for number, one in enumerate(project.sources, 1)
    )
    return Table(path, None, lambda: iter(rows)), Header(rows[0], {_ID: 0, "text": 1})


def _find_ids(table: Table, header: Header, config: Config, problems: Problems) -> Header:
    """For a table without any of the usual headings."""
    columns = identifying_columns(table, header, named_columns(config))
    if (column := id_column_among(table, header, columns)) is not None:
        name = tidy(header.row.cell(column))
        problems.warn(table, f'took the texts\' ids from "{name}". Set `id_column` to settle it.')
        return Header(header.row, header.columns | {_ID: column})
    names = some_of(header.row.cell(column) for column in columns)
    problems.warn(
        table,
        "it has no id column, so each text gets an id from its wording, which changes if you edit "
        f"that text.{f' If ids stand in {names}, set `id_column`.' if names else ''}",
    )
    return header


def _channels(row: Row, header: Header) -> dict[str, str]:
    return {name: row.cell(column) for name, column in header.columns.items() if name != _ID}


def _joined(channels: dict[str, str]) -> str:
    return "\n\n".join(part for part in channels.values() if part)


def _from_rows(
    table: Table, header: Header, ids: ContentIds, config: Config, problems: Problems
) -> Iterator[tuple[str, Unit]]:
    metadata = _metadata_columns(table, header, config)
    asked_for_order = False
    cut, rounded, dates, short_years = (list[str]() for _ in range(4))
    rows = 0
    id_column, at_row = header.columns.get(_ID), place(table, 0).removesuffix("0")
    text_columns = [(name, at) for name, at in header.columns.items() if name != _ID]
    blanks = [""] * len(header.row.cells)
    for number, cells in table.below(header.row, problems):
        cells = cells + blanks
        meta = {name: cells[at].strip() for name, at in metadata.items()} if metadata else {}
        if len(text_columns) == 1:
            text, channels = cells[text_columns[0][1]], {}
        else:
            text = _joined(channels := {name: cells[at] for name, at in text_columns})
        text_id = ids.take(text, meta) if id_column is None else plain_id(cells[id_column])
        if not text_id:
            problems.error(table, "the text has no id. Give it one.", number)
            continue
        try:
            if column := config.date_column:
                typed, meta = meta[column], _with_dates(meta, column, config)
                if meta[column][:4] not in typed:
                    short_years.append(f"{typed} as {meta[column]}")
        except ValueError as error:
            if not (asked_for_order and isinstance(error, AmbiguousDate)):
                problems.error(table, str(error), number)
            asked_for_order |= isinstance(error, AmbiguousDate)
            meta = {"year": "", "month": ""} | meta
        is_long = len(text) >= EXCEL_CELL_CHARACTERS
        if is_long and EXCEL_CELL_CHARACTERS in map(len, channels.values() or [text]):
            cut.append(text_id)
        if not text_id.isalnum():
            rounded += [text_id] if ROUNDED_NUMBER.fullmatch(text_id) else []
            dates += [text_id] if _DATE.fullmatch(text_id) else []
        rows += 1
        yield f"{at_row}{number}", Unit(text_id, text, meta, channels)
    if short_years:
        problems.warn(
            table,
            f"years of two digits are read as {FIRST_TWO_DIGIT_YEAR} to "
            f"{FIRST_TWO_DIGIT_YEAR + 99}: {excerpt(short_years[0])}. Write other years in full.",
        )
    if rounded:
        problems.warn(
            table,
            f"a spreadsheet has rounded {count_of(len(rounded), 'id')}: {some_of(rounded)}. Format "
            "the column as text, and enter the ids again.",
        )
    # A diary's ids are all whole dates.
    if dates and (len(dates) < rows or not re.search(r"\d{4}", dates[0])):
        problems.warn(
            table,
            f"a spreadsheet seems to have turned {count_of(len(dates), 'id')} into a date: "
            f"{some_of(dates)}. Format the column as text, and enter the ids again.",
        )
    if cut:
        problems.warn(
            table,
            f"Excel seems to have cut {count_of(len(cut), 'text')} at its limit of "
            f"{EXCEL_CELL_CHARACTERS:,} characters: {some_of(cut)}. Use the export as it came.",
        )


def named_columns(config: Config) -> list[str]:
    """The metadata that the config names."""
    return list(
        filter(None, [config.date_column, config.document_column, *config.analysed_columns])
    )


def _metadata_columns(table: Table, header: Header, config: Config) -> dict[str, int]:
    """A column that the config names goes by the config's spelling."""
    columns = [
        column
        for column, name in enumerate(header.row.cells)
        if name.strip() and column not in header.columns.values()
    ]
    refuse_repeated_columns(table, header.row, columns)
    spelling = {fold_header(name): name for name in named_columns(config)}
    names = (tidy(header.row.cell(column)) for column in columns)
    metadata = {
        spelling.get(fold_header(name), name): column
        for name, column in zip(names, columns, strict=True)
    }
    if config.date_column and config.date_column not in metadata:
        raise UserError(
            f'{table}: there is no column "{config.date_column}", which `date_column` names.'
            f"{did_you_mean(config.date_column, metadata)}"
        )
    return metadata


def _with_dates(meta: dict[str, str], column: str, config: Config) -> dict[str, str]:
    """The table's own `year` or `month` column stays as it is."""
    cell = meta[column]
    date = iso_date(cell, config.date_order, config.date_language) if cell else ""
    derived = year_and_month(date)
    own = set(map(fold_header, meta))
    return meta | {column: date} | {k: v for k, v in derived.items() if k not in own}
