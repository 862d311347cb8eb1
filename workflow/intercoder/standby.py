"""Snakemake, started ahead of time: it loads while the study is still being checked.

A line on standard input then gives its arguments and environment.
"""

import gc
import json
import os
import sys


def main() -> None:
    # Loading makes next to no garbage, and looking for it takes a quarter of the time.
    gc.disable()
    from snakemake import cli

    gc.freeze()
    gc.enable()
    if line := sys.stdin.readline():
        sys.argv[1:], environment = json.loads(line)
        os.environ.update(environment)
        cli.main()


if __name__ == "__main__":
    main()
