"""Turns an archive's study into one that holds no text, prompt, reply or quotation."""

import shutil
from pathlib import Path

from intercoder.files import digest, read_json, write_text
from intercoder.pipeline import tried
from intercoder.pipeline.layout import Layout
from intercoder.pipeline.open_scores import copy_used_outputs
from intercoder.pipeline.plan import read_plan
from intercoder.pipeline.recorded import record_study
from intercoder.pipeline.study import Study
from intercoder.questions.places import Places
from intercoder.report.archive.inputs import CACHE, copy_file
from intercoder.study.config import Config

RECORDED = Path("recorded")
NOT_RECOMPUTED = Path("question_set_figures")
# Of a question set, the tables that hold only figures.
_FIGURES = ("audit_summary", "leaderboard", "codebook_audit")
_WITHHELD = "withheld, sha256:"


def withhold_texts(full: Path, folder: Path) -> Config:
    """`full` holds the whole study after a run. Returns the config for `folder`."""
    layout = Layout(full / "results", read_json(full / "results/.work/plan.json")["run_folders"])
    study = Study.model_validate(read_json(layout.study)["study"])
    config = study.config
    record_study(study, read_plan(layout), layout, folder / RECORDED)
    copy_used_outputs(layout, full / CACHE, folder / CACHE)
    ids = {question.id for question in study.questions}
    for record in tried.records_about(full / CACHE, ids).values():
        record["configuration"]["template"] = _withheld(record["configuration"]["template"])
        tried.store(folder / CACHE, record)
    kept = [config.codebook, config.open_answers.scorer]
    for path in filter(None, [*kept, *(run.codebook for run in config.runs.values())]):
        copy_file(full / path, folder / path)
    for table in filter(Path.exists, Places(layout).tables(*_FIGURES)):
        (folder / NOT_RECOMPUTED).mkdir(exist_ok=True)
        shutil.copy(table, folder / NOT_RECOMPUTED)

    runs = {}
    for name, run in study.runs.items():
        if run.settings.model:
            changed = {"template": RECORDED / "runs" / name / "template.txt"}
            write_text(folder / changed["template"], _withheld(run.template))
        else:
            changed = {"ratings": RECORDED / "runs" / name / "answers.csv"}
        runs[name] = run.settings.model_copy(update=changed)
    by_group = config.estimates.model_copy(
        update={"probability_column": None, "stratum_column": None}
    )
    return config.model_copy(
        update={"recorded": RECORDED, "runs": runs, "estimates": by_group}
        | {"texts": None, "ratings": [], "gold": [], "question_set": None}
        | {"audit_codebook": False, "conversation_log": False, "copy_ratings": "none"}
    )


def _withheld(template: str) -> str:
    """A template can quote the corpus as examples. Its digest still tells versions apart."""
    return f"{_WITHHELD}{digest(template)}" if template else ""
