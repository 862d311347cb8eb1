"""What the closing summary says of a question set, and of a codebook's audit."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from intercoder.errors import count_of
from intercoder.files import read_csv
from intercoder.models.usage import few_tokens_warning
from intercoder.question_sets.leaderboard import LEFT_OUT
from intercoder.question_sets.usage import usage_by_role

Rows = list[dict[str, str]]

# The rows of codebook_audit.csv that can flag a question, by their condition and metric.
CHECKS = {
    ("no_text", "alpha_lost"): "whether the agreement comes from the text",
    ("rotated", "changed_share"): "whether the order of the options matters",
}


def describe(folder: Path, results: Iterable[Path] | None = None) -> Iterator[str]:
    """Of the tables in the folder, only the study's `results` count, where those are given."""
    tables = folder.rglob("*.csv") if results is None else results
    files = [path for path in tables if path.is_relative_to(folder) and path.exists()]
    sections: dict[str, Callable[[Rows], Iterator[str]]] = {
        "generation": _generation,
        "audit_summary": _audit,
        "refinement": _refinement,
        "questions": _final_set,
        "leaderboard": _leaderboard,
        "codebook_audit": _codebook_audit,
    }
    for table, lines in sections.items():
        path = folder / f"{table}.csv"
        if path in files:
            yield from lines(list(read_csv(path)))
    for role, usage in usage_by_role(files)[0].items():
        if short := usage["requests_with_few_prompt_tokens"]:
            yield f"{role}: {few_tokens_warning(short)}"


def _generation(rows: Rows) -> Iterator[str]:
    written, rejected = (
        sum(int(row[key]) for row in rows) for key in ("n_questions", "n_rejected")
    )
    yield (
        f"Generated {count_of(written, 'question')} on {count_of(len(rows), 'text')}; "
        f"{rejected:,} rejected or failed."
    )
    if short := sum(bool(row["note"]) for row in rows):
        yield f"  {count_of(short, 'text')} got fewer than wanted; generation.csv says why."


def _audit(rows: Rows) -> Iterator[str]:
    row = rows[0]
    total, flagged = int(row["n_questions"]), int(row["n_degenerate"])
    chance, steady = float(row["expected_by_chance"]), float(row["expected_by_steady_guess"])
    undecided = int(row["n_undecided"])
    if undecided == total:
        yield "Audit: it could not be checked whether any question needs the text."
    else:
        yield (
            f"Audit: {'at least ' * bool(undecided)}{flagged:,} of {count_of(total, 'question')} "
            f"({flagged / total:.1%}) can be answered without the text."
        )
        yield (
            f"  Chance alone would flag {chance:,.1f} ({chance / total:.1%}), or {steady:,.1f} "
            f"({steady / total:.1%}) if a model keeps to one guess in every rotation."
        )
    found = {"hard": row["n_hard"], "not answerable from one channel": row["n_channel_reliant"]}
    if counts := [f"{int(count):,} {what}" for what, count in found.items() if count]:
        yield f"  {', '.join(counts)}."
    if row["note"]:
        yield f"  Warning: {row['note']}; see audit.csv."


def _refinement(rows: Rows) -> Iterator[str]:
    row = rows[0]
    if row["share_repaired"]:
        incomplete = f", {int(row['n_incomplete']):,} incomplete" * (row["n_incomplete"] != "0")
        yield (
            f"Refinement: {int(row['n_repaired']):,} of {int(row['n_degenerate']):,} repaired "
            f"({float(row['share_repaired']):.1%}), {int(row['n_unfixable']):,} "
            f"unfixable{incomplete}."
        )
    if row["note"]:
        yield f"  {row['note'][0].upper()}{row['note'][1:]}."


def _final_set(rows: Rows) -> Iterator[str]:
    splits = Counter(row["split"] for row in rows if row["in_set"] == "True")
    sizes = ", ".join(f"{count:,} in {split}" for split, count in sorted(splits.items()))
    yield f"Final set: {sizes or 'no question'}; {len(rows) - splits.total():,} left out."
    if waiting := sum(row["status"] in ("unfixable", "flagged") for row in rows):
        yield f"  {count_of(waiting, 'question')} to review in question_set/review.xlsx."
    if stale := sum("another wording" in row["note"] for row in rows):
        yield f"  Warning: ignored {count_of(stale, 'review row')} written for another wording."


def _leaderboard(rows: Rows) -> Iterator[str]:
    yield "Accuracy on the test split [95% interval]:" if rows else "No test question is left."
    for row in (row for row in rows if row["subset"] == "all"):
        role = f" ({row['kind'].replace('_', ' ')})" if row["kind"].endswith("blind") else ""
        interval = (
            f" [{float(row['ci_low']):.1%}, {float(row['ci_high']):.1%}]" if row["ci_low"] else ""
        )
        failed = f", {int(row['n_failed']):,} failed" if row["n_failed"] != "0" else ""
        yield f"  {row['run']}{role}: {float(row['accuracy']):.1%}{interval}{failed}"
        if LEFT_OUT in row["note"]:
            notes = (note for note in row["note"].split("; ") if note.startswith(LEFT_OUT))
            yield from (f"  Warning: `ratings`: {note}." for note in notes)


def _codebook_audit(rows: Rows) -> Iterator[str]:
    flagged = [row for row in rows if row["flag"]]
    unchecked = [row for row in rows if (row["condition"], row["metric"]) in CHECKS]
    unchecked = [row for row in unchecked if not row["value"]]
    yield "Codebook audit:" if flagged or unchecked else "Codebook audit: no question is flagged."
    for row in flagged:
        yield f'  {row["run"]}, "{row["question_id"]}": {row["flag"]}.'
    for row in unchecked:
        yield f'  {row["run"]}, "{row["question_id"]}": could not check {what_is_open(row)}.'


def what_is_open(row: dict[str, str]) -> str:
    """Of a check in codebook_audit.csv that has no value."""
    return f"{CHECKS[row['condition'], row['metric']]} ({row['note'].removeprefix('undefined: ')})"
