"""Finds the tables of ratings in files and folders, and says whose each one is."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from intercoder.errors import Problems, UserError
from intercoder.formats.decoding import printable_name, refuse_undecodable_name
from intercoder.formats.folders import files_in
from intercoder.formats.names import excerpt, fold, tidy
from intercoder.formats.tables import TABLE_SUFFIXES, Table, read_tables
from intercoder.study.rating_layouts import Known, Layout, Reading

# Worksheets that accompany ratings.
_COMPANIONS = ("codebook", "texts", "instructions")


class Source(NamedTuple):
    table: Table
    reading: Reading
    # The coder, where the table has no column for one, and their heading in Discourseer's tables.
    owner: str
    label: str


def rating_sources(
    paths: Sequence[Path], layouts: Sequence[Layout], known: Known, problems: Problems
) -> Iterator[Source]:
    files = list({file.resolve(): file for file in _files(paths, problems)}.values())
    for file, owner in _owners(files, problems).items():
        with problems.collecting():
            readings = _readings(file, layouts, known, problems)
            for table, reading in readings:
                if len(readings) == 1:
                    label = tidy(file.name) if owner == tidy(file.stem) else owner
                    yield Source(table, reading, owner, label)
                else:
                    sheet = tidy(f"{owner}/{table.sheet}" if len(files) > 1 else str(table.sheet))
                    yield Source(table, reading, sheet, sheet)


def _files(paths: Sequence[Path], problems: Problems) -> Iterator[Path]:
    for path in paths:
        files = [Path(file) for file in files_in(path)]
        if not path.exists():
            problems.error(path, "no such file or folder. Correct the path in the config.")
        elif not files:
            problems.warn(path, "the folder holds no ratings yet.")
        for file in files:
            if file != path and file.stem.lower() == "readme":
                continue
            if file == path or file.suffix.lower() in TABLE_SUFFIXES:
                with problems.collecting():
                    refuse_undecodable_name(file)
                    yield file
            else:
                problems.warn(
                    printable_name(file), "left out, since it is not a CSV file or a workbook."
                )


def _owners(files: list[Path], problems: Problems) -> dict[Path, str]:
    """Files of one name are different coders, told apart by as much of the path as it takes."""
    namesakes = defaultdict(list)
    for file in files:
        namesakes[fold(file.stem)].append(file)
    owners = {}
    for group in namesakes.values():
        common = os.path.commonpath([file.absolute().parent for file in group])
        for file in group:
            relative = file.absolute().relative_to(common).as_posix()
            owners[file] = tidy(relative if len(group) > 1 else file.stem)
        if len({file.parent for file in group}) < len(group):
            problems.warn(
                group[0],
                f"{group[1].name} has the same name. Without a coder column they count as two "
                "coders; if one is a copy, remove it.",
            )
    return owners


def _readings(
    file: Path, layouts: Sequence[Layout], known: Known, problems: Problems
) -> list[tuple[Table, Reading]]:
    def is_companion(table: Table) -> bool:
        return fold(table.sheet or "") in _COMPANIONS

    def recognise(table: Table) -> Reading | None:
        return next(filter(None, (layout(table, known) for layout in layouts)), None)

    tables = read_tables(file, known.config.encoding_of(file), recognise)
    if any(reading and not is_companion(table) for table, reading in tables):
        tables = [(table, reading) for table, reading in tables if not is_companion(table)]
    if not any(reading for _, reading in tables):
        for table, _ in tables:
            next(table.rows(), None)  # Raises if the file is broken from its start.
        raise UserError(
            f"{file}: found no ratings of the codebook's questions "
            f"({excerpt(', '.join(known.codebook.by_id), 100)}). Expected the column text_id, and "
            "either a column per question, or question_id and option_id."
        )
    for table, reading in tables:
        if not reading:
            problems.warn(table, "left out, since it holds no ratings.")
    return [(table, reading) for table, reading in tables if reading]
