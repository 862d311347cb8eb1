"""The entailment profile against the cosine, on human judgments that did not shape it.

    python benchmarks/open_answers_entailment.py DATA/free_text CACHE [--choose]

A checksum of the question (NQ301) or of the first English sentence (STS) puts each row in one of
two halves. `--choose` ranks weights on the first. The figures are those of the second.
"""

import itertools
import sys
import zlib
from pathlib import Path
from unittest import mock

import numpy as np
from open_answers_quality import SETS

from intercoder.similarity import scorers
from intercoder.similarity.answer_table import read_answer_table
from intercoder.similarity.entailment import Entailments
from intercoder.similarity.fitting import quality
from intercoder.similarity.grading import Grading
from intercoder.similarity.store import Store
from intercoder.study.similarity_config import OpenAnswers

RESAMPLES = 2000


class Judged:
    def __init__(self, data, store, name, language, reference, candidate, judgment, group):
        table, english = (
            read_answer_table(data / one, [reference], candidate, "utf-8")
            for one in (name, name.replace("_zh", "_en"))
        )
        self.name, self.language = name, language
        self.judgments = np.array(table.judgments(judgment))
        self.groups = np.array([zlib.crc32(one.encode()) for one in english.column(group, "group")])
        self.held_out = self.groups // 16 % 2 == 1
        scorer = self.scorer("entailment")
        judge = Entailments.of(scorer, store)
        self.grading = Grading(table.items, scorer.components, store, judge=judge)

    def scorer(self, profile):
        return scorers.scorer_for(OpenAnswers(language=self.language, profile=profile))

    def scores(self, profile):
        pairs = self.grading.pairs
        is_cosine = profile == "cosine"
        return self.grading.top(pairs.semantic if is_cosine else self.scorer(profile).score(pairs))

    def quality(self, scores, rows):
        return quality(self.judgments[rows], scores[rows])

    def leads(self):
        """Over the cosine, in each resample of the held-out groups. Both see the same rows."""
        members = [np.flatnonzero(self.groups == one) for one in set(self.groups[self.held_out])]
        members.sort(key=min)
        own, cosine = self.scores("entailment"), self.scores("cosine")
        draws = np.random.default_rng(1).integers(len(members), size=(RESAMPLES, len(members)))
        for drawn in draws:
            rows = np.concatenate([members[number] for number in drawn])
            yield self.quality(own, rows) - self.quality(cosine, rows)


def choose(sets):
    found = []
    for overlap, entailment, contradiction in itertools.product(range(5), range(1, 6), range(6)):
        tenths = {
            "semantic": 10 - overlap - entailment,
            "overlap": overlap,
            "entailment": entailment,
        }
        weights = {name: value / 10 for name, value in tenths.items()}
        with mock.patch.multiple(
            scorers, ENTAILMENT_WEIGHTS=weights, CONTRADICTION_WEIGHT=contradiction / 10
        ):
            own = [one.quality(one.scores("entailment"), ~one.held_out) for one in sets]
        found.append((round(float(np.mean(own)), 4), own, f"{weights}, {contradiction / 10}"))
    print("cosine", [one.quality(one.scores("cosine"), ~one.held_out) for one in sets])
    for line in sorted(found, reverse=True)[:5]:
        print(*line)


def main(data, cache, *flags):
    sets = [Judged(Path(data), Store(Path(cache)), *one) for one in SETS]
    if "--choose" in flags:
        choose(sets)
        return
    for one in sets:
        print(f"{one.name}, {one.held_out.sum()} held-out rows")
        for profile in ("cosine", "published", "standard", "entailment"):
            print(f"  {profile}: {one.quality(one.scores(profile), one.held_out)}")
        leads = np.array(list(one.leads()))
        p = 2 * (min((leads <= 0).sum(), (leads >= 0).sum()) + 1) / (RESAMPLES + 1)
        print(
            f"  entailment minus cosine: {np.percentile(leads, [2.5, 97.5]).round(3)}, p = {p:.3f}"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
