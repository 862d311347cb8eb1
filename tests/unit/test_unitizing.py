import itertools
import random

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

from intercoder.stats.resampling import Resamples
from intercoder.stats.unitizing import (
    Continuum,
    accuracy,
    disagreement,
    match_counts,
    matches,
    unitizing_alpha,
)

# Krippendorff (2004), Content Analysis, p. 254, moved to start at 0.
BOOK_C = [[(75, 145), (220, 250)], [(70, 150), (205, 225), (250, 270)]]
BOOK_K = [[(30, 90), (150, 200)]] * 2


def of_texts(texts, resamples=None):
    continua = [Continuum(number, *text) for number, text in enumerate(texts)]
    return disagreement(continua, resamples or Resamples(len(texts)))


def random_marks(rng, length):
    borders = sorted(rng.choices(range(length + 1), k=2 * rng.randrange(4)))
    return [pair for pair in zip(borders[::2], borders[1::2], strict=True) if pair[0] < pair[1]]


def random_texts(rng, coders):
    lengths = [rng.randint(5, 60) for _ in range(rng.randint(1, 5))]
    return [
        (n, [random_marks(rng, n) for _ in range(coders or rng.randint(2, 4))]) for n in lengths
    ]


def by_the_book(texts, m):
    """Krippendorff's sums, section by section."""
    coders, offset = [[] for _ in range(m)], 0
    for length, marked in texts:
        for sections, marks in zip(coders, marked, strict=True):
            borders = [0, *itertools.chain(*marks), length]
            for number, (start, end) in enumerate(itertools.pairwise(borders)):
                sections.append((offset + start, offset + end, number % 2 == 1))
        offset += length

    def delta(one, other):
        if one[2] and other[2] and one[0] < other[1] and other[0] < one[1]:
            return (one[0] - other[0]) ** 2 + (one[1] - other[1]) ** 2
        span, gap = (one, other) if one[2] else (other, one)
        is_inside = span[2] and not gap[2] and gap[0] <= span[0] and span[1] <= gap[1]
        return (span[1] - span[0]) ** 2 * is_inside

    pairs = itertools.permutations(coders, 2)
    observed = sum(delta(a, b) for first, second in pairs for a in first for b in second)
    spans = [end - start for one in coders for start, end, is_span in one if is_span]
    gaps = [end - start for one in coders for start, end, is_span in one if not is_span]
    expected = sum(
        (len(spans) - 1) * (2 * n**3 - 3 * n**2 + n) / 3
        + n**2 * sum(gap - n + 1 for gap in gaps if gap >= n)
        for n in spans
    )
    places = m * offset * (m * offset - 1) - sum(n * (n - 1) for n in spans)
    return observed / (m * (m - 1) * offset**2), 2 / offset * expected / places


def test_krippendorffs_published_example():
    c, k = of_texts([(300, BOOK_C)]), of_texts([(300, BOOK_K)])
    assert np.ravel([c[:2], k[:2]]) == pytest.approx([0.0144, 0.0532, 0, 0.0490], abs=5e-5)
    assert unitizing_alpha([c]).value == pytest.approx(0.7286, abs=5e-5)
    assert unitizing_alpha([k]).value == 1
    assert unitizing_alpha([c, k]).value == pytest.approx(0.859, abs=5e-4)


def test_many_texts_follow_the_formula_in_any_order():
    rng = random.Random(1)
    for _ in range(60):
        coders = rng.randint(2, 4)
        texts = random_texts(rng, coders)
        assert np.ravel(of_texts(texts)[:2]) == pytest.approx(by_the_book(texts, coders))
        assert np.ravel(of_texts(texts[::-1])[:2]) == pytest.approx(by_the_book(texts, coders))


def test_a_resample_is_the_texts_drawn_into_it():
    rng = random.Random(2)
    for seed in range(10):
        texts = random_texts(rng, coders=None)
        resamples = Resamples(len(texts), 200, seed)
        found = np.array(of_texts(texts, resamples)[:2])
        for column in (1, 127, 128, 200):
            times = resamples.draws[:, column]
            drawn = [text for text, n in zip(texts, times, strict=True) for _ in range(n)]
            assert found[:, column] == pytest.approx(np.ravel(of_texts(drawn)[:2]))


def test_coders_who_mark_at_random_reach_zero_however_many_read_a_text():
    rng = random.Random(3)

    def marks():
        return [(start, start + 20) for start in sorted(rng.sample(range(0, 4980, 20), 10))]

    texts = [(5000, [marks() for _ in range(rng.choice([2, 5]))]) for _ in range(150)]
    assert unitizing_alpha([of_texts(texts)]).value == pytest.approx(0, abs=0.04)


def test_alpha_is_defined_for_one_short_span_in_a_vast_corpus_but_not_for_none():
    assert unitizing_alpha([of_texts([(10**8, [[(5, 8)], [(5, 8)]])])]).value == 1
    assert unitizing_alpha([of_texts([(100, [[], []])])]).value is None
    assert unitizing_alpha([disagreement([], Resamples(3, 5))]).value is None


def test_precision_and_recall_by_each_criterion():
    found, reference = [(0, 10), (20, 60), (90, 95)], [(0, 10), (25, 30), (40, 50), (70, 80)]
    figures = accuracy(match_counts([Continuum(0, 100, [found, reference])], Resamples(1)))
    assert {metric: estimate.value for metric, estimate in figures.items()} == pytest.approx(
        {"precision_exact": 1 / 3, "recall_exact": 1 / 4, "f1_exact": 2 / 7}
        | {"precision_overlap": 2 / 3, "recall_overlap": 2 / 4, "f1_overlap": 4 / 7}
        | {"precision_characters": 25 / 55, "recall_characters": 25 / 35, "f1_characters": 50 / 90}
    )


def test_overlapping_spans_are_paired_off_as_well_as_they_can_be():
    rng = random.Random(4)
    for _ in range(300):
        first, second = random_marks(rng, 30), random_marks(rng, 30)
        touch = np.array([a < d and c < b for a, b in first for c, d in second], dtype=int)
        touch = touch.reshape(len(first), len(second))
        assert matches(first, second)[1][0] == touch[linear_sum_assignment(-touch)].sum()
