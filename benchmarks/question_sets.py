"""Runs the question-set workflow on QuAIL's news passages with local models.

    python benchmarks/question_sets.py QUAIL_FOLDER WORK_FOLDER audit|generate [SNAKEMAKE FLAGS]

`audit` audits QuAIL's own questions and ranks models on them. `generate` writes and refines new
questions on the openings of a few passages. Responses stay in WORK_FOLDER for a second run.
"""

import csv
import json
import resource
import subprocess
import sys
from pathlib import Path

import yaml

PASSAGES = 3
# Flan-T5 reads 512 tokens.
FLAN_CHARACTERS = 1700
OPENING_CHARACTERS = 1300


def local(model: str, **more: object) -> dict[str, object]:
    return {"provider": "local", "model": model, "params": {"dtype": "bfloat16"}, **more}


def audit(questions: Path, work: Path) -> dict[str, object]:
    runs = {
        "flan-t5-base": local("google/flan-t5-base", max_text_chars=FLAN_CHARACTERS),
        "flan-t5-small": local("google/flan-t5-small", max_text_chars=FLAN_CHARACTERS),
    }
    blind = local("google/flan-t5-base")
    return {"question_set": {"questions": str(questions), "blind": blind, "runs": runs}}


def opening(text: str) -> str:
    """Whole paragraphs, few enough for the judge to read them with a question."""
    return text[:OPENING_CHARACTERS].rpartition("\n")[0].strip()


def generate(questions: Path, work: Path) -> dict[str, object]:
    rows = map(json.loads, questions.read_text("utf-8").splitlines())
    texts = sorted({(row["text_id"], opening(row["text"])) for row in rows})
    with (work / "passages.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("id", "text"), *texts[:PASSAGES]])
    return {
        "texts": "passages.csv",
        "question_set": {
            "writer": local("HuggingFaceTB/SmolLM2-1.7B-Instruct", batch_size=9),
            "templates_per_text": 3,
            "questions_per_text": 3,
            "rounds": 3,
            "blind": local("google/flan-t5-base"),
            "judge": local("google/flan-t5-base"),
            "held_out_blind": local("google/flan-t5-small"),
        },
    }


def main() -> None:
    data, folder, study, *flags = sys.argv[1:]
    work = Path(folder)
    work.mkdir(parents=True, exist_ok=True)
    questions = Path(data).resolve() / "quail_news.jsonl"
    config = {"audit": audit, "generate": generate}[study](questions, work)
    config |= {"results": study, "cache": "responses"}
    (work / f"{study}.yaml").write_text(yaml.safe_dump(config, sort_keys=False), "utf-8")
    command = [sys.executable, "-m", "intercoder", "run", f"{study}.yaml", *flags]
    subprocess.run(command, cwd=work, check=True)
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(f"CPU time: {used.ru_utime + used.ru_stime:.0f} s")


if __name__ == "__main__":
    main()
