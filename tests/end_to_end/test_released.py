"""What released versions sent, stored and computed. tests/stored is never rewritten."""

import json
import shutil
from operator import itemgetter

import pytest
import yaml

from intercoder.archive.revisions import corrected_estimates
from intercoder.files import file_digest, write_csv
from support.gaza import five_runs
from support.study import ROOT, Study, read_rows
from support.workflow import code_texts

STORED = ROOT / "tests/stored"


def stored_study(name, folder):
    return Study(shutil.copytree(STORED / name, folder, ignore=shutil.ignore_patterns("results")))


def test_the_default_prompts_find_every_released_response(tmp_path):
    """Each answer type, under each `response_format`, `ask` and `evidence`, and embedded."""
    study = stored_study("requests_v1", tmp_path / "study")
    config = yaml.safe_load((study.folder / "config.yaml").read_bytes())
    study.configure(**config).code("--offline")
    used = {row["key"] for run in config["runs"] for row in study.rows(f"{run}/requests.csv")}
    files = (STORED / "requests_v1/responses/v1").glob("*.jsonl")
    records = [json.loads(line) for file in files for line in file.read_bytes().splitlines()]
    assert used == {record["id"] for record in records if "response" in record}


def test_the_example_gives_its_released_tables(tmp_path):
    study = stored_study("example_v1", tmp_path / "study")
    study.run("--offline", "--omit-from", "plots")
    released = STORED / "example_v1/results"
    for file in released.rglob("*.*"):
        ours = study.folder / "results" / file.relative_to(released)
        if file.name == "estimates.csv":
            # Every text is human-coded, so only the intervals' method can have changed.
            assert not any(change.size[0] for change in corrected_estimates(file, ours))
        elif file.name == "variables.csv":
            assert ours.read_bytes().startswith(file.read_bytes())
        elif ours.read_bytes() != file.read_bytes():
            # A table may gain columns.
            rows = read_rows(file)
            assert [{key: row[key] for key in rows[0]} for row in read_rows(ours)] == rows, file


def test_gaza_gives_its_released_tables(tmp_path, server):
    study = five_runs(tmp_path, server).configure(resamples=50)
    study.run("--omit-from", "plots")
    listed = [line.split() for line in (STORED / "gaza_v1.sha256").read_text().splitlines()]
    assert len(listed) > 50
    results = study.folder / "results"
    keep_released_columns(results / "exports")
    # The method of the estimates' intervals has been corrected since.
    changed = [name for digest, name in listed if file_digest(results / name) != digest]
    assert changed == ["estimates.csv"]


@pytest.mark.parametrize("name", ["classifier_v1", "units_v1", "coding_page_v1"])
def test_a_stored_study_opens_whole(tmp_path, name):
    """Made-up texts, with a scripted model and scripted coders."""
    shutil.unpack_archive(STORED / f"{name}.zip", tmp_path)
    study = Study(tmp_path)
    study.configure(**yaml.safe_load((tmp_path / "config/config.yaml").read_bytes()), offline=True)
    code_texts(study, "reliability", "estimates")
    for table in ("reliability.csv", "estimates.csv"):
        rows = read_rows(tmp_path / "as_stored" / table)
        columns = itemgetter(*(column for column in rows[0] if column != "note"))
        assert list(map(columns, study.rows(table))) == list(map(columns, rows))


def keep_released_columns(exports):
    """Each coder's own codes have been added after the last run's."""
    rows = read_rows(exports / "coded.csv")
    last = max(at for at, name in enumerate(rows[0]) if name.endswith("_failed"))
    names = list(rows[0])[: last + 1]
    write_csv(exports / "coded.csv", names, ([row[name] for name in names] for row in rows))
    rows = [row for row in read_rows(exports / "variables.csv") if row["column"] in names]
    write_csv(exports / "variables.csv", list(rows[0]), map(dict.values, rows))
