"""The files that Discourseer writes about the human coders alone."""

from pathlib import Path
from typing import Any

from intercoder.files import write_csv, write_json, write_text

ALPHA = "krippendorff_alpha"
THRESHOLDS = (0.6, 0.8)


def write_human_results(folder: Path, results: dict[str, Any], order: list[str]) -> None:
    """`results` is the content of irr_results.json; `order` lists the questions' ids."""
    questions = {id: results["questions"][id] for id in order if id in results["questions"]}
    alphas = {id: one["irr_result"][ALPHA]["without_model"] for id, one in questions.items()}
    write_csv(folder / f"irr_results_{ALPHA}_questions.csv", ["question_id", ALPHA], alphas.items())
    write_csv(
        folder / f"irr_results_{ALPHA}_options.csv",
        ["question_id", "option_id", ALPHA],
        (
            (id, option, figures[ALPHA]["without_model"])
            for id, one in questions.items()
            for option, figures in one["options"].items()
        ),
    )
    for threshold in THRESHOLDS:
        acceptable = {
            id: alpha for id, alpha in alphas.items() if alpha is not None and alpha >= threshold
        }
        name = f"acceptable_questions_{ALPHA}_{threshold}"
        write_json(folder / f"{name}.json", acceptable)
        write_text(folder / f"{name}.txt", " ".join(acceptable) + "\n")
