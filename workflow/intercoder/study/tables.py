"""Tables as people save them: CSV with any common separator, and workbooks."""

import csv
import datetime
import itertools
import zipfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, TypeVar

from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from intercoder.errors import UserError, place
from intercoder.study.decoding import read_lines
from intercoder.study.names import fold_header

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")
TABLE_SUFFIXES = (".csv", ".tsv", ".tab", ".txt", *WORKBOOK_SUFFIXES)
MAX_UNPACKED_BYTES = 2_000_000_000
HEAD_ROWS = 30

T = TypeVar("T")


class Row(NamedTuple):
    number: int
    cells: list[str]

    def cell(self, column: int | None) -> str:
        return self.cells[column] if column is not None and column < len(self.cells) else ""


@dataclass(frozen=True)
class Table:
    """One way to read a file or worksheet. `rows` skips empty rows and trailing empty cells."""

    path: Path
    sheet: str | None
    rows: Callable[[], Iterator[Row]]

    def __str__(self) -> str:
        return f'{self.path}, sheet "{self.sheet}"' if self.sheet else str(self.path)

    def head(self) -> list[Row]:
        """The first rows, as far as they can be read this way."""
        rows: list[Row] = []
        with suppress(_BrokenQuotes):
            rows.extend(itertools.islice(self.rows(), HEAD_ROWS))
        return rows

    def below(self, header: Row, width: int | None = None) -> Iterator[Row]:
        """The rows under a header. More cells than columns means that the row has slipped."""
        width = width or len(header.cells)
        for row in self.rows():
            if row.number <= header.number or row.cells == header.cells:
                continue
            if len(row.cells) > width:
                raise UserError(
                    f"{place(self, row.number)}: the row has {len(row.cells)} cells, "
                    "but the header "
                    f"has {width}. Name every column, and put quotes around text with a separator."
                )
            yield row


@dataclass(frozen=True)
class Header:
    row: Row
    columns: dict[str, int]


class _BrokenQuotes(UserError):
    pass


def is_clutter(name: str) -> bool:
    """Files that an operating system or an office program leaves in a folder."""
    return name.startswith((".", "~$")) or name.lower() in ("thumbs.db", "desktop.ini", "__macosx")


def read_tables(
    path: Path, encoding: str, recognise: Callable[[Table], T | None]
) -> list[tuple[Table, T | None]]:
    """Each worksheet, or the CSV under the separator with which `recognise` makes sense of it."""
    if path.suffix.lower() in WORKBOOK_SUFFIXES:
        return [(table, recognise(table)) for table in _worksheets(path)]
    readings = [_delimited(path, encoding, separator) for separator in ",;\t|"]
    for table in readings:
        if (layout := recognise(table)) is not None:
            return [(table, layout)]
    widest = max(readings, key=lambda table: sum(len(row.cells) for row in table.head()[:2]))
    return [(widest, None)]


def find_header(table: Table, required: Mapping[str, Sequence[str]]) -> Header | None:
    """The first row that holds one of the accepted names for every required column."""
    for row in table.head():
        names = [fold_header(cell[:200]) for cell in row.cells]
        found = {
            key: next((name for name in map(fold_header, accepted) if name in names), None)
            for key, accepted in required.items()
        }
        if all(found.values()):
            for name in found.values():
                if names.count(name or "") > 1:
                    where = place(table, row.number)
                    raise UserError(f'{where}: two columns are named "{name}". Rename one.')
            return Header(row, {key: names.index(name or "") for key, name in found.items()})
    return None


def refuse_huge_archive(path: Path) -> None:
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
                limit = MAX_UNPACKED_BYTES // 10**9
                raise UserError(f"{path}: it unpacks to over the limit of {limit} GB.")


def _trimmed(number: int, cells: list[str]) -> Row | None:
    while cells and not cells[-1].strip():
        cells.pop()
    return Row(number, cells) if cells else None


def _delimited(path: Path, encoding: str, separator: str) -> Table:
    def rows() -> Iterator[Row]:
        lines = read_lines(path, encoding)
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
        number = 0
        try:
            for number, cells in enumerate(reader, 1):
                if row := _trimmed(number, cells):
                    yield row
        except csv.Error as error:
            raise _BrokenQuotes(
                f"{place(path, number + 1)}: the row cannot be read ({error}). A cell that starts "
                "with a quotation mark must end with one; save the file again from a spreadsheet."
            ) from None

    return Table(path, None, rows)


def _worksheets(path: Path) -> Iterator[Table]:
    try:
        refuse_huge_archive(path)
        workbook = CalamineWorkbook.from_path(path)
        for sheet in workbook.sheets_metadata:
            if sheet.visible == SheetVisibleEnum.Visible:
                values = workbook.get_sheet_by_name(sheet.name).to_python(skip_empty_area=False)
                trimmed = (_trimmed(n, list(map(_as_text, row))) for n, row in enumerate(values, 1))
                if rows := [row for row in trimmed if row]:
                    yield Table(path, sheet.name, rows.__iter__)
    except (CalamineError, OSError, zipfile.BadZipFile) as error:
        raise UserError(f"{path}: the workbook cannot be opened ({error}).") from None


def _as_text(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, datetime.date):
        return value.isoformat()
    return str(value).replace("\r\n", "\n")
