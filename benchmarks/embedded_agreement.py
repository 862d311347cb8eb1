"""How well an embedded model agrees with the human coders of ecosent and BABE.

python benchmarks/embedded_agreement.py DATA WORK [MODEL] [--provider local] [--texts N] [--cores N]

Responses are cached in WORK, so a run on all texts goes on from one on the first N.
"""

import argparse
import csv
import json
import statistics
import subprocess
import sys
from pathlib import Path

EXAMPLE_MODEL = "MoritzLaurer/deberta-v3-base-zeroshot-v2.0"
SHOWN = ("question_id", "run", "comparison", "value", "ci_low", "ci_high", "n_units")
CODEBOOKS = {
    "ecosent": [
        {
            "id": "tone",
            "type": "ordinal",
            "description": "Is this economic news negative, neutral or positive?",
            "options": ["negative", "neutral", "positive"],
        }
    ],
    "babe": [
        {
            "id": "bias",
            "description": "Is the wording of this sentence neutral or biased?",
            "options": [{"id": "non_biased", "name": "neutral"}, "biased"],
        },
        {
            "id": "opinion",
            "type": "ordinal",
            "description": "Does this sentence state facts, opinion, or a mix of both?",
            "options": [
                {"id": "factual", "name": "facts"},
                {"id": "mixed", "name": "mix"},
                "opinion",
            ],
        },
    ],
}


def alphas(folder: Path) -> list[dict[str, str]]:
    with (folder / "results/reliability.csv").open(encoding="utf-8") as file:
        return [
            row
            for row in csv.DictReader(file)
            if row["comparison"] in ("humans", "model_vs_humans")
            if row["metric"] == "krippendorff_alpha" and row["question_id"] and not row["option_id"]
        ]


def main(
    data: Path, work: Path, model: str | None, provider: str | None, texts: int | None, cores: str
) -> None:
    provider = provider or ("local" if model else "entailment")
    run = {"provider": provider, "model": model or EXAMPLE_MODEL}
    runs = {"model": run} | ({"raw": run | {"calibrate": False}} if provider == "local" else {})
    rows = []
    for name, questions in CODEBOOKS.items():
        folder = work / name
        folder.mkdir(parents=True, exist_ok=True)
        config = {
            "texts": str(data.resolve() / name / "texts.csv"),
            "text_count": texts,
            "ratings": str(data.resolve() / name / "ratings_long.csv"),
            "codebook": "codebook.json",
            "runs": runs,
        }
        (folder / "codebook.json").write_text(json.dumps({"questions": questions}))
        (folder / "config.json").write_text(json.dumps(config))
        command = [
            "run",
            "config.json",
            "--log",
            "ERROR",
            "--cores",
            cores,
            "--until",
            "reliability",
        ]
        subprocess.run([sys.executable, "-m", "intercoder", *command], cwd=folder, check=True)
        for row in alphas(folder):
            print(name, *(row[key] for key in SHOWN), flush=True)
            rows.append(row)
    for name in runs:
        mean = statistics.mean(float(row["value"]) for row in rows if row["run"] == name)
        print(f"mean of {name}: {mean:.3f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("model", nargs="?")
    parser.add_argument("--provider")
    parser.add_argument("--texts", type=int)
    parser.add_argument("--cores", default="all")
    main(**vars(parser.parse_args()))
