"""Unitizing alpha: its speed, and its level by chance.

python benchmarks/passages.py
"""

import random
import sys
import time

import pandas as pd

from intercoder.analysis.codings import COLUMNS, build_codings
from intercoder.analysis.evaluation import evaluate
from intercoder.stats.resampling import Resamples
from intercoder.stats.unitizing import Continuum, disagreement, unitizing_alpha
from intercoder.study.codebook import Question
from intercoder.study.passages import Passages, Span

MOST_SECONDS = 10
rng = random.Random(1)


def true_places(length, count):
    starts = sorted(rng.sample(range(0, length, 400), count))
    return [(start + 40, start + 40 + rng.randint(70, 320)) for start in starts]


def as_coded(places, kept=1.0):
    """Each border strays by up to 30 characters."""
    return [
        (start + rng.randint(-30, 30), end + rng.randint(-30, 30))
        for start, end in places
        if rng.random() < kept
    ]


def speed(texts=1000, spans=20, length=12_000):
    question = Question(id="q", type="span", options=list("abcde"))
    rows = {rater: [] for rater in ("anna", "ben", "cem", "0")}
    for text in range(texts):
        places = true_places(length, spans)
        options = rng.choices(question.option_ids, k=spans)
        for rater, own in rows.items():
            marked = [Span(*at, one) for at, one in zip(as_coded(places), options, strict=True)]
            own.append((str(text), "q", rater, "ok", Passages(marked, length).cell))
    model = pd.DataFrame(rows.pop("0"), columns=COLUMNS)
    humans = pd.DataFrame([row for own in rows.values() for row in own], columns=COLUMNS)

    started = time.process_time()
    ids = list(map(str, range(texts)))
    study = evaluate(build_codings([question], ids, list(rows), humans, humans[:0], {"m": model}))
    figures = list(study.reliability().rows)
    seconds = time.process_time() - started
    list(study.alt_test().rows)
    print(
        f"{texts:,} texts, {spans} passages each from 3 coders and a model, 1,000 resamples: "
        f"{len(figures)} figures in {seconds:.1f} CPU-seconds; with the verdict, "
        f"{time.process_time() - started:.1f}"
    )
    return seconds


def alpha_of(continua, resamples=0):
    drawn = Resamples(len(continua), resamples, rng.randrange(10**6))
    return unitizing_alpha([disagreement(continua, drawn)])


def coded_corpus(texts, length=4000):
    truths = (true_places(length, rng.randrange(6)) for _ in range(texts))
    return [
        Continuum(number, length, [as_coded(places, kept=0.85) for _ in range(3)])
        for number, places in enumerate(truths)
    ]


def by_chance(length=1000):
    """Two coders each put one passage anywhere in every text."""
    for size in (10, 100, 250, 400):

        def anywhere(size=size):
            start = rng.randint(0, length - size)
            return [(start, start + size)]

        continua = [Continuum(text, length, [anywhere(), anywhere()]) for text in range(20_000)]
        print(f"random passages of {size / length:.0%} of a text: {alpha_of(continua).value:.2f}")


if __name__ == "__main__":
    seconds = speed()
    by_chance()
    sys.exit(seconds > MOST_SECONDS)
