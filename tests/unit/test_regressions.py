"""Regressions against dsl, ppi_py and statsmodels, and what they refuse."""

import json

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy import optimize, special

import intercoder
from intercoder.analysis.figures import misleading
from support.simulated import CODEBOOK, corpus, ratings_of
from support.study import shared


def regress(texts, formula, **settings):
    settings = {"models": "gpt", "texts": texts[["text_id", *texts.columns[5:]]]} | settings
    return intercoder.regress(ratings_of(texts), CODEBOOK, formula=formula, **settings)


def method(table, name):
    return table[table.method == name].set_index("term")


@pytest.mark.parametrize("name", ["clustered", "panchen", "politeness", "unequal"])
def test_reference_data(name):
    expected = json.loads(shared(f"regression/{name}/expected.json").read_bytes())
    data = pd.read_csv(shared(f"regression/{name}/data.csv")).rename_axis("text_id").reset_index()
    if name == "politeness":
        data = data.assign(human=data.human.where(data.labelled == 1), pred_human=data.llm)
    (coded,), design = expected.get("coded", ["human"]), expected.get("design", {})
    ratings = pd.concat(
        data.assign(coder=coder, question_id=coded, option_id=data[column])
        for coder, column in (("anna", coded), ("gpt", f"pred_{coded}"))
    )
    table = intercoder.regress(
        ratings,
        {"questions": [{"id": coded, "type": "number"}]},
        formula=expected["formula"],
        family=expected["family"],
        models="gpt",
        texts=data.drop(columns=coded),
        probability=design.get("sample_prob"),
        document=design.get("cluster"),
    )
    theirs = pd.DataFrame(expected.get("dsl") or expected["ppi_py"]).set_index("term")
    ours = method(table, "corrected").loc[theirs.index]
    assert (abs(ours.estimate - theirs.estimate) < 0.5 * theirs.std_error).all()
    assert (ours.std_error / theirs.std_error).between(0.85, 1.15).all()
    for term in expected.get("statsmodels_model_alone", []):
        assert method(table, "model").estimate[term["term"]] == pytest.approx(
            term["estimate"], abs=1e-6
        )


@pytest.mark.parametrize("document", [None, "article"])
@pytest.mark.parametrize(
    ("formula", "family"),
    [
        ("frame_yes ~ outlet * age + year", "logistic"),
        ("tone ~ frame_yes + C(year) + log(age)", "linear"),
        ("age ~ frame * outlet + tone", "linear"),
    ],
)
def test_with_every_text_coded_it_equals_statsmodels(formula, family, document):
    texts = corpus(300, coded=300)
    texts = texts if document else texts.drop(columns="article")
    data = texts.assign(frame_yes=1 * (texts.frame == "yes"), tone=texts.tone.map("lmh".index) + 1)
    errors = {"cov_type": "HC0"}
    if document:
        clusters = {"groups": data.article, "use_correction": False}
        errors = {"cov_type": "cluster", "cov_kwds": clusters}
    link = sm.families.Binomial() if family == "logistic" else sm.families.Gaussian()
    fit = smf.glm(formula.replace("log(", "np.log("), data, family=link).fit(tol=1e-12, **errors)
    names = fit.params.index.str.replace("np.", "")
    table = regress(texts, formula, family=family, document=document)
    for name in ("humans", "corrected"):
        ours = method(table, name).loc[names]
        assert ours.estimate.tolist() == pytest.approx(fit.params.tolist(), abs=1e-6)
        assert ours.std_error.tolist() == pytest.approx(fit.bse.tolist(), rel=1e-5)


def test_each_coefficient_solves_the_design_based_equation_at_its_weight():
    texts = corpus(1000, coded=200)
    ours = method(regress(texts, "frame_yes ~ age", family="logistic"), "corrected")
    x = np.column_stack([np.ones(1000), texts.age])
    w, y, f = 5 * texts.frame.notna().to_numpy(), texts.frame == "yes", texts.gpt_frame == "yes"
    for at, row in enumerate(ours.itertuples()):

        def score(b, trust=row.model_weight):
            mean = special.expit(x @ b)
            return x.T @ (w * (y - mean) + trust * (1 - w) * (f - mean))

        assert row.model_weight > 0.3
        assert row.estimate == pytest.approx(optimize.fsolve(score, [0, 0])[at], abs=1e-6)
        assert row.n_effective > row.n_coded == 200


def test_a_model_that_is_biased_in_one_group_misleads_and_the_correction_does_not():
    texts = corpus(4000, coded=600, effect=0, extra_in_right=0.3, seed=2)
    table = regress(texts, "frame_yes ~ outlet", family="logistic")
    model, corrected = (method(table, m).loc["outlet[T.right]"] for m in ("model", "corrected"))
    assert model.ci_low > 0.3
    assert model.misleading in ("sign", "significance")
    assert corrected.ci_low < 0 < corrected.ci_high


def test_metadata_as_people_type_it_gives_the_same_result():
    texts = corpus(300, coded=100, seed=2)
    typed = texts.assign(
        outlet=texts.outlet.where(texts.index % 7 > 0, texts.outlet.str.upper() + " "),
        age=[f"{age:.2f}".replace(".", ",") for age in texts.age],
    ).rename(columns={"age": "Age"})
    formula = "frame_yes ~ outlet + age"
    pd.testing.assert_frame_equal(regress(typed, formula), regress(texts, formula))


