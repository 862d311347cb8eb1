"""Snakemake, started ahead of time: it loads while the study is still being checked."""

import atexit
import importlib
import json
import os
import re
import subprocess
import sys

from intercoder.loading import postpone, without_garbage_collection, without_unloading

# Snakemake imports these in any case, but needs them only for notebooks, downloads, and `params`
# that are instances of these classes.
_SELDOM_USED = {
    "nbformat": (),
    "requests": (),
    "pandas": ("DataFrame", "Series", "Index"),
    "numpy": ("ndarray",),
}
# With these, Snakemake's own output is what the user asked for, or it is not started.
_RUNS_NO_JOB = re.compile(
    r"--(unlock|report|dag|rulegraph|filegraph|d3dag|list|lint|summary|detailed-summary|dry-?run"
    r"|version|cleanup|delete|touch|archive|help)|-[lnSD]$"
)


class Standby:
    def __init__(self) -> None:
        """It ends by itself if this process ends first."""
        command = [sys.executable, "-P", "-m", __name__]
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(
            command, stdin=pipe, stderr=pipe, text=True, errors="replace"
        )
        atexit.register(self.process.kill)

    def begin(self, arguments: list[str], environment: dict[str, str]) -> None:
        """In the present working directory."""
        line = json.dumps([arguments, environment, os.getcwd()])
        print(line, file=self.process.stdin, flush=True)


def standby_for(flags: list[str]) -> Standby | None:
    """None if `intercoder run` runs no job with these flags."""
    if any(map(_RUNS_NO_JOB.match, flags)):
        return None
    # Snakemake sets this for each job, but the workers load numpy before there is one.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    # Looking for them reads the metadata of every installed package.
    os.environ["PYDANTIC_DISABLE_PLUGINS"] = "1"
    return Standby()


def _stand_by() -> None:
    for library, classes in _SELDOM_USED.items():
        postpone(library, classes)
    with without_garbage_collection():
        from snakemake import cli

        cli.get_argument_parser()
        importlib.import_module("smart_open")

    if line := sys.stdin.readline():
        sys.argv[1:], environment, folder = json.loads(line)
        os.environ.update(environment)
        os.chdir(folder)
        cli.main()


if __name__ == "__main__":
    with without_unloading():
        _stand_by()
