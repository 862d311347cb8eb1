"""`intercoder improve`: how often it finds a rule or mistakes luck for one, and with a real model.

python benchmarks/improve.py simulated
python benchmarks/improve.py babe|ecosent FOLDER [MODEL]
"""

import contextlib
import io
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from intercoder.cli.sample import sample
from intercoder.steps.improve import Wishes, improve_codebook
from intercoder.study.config import read_config
from support.improving import follows_rule, gains, makes_noise
from support.study import SHARED, Study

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


def simulated(seeds=200):
    """A model that errs on a tenth of the texts at random, and one that also lacks a rule."""
    for name, model, size in (
        ("noise", makes_noise, 100),
        *(("missing rule", follows_rule, size) for size in (40, 100, 200)),
    ):
        with contextlib.redirect_stdout(io.StringIO()):
            found = sum(gains(model, seed, size, noise=0.1) for seed in range(seeds))
        print(f"{name}, pilot of {size}: a gain in {found} of {seeds} searches")


def real(data, folder, model="google/flan-t5-base"):
    source, study = SHARED / data, Study(folder)
    questions = [QUESTIONS[data]]
    questions += [{"id": "opinion", "options": ["factual", "mixed", "opinion"]}] * (data == "babe")
    study.write("codebook.yaml", {"questions": questions})
    study.configure(
        texts=str(source / "texts.csv"),
        ratings=str(source / "ratings_long.csv"),
        codebook="codebook.yaml",
        questions=[questions[0]["id"]],
        runs={"small": {"provider": "local", "model": model}},
    )
    with contextlib.chdir(study.folder):
        sample(size=160, coders=["1"], pilot="50%")
        improve_codebook(read_config(Path("config/config.yaml")), Wishes("small"))


if __name__ == "__main__":
    simulated() if sys.argv[1] == "simulated" else real(*sys.argv[1:])
