"""What the library does not tell of a workbook: how far it reaches, and where formulas failed."""

import re
import zipfile
from collections import defaultdict
from pathlib import Path, PurePosixPath
from xml.etree import ElementTree
from xml.parsers import expat

from xlsxwriter.utility import xl_cell_to_rowcol, xl_col_to_name

from intercoder.errors import UserError

# From A1 to the last filled row and column: the library keeps that whole rectangle in memory.
MAX_CELLS = 20_000_000

# Row and column, from 0, and what the cell shows, such as #N/A. The library reads it as empty.
ErrorCells = dict[int, dict[int, str]]

_FILLED_CELL = re.compile(rb'<c r="([A-Z]{1,3})(\d{1,9})"[^<>/]*>')
_ERROR_CELL = re.compile(
    rb'<c r="([A-Z]{1,3}\d{1,9})"[^<>/]* t="e"[^<>/]*>\s*(?:<f[^<>]*>(?:[^<]*</f>)?\s*)?<v>([^<]+)<'
)
# Enough for a cell with the longest formula.
_OVERLAP = 1 << 16
_ODS_CELLS = ("table:table-cell", "table:covered-table-cell")


def survey(path: Path) -> dict[str, ErrorCells]:
    """Each worksheet's failed formulas. Refuses a worksheet that reaches too far."""
    if not zipfile.is_zipfile(path):
        return {}
    with zipfile.ZipFile(path) as archive:
        if "content.xml" in archive.namelist():
            return _OpenDocument(path).read(archive)
        members = filter(re.compile(r"xl/worksheets/[^/]+\.xml").match, archive.namelist())
        found = {PurePosixPath(one).name: _excel_sheet(path, archive, one) for one in members}
        if not any(found.values()):
            return {}
        return {sheet: found.get(file, {}) for sheet, file in _excel_files(archive).items()}


def _refuse_far_cell(path: Path, rows: int, columns: int) -> None:
    if rows * columns > MAX_CELLS:
        raise UserError(
            f"{path}: a worksheet reaches to column {xl_col_to_name(columns - 1)} and row {rows}, "
            f"over the limit of {MAX_CELLS:,} cells. Delete any stray cell out there (Ctrl+End "
            "leads to it), or save the sheet as CSV."
        )


def _excel_sheet(path: Path, archive: zipfile.ZipFile, member: str) -> ErrorCells:
    errors: ErrorCells = defaultdict(dict)
    rows, columns, block = 1, 1, b""
    with archive.open(member) as sheet:
        while more := sheet.read(1 << 20):
            block = block[-_OVERLAP:] + more
            if cells := _FILLED_CELL.findall(block):
                letters = {one.decode() for one, _ in cells}
                columns = max(columns, *(xl_cell_to_rowcol(f"{one}1")[1] + 1 for one in letters))
                rows = max(rows, int(cells[-1][1]))
            for cell, shown in _ERROR_CELL.findall(block) if b't="e"' in block else ():
                row, column = xl_cell_to_rowcol(cell.decode())
                errors[row][column] = shown.decode()
    _refuse_far_cell(path, rows, columns)
    return errors


def _excel_files(archive: zipfile.ZipFile) -> dict[str, str]:
    """The name of each worksheet's file."""
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    files = {link.attrib["Id"]: PurePosixPath(link.attrib["Target"]).name for link in links}
    return {
        sheet.attrib["name"]: files[value]
        for sheet in ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
        for key, value in sheet.items()
        if key.endswith("}id")
    }


class _OpenDocument:
    """Its cells have no addresses: a row or a cell says how often it is repeated."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._errors: dict[str, ErrorCells] = defaultdict(lambda: defaultdict(dict))
        self._sheet = ""
        self._rows = self._columns = range(0)
        self._width = 0
        self._error: list[str] | None = None

    def read(self, archive: zipfile.ZipFile) -> dict[str, ErrorCells]:
        parser = expat.ParserCreate()
        parser.StartElementHandler = self._start
        parser.CharacterDataHandler = self._text
        parser.EndElementHandler = self._end
        with archive.open("content.xml") as content:
            parser.ParseFile(content)
        return self._errors

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        def after(last: range, kind: str) -> range:
            repeats = int(attributes.get(f"table:number-{kind}-repeated", 1))
            return range(last.stop, last.stop + max(1, repeats))

        if tag == "table:table":
            self._sheet, self._rows, self._width = attributes.get("table:name", ""), range(0), 0
        elif tag == "table:table-row":
            self._rows, self._columns = after(self._rows, "rows"), range(0)
        elif tag in _ODS_CELLS:
            self._columns = after(self._columns, "columns")
            if any("value" in name or "formula" in name for name in attributes):
                self._width = max(self._width, self._columns.stop)
                _refuse_far_cell(self._path, self._rows.stop, self._width)
            if attributes.get("calcext:value-type") == "error":
                self._error = []

    def _text(self, text: str) -> None:
        if self._error is not None:
            self._error.append(text)

    def _end(self, tag: str) -> None:
        if tag in _ODS_CELLS and self._error is not None:
            shown = dict.fromkeys(self._columns, "".join(self._error).strip())
            for row in self._rows:
                self._errors[self._sheet][row].update(shown)
            self._error = None
