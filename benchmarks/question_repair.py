"""How many of QuAIL's flagged questions each way of repair fixes.

    python benchmarks/question_repair.py QUAIL_FOLDER WORK_FOLDER WRITER_URL WRITER REPAIR ROUNDS

WRITER is a chat model at WRITER_URL, such as llama.cpp's server. flan-t5-base is the blind model
and the judge, and flan-t5-small the held-out one. Responses stay in WORK_FOLDER for a second run.
"""

import csv
import json
import subprocess
import sys
from collections import Counter
from pathlib import Path

import yaml
from question_sets import FLAN_CHARACTERS

QUESTIONS = 30
# About half of the questions on a passage are flagged.
PASSAGES = 4
BASE, SMALL = ({"provider": "local", "model": f"google/flan-t5-{n}"} for n in ("base", "small"))


def run(work, name, questions, **settings):
    """The rows of the study's tables, by name."""
    (work / f"{name}.jsonl").write_text("".join(f"{json.dumps(one)}\n" for one in questions))
    settings |= {"questions": f"{name}.jsonl", "blind": BASE}
    config = {"question_set": settings, "results": name, "cache": "responses"}
    (work / f"{name}.yaml").write_text(yaml.safe_dump(config), "utf-8")
    last = "refine_questions" if "writer" in settings else "audit_questions"
    command = [sys.executable, "-m", "intercoder", "run", f"{name}.yaml", "--until", last]
    subprocess.run([*command, "--cores", "1"], cwd=work, check=True)
    return {
        path.stem: list(csv.DictReader(path.read_text("utf-8-sig").splitlines(keepends=True)))
        for path in (work / name / "question_set").glob("*.csv")
    }


def flagged_questions(data, work):
    """Those on the shortest passages, which lose least when they are cut for the judge."""
    rows = list(map(json.loads, (data / "quail_news.jsonl").read_text("utf-8").splitlines()))
    texts = sorted({row["text"] for row in rows}, key=len)[:PASSAGES]
    rows = [row | {"text": row["text"][:FLAN_CHARACTERS]} for row in rows if row["text"] in texts]
    audit = run(work, "audit", rows)["audit"]
    flagged = {row["id"] for row in audit if row["degenerate"] in ("1", "True", "true")}
    assert len(flagged) >= QUESTIONS, f"only {len(flagged)} questions are flagged"
    # The passages take turns, so that each gives about as many.
    turns = sorted(flagged, key=lambda id_: (int(id_.rpartition("_")[2]), id_))[:QUESTIONS]
    return [row for row in rows if row["id"] in turns]


def main(data, folder, url, model, repair, rounds):
    work = Path(folder)
    work.mkdir(parents=True, exist_ok=True)
    questions = flagged_questions(Path(data), work)
    params = {"temperature": 0.7, "seed": 1, "max_tokens": 250}
    writer = {"model": model, "base_url": url, "params": params, "concurrency": 1, "timeout": 3600}
    roles = {"writer": writer | {"reask": 0}, "judge": BASE, "held_out_blind": SMALL}
    # Which questions are hard is not asked here, so the quickest model reads for that.
    tables = run(work, repair, questions, repair=repair, rounds=int(rounds), readers=SMALL, **roles)
    for number in range(1, int(rounds) + 1):
        own = (row for row in tables["versions"] if row["version"] == str(number))
        print(f"round {number}: {dict(Counter(row['outcome'] for row in own))}")
    print(tables["refinement"][0])


if __name__ == "__main__":
    main(*sys.argv[1:])
