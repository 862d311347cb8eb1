"""A study without its texts: ratings and answers as an archive recorded them.

The files in the folder are a stored format, which docs/report.md describes.
"""

import shutil
from collections.abc import Collection
from pathlib import Path

from intercoder.errors import UserError
from intercoder.files import read_json, write_csv, write_if_changed, write_json
from intercoder.steps.corpus import read_metadata, write_metadata
from intercoder.steps.layout import Layout
from intercoder.steps.plan import Plan
from intercoder.steps.split import hidden_texts, sample_facts, stage_split
from intercoder.steps.staging import Staged
from intercoder.study.answers import AnswerRow, read_answers
from intercoder.study.study import Study

FORMAT = 1
_FACTS = "recorded.json"


def record_study(study: Study, plan: Plan, layout: Layout, folder: Path) -> None:
    """From a finished run. Whatever may quote a text stays behind, open answers aside."""
    columns = study.config.estimates.by
    write_json(
        folder / _FACTS,
        {
            "format": FORMAT,
            "coders": study.coders,
            "parts": [part for part in plan.parts if part.startswith("export_")],
            "sample": sample_facts(layout),
            "hidden": sorted(hidden_texts(layout)),
            "empty": read_json(layout.empty_texts),
            "columns": columns,
            "texts": {
                text: [meta.get(column, "") for column in columns]
                for text, meta in read_metadata(layout).items()
            },
        },
    )
    for name, staged in _tables(layout, ()).items():
        shutil.copyfile(staged, folder / name)
    for run in study.runs:
        rows = (
            row._replace(detail="", reason="", quote="", unmatched="", request="")
            for row in read_answers(layout.answers(run))
        )
        write_csv(folder / "runs" / run / "answers.csv", AnswerRow._fields, rows)
        shutil.copyfile(layout.run(run) / "requests.csv", folder / "runs" / run / "requests.csv")


def stage_recorded(study: Study, folder: Path, layout: Layout) -> Staged:
    facts = read_json(folder / _FACTS)
    if facts["format"] > FORMAT:
        raise UserError(f"{folder}: written by a newer Intercoder. Upgrade to read it.")
    columns = facts["columns"]
    metadata = {
        text: dict(zip(columns, cells, strict=True)) for text, cells in facts["texts"].items()
    }
    digests = write_metadata(layout, metadata, facts["empty"])
    digests |= stage_split(layout, facts["sample"], facts["hidden"])
    for name, staged in _tables(layout, study.runs).items():
        digests[str(staged)] = write_if_changed(staged, (folder / name).read_bytes().decode())
    kept = {key: facts[key] for key in ("coders", "parts", "columns")}
    return Staged(digests, kept | {"count": len(metadata)})


def _tables(layout: Layout, runs: Collection[str]) -> dict[str, Path]:
    """Where each table is staged, by its name in the folder."""
    return {
        "ratings.csv": layout.ratings,
        "gold.csv": layout.gold,
        "inclusion.csv": layout.inclusion,
        **{f"runs/{run}/answers.csv": layout.given_answers(run) for run in runs},
        **{f"runs/{run}/requests.csv": layout.given_requests(run) for run in runs},
    }
