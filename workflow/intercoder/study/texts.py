"""The corpus, streamed from a folder or a table."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from intercoder.errors import Problems, UserError, count_of, place
from intercoder.study.config import Config
from intercoder.study.decoding import read_text
from intercoder.study.names import Lookup, excerpt, plain_id, tidy
from intercoder.study.tables import Header, Table, find_header, is_clutter, read_tables

TEXT_SUFFIXES = (".txt", ".md")
ID_COLUMNS = ("id", "text_id", "file", "file_name", "filename", "doc_id")


@dataclass(frozen=True)
class Text:
    id: str
    text: str
    meta: dict[str, str] = field(default_factory=dict)
    # Named parts, such as headline and body. `text` holds them all.
    channels: dict[str, str] = field(default_factory=dict)


def files_in(path: Path) -> list[str]:
    """The file itself, or all that lie below a folder, in a fixed order."""
    if not path.is_dir():
        return [str(path)] if path.exists() else []
    found = []
    for folder, subfolders, names in os.walk(path):
        subfolders[:] = [name for name in subfolders if not is_clutter(name)]
        found += [os.path.join(folder, name) for name in names if not is_clutter(name)]
    return sorted(found)


def read_texts(config: Config, problems: Problems) -> Iterator[Text]:
    """Every text once, in the order of the source."""
    source = config.texts
    if source is None or not source.exists():
        raise UserError(f"{source}: no such file or folder. Correct `texts` in the config.")
    reader = _from_folder if source.is_dir() else _from_table
    first_seen: dict[str, str] = {}
    empty = []
    for where, text in reader(source, config, problems):
        if text.id in first_seen:
            problems.error(
                source, f'the id "{text.id}" is used by both {first_seen[text.id]} and {where}.'
            )
            continue
        first_seen[text.id] = where
        if not text.text.strip():
            empty.append(text.id)
        yield text
    if empty:
        listed = excerpt(", ".join(empty[:20]), 200)
        problems.warn(source, f"{count_of(len(empty), 'empty text')} will not be sent: {listed}")
    if not first_seen:
        problems.error(source, "there are no texts here.")


def text_lookup(ids: Iterable[str]) -> Lookup[str]:
    """Finds a text's id from how a coder typed it, with or without the file's extension."""
    ids = list(ids)
    return Lookup(
        ((one, one) for one in ids),
        ((_other_spelling(one), one) for one in ids),
    )


def _other_spelling(text_id: str) -> str:
    stem, suffix = os.path.splitext(text_id)
    return stem if suffix.lower() in TEXT_SUFFIXES else text_id + ".txt"


def _from_folder(folder: Path, config: Config, problems: Problems) -> Iterator[tuple[str, Text]]:
    skipped = []
    for file in files_in(folder):
        subfolder, name = os.path.split(file.removeprefix(f"{folder}{os.sep}"))
        if not name.lower().endswith(TEXT_SUFFIXES):
            skipped.append(name)
            continue
        content = None
        with problems.collecting():
            content = read_text(file, config.encoding)
        yield file, Text(tidy(name), content or "", {"folder": tidy(subfolder)})
    if skipped:
        problems.warn(
            folder,
            f"left out {count_of(len(skipped), 'file')} of another kind than "
            f"{', '.join(TEXT_SUFFIXES)}, such as {skipped[0]}.",
        )


def _from_table(path: Path, config: Config, problems: Problems) -> Iterator[tuple[str, Text]]:
    text_columns = config.text_column or ["text"]
    required = {"": [config.id_column] if config.id_column else ID_COLUMNS}
    required |= {name: [name] for name in text_columns}
    tables = read_tables(path, config.encoding, lambda table: find_header(table, required))
    if not any(header for _, header in tables):
        first_row = (
            ", ".join(tables[0][0].head()[0].cells) if tables and tables[0][0].head() else ""
        )
        raise UserError(
            f'{path}: found no header with the columns "{config.id_column or "id"}" and '
            f'"{", ".join(text_columns)}" (the first row is "{excerpt(first_row, 120)}"). '
            "Name yours with `id_column` and `text_column` in the config."
        )
    for table, header in tables:
        if header:
            yield from _from_rows(table, header, text_columns, problems)
        else:
            problems.warn(table, "left out, since it has no id and text columns.")


def _from_rows(
    table: Table, header: Header, text_columns: list[str], problems: Problems
) -> Iterator[tuple[str, Text]]:
    metadata = {
        tidy(name): column
        for column, name in enumerate(header.row.cells)
        if name.strip() and column not in header.columns.values()
    }
    for row in table.below(header.row):
        text_id = plain_id(row.cell(header.columns[""]))
        if not text_id:
            problems.error(table, "the text has no id. Give it one.", row.number)
            continue
        channels = {name: row.cell(header.columns[name]) for name in text_columns}
        text = Text(
            text_id,
            "\n\n".join(part for part in channels.values() if part),
            {name: row.cell(column).strip() for name, column in metadata.items()},
            channels if len(channels) > 1 else {},
        )
        yield place(table, row.number), text
