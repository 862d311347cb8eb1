import random

import pytest

from intercoder.analysis.evaluation import evaluate
from support.passages import marked, span_codings

K = [(30, 90), (150, 200)]
FIRST = marked(300, c=[(75, 145), (220, 250)], k=K)
SECOND = marked(300, c=[(70, 150), (205, 225), (250, 270)], k=K)
NOTHING = marked(300)


def figure(codings, run="", option="", metric="unitizing_alpha", comparison="", question="frames"):
    key = run, question, option, comparison or ("model_vs_humans" if run else "humans"), metric
    rows = evaluate(codings, resample_count=20).reliability().rows
    return next(row for row in rows if tuple(row.values())[:5] == key)


def test_the_published_example_for_humans_and_for_a_model():
    humans = span_codings({"a": [FIRST], "b": [SECOND]})
    model = span_codings({"a": [FIRST]}, {"m": [SECOND]})
    for option, published in {"c": 0.729, "k": 1, "": 0.859}.items():
        assert round(figure(humans, option=option)["value"], 3) == published
        assert round(figure(model, "m", option)["value"], 3) == published


def test_a_coders_overlapping_spans_of_one_option_count_as_one():
    in_pieces = marked(300, c=[(75, 120), (100, 145), (220, 250), (230, 240)], k=K)
    assert round(figure(span_codings({"a": [in_pieces], "b": [SECOND]}))["value"], 3) == 0.859


def test_not_read_differs_from_nothing_to_mark():
    unread = figure(span_codings({"a": [FIRST, FIRST], "b": [SECOND, None], "c": [None, None]}))
    assert (round(unread["value"], 3), unread["n_units"], unread["n_missing"]) == (0.859, 1, 1)
    read = figure(span_codings({"a": [FIRST, FIRST], "b": [SECOND, NOTHING]}))
    assert (read["n_units"], read["n_missing"]) == (2, 0)
    assert read["value"] < 0.5


def test_precision_is_the_models_and_recall_the_coders():
    codings = span_codings({"a": [FIRST, FIRST]}, {"m": [SECOND, None]}, gold=[SECOND, SECOND])
    precision = figure(codings, "m", "c", "precision_overlap")
    assert (precision["value"], precision["n_missing"]) == (pytest.approx(2 / 3, abs=1e-6), 1)
    assert figure(codings, "m", "c", "recall_overlap")["value"] == 1
    assert figure(codings, "m", "", "recall_exact")["value"] == 2 / 4
    assert figure(codings, "m", comparison="model_vs_gold")["value"] == 1


def scattered(seed, shift, texts=40):
    """The same passages for every seed, with borders that stray by up to `shift`."""
    truth, noise = random.Random(0), random.Random(seed)

    def places():
        starts = truth.sample(range(200, 1800, 200), truth.randrange(3))
        moved = [start + noise.randint(-shift, shift) for start in starts]
        return [(start, start + 80) for start in moved]

    return [marked(2000, c=places(), k=places()) for _ in range(texts)]


@pytest.fixture(scope="module")
def study():
    runs = {"astray": scattered(4, 150), "close": scattered(5, 2), "idle": [marked(2000)] * 40}
    humans = {name: scattered(seed, 10) for seed, name in enumerate("abc", 1)}
    return evaluate(span_codings(humans, runs), resample_count=50)


@pytest.mark.slow
def test_the_verdict_rests_on_where_the_passages_lie(study):
    tests = {row["run"]: row for row in study.alt_test().rows}
    assert [row["verdict"] for row in tests.values()] == ["no", "yes", "no"]
    assert "no better than marking nothing or everything" in tests["idle"]["explanation"]
    presence = figure(study.codings, "astray", metric="krippendorff_alpha")
    assert presence["value"] == 1
    assert "not where" in presence["note"]


@pytest.mark.slow
def test_rankings_and_means_use_unitizing_alpha(study):
    alphas = {run: figure(study.codings, run)["value"] for run in ("close", "astray")}
    for question in ("", "frames"):
        rows = [row for row in study.ranking().rows if row["question_id"] == question]
        assert {row["run"]: row["value"] for row in rows[:2]} == alphas
        assert rows[0]["value_on_shared_units"] == alphas["close"]
    difference = next(iter(study.differences().rows))
    assert difference["value"] == pytest.approx(alphas["astray"] - alphas["close"], abs=2e-6)


def test_single_coders_are_compared_by_unitizing_alpha():
    two = {"a": [FIRST, SECOND], "b": [SECOND, NOTHING]}
    study = evaluate(span_codings(two | {"c": [NOTHING, NOTHING]}), resample_count=0)
    pair = next(row for row in study.coder_pairs().rows if row["metric"] == "unitizing_alpha")
    without = next(row for row in study.leave_one_out().rows if row["coder_left_out"] == "c")
    assert pair["value"] == without["value"] == figure(span_codings(two))["value"]


def test_presence_is_a_variable_to_estimate():
    answers = [FIRST, marked(300, k=K), NOTHING, NOTHING]
    rows = evaluate(span_codings({"a": answers}, {"m": answers})).estimates().rows
    shares = {row["option_id"]: row["estimate"] for row in rows if row["method"] == "corrected"}
    assert shares == {"c": 0.25, "k": 0.5}
