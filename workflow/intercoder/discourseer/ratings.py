"""Discourseer's ratings: rows of `file,question_id,option_id[,option_id…]`."""

from collections.abc import Iterator

from intercoder.errors import Problems
from intercoder.study.codebook import Codebook
from intercoder.study.rating_layouts import Entry, Layout, Reading
from intercoder.study.tables import Table


def headerless_rows(table: Table, codebook: Codebook) -> Reading | None:
    if not any(codebook.lookup.get(row.cell(1)) for row in table.head()):
        return None

    def entries(_: Problems) -> Iterator[Entry]:
        above_data = True
        for row in table.rows():
            above_data &= len(row.cells) < 2
            if not above_data:
                yield Entry(row.number, row.cell(0), row.cell(1), row.cells[2:])

    return Reading(entries)


LAYOUTS: tuple[Layout, ...] = (headerless_rows,)
