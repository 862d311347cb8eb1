"""The report's pages on a question set."""

from support.question_models import (
    THINGS,
    build,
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
    assert "1 goodreader the whole text 100.0%" in text
    assert "2 lazyalways-a the whole text 22.2%" in text
    assert "leaderboard_good served-model-1 9 1,800 90 $0.0900" in text
    assert f"Total {len(server.requests)} " in text
    assert f"door0 {MARKUP} In story 0" in text
    assert "<img" not in (tmp_path / "results/report.html").read_text("utf-8")


def test_an_empty_test_split_is_explained(tmp_path, server):
    server.script = script(writer=stubborn)
    settings = {"writer": "writer", "judge": "reader", "runs": {"good": "reader"}, "rounds": 1}
    questions = [question(0, "door", planted=True)]
    text = report(question_study(tmp_path, server.url, questions, **settings))
    assert "No question is left in the test split" in text
    assert "Questions to review in question_set/review.xlsx: 1." in text


def test_failed_blind_answers_are_not_shown_as_sound_questions(tmp_path, server):
    server.script = script(longest=lambda prompt: "I cannot tell.")
    text = report(question_study(tmp_path, server.url, [question(0, "lamp")]))
    assert "Failed blind answers leave 1 undecided" in text
