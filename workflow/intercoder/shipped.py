"""Where the files that ship with Intercoder lie, in a wheel or in a checkout."""

import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from intercoder.files import digest, file_digest

PACKAGE = Path(__file__).parent
ROOT = PACKAGE / "shipped_files" if (PACKAGE / "shipped_files").is_dir() else PACKAGE.parents[1]
SNAKEFILE = ROOT / "workflow" / "Snakefile"
TEMPLATES = ROOT / "workflow" / "templates"
PROFILES = ROOT / "profiles"


_IMPORT = re.compile(r'(?:from |")intercoder([\w.]*)(?: import |:)(\([^)]*\)|.*)')


@cache
def code_digest() -> str:
    return _digest([*PACKAGE.rglob("*.py"), *TEMPLATES.rglob("*.*")])


@cache
def digests_of_code() -> dict[str, str]:
    """Of each script with all that it imports, and of each folder of templates.

    Snakemake does not notice an edited module or template; a rule's `params` do, with these.
    """
    found = {f"templates/{one.name}": _digest(one.glob("*.*")) for one in TEMPLATES.iterdir()}
    for script in SNAKEFILE.with_name("scripts").glob("*.py"):
        files = {script}
        while new := set().union(*map(_imports, files)) - files:
            files |= new
        found[script.name] = _digest(files)
    return dict(sorted(found.items()))


@cache
def _imports(file: Path) -> set[Path]:
    found = set()
    for module, names in _IMPORT.findall(file.read_text("utf-8")):
        base = PACKAGE.joinpath(*module.split("."))
        inside = [*re.findall(r"\w+", names), *["__init__"] * bool(module)]
        found |= {base.with_suffix(".py"), *(base / f"{name}.py" for name in inside)}
    return set(filter(Path.is_file, found))


def _digest(files: Iterable[Path]) -> str:
    return digest(list(map(_file_digest, sorted(files))))


_file_digest = cache(file_digest)
