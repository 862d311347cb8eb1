"""The corpus, streamed from a folder or a table."""

import os
from collections.abc import Iterable, Iterator

from intercoder.errors import Problems, UserError, count_of
from intercoder.formats.names import Lookup, some_of
from intercoder.formats.tables import TABLE_SUFFIXES
from intercoder.formats.text_files import TEXT_SUFFIXES
from intercoder.study.config import Config
from intercoder.study.text_folder import PATH_AS_ID, read_text_files
from intercoder.study.text_table import ID_COLUMNS, ROUNDED_NUMBER, named_columns, read_text_table
from intercoder.study.unit import Unit, parts_of_id

__all__ = ["ID_COLUMNS", "ROUNDED_NUMBER", "named_columns", "read_texts", "text_lookup"]


def text_lookup(ids: Iterable[str]) -> Lookup[str]:
    """Finds a text's id from how it was typed, with or without the file's extension."""
    ids = list(ids)
    return Lookup(((one, one) for one in ids), ((_other_spelling(one), one) for one in ids))


def _other_spelling(text_id: str) -> str:
    whole, _ = parts_of_id(text_id)
    stem, suffix = os.path.splitext(whole)
    other = stem if suffix.lower() in TEXT_SUFFIXES else whole + ".txt"
    return other + text_id[len(whole) :]


def read_texts(config: Config, problems: Problems) -> Iterator[Unit]:
    """Every text once, in the order of the source."""
    source = config.texts
    if source is None or not source.exists():
        raise UserError(f"{source}: no such file or folder. Correct `texts` in the config.")
    is_one_file = source.suffix.lower() in {*TEXT_SUFFIXES} - {*TABLE_SUFFIXES}
    reader, mend = (
        (read_text_files, f"Rename one, or set `id_column: {PATH_AS_ID}` to put subfolders in ids.")
        if source.is_dir() or is_one_file
        else (read_text_table, "Remove one, or give it another id.")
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
        if not text.text or text.text.isspace():
            empty.append(text.id)
        yield text
    if empty:
        number = count_of(len(empty), "empty text")
        problems.warn(source, f"{number} will not be sent: {some_of(empty)}.")
    if not first_seen and len(problems.errors) == errors_before:
        kinds = f"A folder needs {', '.join(TEXT_SUFFIXES)} files; a table is named by itself."
        problems.error(source, f"there are no texts here. {kinds * source.is_dir()}".strip())
