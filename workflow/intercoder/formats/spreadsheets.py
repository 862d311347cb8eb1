"""Writing xlsx files in which text stays text."""

import datetime
import os
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from intercoder.errors import UserError
from intercoder.formats.decoding import whole_characters

MAX_ROWS = 1_048_576
MAX_COLUMNS = 16_384
# Excel's limit is 32,767, and it counts an emoji as two.
_CELL_UNITS = 32_000


@contextmanager
def new_workbook(path: Path) -> Iterator[Any]:
    """The file appears whole or not at all. Each worksheet's rows must be written in order."""
    # Imported late, since checking a study does not need it.
    import xlsxwriter
    from xlsxwriter.exceptions import FileCreateError

    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.partial")
    try:
        with xlsxwriter.Workbook(partial, {"constant_memory": True}) as workbook:
            workbook.set_properties({"created": datetime.datetime(2000, 1, 1)})
            yield workbook
        os.replace(partial, path)
    except FileCreateError as error:
        raise UserError(f"{path}: the file cannot be written ({error}).") from None
    finally:
        partial.unlink(missing_ok=True)


def write_cells(
    sheet: Any, row: int, cells: Iterable[str | float | None], style: Any = None, start: int = 0
) -> None:
    """Unlike the library's own `write`, this never makes a formula or a link of a text."""
    for column, cell in enumerate(cells, start):
        if isinstance(cell, str):
            if cell:
                _write_text(sheet, row, column, fitted(whole_characters(cell)), style)
        elif cell is not None:
            sheet.write_number(row, column, cell, style)


def fitted(text: str) -> str:
    if len(text) * 2 <= _CELL_UNITS:
        return text
    units = text.encode("utf-16-le", errors="replace")
    if len(units) <= 2 * _CELL_UNITS:
        return text
    return units[: 2 * _CELL_UNITS].decode("utf-16-le", errors="ignore") + " […]"


def _write_text(sheet: Any, row: int, column: int, text: str, style: Any) -> None:
    # The library would take this for its own markup, and copy it into the file unescaped.
    is_markup = text.startswith("<r>") and text.endswith("</r>")
    sheet.write_string(row, column, text + " " * is_markup, style)
