"""A worksheet's rows, written column by column: cell by cell takes ten times as long."""

import html
import math
import re
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from xlsxwriter.utility import xl_col_to_name, xl_rowcol_to_cell

from intercoder import columnar
from intercoder.columnar import Cells
from intercoder.errors import UserError
from intercoder.files import replacing
from intercoder.formats.decoding import whole_characters
from intercoder.formats.spreadsheets import MAX_COLUMNS, MAX_ROWS, fitted, new_workbook

# Some rows at a time, as columns of `sheet_cell`s.
Blocks = Iterable[Sequence[Cells]]

# A larger part needs ZIP64, which Excel takes for damage.
MAX_BYTES = 2_000_000_000
_TOO_LARGE = "{}: the table does not fit a worksheet. Take xlsx out of `exports`."
_FIRST_SHEET = "xl/worksheets/sheet1.xml"
# What XML cannot hold is spelled _xHHHH_, and so is the start of a text that looks like that.
_SPELLED = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9a-fA-F]{4})")


def sheet_cell(cell: str, *, is_text: bool) -> str | None:
    """What follows the cell's place in its element. Text never becomes a formula."""
    if not cell:
        return None
    if not is_text and math.isfinite(number := float(cell)):
        return f"><v>{number:.16G}</v></c>"
    text = fitted(cell)
    if not text.isalnum():
        text = html.escape(whole_characters(text), quote=False)
        text = _SPELLED.sub(lambda found: f"_x{ord(found[0]):04X}_", text)
    return f' t="inlineStr"><is><t xml:space="preserve">{text}</t></is></c>'


@contextmanager
def long_workbook(path: Path, blocks: Blocks, size: tuple[int, int]) -> Iterator[Any]:
    """As `new_workbook`. The blocks, of this many rows and columns, follow the first header."""
    if size[0] >= MAX_ROWS or size[1] > MAX_COLUMNS:
        raise UserError(_TOO_LARGE.format(path))
    with tempfile.TemporaryDirectory() as scratch:
        with new_workbook(frame := Path(scratch, path.name)) as workbook:
            yield workbook
        with ZipFile(frame) as parts, replacing(path) as file, ZipFile(file.buffer, "w") as whole:
            for part in parts.infolist():
                pieces: Iterable[bytes] = [content := parts.read(part)]
                if part.filename == _FIRST_SHEET:
                    pieces = _with_rows(content, blocks, size)
                with whole.open(part, "w") as entry:
                    written = 0
                    for piece in pieces:
                        if (written := written + len(piece)) > MAX_BYTES:
                            raise UserError(_TOO_LARGE.format(path))
                        entry.write(piece)


def _with_rows(sheet: bytes, blocks: Blocks, size: tuple[int, int]) -> Iterator[bytes]:
    head, end, tail = sheet.partition(b"</sheetData>")
    extent = f'<dimension ref="A1:{xl_rowcol_to_cell(size[0], size[1] - 1)}"'
    yield re.sub(rb'<dimension ref="[^"]*"', extent.encode(), head, count=1)
    first = 2
    for block in blocks:
        numbers = pa.array(np.arange(len(block[0])) + first).cast(pa.string())
        cells = (
            pc.binary_join_element_wise(f'<c r="{xl_col_to_name(at)}', numbers, '"', own, "")
            for at, own in enumerate(block)
        )
        filled = (own.fill_null("") for own in cells)
        yield columnar.joined('<row r="', numbers, '">', *filled, end="</row>")
        first += len(numbers)
    yield end + tail
