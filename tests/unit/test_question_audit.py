"""The audit, refinement and review, against scripted models."""

import contextlib
import json
import shutil

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binom

from intercoder.errors import UserError
from intercoder.question_sets.audit import Score, chance_of_flag
from intercoder.question_sets.items import Item
from intercoder.question_sets.records import read_records
from intercoder.question_sets.rivals import written_like
from intercoder.question_sets.summary import describe
from support.question_models import (
    PADDING,
    THINGS,
    build,
    choices_in,
    column,
    draft,
    facts,
    forecast,
    longest,
    others,
    prompt_of,
    question,
    question_study,
    reader,
    rewriting,
    script,
    stubborn,
    writer,
)
from support.server import completion, error

PLANTED = {"door0", "vase0", "lamp1"}
QUESTIONS = [
    question(n, thing, planted=f"{thing}{n}" in PLANTED, position=at % 5)
    for n in range(2)
    for at, thing in enumerate(THINGS)
]
DOOR = [question(0, "door", planted=True)]
REFINING = {"writer": "writer", "judge": "reader"}


def flagged(study, table="audit"):
    return set(column(study, table, "id", degenerate="True"))


def outcomes(study):
    return list(column(study, "versions", "outcome", "version").values())


def exported(study, split):
    path = study.folder / f"results/question_set/dataset/{split}.jsonl"
    return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []


@pytest.mark.slow
def test_exactly_the_planted_questions_are_flagged_and_repaired(tmp_path, server):
    server.script = script(other=longest)
    study = question_study(tmp_path, server.url, QUESTIONS, held_out_blind="other", **REFINING)
    summary = "\n".join(build(study, lambda plan: list(describe(plan.layout.question_set))))
    assert flagged(study) == set(column(study, "questions", "id", status="repaired")) == PLANTED
    assert not flagged(study, "questions")
    assert "3 of 12 questions (25.0%)" in summary
    assert "(5.8%)" in summary
    assert "answers 0 of 3 repaired questions without the text (3 before)" in summary
    for before, after in zip(QUESTIONS, exported(study, "test"), strict=True):
        assert after["choices"] == [choice.removesuffix(PADDING) for choice in before["choices"]]
        assert after["answer_index"] == before["answer_index"]
    blind = [prompt_of(r) for r in server.requests if r["model"] in ("longest", "other")]
    assert not any("The lamp is" in prompt for prompt in blind)
    assert not any("You answered" in prompt_of(r) for r in server.requests if r["model"] == "other")


@pytest.mark.slow
def test_new_choices_keep_the_question_and_drop_what_may_be_true(tmp_path, server):
    key, unknown = facts(0)["door"] + PADDING, "not said"
    also_true, tempting = f"{facts(0)['door']}, for all the world to see it", f"mauve{PADDING} now"

    def rivals(prompt):
        assert "Story" not in prompt
        if "held no new answer: 1" not in prompt:
            return "No."
        useless = [f"{key} indeed", "all of the above", f"No information is given {PADDING * 3}"]
        return {"wrong_answers": [*useless, "red", also_true, f"{tempting}."]}

    def judge(prompt):
        doubtful = [letter for letter, words in choices_in(prompt).items() if words == also_true]
        return doubtful[0] if doubtful else reader(prompt)

    server.script = script(rivals=rivals, judge=judge)
    questions = [one | {"choices": [*one["choices"][:4], unknown]} for one in QUESTIONS[:4]]
    questions[0]["choices"][1:4] = ["black", "white", "brown"]
    questions[2]["choices"][0] = "black"
    roles = {"writer": {"model": "rivals", "reask": 0}, "judge": "judge", "repair": "choices"}
    study = question_study(tmp_path, server.url, questions, **roles)
    build(study)
    assert outcomes(study) == ["degenerate", "malformed", "wrong_key", "repaired"]
    door = exported(study, "test")[1]
    assert (door["question"], door["answer_index"]) == (questions[1]["question"], 1)
    assert door["choices"][:4] == [unknown, key, tempting, "red"]
    assert not any("You answered" in prompt_of(request) for request in server.requests)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("blind", "rule", "expected"),
    [
        (["always-a"], "all", set()),
        (["longest", "always-a"], "all", set()),
        (["longest", "always-a"], "any", PLANTED),
    ],
)
def test_a_model_that_always_says_a_flags_nothing(tmp_path, server, blind, rule, expected):
    server.script = script()
    study = question_study(tmp_path, server.url, QUESTIONS, blind=blind, degenerate_if=rule)
    build(study)
    assert flagged(study) == expected
    assert {right[-1] for right in column(study, "audit", "blind_right").values()} == {"1"}


