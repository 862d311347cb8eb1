"""Studies made up after the files that researchers keep. Alphas are the krippendorff package's."""

import json
import shutil
from pathlib import Path

import pytest

from intercoder.analysis.evaluation import evaluate
from intercoder.cli.check import check
from intercoder.errors import UserError
from intercoder.steps.load_codings import read_codings
from intercoder.steps.prepare import prepare
from intercoder.steps.staging import scratch_stage
from intercoder.study.config import read_config
from intercoder.study.study import Study as Loaded
from support.study import CODEBOOK, ROOT, Study

CASES = ROOT / "tests/data/rating_cases"
CONFIG = Path("config/config.yaml")


def staged_codings():
    with scratch_stage() as stage:
        plan = prepare(read_config(CONFIG), stage)
        return read_codings(Loaded.model_validate(plan.study), stage.files, {})


@pytest.mark.parametrize("case", sorted(path.parent.name for path in CASES.glob("*/config")))
def test_a_case_gives_its_alphas(case, monkeypatch):
    monkeypatch.chdir(CASES / case)
    ((kind, expected),) = json.loads(Path("expected.json").read_text()).items()
    found = {
        row["option_id"] or row["question_id"]: row["value"]
        for row in evaluate(staged_codings(), 0, 1).reliability().rows
        if row["metric"] == "krippendorff_alpha" and row["question_id"]
        if bool(row["option_id"]) == (kind == "option_alpha")
    }
    assert found == pytest.approx(expected, abs=1e-6)


def test_check_says_how_each_file_was_read(in_tmp, capsys):
    shutil.copytree(CASES / "row_numbers_as_ids", in_tmp, dirs_exist_ok=True)
    check()
    printed = capsys.readouterr().out
    for coder in ("anna", "ben"):
        assert (
            f'  ratings/{coder}.csv: layout wide, ids from "post_id"\n'
            f"    10 answers on 10 texts; 1 coder: {coder}; 1 question: tone\n"
        ) in printed


def test_a_file_that_gives_nothing_is_an_error_beside_a_sealed_part_too(in_tmp):
    study = Study(in_tmp).configure(texts="texts.csv", codebook="c.yaml", ratings="r", sample="s")
    study.write("c.yaml", CODEBOOK)
    study.write("texts.csv", "id,text\na,One.\nb,Two.\n")
    drawn = [{"id": "a", "stratum": 0, "part": "pilot"}, {"id": "b", "stratum": 0, "part": "test"}]
    strata = [{"value": "", "texts": ["a", "b"]}]
    sample = {"seed": 1, "is_split": True, "texts": drawn, "strata": strata}
    study.write("s/sample.json", json.dumps(sample))
    study.write("r/anna.csv", "id,tone\na,neg\nb,a slip that stays sealed\n")
    study.write("r/ben.csv", "id,tone\nb,pos\n")
    assert list(staged_codings().coders) == ["anna"]
    study.write("r/cara.csv", "id,tone\na,\nb,\n")
    with pytest.raises(UserError, match=r"^r/cara\.csv: no rating could be read from it[^\n]*$"):
        staged_codings()


def test_ratings_of_texts_without_ids_stay_with_their_words(in_tmp):
    study = Study(in_tmp).configure(texts="texts.csv", codebook="c.yaml", ratings="anna.csv")
    study.write("c.yaml", CODEBOOK)
    study.write("anna.csv", "text,tone\nMore buses.,pos\nDear tickets.,neg\n")

    def ratings(*texts):
        study.write("texts.csv", "\n".join(["text", *texts]))
        codings = staged_codings()
        tone = codings.questions[0]
        given = zip(tone.rated, tone.humans[:, 0], strict=True)
        return {codings.text_ids[at]: tone.values[code] for at, code in given}

    before = ratings("More buses.", "Dear tickets.")
    assert sorted(before.values()) == ["neg", "pos"]
    assert ratings("A new one.", "Dear tickets.", "More buses.") == before
