"""The example question set, with a small real model."""

import shutil

import pytest
import yaml

from support.question_models import build, column
from support.study import ROOT, Study

EXAMPLE = "resources/question_set"


@pytest.mark.slow
def test_a_local_model_does_better_with_the_scene_than_blind(tmp_path):
    shutil.copytree(ROOT / EXAMPLE, tmp_path / EXAMPLE)
    config = (ROOT / EXAMPLE / "config.yaml").read_text("utf-8")
    smaller = yaml.safe_load(config.replace("flan-t5-base", "flan-t5-small"))
    # The judge would take most of the time.
    smaller["question_set"] |= {"judge": None, "reliance_channels": []}
    study = Study(tmp_path).configure(**smaller | {"results": "results"})
    build(study)
    assert list(column(study, "audit", "n_failed").values()) == ["0"] * 12
    accuracy = column(study, "leaderboard", "accuracy", "run", subset="all")
    blind = max(float(accuracy[name]) for name in ("google/flan-t5-small", "chance"))
    assert float(accuracy["whole_scene"]) > blind
