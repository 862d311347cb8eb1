"""Users' files as text."""

import itertools
import os
import re
from collections.abc import Iterable, Iterator
from io import IncrementalNewlineDecoder, StringIO
from pathlib import Path

import webencodings

from intercoder.errors import UserError, describe

DEFAULT_ENCODING = "utf-8"
_HALF_CHARACTER = re.compile(r"[\ud800-\udfff]")


def read_lines(path: Path | str, encoding: str = DEFAULT_ENCODING) -> Iterator[str]:
    """Each ends in \\n."""
    return lines_in(read_blocks(path, encoding))


def lines_in(blocks: Iterable[str]) -> Iterator[str]:
    return itertools.chain.from_iterable(map(StringIO, blocks))


def read_blocks(path: Path | str, encoding: str) -> Iterator[str]:
    """Many whole lines at a time. A byte order mark overrides `encoding`."""
    try:
        with open(path, "rb") as file:
            blocks = iter(lambda: file.read(1 << 18), b"")
            chunks, _ = webencodings.iter_decode(blocks, encoding, errors="strict")
            yield from _whole_lines(map(str, chunks), path)
    except UnicodeDecodeError:
        raise UserError(
            f"{path}: this is not {encoding} text. Save it as UTF-8, or name its encoding in the "
            f"config, for example `encodings: {{{path}: windows-1250}}`, or "
            "`encoding: windows-1250` for all texts and tables."
        ) from None
    except OSError as error:
        raise UserError(describe(error)) from None


def read_text(path: Path | str, encoding: str = DEFAULT_ENCODING) -> str:
    return "".join(read_blocks(path, encoding))


def whole_characters(text: str) -> str:
    """JSON can carry half an emoji, which no other format can. It becomes U+FFFD."""
    return text if text.isascii() else _HALF_CHARACTER.sub("\N{REPLACEMENT CHARACTER}", text)


def printable_name(path: Path | str) -> str:
    return os.fsencode(path).decode(errors="backslashreplace")


def refuse_undecodable_name(path: Path | str) -> None:
    if _HALF_CHARACTER.search(str(path)):
        raise UserError(
            f"{printable_name(path)}: the name is not UTF-8, as happens with old zip files. Rename "
            "the file or its folder."
        )


def _whole_lines(chunks: Iterator[str], path: Path | str) -> Iterator[str]:
    newlines = IncrementalNewlineDecoder(None, translate=True)
    unfinished: list[str] = []
    number = 1
    for chunk in map(newlines.decode, chunks):
        if "\0" in chunk:
            number += chunk.count("\n", 0, chunk.index("\0"))
            raise UserError(
                f"{path}, line {number}: it holds a NUL character, which is not plain text. Delete "
                "that character, or save the file as UTF-8 text."
            )
        finished, line_end, rest = chunk.rpartition("\n")
        if line_end:
            number += chunk.count("\n")
            yield "".join([*unfinished, finished, line_end])
            unfinished = []
        unfinished.append(rest)
    if last := "".join(unfinished) + newlines.decode("", final=True):
        yield last
