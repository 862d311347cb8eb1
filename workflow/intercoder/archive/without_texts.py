"""Turns an archive's study into one that holds no text, prompt, reply or quotation."""

import contextlib
import shutil
from pathlib import Path

from intercoder.archive.inputs import CACHE, CONFIG, HISTORY, INPUTS, copy_file
from intercoder.files import digest, write_json, write_text
from intercoder.history.store import History
from intercoder.steps.layout import Layout
from intercoder.steps.open_scores import copy_used_outputs
from intercoder.steps.prepare import prepare
from intercoder.steps.recorded import record_study
from intercoder.study.codebook import Codebook
from intercoder.study.config import Config, read_config
from intercoder.study.robustness_config import Robustness
from intercoder.study.study import Study

RECORDED = Path("recorded")
NOT_RECOMPUTED = Path("question_set_figures")
# Of a question set, the tables that hold only figures.
_FIGURES = ("audit_summary", "leaderboard", "codebook_audit")
_WITHHELD = "withheld, sha256:"


def withhold_texts(full: Path, folder: Path) -> Config:
    """`full` holds the whole study after a run. Returns the config for `folder`."""
    with contextlib.chdir(full):
        plan = prepare(read_config(CONFIG))
        study = Study.model_validate(plan.study)
        record_study(study, plan, folder / RECORDED)
    config, layout = study.config, Layout(full / "results")
    copy_used_outputs(layout.open_scores, full / CACHE, folder / CACHE)
    ids = {question.id for question in study.questions}
    for record in History(full / HISTORY).records(ids).values():
        record["configuration"]["template"] = _withheld(record["configuration"]["template"])
        History(folder / HISTORY).store(record)
    if scorer := config.open_answers.scorer:
        copy_file(full / scorer, folder / scorer)
    if any(run.examples for run in study.runs.values()):
        copy_file(full / config.chosen_examples, folder / config.chosen_examples)
    codebooks = _write_codebooks(study, folder)
    for table in filter(Path.exists, (layout.question_set / f"{name}.csv" for name in _FIGURES)):
        (folder / NOT_RECOMPUTED).mkdir(exist_ok=True)
        shutil.copy(table, folder / NOT_RECOMPUTED)

    runs = {}
    for name, run in study.runs.items():
        if run.settings.model:
            changed = {"template": RECORDED / "runs" / name / "template.txt"}
            write_text(folder / changed["template"], _withheld(run.template))
        else:
            changed = {} if run.teacher else {"ratings": RECORDED / "runs" / name / "answers.csv"}
        own = run.settings.codebook
        asked = {"codebook": own and codebooks[own], "questions": list(run.codebook.by_id)}
        runs[name] = run.settings.model_copy(update=changed | asked)
    by_group = config.estimates.model_copy(
        update={"probability_column": None, "stratum_column": None}
    )
    return config.model_copy(
        update={"recorded": RECORDED, "runs": runs, "estimates": by_group}
        | {"codebook": codebooks[None], "questions": [], "encodings": {}}
        | {"texts": None, "ratings": [], "gold": [], "question_set": None}
        | {"robustness": config.robustness and Robustness(texts=config.robustness.texts)}
        | {"audit_codebook": False, "conversation_log": False, "copy_ratings": "none"}
    )


def _write_codebooks(study: Study, folder: Path) -> dict[Path | None, Path]:
    """As they were read, since a codebook's workbook may hold the texts too.

    Returns the new file for each that a run names, and for None the study's own.
    """
    read: dict[Path | None, list[Codebook]] = {None: [study.codebook] if study.codebook else []}
    for run in study.runs.values():
        if run.settings.codebook:
            read.setdefault(run.settings.codebook, []).append(run.codebook)
    paths = {}
    for number, (source, subsets) in enumerate(read.items(), 1):
        questions = {question.id: question for one in subsets for question in one.questions}
        whole = subsets[0].model_copy(update={"questions": list(questions.values())})
        paths[source] = INPUTS / f"codebook_{number}.json"
        write_json(folder / paths[source], whole.model_dump(mode="json", exclude_defaults=True))
    return paths


def _withheld(template: str) -> str:
    """A template can quote the corpus as examples. Its digest still tells versions apart."""
    return f"{_WITHHELD}{digest(template)}" if template else ""
