"""Coded examples in the prompt: which are chosen, that they stay, and that the test part is not."""

import json
import re
from collections import Counter

import pytest

from intercoder.errors import UserError
from intercoder.humans.sample import Drawn, Sample, SampleFolder, Stratum
from intercoder.study.codebook import Question
from intercoder.study.examples import settled_answers
from support.saved_tables import as_csv
from support.server import last_message
from support.study import Study
from support.workflow import code_texts, planned, run_workflow

TONES = ["Negative", "Neutral", "Positive"]
CODEBOOK = {"questions": [{"id": "Tone", "options": TONES}]}
# Two in twenty are negative, and two positive.
TONE = {f"t{n:02}": TONES[{0: 0, 1: 2}.get(n % 10, 1)] for n in range(40)}
PILOT, TEST = list(TONE)[:20], list(TONE)[20:36]


def make(folder, url, test=TEST, **run):
    study = Study.small(folder, url, 0, CODEBOOK, **{"examples": 6} | run)
    write_texts(study)
    rate(study, {text: TONE[text] for text in PILOT + TEST})
    draw(study, test)
    return study.configure(texts="texts.csv", ratings="ratings.csv", resamples=50)


def write_texts(study, **changed):
    texts = {text: f"Story {text}." for text in TONE} | changed
    study.write("texts.csv", as_csv([("id", "text"), *texts.items()]))


def rate(study, tones):
    rows = [(text, coder, tone) for text, tone in tones.items() for coder in "ab"]
    study.write("ratings.csv", as_csv([("text_id", "coder", "Tone"), *rows]))


def draw(study, test):
    drawn = [Drawn(id=t, stratum=0, part="test" if t in test else "pilot") for t in PILOT + TEST]
    sample = Sample(seed=1, is_split=True, texts=drawn, strata=[Stratum(value="", texts=[*TONE])])
    SampleFolder(study.folder / "resources/sample").write(sample, TONE)


def chosen(study, save=False):
    plan = planned(study)
    if save:
        study.write(
            "resources/examples.json", (study.folder / plan.staged["examples_record"]).read_bytes()
        )
    examples = plan.study["runs"]["m"]["examples"]
    return {one["text_id"]: one["answers"]["Tone"] for one in examples}, " ".join(
        plan.study["warnings"]
    )


@pytest.mark.parametrize("split", ["pilot", "test", "all"])
def test_examples_are_balanced_and_from_the_pilot(tmp_path, server, split):
    found, _ = chosen(make(tmp_path, server.url).configure(split=split))
    assert Counter(found.values()) == dict.fromkeys(TONES, 2)
    assert found.items() <= {text: TONE[text] for text in PILOT}.items()


def test_a_copy_of_a_test_text_is_no_example(tmp_path, server):
    study = make(tmp_path, server.url)
    write_texts(study, t00="Story t20.")
    assert "t00" not in chosen(study)[0]


def test_examples_stay_until_they_cannot(tmp_path, server):
    study = make(tmp_path, server.url, examples=3)
    first, _ = chosen(study, save=True)
    rate(study, dict.fromkeys(PILOT, "Positive"))
    found, warnings = chosen(study)
    assert found == first
    assert "the prompt still shows the earlier one" in warnings
    study.config["runs"]["m"]["examples"] = 4
    assert list(chosen(study.configure())[0].items())[:3] == list(first.items())

    sealed, edited, kept = first
    draw(study, [*TEST, sealed])
    write_texts(study, **{edited: "Another story."})
    rate(study, {text: "Positive" for text in PILOT if text != edited})
    found, warnings = chosen(study)
    assert (found.keys() & first.keys(), len(found)) == ({kept}, 4)
    assert f'"{sealed}" has changed, is gone, or belongs to the test part' in warnings


def test_too_few_coded_texts_and_a_damaged_record_are_named(tmp_path, server):
    with pytest.raises(UserError, match=r"needs 21 texts of the pilot .* there are 20"):
        planned(make(tmp_path, server.url, examples=21))
    study = make(tmp_path, server.url)
    study.write("resources/examples.json", "[]")
    with pytest.raises(UserError, match=r"examples\.json: the file was edited"):
        planned(study)


def test_an_example_shows_only_what_is_settled():
    asked = {"question": "Tone", "answer": ["Negative"]}
    questions = [
        Question(id="Tone", options=TONES),
        Question(id="Why", options=["a", "b"], ask_if=asked),
    ]
    tied = {"Tone": ["Negative", "Neutral"], "Why": ["a"]}
    assert settled_answers(questions, tied, {}) == ({}, False)
    assert settled_answers(questions, tied, {"Tone": ["Neutral"]})[0] == {"Tone": "Neutral"}
    assert settled_answers(questions, tied, {"Tone": ["Negative"]})[0]["Why"] == "a"


@pytest.mark.slow
def test_no_test_unit_reaches_a_prompt_and_no_example_counts(tmp_path, server):
    def script(request):
        text = re.search(r"t\d\d", last_message(request))[0]
        return {"Tone": "Positive" if text.endswith("5") else TONE[text]}

    def figures():
        run_workflow(study, "--until", "reliability", "estimates")
        tables = ("reliability", "confusion", "alt_test", "estimates")
        rows = [row for name in tables for row in study.rows(f"{name}.csv", run="m")]
        return [row for row in rows if row.get("comparison") != "humans"]

    server.script = script
    study = make(tmp_path, server.url).configure(split="all")
    before = figures()
    shown = json.loads((tmp_path / "results/m/usage.json").read_bytes())["examples"]
    assert {row["text_id"] for row in study.rows("m/answers.csv", status="example")} == set(shown)
    (prefix,) = {request["messages"][0]["content"] for request in server.requests}
    pairs = re.findall(r"<example>\nStory (\w+)\.\n</example>\nTone: (\w+)", prefix)
    assert dict(pairs) == {text: TONE[text] for text in shown}
    assert sorted(re.findall(r"t\d\d", prefix)) == sorted(shown)
    assert set(shown) <= set(PILOT)
    assert server.take_count() == len(TONE) - 6

    rate(study, {text: "Negative" if text in shown else TONE[text] for text in PILOT + TEST})
    assert figures() == before
    (tmp_path / "resources/examples.json").unlink()
    rate(study, {text: TONE[text] for text in PILOT} | dict.fromkeys(TEST, "Negative"))
    code_texts(study.configure(split="test"))
    assert not server.requests
