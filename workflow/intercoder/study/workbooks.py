"""The cells of a workbook, as text."""

import datetime
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from intercoder.errors import UserError

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")
MAX_UNPACKED_MB = 1000
# From A1 to the last filled row and column: the library keeps that whole rectangle in memory.
MAX_CELLS = 20_000_000

_FILLED_CELL = re.compile(rb'<c r="([A-Z]{1,3})(\d{1,9})"[^<>/]*>')


def read_workbook(path: Path) -> Iterator[tuple[str, Callable[[], Iterator[list[str]]]]]:
    """Each visible worksheet's name, and a function that streams its rows from the first on."""
    try:
        refuse_huge_archive(path, MAX_UNPACKED_MB)
        _refuse_far_cells(path)
        workbook = CalamineWorkbook.from_path(path)
        for about in workbook.sheets_metadata:
            if about.visible == SheetVisibleEnum.Visible:
                sheet = workbook.get_sheet_by_name(about.name)
                if sheet.start is not None:
                    yield about.name, partial(_rows, sheet)
    except (CalamineError, OSError, zipfile.BadZipFile, zlib.error) as error:
        raise UserError(
            f"{path}: the workbook cannot be opened ({error}). Save it again as .xlsx, without a "
            "password."
        ) from None


def _rows(sheet: CalamineSheet) -> Iterator[list[str]]:
    return (list(map(_as_text, row)) for row in sheet.iter_rows())


def refuse_huge_archive(path: Path, limit_mb: int) -> None:
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > limit_mb * 10**6:
                raise UserError(f"{path}: it unpacks to over the limit of {limit_mb:,} MB.")


def _refuse_far_cells(path: Path) -> None:
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        for name in filter(re.compile(r"xl/worksheets/[^/]+\.xml").match, archive.namelist()):
            column, row, tail = "A", 1, b""
            with archive.open(name) as sheet:
                while block := sheet.read(1 << 20):
                    if cells := _FILLED_CELL.findall(tail + block):
                        columns = map(bytes.decode, {letters for letters, _ in cells})
                        column = max(column, *columns, key=_column_number)
                        row = max(row, int(cells[-1][1]))
                    tail = block[-200:]
            if _column_number(column) * row > MAX_CELLS:
                raise UserError(
                    f"{path}: a worksheet reaches to column {column} and row {row}, over the limit "
                    f"of {MAX_CELLS:,} cells. Delete any stray cell out there (Ctrl+End leads to "
                    "it), or save the sheet as CSV."
                )


def _column_number(letters: str) -> int:
    return sum((ord(letter) - 64) * 26**place for place, letter in enumerate(reversed(letters)))


def _as_text(value: object) -> str:
    if isinstance(value, str):
        return value.replace("\r\n", "\n")
    if isinstance(value, float):
        # Spreadsheets show 15 digits; the rest is noise from formulas.
        return str(int(value)) if value.is_integer() and abs(value) < 2**53 else f"{value:.15g}"
    return value.isoformat() if isinstance(value, datetime.date) else str(value)
