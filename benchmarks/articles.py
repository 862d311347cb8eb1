"""1,000 news articles from start to report, under `intercoder run` and under plain Snakemake.

python benchmarks/articles.py DATA [CHECKOUT_OF_ANOTHER_VERSION] [--rounds 3]
"""

import argparse
import itertools
import statistics
import tempfile
from collections import defaultdict
from pathlib import Path

from loopback import Loopback
from made_study import THIS_CHECKOUT, run, write_config

LATENCY, CONCURRENCY = 0.2, 64


def write_articles(folder, url, data):
    """The Gaza study with its articles ten times over, each made distinct."""
    gaza = data.resolve() / "discourseer/gaza"
    (folder / "texts").mkdir(parents=True)
    for file, copy in itertools.product((gaza / "texts").iterdir(), range(10)):
        name, mark = (f"{copy}-{file.name}", b"%d " % copy) if copy else (file.name, b"")
        (folder / "texts" / name).write_bytes(mark + file.read_bytes())
    inputs = {"texts": "texts", "codebook": gaza / "o1/codebook.json", "ratings": gaza / "ratings"}
    settings = inputs | {"unknown_options": "keep"}
    write_config(folder, url, settings, ask="together", concurrency=CONCURRENCY, reask=0)
    return folder


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("data", type=Path)
    parser.add_argument("others", type=Path, nargs="*")
    parser.add_argument("--rounds", type=int, default=3)
    given, seconds = parser.parse_args(), defaultdict(list)
    cases = list(itertools.product([False, True], [THIS_CHECKOUT, *given.others]))
    with Loopback(LATENCY) as server:
        for plain, checkout in cases * given.rounds:
            with tempfile.TemporaryDirectory() as scratch:
                folder = write_articles(Path(scratch), server.url, given.data)
                measured = run(folder, checkout=checkout.resolve(), plain=plain)
            assert server.take()["requests"] == 1000
            seconds[plain, checkout].append(measured.seconds)
    for (plain, checkout), found in seconds.items():
        command = "snakemake" if plain else "intercoder run"
        each = ", ".join(f"{one:.1f}" for one in found)
        print(f"{checkout}, {command}: median {statistics.median(found):.1f} s of {each}")
