"""`intercoder improve`: how often it finds a rule or mistakes luck for one, and with a real model.

python benchmarks/improve.py simulated [SEEDS]
python benchmarks/improve.py babe|ecosent FOLDER [MODEL [PROPOSER]]
"""

import contextlib
import io
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

import pandas as pd

from intercoder.cli.improve import improve
from intercoder.cli.sample import sample
from support.improving import follows_rule, gains, makes_noise
from support.study import SHARED, Study
from support.workflow import code_texts

QUESTIONS = {
    "babe": {
        "id": "bias",
        "name": "Bias",
        "description": "Is the wording of this news sentence biased?",
        "options": [
            {"id": "non_biased", "name": "neutral", "description": "It uses neutral words."},
            {"id": "biased", "name": "biased", "description": "It uses slanted or loaded words."},
        ],
    },
    "ecosent": {
        "id": "tone",
        "name": "Tone",
        "type": "ordinal",
        "description": "What is the tone of this headline about the economy?",
        "options": [
            {"id": "negative", "description": "Bad news for the economy."},
            {"id": "neutral", "description": "Neither good nor bad news."},
            {"id": "positive", "description": "Good news for the economy."},
        ],
    },
}


def simulated(seeds=40):
    """Each wording errs on a tenth of the texts at random. A missing rule costs a quarter more."""
    cases = [("noise", makes_noise, 100)]
    cases += [("missing rule", follows_rule, size) for size in (40, 100, 200)]
    for name, model, size in cases:
        with contextlib.redirect_stdout(io.StringIO()):
            found = sum(gains(model, seed, size, noise=0.1) for seed in range(int(seeds)))
        print(f"{name}, pilot of {size}: a gain in {found} of {seeds} searches", flush=True)


def real(data, folder, model="google/flan-t5-base", proposer=None):
    """On 160 texts drawn at random, half of them the pilot. A gain is then put to the test part."""
    source, study = SHARED / data, Study(folder)
    texts = pd.read_csv(source / "texts.csv", dtype=str).sample(160, random_state=1)
    ratings = pd.read_csv(source / "ratings_long.csv", dtype=str)
    question = QUESTIONS[data]
    kept = ratings["text_id"].isin(texts["id"]) & (ratings["question_id"] == question["id"])
    study.write("texts.csv", texts.to_csv(index=False))
    study.write("ratings.csv", ratings[kept].to_csv(index=False))
    study.write("codebook.yaml", {"questions": [question]})
    run = {"provider": "local", "model": model}
    runs = {"small": run, "writer": run | {"model": proposer or model}}
    study.configure(texts="texts.csv", ratings="ratings.csv", codebook="codebook.yaml", runs=runs)
    with contextlib.chdir(study.folder):
        sample(size=len(texts), coders=["1"], pilot="50%")
        improve("small", proposer="writer")
    if (study.folder / "codebook_improved.yaml").exists():
        runs = {"small": run, "improved": run | {"codebook": "codebook_improved.yaml"}}
        code_texts(study.configure(split="test", runs=runs), "reliability")
        for row in study.rows("ranking.csv", question_id=question["id"]):
            print(f"On the test part, {row['run']} has an alpha of {float(row['value']):.2f}.")


if __name__ == "__main__":
    simulated(*sys.argv[2:]) if sys.argv[1] == "simulated" else real(*sys.argv[1:])
