"""Where the files that ship with Intercoder lie, in a wheel or in a checkout."""

import os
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


_IMPORT = re.compile(r"intercoder([\w.]*)(?: import |:)(\([^)]*\)|.*)")


@cache
def code_digest() -> str:
    return _digest([*_modules().values(), *map(str, TEMPLATES.rglob("*.*"))])


@cache
def digests_of_code() -> dict[str, str]:
    """Of each script with all that it imports, and of each folder of templates.

    Snakemake does not notice an edited module or template; a rule's `params` do, with these.
    """
    found = {
        f"templates/{one.name}": _digest(map(str, one.glob("*.*"))) for one in TEMPLATES.iterdir()
    }
    for script in SNAKEFILE.with_name("scripts").glob("*.py"):
        files = new = {str(script)}
        while new := set().union(*map(_imports, new)) - files:
            files = files | new
        found[script.name] = _digest(files)
    return dict(sorted(found.items()))


@cache
def _modules() -> dict[str, str]:
    """Each file, by what follows `intercoder` in its module's name."""
    files = map(str, PACKAGE.rglob("*.py"))
    return {file[len(str(PACKAGE)) : -len(".py")].replace(os.sep, "."): file for file in files}


@cache
def _imports(file: str) -> set[str]:
    found = set()
    for module, names in _IMPORT.findall(Path(file).read_text("utf-8")):
        inside = [*re.findall(r"\w+", names), *["__init__"] * bool(module)]
        found |= {module, *(f"{module}.{name}" for name in inside)}
    return {_modules()[name] for name in found if name in _modules()}


def _digest(files: Iterable[str]) -> str:
    return digest(list(map(_file_digest, sorted(files))))


_file_digest = cache(file_digest)
