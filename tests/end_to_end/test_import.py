"""Discourseer's users keep what they paid for."""

import json
import shutil

import pytest

from intercoder.cli.import_logs import take_over_logs
from intercoder.discourseer.experiment import Experiment
from intercoder.discourseer.import_log import read_exchanges
from intercoder.errors import UserError
from support.study import Study, shared
from support.workflow import code_texts


@pytest.mark.parametrize(
    "name", ["gaza/o1", "gaza/gpt35", "gaza/gpt35_per_question", "tiny", "tiny_2024"]
)
def test_an_imported_experiment_runs_with_no_request(tmp_path, server, monkeypatch, name):
    experiment, study = shared(f"discourseer/{name}"), Study(tmp_path)
    command = ("import", "--experiment-dir", experiment, "--cache-dir", "cache")
    assert "; 0 were there already" in study.command(*command, "--base-url", server.url)

    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    texts = experiment.parent / "texts" if "gaza" in name else None
    config = Experiment(experiment, texts, cache_dir=tmp_path / "cache").config()
    code_texts(study.configure(**config | {"results": "results"}))
    assert server.take_count() == 0
    assert (tmp_path / "history").is_dir()
    ours, published = (
        sorted((folder / "model_ratings.csv").read_text("utf-8").splitlines())
        for folder in (tmp_path / "results", experiment / "expected")
    )
    assert ours == published
    usage = json.loads((tmp_path / "results/usage.json").read_bytes())
    assert (usage["cost_usd"], usage["first_day"]) == (None, None)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"model": "m", "chat_log": [{"messages": [', "not a conversation log"),
        ('{"questions": []}', "model: Field required"),
        ('{"model": "m", "chat_log": []}', "no prompt with a reply"),
        ('{"model": "m", "x": ' + "[" * 100_000, "recursion limit"),
    ],
    ids=["cut off", "a codebook", "empty", "nested"],
)
def test_another_file_is_refused(tmp_path, content, message):
    (tmp_path / "log.json").write_text(content)
    with pytest.raises(UserError, match=message):
        read_exchanges(tmp_path / "log.json", "http://127.0.0.1:9/v1")


def test_a_run_takes_over_the_log_of_a_finished_experiment(tmp_path, server, monkeypatch):
    source = shared("discourseer/tiny")
    experiment = shutil.copytree(source, tmp_path / "tiny", copy_function=shutil.copyfile)
    for folder in (experiment, experiment / "expected"):
        folder.chmod(0o755)
    output = (experiment / "expected").rename(experiment / "output")
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    printed = Study(tmp_path).run(
        *("--experiment-dir", "tiny", "--until", "conversation_log"),
        env={"OPENAI_BASE_URL": server.url},
    )
    assert server.take_count() == 0
    assert "stored 3 responses" in printed
    (earlier,) = output.glob("earlier_*")
    assert str(earlier) in printed
    for file in (source / "expected").iterdir():
        assert (earlier / file.name).read_bytes() == file.read_bytes()

    # The new log may be of another server than the next run's.
    take_over_logs(Experiment(experiment), tmp_path / "other")
    assert not list(tmp_path.glob("other/**/*.jsonl"))
    (output / "conversation_log.json").write_text('{"model": "m", "chat_log": [')
    with pytest.raises(UserError, match="Nothing was sent"):
        take_over_logs(Experiment(experiment), tmp_path / "other")