def test_texts_without_metadata_or_an_answer_are_counted():
    texts = corpus(300, coded=100, seed=2)
    texts.loc[290:, "age"] = None
    texts.loc[[3, 200], "gpt_frame"] = None
    table = regress(texts, "frame_yes ~ age")
    model, corrected = (method(table, name).loc["age"] for name in ("model", "corrected"))
    assert (model.n_units, corrected.n_units, corrected.n_coded) == (288, 290, 100)
    assert "no answer from the model on 2 texts" in corrected.note
    assert "without 10 texts whose metadata is missing" in corrected.note


@pytest.mark.parametrize(
    ("change", "formula", "reason"),
    [
        ({"twice": lambda t: 2 * t.age}, "age + twice", '"twice" cannot be told apart'),
        (
            {"same": lambda t: 1 * (t.frame.fillna(t.gpt_frame) == "yes")},
            "same",
            '"same" perfectly predicts',
        ),
        (
            {"kind": lambda t: np.where((t.frame == "no") & (t.index < 20), "b", "a")},
            "kind + age",
            '"kind[T.b]" perfectly predicts',
        ),
        ({"late": lambda t: np.where(t.index > 250, "z", "a")}, "late", 'the level "z" of "late"'),
        ({"many": lambda t: t.index % 30}, "C(many)", "30 coefficients need 150 human-coded"),
        ({"zero": lambda t: t.index % 3}, "log(zero)", '"log(zero)" has no value'),
        ({"gpt_frame": lambda t: t.gpt_frame[:120]}, "age", "100% of the human-coded texts"),
    ],
)
def test_a_reason_and_never_a_number(change, formula, reason):
    texts = corpus(300, coded=100, seed=2).assign(**change)
    rows = method(regress(texts, f"frame_yes ~ {formula}", family="logistic"), "corrected")
    assert rows[["estimate", "std_error", "ci_low", "p_value"]].isna().all(axis=None)
    assert rows.note.iloc[0].startswith("undefined: ")
    assert reason in rows.note.iloc[0]


def test_one_text_gives_no_standard_error_for_its_group():
    texts = corpus(300, coded=100, seed=2).assign(one=lambda t: np.where(t.index % 150, "a", "z"))
    texts = texts.drop(columns="article")
    (note,) = set(method(regress(texts, "tone ~ one"), "corrected").note)
    assert note.startswith('undefined: "one[T.z]" rests on a single text')


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("frame_yes ~ outlt", 'Did you mean "outlet"'),
        ("frame ~ outlet", "such as frame_yes"),
        ("age ~ year", "names no question"),
        ("frame_yes + tone ~ year", "one outcome"),
        ("frame_yes ~ year +", "cannot be read"),
        ("frame_yes ~ I(age^2)", "write a power as"),
        ("frame_yes ~ as.factor(year)", r"C\(name\)"),
        ("age ~ scale(tone)", "another mean"),
        ("frame_yes ~ C(outlet, Treatment('centre'))", "centre"),
        ("frame_yes ~ C(text_id)", "limit is 200"),
        ("frame_yes ~ print('x')", "not allowed"),
        ("frame_yes ~ {age.sum()}", "not allowed"),
        ("frame_yes ~ np.log(age)", "not allowed"),
        ("frame_yes ~ I([age for age in year])", "not allowed"),
        ("frame_yes ~ I(age ** 999)", "powers up to 4"),
        ("frame_yes ~ " + "*".join(["(a+b+c+d+e)"] * 9), "too many interactions"),
        ("frame_yes ~ " + "(" * 200 + "age" + ")" * 200, "levels of brackets"),
    ],
)
def test_a_refused_formula(formula, message):
    with pytest.raises(intercoder.UserError, match=message):
        regress(corpus(300, coded=100), formula)


def test_a_question_behind_a_filter_is_regressed_on_the_texts_that_pass():
    texts = corpus(400, coded=400)
    tone = CODEBOOK["questions"][1] | {"ask_if": {"question": "frame", "answer": "yes"}}
    book = {"questions": [CODEBOOK["questions"][0], tone]}
    table = intercoder.regress(
        ratings_of(texts), book, formula="tone ~ age", texts=texts, models="gpt"
    )
    passing = texts[texts.frame == "yes"]
    slope = np.polyfit(passing.age, passing.tone.map("lmh".index), 1)[0]
    assert method(table, "humans").loc["age", ["estimate", "n_units"]].tolist() == pytest.approx(
        [slope, len(passing)]
    )


@pytest.mark.parametrize(
    ("uncorrected", "corrected", "how"),
    [
        ((0.1, -1, 1), (-0.1, -1, 1), ""),
        ((0.5, 0.1, 1), (-0.1, -1, 1), "sign"),
        ((0.1, -1, 1), (-0.5, -1, -0.1), "sign"),
        ((0.5, 0.1, 1), (0.1, -1, 1), "significance"),
    ],
)
def test_a_sign_misleads_only_where_an_estimate_is_clear(uncorrected, corrected, how):
    assert misleading(uncorrected, corrected) == how
