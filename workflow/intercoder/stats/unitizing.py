"""Agreement on where passages lie: unitizing alpha (Krippendorff, 2004), and matches."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from intercoder.stats.resampling import Estimate, Floats, Ints, Resamples, ratio

# One coder's spans of one option in one text: (start, end), in order and without overlaps.
Marks = Sequence[tuple[int, int]]

CRITERIA = ("exact", "overlap", "characters")
_RESAMPLES_AT_ONCE = 128


class Continuum(NamedTuple):
    """A text as two or more coders marked it. Whoever did not read it is left out."""

    # Its row among the texts that are resampled.
    text: int
    length: int
    coders: Sequence[Marks]


class Disagreement(NamedTuple):
    """On the sample and on each resample."""

    observed: Floats
    expected: Floats
    # How many independent passages one coder marked.
    cases: float


def disagreement(continua: Sequence[Continuum], resamples: Resamples) -> Disagreement:
    """For one option, with the texts laid end to end and each gap ending at its text's border.

    A text with m readers counts with 1 / (m - 1), as a unit does in the other alphas. Where
    everybody read everything, that is Krippendorff's formula.
    """
    texts = len(resamples.weights)
    of_span, spans, of_gap, gaps = _sections(continua)
    per_text = _tally(
        [one.text for one in continua],
        [(one.length, one.length * len(one.coders), _squared_differences(one)) for one in continua],
        (3, texts),
    )
    lengths, kind = np.unique(spans, return_inverse=True)
    # Each gap is filed under the longest span that fits in it.
    longest = lengths.searchsorted(gaps, side="right") - 1
    fits, shape = longest >= 0, (len(lengths), texts)
    span_counts = sparse.csr_array((np.ones(len(spans)), (kind, of_span)), shape)
    gap_counts = sparse.csr_array((np.ones(fits.sum()), (longest[fits], of_gap[fits])), shape)
    gap_lengths = sparse.csr_array((gaps[fits], (longest[fits], of_gap[fits])), shape)

    observed, expected = [], []
    for weights in resamples.blocks(_RESAMPLES_AT_ONCE):
        length, read, differences = per_text @ weights
        counts, room, fitting = (
            np.asarray(one @ weights) for one in (span_counts, gap_lengths, gap_counts)
        )
        places = _from_the_end(room) - (lengths[:, None] - 1) * _from_the_end(fitting)
        shifted = (2 * lengths**3 - 3 * lengths**2 + lengths) / 3
        by_chance = (counts.sum(axis=0) - 1) * (shifted @ counts) + lengths**2 @ (counts * places)
        pairs = read * (read - 1) - (lengths * (lengths - 1)) @ counts
        observed.append(ratio(differences, read * length))
        expected.append(ratio(2 * by_chance, length * pairs))
    # A case is a passage, less so where few texts hold most of them.
    passages = sum(sum(map(len, one.coders)) / len(one.coders) for one in continua)
    cases = resamples.effective(of_span)
    cases = max(cases, cases * passages / max(1, len(set(of_span.tolist()))))
    return Disagreement(np.concatenate(observed), np.concatenate(expected), cases)


def unitizing_alpha(options: Sequence[Disagreement], reason: str = "") -> Estimate:
    """Of one option, or of several together."""
    observed, expected = np.sum([one[:2] for one in options], axis=0)
    cases = max(one.cases for one in options)
    # Both shrink as the corpus grows, so only a true zero leaves alpha undefined.
    return Estimate(1 - observed / np.where(expected > 0, expected, np.nan), reason, cases)


def matches(found: Marks, reference: Marks) -> list[tuple[int, int, int]]:
    """For each of the CRITERIA: how much matches, how much was found, and how much there is.

    By overlap, a span matches at most one other, so one long span cannot find several.
    """
    exact = overlap = shared = 0
    last_matched = (-1, -1)
    for one, other in _overlaps(found, reference):
        (start, end), (other_start, other_end) = found[one], reference[other]
        exact += (start, end) == (other_start, other_end)
        shared += min(end, other_end) - max(start, other_start)
        if one != last_matched[0] and other != last_matched[1]:
            overlap, last_matched = overlap + 1, (one, other)
    sizes = len(found), len(reference)
    return [(exact, *sizes), (overlap, *sizes), (shared, covered(found), covered(reference))]


def covered(marks: Marks) -> int:
    return sum(end - start for start, end in marks)


def match_counts(pairs: Sequence[Continuum], resamples: Resamples) -> Floats:
    """The sums of `matches`, as criteria × 3 × resamples. In a pair, the reference is second."""
    marked = [pair for pair in pairs if any(pair.coders)]
    counts = [matches(*pair.coders) for pair in marked]
    shape = (3 * len(CRITERIA), len(resamples.weights))
    per_text = _tally([pair.text for pair in marked], counts, shape)
    totals = np.hstack([per_text @ weights for weights in resamples.blocks(_RESAMPLES_AT_ONCE)])
    return totals.reshape(len(CRITERIA), 3, -1)


def accuracy(counts: Floats, cases: float = np.inf) -> dict[str, Estimate]:
    """Precision, recall and F1 by each criterion, from `match_counts` or a sum of such."""
    figures: dict[str, Estimate] = {}
    for criterion, (hits, found, there) in zip(CRITERIA, counts, strict=True):
        figures |= {
            f"precision_{criterion}": Estimate(
                ratio(hits, found), "the model marked nothing", cases
            ),
            f"recall_{criterion}": Estimate(ratio(hits, there), "the coders marked nothing", cases),
            f"f1_{criterion}": Estimate(
                ratio(2 * hits, found + there), "nobody marked anything", cases
            ),
        }
    return figures


def _overlaps(first: Marks, second: Marks) -> Iterator[tuple[int, int]]:
    """The positions of every two spans that share a character, in the order of the text."""
    one = other = 0
    while one < len(first) and other < len(second):
        (start, end), (other_start, other_end) = first[one], second[other]
        if start < other_end and other_start < end:
            yield one, other
        if end <= other_end:
            one += 1
        else:
            other += 1


def _squared_differences(continuum: Continuum) -> float:
    """The sum of δ² over ordered pairs of coders, divided by m - 1."""
    total = 0
    for first, second in itertools.combinations(continuum.coders, 2):
        # A span that overlaps none of the other coder's lies wholly inside a gap.
        alone, other_alone = list(first), list(second)
        for one, other in _overlaps(first, second):
            (start, end), (other_start, other_end) = first[one], second[other]
            total += (start - other_start) ** 2 + (end - other_end) ** 2
            alone[one] = other_alone[other] = (0, 0)
        total += sum((end - start) ** 2 for start, end in alone + other_alone)
    return 2 * total / (len(continuum.coders) - 1)


def _sections(continua: Iterable[Continuum]) -> tuple[Ints, Floats, Ints, Floats]:
    """The text and the length of every span, and of every gap."""
    of_span, spans, of_gap, gaps = [], [], [], []
    for text, length, coders in continua:
        for marks in coders:
            position = 0
            for start, end in marks:
                spans.append(end - start)
                gaps.append(start - position)
                position = end
            gaps.append(length - position)
            of_span += [text] * len(marks)
            of_gap += [text] * (len(marks) + 1)
    return (
        np.array(of_span, dtype=np.int64),
        np.array(spans, dtype=np.float64),
        np.array(of_gap, dtype=np.int64),
        np.array(gaps, dtype=np.float64),
    )


def _tally(texts: Sequence[int], rows: ArrayLike, shape: tuple[int, int]) -> Floats:
    """Quantities × texts: the sums of the rows that belong to each text."""
    totals = np.zeros(shape[::-1])
    np.add.at(totals, np.array(texts, dtype=np.int64), np.reshape(rows, (len(texts), shape[0])))
    return totals.T


def _from_the_end(rows: Floats) -> Floats:
    return np.cumsum(rows[::-1], axis=0)[::-1]
