"""Scores 2,000 English pairs all at once, and one pair at a time, with the same loaded models.

python benchmarks/open_answers_speed.py DATA/free_text

Both use one thread and no store. Times are CPU seconds, which other programs disturb less.
"""

import sys
import time
from pathlib import Path

import torch

from intercoder.similarity.answer_table import read_answer_table
from intercoder.similarity.grading import Grading, Item
from intercoder.similarity.scorers import PublishedScorer
from intercoder.study.similarity_config import OpenAnswers

PAIRS = 2000


def main(data):
    torch.set_num_threads(1)
    sts = read_answer_table(Path(data) / "stsb_en.csv", ["sentence1"], "sentence2", "utf-8").items
    nq = read_answer_table(Path(data) / "nq301_human.csv", [], "candidate", "utf-8").items
    # The two sets have 1,990 rows, so a few come again with their second reference.
    items = sts + [
        Item([one.references[n]], one.candidate)
        for n in (0, 1)
        for one in nq
        if len(one.references) > n
    ]
    items = items[:PAIRS]
    scorer = PublishedScorer.of(OpenAnswers(language="en"))

    def timed(batches):
        start = time.process_time()
        rows = [row for batch in batches for row in Grading(batch, scorer.components).rows(scorer)]
        return time.process_time() - start, [row[0] for row in rows]

    timed([[Item(["Load the models."], "Warm them up.")]])
    distinct = {text for item in items for text in (*item.references, item.candidate)}
    print(f"{len(items):,} pairs, {len(distinct):,} distinct texts", flush=True)
    together, scores = timed([items])
    print(f"all at once: {together:.1f} s", flush=True)
    singly, single_scores = timed([item] for item in items)
    print(f"one pair at a time: {singly:.1f} s, {singly / together:.1f} times as long")
    apart = max(abs(a - b) for a, b in zip(scores, single_scores, strict=True))
    print(f"largest difference between the scores: {apart:.4f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
