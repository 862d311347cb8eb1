"""How well an embedded model agrees with the human coders of ecosent and BABE.

python benchmarks/embedded_agreement.py DATA WORK [MODEL]
"""

import csv
import json
import subprocess
import sys
from pathlib import Path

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


def main(data: Path, work: Path, model: str) -> None:
    for name, questions in CODEBOOKS.items():
        folder = work / name
        folder.mkdir(parents=True, exist_ok=True)
        run = {"provider": "local", "model": model}
        config = {
            "texts": str(data / name / "texts.csv"),
            "ratings": str(data / name / "ratings_long.csv"),
            "codebook": "codebook.json",
            "runs": {"calibrated": run, "raw": run | {"calibrate": False}},
        }
        (folder / "codebook.json").write_text(json.dumps({"questions": questions}))
        (folder / "config.json").write_text(json.dumps(config))
        subprocess.run(
            [sys.executable, "-m", "intercoder", "run", "config.json", "--log", "ERROR"],
            cwd=folder,
            check=True,
        )
        with (folder / "results/reliability.csv").open(encoding="utf-8") as file:
            for row in csv.DictReader(file):
                is_headline = row["comparison"] in (
                    "humans",
                    "model_vs_humans",
                    "model_vs_majority",
                )
                if (
                    is_headline
                    and row["metric"] == "krippendorff_alpha"
                    and row["question_id"]
                    and not row["option_id"]
                ):
                    print(
                        name,
                        *(
                            row[key]
                            for key in (
                                "question_id",
                                "run",
                                "comparison",
                                "value",
                                "ci_low",
                                "ci_high",
                                "n_units",
                            )
                        ),
                    )


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]), (*sys.argv, "google/flan-t5-base")[3])