@pytest.mark.parametrize(
    ("size", "right", "is_flagged"), [(5, 3, 1), (5, 2, 0), (4, 3, 1), (4, 2, 0)]
)
def test_more_than_half_of_the_rotations_must_be_right(tmp_path, server, size, right, is_flagged):
    def sometimes(prompt):
        letter = longest(prompt)["answer"]
        return letter if letter in "ABCDE"[:right] else "A"

    server.script = script(longest=sometimes)
    study = question_study(tmp_path, server.url, [DOOR[0] | {"choices": DOOR[0]["choices"][:size]}])
    build(study)
    assert len(flagged(study)) == is_flagged
    assert len({tuple(choices_in(prompt_of(r)).values()) for r in server.requests}) == size


@given(st.integers(2, 26), st.integers(1, 4))
def test_chance_is_the_binomial_tail(choices, models):
    one = binom.sf(choices // 2, choices, 1 / choices)
    assert chance_of_flag(choices, models, "all") == pytest.approx(one**models)
    assert chance_of_flag(choices, models, "any") == pytest.approx(
        binom.sf(0, models, one), abs=1e-12
    )


@given(st.lists(st.sampled_from([True, False, None]), min_size=2, max_size=9))
def test_failed_answers_decide_nothing(right):
    extremes = {sum(fill if r is None else r for r in right) > len(right) / 2 for fill in (0, 1)}
    assert Score(len(right), tuple(right)).solved == (
        extremes.pop() if len(extremes) == 1 else None
    )


@given(st.integers(2, 8), st.data())
def test_rotations_put_the_key_in_every_place_once(size, data):
    item = Item("q", "t", "?", tuple("abcdefgh"[:size]), data.draw(st.integers(0, size - 1)))
    turned = [item.rotated(steps) for steps in range(size)]
    assert sorted(one.answer_index for one in turned) == list(range(size))
    assert {one.key for one in turned} == {item.key}


@pytest.mark.slow
def test_an_unfixable_question_takes_five_rounds_and_leaves_only_the_test_split(tmp_path, server):
    server.script = script(writer=stubborn)
    questions = [
        DOOR[0] | {"split": "test"},
        question(1, "door", planted=True) | {"split": "train"},
    ]
    study = question_study(tmp_path, server.url, questions, **REFINING)
    build(study)
    asked = [prompt_of(r) for r in server.requests if r["model"] == "writer"]
    assert len(asked) == 2 * 5
    assert max(prompt.count("It was the longest choice.") for prompt in asked) == 5
    assert outcomes(study) == ["degenerate"] * 6
    sheet = read_records(tmp_path / "results/question_set/review.xlsx", "utf-8", {"id": ["id"]})
    assert [row.text("id") for row in sheet] == ["door0", "door1"]
    assert exported(study, "test") == []
    assert [one["choices"] for one in exported(study, "train")] == [questions[1]["choices"]]


def wrong_key(asked, colour):
    return draft(asked, others(colour)[0], [colour, *others(colour)[1:]])


@pytest.mark.parametrize(
    ("first_try", "outcome"),
    [
        (wrong_key, "wrong_key"),
        (lambda q, colour: draft(q.upper(), colour + PADDING, others(colour)[::-1]), "unchanged"),
        (lambda q, colour: draft(q, colour, others(colour, 3)), "malformed"),
        (lambda q, colour: "I cannot.", "malformed"),
    ],
)
def test_a_bad_rewrite_is_rejected(tmp_path, server, first_try, outcome):
    def learns(prompt):
        asked, colour, turn = rewriting(prompt)
        return first_try(asked, colour) if turn == 1 else writer(prompt)

    server.script = script(writer=learns)
    study = question_study(tmp_path, server.url, DOOR, **REFINING)
    build(study)
    assert outcomes(study) == ["degenerate", outcome, "repaired"]
    (final,) = exported(study, "test")
    assert (final["choices"][final["answer_index"]], final["version"]) == ("beige", 2)


@pytest.mark.slow
def test_a_judge_that_always_says_a_confirms_no_key(tmp_path, server):
    server.script = script()
    planted = [question(0, "door", planted=True, position=0)]
    study = question_study(
        tmp_path, server.url, planted, writer="writer", judge="always-a", rounds=1
    )
    build(study)
    assert outcomes(study) == ["degenerate", "wrong_key"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("failure", "outcome"),
    [
        ("I cannot tell.", "blind_failed"),
        (completion(None, refusal="No."), "blind_failed"),
        (completion("\ud83d"), "blind_failed"),
        (error(500, "down"), "incomplete"),
    ],
)
def test_failed_blind_calls_never_count_as_fixed(tmp_path, server, failure, outcome):
    server.script = script(longest=lambda prompt: longest(prompt) if PADDING in prompt else failure)
    go_on = {"on_error": "continue"}
    study = question_study(tmp_path, server.url, DOOR, go_on, rounds=1, **REFINING)
    build(study)
    assert outcomes(study) == ["degenerate", outcome]
    assert exported(study, "test") == []
    assert column(study, "refinement", "n_repaired", "split")[""] == "0"


def test_open_requests_and_the_cost_limit_stop_the_run(tmp_path, server):
    server.script = script()
    priced = {"model": "longest", "prices": {"input": 1000, "output": 0}}
    study = question_study(tmp_path, server.url, QUESTIONS, {"max_cost": 1}, blind=priced)
    with pytest.raises(UserError, match="max_cost"):
        build(study)
    # Each reply reports 200 prompt tokens, which cost $0.20.
    assert 0 < server.take_count() <= 5
    assert not (tmp_path / "results/question_set/audit.csv").exists()


@pytest.mark.slow
def test_review_edits_are_audited_and_decisions_are_followed(tmp_path, server):
    server.script = script(writer=stubborn)
    questions = [question(0, thing, planted=True) for thing in THINGS]
    lines = ["id;decision;question;choice_a;choice_b;choice_c;choice_d;choice_e;answer;stamp"]
    changes = {
        "lamp0": ("", "", ""),
        "door0": ("", " indeed", ""),
        "boat0": ("Keep", PADDING, ""),
        "coat0": ("drop", PADDING, ""),
        "vase0": ("", PADDING, ""),
        "kite0": ("", "", "v1-0123456789ab"),
    }
    for one in questions:
        decision, padding, stamp = changes[one["id"]]
        choices = [choice.replace(PADDING, padding) for choice in one["choices"]]
        lines.append(";".join([one["id"], decision, one["question"], *choices, "b", stamp]))
    study = question_study(tmp_path, server.url, questions, review="r.csv", rounds=1, **REFINING)
    study.write("r.csv", "\n".join(lines))
    assert "ignored 1 review row" in build(
        study, lambda plan: "\n".join(describe(plan.layout.question_set))
    )
    statuses = list(column(study, "questions", "status").values())
    assert statuses == ["edited", "unfixable", "kept", "dropped", "unfixable", "unfixable"]
    assert [one["id"] for one in exported(study, "test")] == ["lamp0", "boat0"]

    # The new sheet holds every decision, so it can stand in for the last one.
    (tmp_path / "results/question_set/review.xlsx").rename(tmp_path / "next.xlsx")
    study.configure(question_set=study.config["question_set"] | {"review": "next.xlsx"})
    build(study)
    assert list(column(study, "questions", "status").values()) == statuses


@pytest.mark.slow
def test_an_edited_sheet_is_safe_without_the_work_folder(tmp_path, server):
    server.script = script(writer=stubborn)
    study = question_study(tmp_path, server.url, DOOR[:1], rounds=1, **REFINING)
    build(study)
    shutil.rmtree(tmp_path / "results/.work")
    build(study)
    sheet = tmp_path / "results/question_set/review.xlsx"
    book = openpyxl.load_workbook(sheet)
    book.active["D2"] = "My wording?"
    book.save(sheet)
    shutil.rmtree(tmp_path / "results/.work")
    with pytest.raises(UserError, match="has been edited"):
        build(study)
    sheet.with_suffix(".sha256").unlink()
    with pytest.raises(UserError, match="may have been edited"):
        build(study)
    assert openpyxl.load_workbook(sheet).active["D2"].value == "My wording?"


@pytest.mark.slow
def test_the_forecast_counts_what_is_then_sent(tmp_path, server):
    def lines():
        with contextlib.chdir(tmp_path):
            return list(forecast(study))

    server.script = script()
    priced = {"model": "longest", "prices": {"input": 0, "output": 100}}
    study = question_study(tmp_path, server.url, QUESTIONS[:10], blind=priced, runs={"r": "reader"})
    assert lines()[0].startswith("blind: 0 requests cached, 50 to send.")
    assert not server.requests
    build(study)
    server.take_count()
    study = question_study(tmp_path, server.url, QUESTIONS, blind=priced, runs={"r": "reader"})
    # Cached replies have 10 tokens: 10 requests × 10 tokens × $100 a million.
    assert lines()[0].startswith("blind: 50 requests cached, 10 to send.")
    assert "100 reply tokens: about $0.0100" in lines()[0]
    assert lines()[1].startswith("leaderboard_r: 10 requests cached, 2 to send.")
    build(study)
    assert server.take_count() == 12


@pytest.mark.parametrize(
    ("key", "answer", "expected"),
    [
        ("Hold a meeting.", "cancel it", "Cancel it."),
        ("Hold a meeting", "iPhones", "iPhones"),
        ("still the mayor", "The judge.", "the judge"),
        ("still the mayor", "Miller, of the U.S.", "Miller, of the U.S."),
        ("三天", "两周", "两周"),
    ],
)
def test_a_new_wrong_answer_is_written_like_the_key(key, answer, expected):
    assert written_like(key, answer, "Miller is still the mayor.") == expected
