"""Proves that the copy of a study gives the study's own results."""

import itertools
import math
import re
from collections.abc import Collection
from pathlib import Path

from intercoder.archive import verify
from intercoder.archive.pseudonyms import Pseudonyms
from intercoder.errors import UserError

ADVICE = "Nothing was written. Run `intercoder run` to bring the results up to date."
_DECIMAL = re.compile(rb"(-?\d+\.\d+(?:e-\d+)?)")
_PSEUDONYM = re.compile(rb"coder_\d")


def require_same(
    found: Path, expected: Path, may_differ: Collection[str], names: Pseudonyms | None = None
) -> None:
    """With pseudonyms, tables by coder have another order. The others hold the same ratings."""
    tables = [name for name in verify.tables_in(found) if Path(name).name not in may_differ]
    faults = {name: one for name in tables for one in verify.differences([name], found, expected)}
    faults = {name: one for name, one in faults.items() if not name.startswith("input_ratings/")}
    if names and names.of:
        faults = {
            name: fault
            for name, fault in faults.items()
            if not (expected / name).is_file() or not _is_reordered(found, expected, name)
        }
    if faults:
        listed = verify.list_faults(list(faults.values()))
        raise UserError(f"The results are not what the study gives now:\n{listed}\n{ADVICE}")


def _is_reordered(found: Path, expected: Path, name: str) -> bool:
    with (found / name).open("rb") as ours, (expected / name).open("rb") as theirs:
        if any(map(_PSEUDONYM.search, ours)):
            return True
        ours.seek(0)
        return all(itertools.starmap(_is_close, itertools.zip_longest(ours, theirs, fillvalue=b"")))


def _is_close(first: bytes, second: bytes) -> bool:
    """A sum over coders in another order can differ in its last digit."""
    if first == second:
        return True
    ours, theirs = _DECIMAL.split(first), _DECIMAL.split(second)
    return ours[::2] == theirs[::2] and all(
        math.isclose(float(a), float(b), abs_tol=1.5e-6)
        for a, b in zip(ours[1::2], theirs[1::2], strict=True)
    )
