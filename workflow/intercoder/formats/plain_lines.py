"""A large CSV file in which every separator ends a cell, so that Arrow can split it."""

from collections.abc import Iterator, Set
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from intercoder import columnar
from intercoder.errors import UserError
from intercoder.files import MAX_CELL_CHARACTERS
from intercoder.formats.blocks import Block, Numbered
from intercoder.formats.decoding import read_blocks

_CHARACTERS_IN_A_BLOCK = 6 << 20


class PlainLines(NamedTuple):
    path: Path
    encoding: str
    separator: str

    def fits_the_file(self) -> bool:
        """Quotation marks may enclose cells, as R writes them, if they protect nothing."""
        end = f"{self.separator}\n"
        cell = f'("[^"{end}]*"|[^" {end}][^"{end}]*)?'
        plain = rf"\A({cell}[{end}])*{cell}\z"

        def fits(lines: str) -> bool:
            if '"' in lines or " " in lines:
                return bool(pc.match_substring_regex(lines, plain).as_py())
            return True

        try:
            pieces = read_blocks(self.path, self.encoding)
            return all(len(one) <= MAX_CELL_CHARACTERS and fits(one) for one in pieces)
        except UserError:
            return False

    def blocks(self, column: int, unread: Set[int]) -> Iterator[Block]:
        """Arrow splits the next one on another core meanwhile."""
        blocks = self._blocks(column, unread)
        with ThreadPoolExecutor(1) as other:
            coming = other.submit(next, blocks, None)
            while block := coming.result():
                coming = other.submit(next, blocks, None)
                yield block

    def _blocks(self, column: int, unread: Set[int]) -> Iterator[Block]:
        first = 1
        for content in self._contents():
            lines = pc.split_pattern(columnar.texts([content]), "\n").flatten()
            yield self._block(lines, first, column, unread)
            first += len(lines)
        pa.default_memory_pool().release_unused()

    def _contents(self) -> Iterator[str]:
        pieces, size = [], 0
        for piece in read_blocks(self.path, self.encoding):
            pieces.append(piece.removesuffix("\n").replace('"', ""))
            if (size := size + len(piece)) >= _CHARACTERS_IN_A_BLOCK:
                yield "\n".join(pieces)
                pieces, size = [], 0
        if pieces:
            yield "\n".join(pieces)

    def _block(self, lines: columnar.Cells, first: int, column: int, unread: Set[int]) -> Block:
        skipped = {column, *unread}
        # The cells after those stay in one piece.
        parts = pc.split_pattern(lines, self.separator, max_splits=max(skipped) + 1)
        starts, pieces = parts.offsets.to_numpy(), parts.flatten()
        cells = [
            pieces.take(pa.array(at := starts[:-1] + number, mask=at >= starts[1:])).fill_null("")
            for number in range(max(skipped) + 2)
        ]
        others = (one for number, one in enumerate(cells) if number not in skipped)
        return Block(
            np.arange(first, first + len(lines)),
            lambda at: lines[at].as_py().split(self.separator),
            _numbered(cells[column]),
            _numbered(pc.binary_join_element_wise(*others, self.separator)),
        )


def _numbered(cells: columnar.Cells) -> Numbered[Any]:
    distinct, places = columnar.numbered(cells)
    return Numbered(distinct.to_pylist(), places)
