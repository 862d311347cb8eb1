"""A study without its texts: ratings and answers as an archive recorded them.

The files in the folder are a stored format, which docs/archive.md describes.
"""

import shutil
from pathlib import Path

from intercoder.errors import UserError
from intercoder.files import read_json, write_csv, write_json, write_text
from intercoder.steps.metadata import MetadataTable, read_metadata, stage_metadata
from intercoder.steps.plan import Plan
from intercoder.steps.split import hidden_texts, sample_facts, stage_split
from intercoder.steps.staging import Facts, Stage
from intercoder.study.answers import AnswerRow, read_answers
from intercoder.study.study import Study

FORMAT = 1
_FACTS = "recorded.json"
_TABLES = ("ratings", "gold", "inclusion")
_IF_PRESENT = ("units", "further_ratings", "further_gold")
# What happened to the study, by the name of each staged file. The first release recorded none.
_PAST = {name: f"past/{name}.json" for name in ("fieldwork", "past", "revisions")}
_PAST["rounds"] = "past/rounds.csv"


def record_study(study: Study, plan: Plan, folder: Path) -> None:
    """From a finished run. Whatever may quote a text stays behind, open answers aside."""
    layout, staged = plan.layout, {name: Path(path) for name, path in plan.staged.items()}
    metadata = read_metadata(staged["metadata"])
    columns = study.config.analysed_among(metadata.columns)
    write_json(
        folder / _FACTS,
        {
            "format": FORMAT,
            "coders": study.coders,
            "parts": [part for part in plan.parts if part.startswith("export_")],
            "sample": sample_facts(staged["split"]),
            "hidden": sorted(hidden_texts(staged["split"])),
            "empty": read_json(staged["empty_texts"]),
            "columns": columns,
            "texts": {
                text: [meta.get(column, "") for column in columns]
                for text, meta in metadata.items()
            },
        },
    )
    for name in staged.keys() & {*_TABLES, *_IF_PRESENT}:
        shutil.copyfile(staged[name], folder / f"{name}.csv")
    for name, file in _past_files(study).items():
        if name in staged:
            write_text(folder / file, staged[name].read_bytes().decode())
    for run in study.runs:
        rows = (row.without_words() for row in read_answers(layout.answers(run)))
        write_csv(folder / "runs" / run / "answers.csv", AnswerRow._fields, rows)
        shutil.copyfile(layout.run(run) / "requests.csv", folder / "runs" / run / "requests.csv")
        if study.config.robustness and run in study.config.model_runs:
            shutil.copytree(
                layout.variants(run),
                folder / "runs" / run / "variants",
                ignore=shutil.ignore_patterns(".*"),
            )


def stage_recorded(study: Study, folder: Path, stage: Stage) -> Facts:
    facts = read_json(folder / _FACTS)
    if facts["format"] > FORMAT:
        raise UserError(f"{folder}: written by a newer Intercoder. Upgrade to read it.")
    metadata = MetadataTable()
    for text, cells in facts["texts"].items():
        metadata.add(text, dict(zip(facts["columns"], cells, strict=True)))
    stage_metadata(stage, metadata, facts["empty"])
    stage_split(stage, facts["sample"], facts["hidden"])
    tables = {name: name for name in _TABLES}
    tables |= {name: name for name in _IF_PRESENT if (folder / f"{name}.csv").exists()}
    for run in study.runs:
        tables[f"given/{run}"] = f"runs/{run}/answers"
        tables[f"given_requests/{run}"] = f"runs/{run}/requests"
    for name, file in tables.items():
        stage.write(name, (folder / f"{file}.csv").read_bytes().decode())
    for name, file in _past_files(study).items():
        if (folder / file).exists():
            stage.write(name, (folder / file).read_bytes().decode())
    return {key: facts[key] for key in ("coders", "parts", "columns")} | {"count": len(metadata)}


def _past_files(study: Study) -> dict[str, str]:
    own = {"before": "before.csv", "training_size": "training_size.json"}
    return _PAST | {
        f"{name}/{run}": f"runs/{run}/{own[name]}" for name in own for run in study.runs
    }
