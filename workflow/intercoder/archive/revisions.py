"""How the tables of an earlier Intercoder's archive may differ from today's, and why."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from intercoder.errors import count_of
from intercoder.files import read_csv

# Of the statistical methods. An archive that names none has revision 1.
REVISION = 2
_WHY = (
    "Since this archive was made, the correction weighs the model by how good it is, intervals "
    "allow for errors that the sample missed, and an opened test part is joined by the pilot's "
    "codes. The archived intervals can be too narrow for rare categories, and too wide for a poor "
    "model."
)
_ESTIMATES = "estimates.csv"
_ESTIMATE = ("run", "question_id", "option_id", "group_by", "group", "versus", "method")
_FIGURES = ("estimate", "ci_low", "ci_high")
_LISTED = 10

Row = dict[str, str]


class Change(NamedTuple):
    archived: Row
    now: Row

    @property
    def size(self) -> tuple[float, ...]:
        pairs = ((self.archived[column], self.now[column]) for column in _FIGURES)
        return tuple(abs(float(a) - float(b)) if a and b else float(a != b) for a, b in pairs)

    def __str__(self) -> str:
        row = self.archived
        what = " ".join(filter(None, [row["question_id"], row["option_id"]]))
        what += f", {row['group_by']} {row['group']}" * bool(row["group_by"])
        what += f" minus {row['versus']}" * bool(row["versus"])
        source = ", ".join(filter(None, [row["method"], row["run"]]))
        return f"{what} ({source}): {_shown(row)} is now {_shown(self.now)}"


def explain(names: Iterable[str], archived: Path, found: Path) -> tuple[list[str], list[str]]:
    """Of the tables that differ, those that the revision accounts for, and what to tell of them."""
    tables = [name for name in names if name.endswith(".csv") and (found / name).is_file()]
    explained = [name for name in tables if only_gained(archived / name, found / name)]
    lines = [
        f"These hold every archived figure, and more than they did then: {', '.join(explained)}."
    ] * bool(explained)
    pair = archived / _ESTIMATES, found / _ESTIMATES
    is_changed = _ESTIMATES in tables and _ESTIMATES not in explained
    if is_changed and (changes := corrected_estimates(*pair)) is not None:
        explained.append(_ESTIMATES)
        lines += describe(changes, *pair)
    return explained, lines


def only_gained(archived: Path, found: Path) -> bool:
    """Whether a table still holds every archived cell, beside new columns and rows."""
    rows = read_csv(found)
    # The humans' columns of the export have gained the pilot's codes.
    return all(
        any(
            all(
                row.get(column) == cell or (not cell and column.startswith("humans_"))
                for column, cell in old.items()
            )
            for row in rows
        )
        for old in read_csv(archived)
    )


def corrected_estimates(archived: Path, found: Path) -> list[Change] | None:
    """The figures of estimates.csv that revision 2 changed. None if it cannot explain them all."""
    now = {tuple(map(row.get, _ESTIMATE)): row for row in read_csv(found)}
    changes = []
    for row in read_csv(archived):
        new = now.get(tuple(map(row.get, _ESTIMATE)))
        if new is None or new["n_texts"] != row["n_texts"]:
            return None
        if any(new[column] != row[column] for column in _FIGURES):
            if row["method"] == "model":
                return None
            changes.append(Change(row, new))
    return sorted(changes, key=lambda change: change.size, reverse=True)


def describe(changes: list[Change], archived: Path, found: Path) -> Iterator[str]:
    moved = sum(bool(change.size[0]) for change in changes)
    yield (
        f"A corrected method changed {count_of(len(changes), 'figure')} in estimates.csv: "
        f"{count_of(moved, 'estimate')}, and {count_of(len(changes) - moved, 'interval')} alone. "
        f"{_WHY}"
    )
    yield from (f"  {change}" for change in changes[:_LISTED])
    if len(changes) > _LISTED:
        yield f"  … and {len(changes) - _LISTED:,} smaller ones: compare {archived} with {found}."


def _shown(row: Row) -> str:
    if not row["estimate"]:
        return "undefined"
    return "{:.3f} [{:.3f}, {:.3f}]".format(*(float(row[column]) for column in _FIGURES))
