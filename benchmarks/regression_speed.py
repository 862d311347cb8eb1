"""`intercoder.regress` with 10 terms on 1,000,000 units in 100,000 documents, 2,000 of them coded.

python benchmarks/regression_speed.py

The memory is the whole process's, with the dataframes that it is given.
"""

import resource
import time

import numpy as np
import pandas as pd
from scipy import special

import intercoder

UNITS, CODED = 1_000_000, 2000
random = np.random.default_rng(1)

texts = pd.DataFrame({f"x{number}": random.standard_normal(UNITS) for number in range(5)})
texts["outlet"] = pd.Categorical.from_codes(random.integers(5, size=UNITS), list("abcde"))
texts["text_id"], texts["article"] = np.arange(UNITS), np.arange(UNITS) // 10
real = random.random(UNITS) < special.expit(0.5 * texts.x0 - 0.3 * (texts.outlet == "b"))
# Errors that depend on the predictors give each coefficient a weight, and so a fit, of its own.
seen = real ^ (random.random(UNITS) < 0.02 + 0.05 * texts.outlet.cat.codes)
ratings = pd.concat(
    texts[["text_id"]][: len(answers)].assign(
        coder=coder, question_id="frame", option_id=answers.astype(int)
    )
    for coder, answers in (("anna", real[:CODED]), ("gpt", seen))
)
for family in ("logistic", "linear"):
    started = time.process_time()
    table = intercoder.regress(
        ratings,
        formula="frame_1 ~ x0 + x1 + x2 + x3 + x4 + outlet",
        family=family,
        models="gpt",
        texts=texts,
        document="article",
    )
    assert table.query("method == 'corrected'").estimate.notna().sum() == 10
    seconds = time.process_time() - started
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"{family}: {seconds:.1f} s of processor time, peak {megabytes:.0f} MB")
