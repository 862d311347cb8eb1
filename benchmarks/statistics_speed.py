"""The bootstrap against a loop over the `krippendorff` package, and reliability on a large study.

python benchmarks/statistics_speed.py [OTHER]

OTHER is a checkout of another version, which then runs the large study too.
"""

import csv
import filecmp
import json
import shutil
import sys
import tempfile
import time
from pathlib import Path

import krippendorff
import numpy as np
from made_study import run

from intercoder.stats.agreement import Agreement
from intercoder.stats.resampling import Resamples
from intercoder.stats.scales import Scale

RESAMPLES, CATEGORIES = 1000, 5
random = np.random.default_rng(1)


def ratings(texts):
    """Three coders, who each give the true category 70% of the time and otherwise guess."""
    truth = random.integers(CATEGORIES, size=(texts, 1))
    guesses = random.integers(CATEGORIES, size=(texts, 3))
    return np.where(random.random((texts, 3)) < 0.7, truth, guesses)


def best_of_three(work):
    timed = []
    for _ in range(3):
        started = time.process_time()
        result = work()
        timed.append(time.process_time() - started)
    return min(timed), result


def side_by_side(texts):
    codes = ratings(texts)

    def loop():
        draw = np.random.default_rng(1)
        samples = (codes[draw.integers(texts, size=texts)].T for _ in range(RESAMPLES))
        return [krippendorff.alpha(one, level_of_measurement="nominal") for one in samples]

    def ours():
        return Agreement(codes, Scale.categories(CATEGORIES), Resamples(texts, RESAMPLES)).alpha()

    (slow, expected), (fast, found) = best_of_three(loop), best_of_three(ours)
    np.testing.assert_allclose(found.values[1:], expected)
    print(f"{texts:,} texts: loop {slow:.3f} s, ours {fast:.4f} s, {slow / fast:.0f} times faster")


def large_study(folder, texts=100_000, questions=10):
    options = [f"o{number}" for number in range(CATEGORIES)]
    codebook = {"questions": [{"id": f"q{n}", "options": options} for n in range(questions)]}
    (folder / "codebook.json").write_text(json.dumps(codebook))
    with (folder / "ratings.csv").open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["text_id", "coder", "question_id", "option_id"])
        for question in range(questions):
            for text, codes in enumerate(ratings(texts).tolist()):
                given = zip("abc", codes, strict=True)
                table.writerows(
                    (f"t{text}", who, f"q{question}", f"o{code}") for who, code in given
                )
    config = {"codebook": "codebook.json", "ratings": "ratings.csv", "resamples": 0}
    (folder / "config.yaml").write_text(json.dumps(config))


def timed(folder, **how):
    total = 0
    for label, flags in (("to reliability.csv", ["--until", "reliability"]), ("the rest", [])):
        measured = run(folder, *flags, watch_memory=True, **how)
        print(f"{label}: {measured.seconds:.1f} s, largest process {measured.megabytes:.0f} MB")
        total += measured.seconds
    return total


for size in (100, 1000, 10_000):
    side_by_side(size)
with tempfile.TemporaryDirectory() as scratch:
    ours, theirs = Path(scratch) / "ours", Path(scratch) / "theirs"
    ours.mkdir()
    large_study(ours)
    shutil.copytree(ours, theirs)
    seconds = timed(ours)
    for other in sys.argv[1:]:
        theirs_seconds = timed(theirs, checkout=Path(other).resolve())
        print(f"{theirs_seconds / seconds:.2f} times faster than {other}")
        for name in ("reliability.csv", "coder_pairs.csv", "leave_one_out.csv", "dataframe.csv"):
            assert filecmp.cmp(ours / "results" / name, theirs / "results" / name, False), name
