"""Checks an unpacked archive: its files against their checksums, its tables against a new run."""

import itertools
from collections.abc import Iterator
from pathlib import Path

from intercoder.errors import UserError, count_of
from intercoder.files import file_digest, read_json, write_text
from intercoder.formats.folders import files_in
from intercoder.shipped import code_digest

FORMAT = 2
# Of the statistical methods. An archive that names none has revision 1.
REVISION = 3
MANIFEST = "archive.json"
CHECKSUMS = "SHA256SUMS"
ARCHIVED = Path("archived_results")
_TABLE_SUFFIXES = (".csv", ".json", ".jsonl", ".txt")
_LISTED = 10


def names_in(folder: Path) -> list[str]:
    """Without Snakemake's files and the intermediate ones."""
    names = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    return sorted(
        name.as_posix()
        for name in names
        if not any(part == ".work" or part.startswith(".snakemake") for part in name.parts)
    )


def tables_in(results: Path) -> list[str]:
    """Pictures, pages and workbooks hold dates or depend on fonts, and so cannot be compared."""
    return [name for name in names_in(results) if name.endswith(_TABLE_SUFFIXES)]


def write_checksums(folder: Path) -> None:
    lines = [f"{file_digest(folder / name)}  {name}\n" for name in names_in(folder)]
    write_text(folder / CHECKSUMS, "".join(lines))


def verify_files(folder: Path) -> str:
    if not (folder / CHECKSUMS).is_file():
        raise UserError(
            f"{CHECKSUMS}: no such file here. --verify works in the folder of an unpacked archive."
        )
    lines = (folder / CHECKSUMS).read_text("utf-8", errors="replace").splitlines()
    listed = {name: checksum for checksum, _, name in (line.partition("  ") for line in lines)}
    faults = [
        f"{name}: {'changed since it was archived' if (folder / name).is_file() else 'missing'}."
        for name, checksum in listed.items()
        if not (folder / name).is_file() or file_digest(folder / name) != checksum
    ]
    parts = (MANIFEST, "inputs", "recorded", ARCHIVED)
    present = [file for part in parts for file in files_in(folder / part)]
    known = {(folder / name).stat().st_ino for name in listed if (folder / name).is_file()}
    # By inode, since a file system may spell accents in another way than the list does.
    faults += [
        f"{file}: not part of the archive."
        for file in present
        if Path(file).stat().st_ino not in known
    ]
    if faults:
        raise UserError(f"{list_faults(faults)}\nUnpack the archive again, into an empty folder.")
    if read_json(folder / MANIFEST)["format"] > FORMAT:
        raise UserError(f"{MANIFEST}: written by a newer Intercoder. Upgrade to read it.")
    return f"All {len(listed):,} files match their checksums."


def verify_results(folder: Path, results: Path) -> str:
    archived, manifest = folder / ARCHIVED, read_json(folder / MANIFEST)
    tables = tables_in(archived)
    faults = list(differences(tables, archived, results))
    of_all = count_of(len(tables), "table")
    if not faults:
        return f"Verified: all {of_all} equal the archived ones, byte for byte."
    if manifest["code"] == code_digest():
        advice = "Install the versions in requirements.txt, as README.md shows."
    else:
        revised = ", with earlier statistical methods" * (manifest.get("revision", 1) < REVISION)
        advice = (
            f"Another version of Intercoder made this archive{revised}. To reproduce its figures "
            f"exactly, install the copy that it holds, {manifest['wheel']}, as README.md shows."
        )
    verdict = f"Not verified: {len(faults):,} of {of_all} differ from the archived ones."
    raise UserError("\n".join([*faults, verdict, advice]))


def differences(names: list[str], expected: Path, found: Path) -> Iterator[str]:
    for name in names:
        if not (found / name).is_file():
            yield f"{found / name}: missing."
            continue
        with (expected / name).open("rb") as first, (found / name).open("rb") as second:
            pairs = enumerate(itertools.zip_longest(first, second), 1)
            if line := next((number for number, (a, b) in pairs if a != b), None):
                yield f"{found / name}: differs from line {line} on."


def list_faults(faults: list[str]) -> str:
    more = [f"… and {len(faults) - _LISTED:,} more."] * (len(faults) > _LISTED)
    return "\n".join(faults[:_LISTED] + more)
