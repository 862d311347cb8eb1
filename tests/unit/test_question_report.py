"""The report's pages on a question set."""

import pytest

from support.browser import PHONE, misfits, opened, words
from support.question_models import (
    THINGS,
    build,
    longest,
    question,
    question_study,
    report_text,
    rewriting,
    script,
    stubborn,
    writer,
)

MARKUP = "=<img src=x>{{ 7 * 7 }}"


def report(study):
    build(study, omit=())
    return report_text(study)


@pytest.mark.slow
def test_audit_refinement_leaderboard_and_cost_are_shown(tmp_path, server):
    def gives_up_on_the_vase(prompt):
        return stubborn(prompt) if "vase" in rewriting(prompt)[0] else writer(prompt)

    server.script = script(writer=gives_up_on_the_vase)
    questions = [
        question(n, thing, planted=n == 0 and thing in ("door", "vase"), position=at)
        for n in range(2)
        for at, thing in enumerate(THINGS[:5])
    ]
    questions[1] |= {"category": MARKUP, "question": f"{MARKUP} {questions[1]['question']}"}
    # Each reply reports 200 prompt tokens, which cost one cent.
    priced = {"model": "reader", "prices": {"input": 50, "output": 0}}
    settings = {"writer": "writer", "judge": priced, "runs": {"good": priced, "lazy": "always-a"}}
    text = report(question_study(tmp_path, server.url, questions, **settings))

    assert "2 of 10 (20.0%) can be answered without it" in text
    assert "Chance alone would flag 0.6 (5.8%), or 2.0 (20.0%) by a steady guess" in text
    assert "1 of 2 (50.0%) were repaired" in text
    assert "Rewrites: 5 still degenerate, 1 accepted." in text
    assert "The blind model's reason: It was the longest choice." in text
    assert "9 in the test split; 1 left out" in text
    assert "1. good reader 100.0%" in text
    assert "2. lazy always-a 22.2%" in text
    assert "leaderboard_good served-model-1 9 1,800 90 $0.0900" in text
    assert f"Total {len(server.requests)} " in text
    assert f"door0 {MARKUP} In story 0" in text
    assert "<img" not in (tmp_path / "results/report.html").read_text("utf-8")


@pytest.mark.slow
def test_an_empty_test_split_is_explained(tmp_path, server):
    server.script = script(writer=stubborn)
    settings = {"writer": "writer", "judge": "reader", "runs": {"good": "reader"}, "rounds": 1}
    questions = [question(0, "door", planted=True)]
    text = report(question_study(tmp_path, server.url, questions, **settings))
    assert "No question is left in the test split" in text
    assert "Questions to review in question_set/review.xlsx: 1." in text


@pytest.mark.slow
def test_failed_blind_answers_are_not_shown_as_sound_questions(tmp_path, server):
    server.script = script(longest=lambda prompt: "I cannot tell.")
    text = report(question_study(tmp_path, server.url, [question(0, "lamp")]))
    assert "This could not be checked" in text
    assert "0 of 1" not in text
    assert "0.0%" not in text
    assert "Could not be checked (1)" in text


@pytest.mark.slow
def test_a_count_that_lacks_some_questions_is_a_lower_bound(tmp_path, server):
    server.script = script(longest=lambda prompt: "No." if "lamp" in prompt else longest(prompt))
    questions = [question(0, "lamp"), question(0, "door", planted=True), question(0, "boat")]
    text = report(question_study(tmp_path, server.url, questions))
    assert "At least 1 of 3 (33.3%) can be answered without it. Another 1 could not be" in text


@pytest.mark.slow
def test_every_flagged_question_is_listed_once_with_what_became_of_it(tmp_path, server):
    def gives_up_on_the_vase(prompt):
        return stubborn(prompt) if "vase" in rewriting(prompt)[0] else writer(prompt)

    server.script = script(writer=gives_up_on_the_vase)
    doors = [question(n, "door", planted=True, position=n % 5) for n in range(53)]
    vases = [question(n, "vase", planted=True) for n in range(3)]
    wrong_key = question(0, "lamp") | {"answer_index": 2}
    settings = {"writer": "writer", "judge": "reader", "rounds": 1, "review": "review.csv"}
    questions = [*doors, *vases, wrong_key, question(0, "boat")]
    study = question_study(tmp_path, server.url, questions, **settings)
    rows = [["id", "decision", "question", *(f"choice_{x}" for x in "abcde"), "answer"]]
    for one, decision in [(doors[0], "drop"), (vases[0], "keep"), (question(1, "vase"), "")]:
        key = "ABCDE"[one["answer_index"]]
        rows.append([one["id"], decision, one["question"], *one["choices"], key])
    study.write("review.csv", "".join(";".join(row) + "\n" for row in rows))
    report(study)

    with opened(tmp_path / "results/report.html", viewport=PHONE) as page:
        assert misfits(page) == []
        fates = page.locator(".fate").all()
        listed = {
            words(one.locator("summary")): one.locator("tbody th").all_inner_texts()
            for one in fates
        }
        assert listed == {
            "Answered without the text, and not repaired (1)": ["vase2"],
            "Not answered even with the text (1)": ["lamp0"],
            "Repaired (52)": [f"door{n}" for n in range(1, 53)],
            "Edited in review (1)": ["vase1"],
            "Kept in review (1)": ["vase0"],
            "Dropped in review (1)": ["door0"],
        }
        assert "in 5 of 5 rotations" in words(fates[0])
        assert "Rewrite 1: still degenerate. Left out of the final set." in words(fates[0])
        assert "Your edit: right without the text in 1 of 5 rotations. In the" in words(fates[3])
        assert "You dropped it in review. Left out of the final set." in words(fates[5])
