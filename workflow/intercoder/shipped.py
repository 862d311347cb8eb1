"""Where the files that ship with Intercoder lie, in a wheel or in a checkout."""

from functools import cache
from pathlib import Path

from intercoder.files import digest, file_digest

PACKAGE = Path(__file__).parent
ROOT = PACKAGE / "shipped_files" if (PACKAGE / "shipped_files").is_dir() else PACKAGE.parents[1]
SNAKEFILE = ROOT / "workflow" / "Snakefile"
TEMPLATES = ROOT / "workflow" / "templates"
PROFILES = ROOT / "profiles"


@cache
def code_digest() -> str:
    """Snakemake does not notice an edited module or template; this does."""
    files = [*sorted(PACKAGE.rglob("*.py")), *sorted(TEMPLATES.rglob("*.*"))]
    return digest([file_digest(file) for file in files])
