"""The corpus, streamed from a folder or a table."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from intercoder.errors import SHOWN_PER_FILE, Problems, UserError, count_of, place
from intercoder.formats.dates import FIRST_TWO_DIGIT_YEAR, AmbiguousDate, iso_date
from intercoder.formats.decoding import printable_name, refuse_undecodable_name
from intercoder.formats.folders import files_in
from intercoder.formats.names import (
    Lookup,
    did_you_mean,
    excerpt,
    fold_header,
    plain_id,
    some_of,
    tidy,
)
from intercoder.formats.tables import (
    Header,
    Table,
    find_header,
    read_tables,
    refuse_repeated_columns,
)
from intercoder.formats.text_files import TEXT_SUFFIXES, read_text_file
from intercoder.study.config import Config
from intercoder.study.unit import Unit

ID_COLUMNS = ("id", "text_id", "file", "file_name", "filename", "doc_id")
# As a folder's `id_column`, this puts the subfolders into each id.
PATH_AS_ID = "path"
EXCEL_CELL_CHARACTERS = 32_767
ROUNDED_NUMBER = re.compile(r"\d([.,]\d+)?[eE]\+\d+")


def text_lookup(ids: Iterable[str]) -> Lookup[str]:
    """Finds a text's id from how it was typed, with or without the file's extension."""
    ids = list(ids)
    return Lookup(((one, one) for one in ids), ((_other_spelling(one), one) for one in ids))


def _other_spelling(text_id: str) -> str:
    stem, suffix = os.path.splitext(text_id)
    return stem if suffix.lower() in TEXT_SUFFIXES else text_id + ".txt"


def read_texts(config: Config, problems: Problems) -> Iterator[Unit]:
    """Every text once, in the order of the source."""
    source = config.texts
    if source is None or not source.exists():
        raise UserError(f"{source}: no such file or folder. Correct `texts` in the config.")
    reader, mend = (
        (_from_folder, f"Rename one, or set `id_column: {PATH_AS_ID}` to put subfolders in ids.")
        if source.is_dir()
        else (_from_table, "Remove one, or give it another id.")
    )
    first_seen: dict[str, str] = {}
    empty = []
    errors_before = len(problems.errors)
    for where, text in reader(source, config, problems):
        if first := first_seen.get(text.id):
            problems.error(
                source, f'the id "{text.id}" is used by both {first} and {where}. {mend}'
            )
            continue
        first_seen[text.id] = where
        if not text.text.strip():
            empty.append(text.id)
        yield text
    if empty:
        number = count_of(len(empty), "empty text")
        problems.warn(source, f"{number} will not be sent: {some_of(empty)}.")
    if not first_seen and len(problems.errors) == errors_before:
        kinds = f"A folder needs {', '.join(TEXT_SUFFIXES)} files; a table is named by itself."
        problems.error(source, f"there are no texts here. {kinds * source.is_dir()}".strip())


def _from_folder(folder: Path, config: Config, problems: Problems) -> Iterator[tuple[str, Unit]]:
    if config.date_column:
        problems.error(folder, "a folder has no columns. Remove `date_column` from the config.")
    skipped = []
    # A whole corpus may be scans, or in another encoding.
    unreadable = remarked = 0
    for file in files_in(folder):
        relative = file.removeprefix(f"{folder}{os.sep}").replace(os.sep, "/")
        subfolder, _, name = relative.rpartition("/")
        if not name.lower().endswith(TEXT_SUFFIXES):
            skipped.append(printable_name(name))
            continue
        try:
            refuse_undecodable_name(file)
            content, remark = read_text_file(file, config.encoding_of(file))
        except UserError:
            unreadable += 1
            if unreadable <= SHOWN_PER_FILE:
                with problems.collecting():
                    raise
            continue
        remarked += bool(remark)
        if remark and remarked <= SHOWN_PER_FILE:
            problems.warn(file, remark)
        text_id = tidy(relative if config.id_column == PATH_AS_ID else name)
        yield file, Unit(text_id, content, {"folder": tidy(subfolder)})
    if unreadable > SHOWN_PER_FILE:
        problems.error(folder, f"and {unreadable - SHOWN_PER_FILE:,} more files cannot be read.")
    if remarked > SHOWN_PER_FILE:
        problems.warn(folder, f"and {remarked - SHOWN_PER_FILE:,} more PDFs lack text on a page.")
    if skipped:
        problems.warn(
            folder,
            f"left out {count_of(len(skipped), 'file')} of another kind than "
            f"{', '.join(TEXT_SUFFIXES)}: {some_of(skipped)}.",
        )


def _from_table(path: Path, config: Config, problems: Problems) -> Iterator[tuple[str, Unit]]:
    text_columns = config.text_column or ["text"]
    required = {"": [config.id_column] if config.id_column else ID_COLUMNS}
    required |= {name: [name] for name in text_columns}
    tables = read_tables(path, config.encoding_of(path), lambda table: find_header(table, required))
    if not any(header for _, header in tables):
        head = tables[0][0].head(5) if tables else []
        names = max((row.cells for row in head), key=len, default=[])
        raise UserError(
            f'{path}: found no header with the columns "{config.id_column or "id"}" and '
            f'"{", ".join(text_columns)}" (the table starts "{excerpt(", ".join(names), 120)}"). '
            "Name yours with `id_column` and `text_column` in the config."
        )
    for table, header in tables:
        if header:
            yield from _from_rows(table, header, config, problems)
        else:
            problems.warn(table, "left out, since it has no id and text columns.")


def _from_rows(
    table: Table, header: Header, config: Config, problems: Problems
) -> Iterator[tuple[str, Unit]]:
    metadata = _metadata_columns(table, header, config)
    asked_for_order = False
    cut, rounded, short_years = [], [], []
    for row in table.below(header.row, problems):
        text_id = plain_id(row.cell(header.columns[""]))
        if not text_id:
            problems.error(table, "the text has no id. Give it one.", row.number)
            continue
        meta = {name: row.cell(column).strip() for name, column in metadata.items()}
        try:
            typed, meta = meta, _with_dates(meta, config)
            if (column := config.date_column) and meta[column][:4] not in typed[column]:
                short_years.append(f"{typed[column]} as {meta[column]}")
        except ValueError as error:
            if not (asked_for_order and isinstance(error, AmbiguousDate)):
                problems.error(table, str(error), row.number)
            asked_for_order |= isinstance(error, AmbiguousDate)
            meta = {"year": "", "month": ""} | meta
        channels = {name: row.cell(column) for name, column in header.columns.items() if name}
        content = "\n\n".join(part for part in channels.values() if part)
        text = Unit(text_id, content, meta, channels if len(channels) > 1 else {})
        if EXCEL_CELL_CHARACTERS in map(len, channels.values()):
            cut.append(text_id)
        if ROUNDED_NUMBER.fullmatch(text_id):
            rounded.append(text_id)
        yield place(table, row.number), text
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
    if cut:
        problems.warn(
            table,
            f"Excel seems to have cut {count_of(len(cut), 'text')} at its limit of "
            f"{EXCEL_CELL_CHARACTERS:,} characters: {some_of(cut)}. Use the export as it came.",
        )


def named_columns(config: Config) -> list[str]:
    """The metadata that the config names."""
    return list(filter(None, [config.date_column, *config.analysed_columns]))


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


def _with_dates(meta: dict[str, str], config: Config) -> dict[str, str]:
    """The table's own `year` or `month` column stays as it is."""
    if not config.date_column:
        return meta
    cell = meta[config.date_column]
    date = iso_date(cell, config.date_order) if cell else ""
    derived = {"year": date[:4], "month": date[:7] if len(date) > 4 else ""}
    own = set(map(fold_header, meta))
    return meta | {config.date_column: date} | {k: v for k, v in derived.items() if k not in own}
