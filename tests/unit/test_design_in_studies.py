"""The design of a study, from its files to its tables, report and methods text."""

import html
import random
import re

import pytest

from intercoder.cli.plan import plan
from intercoder.cli.sample import sample
from intercoder.errors import UserError
from intercoder.humans.draw import grow
from intercoder.humans.sample import Sample, SampleFolder
from support.numbered import IF_YES, choice
from support.saved_tables import as_csv
from support.study import Study
from support.workflow import UP_TO_REPORT, code_texts, planned

HEADER = ("text_id", "coder", "question_id", "option_id")
IDS = [f"t{number:03}" for number in range(300)]


@pytest.fixture
def study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    study = Study(tmp_path)
    study.write("codebook.yaml", {"questions": [choice("p"), choice("c", "uv", ask_if=IF_YES)]})
    write_texts(study, IDS)
    answer(study, "model.csv", IDS, "m", lambda n: n % 10 != 9 and truth(n))
    runs = {"m": {"ratings": "model.csv"}}
    return study.configure(
        texts="texts.csv", codebook="codebook.yaml", runs=runs, resamples=50, exports=[]
    )


def truth(number):
    return number % 3 != 1


def write_texts(study, ids, words=lambda number: number):
    rows = (
        (id_, f"Text {words(n)}.", "small" if n % 5 == 0 else "big") for n, id_ in enumerate(ids)
    )
    study.write("texts.csv", as_csv([("id", "text", "outlet"), *rows]))


def answer(study, file, ids, coders, passes=truth):
    rows = []
    for id_, coder in ((id_, coder) for id_ in ids for coder in coders):
        number = int(id_[1:])
        rows.append((id_, coder, "p", "ny"[bool(passes(number))]))
        rows += [(id_, coder, "c", "uv"[number % 2])] * bool(passes(number))
    study.write(file, as_csv([HEADER, *rows]))


def code_sample(study, part=None):
    drawn = SampleFolder(study.folder / "resources/sample").read()
    ids = [text.id for text in drawn.texts if part in (None, text.part)]
    for sheet in (study.folder / "resources/sample/sheets").iterdir():
        sheet.unlink()
    answer(study, "resources/sample/sheets/done.csv", ids, ["anna", "ben"])
    return drawn


def said(study):
    page = (study.folder / "results/report.html").read_text("utf-8").partition("<main>")[2]
    page = " ".join(html.unescape(re.sub("<[^>]*>", "", page)).split())
    return page, (study.folder / "results/methods.md").read_text("utf-8")


@pytest.mark.slow
def test_a_stratified_sample_with_a_filter_and_then_texts_that_it_does_not_cover(study):
    sample(size=100, coders=["anna,ben"], by="outlet", equal=True)
    drawn = code_sample(study)
    code_texts(study.configure(estimates={"by": "outlet"}), *UP_TO_REPORT)
    numbers = [int(text.id[1:]) for text in drawn.texts]
    weight = {n: 60 / 50 if n % 5 == 0 else 240 / 50 for n in numbers}
    missed = [n for n in numbers if truth(n) and n % 10 == 9]
    lost = sum(map(weight.get, missed))
    (recall,) = study.rows("reliability.csv", question_id="p", option_id="y", metric="recall")
    expected = 1 - lost / sum(weight[n] for n in numbers if truth(n))
    assert float(recall["value"]) == pytest.approx(expected, abs=1e-6)
    (cell,) = study.rows("confusion.csv", question_id="p", reference="y", model="n")
    assert (int(cell["count"]), float(cell["weighted_count"])) == pytest.approx(
        (len(missed), lost / 3)
    )
    page, methods = said(study)
    assert "By outlet, among the texts with “y” for “p”" in page
    assert "These are the figures to publish." in page
    assert "Shares for c are of the texts with “y” for “p”" in methods
    assert "was weighted by the number that it stands for" in methods
    assert "Holm's adjustment (Holm, 1979) for all 2 tests" in methods
    assert "what these coders would have said" in methods
    assert re.search(rf"\| m \| 1.00 \[0.\d\d, 1.00\] \| \d+ \| 0 \| {len(missed)} \|", methods)

    write_texts(study, [*IDS, *(f"t{number}" for number in range(300, 320))])
    code_texts(study, *UP_TO_REPORT)
    assert not any(row["estimate"] for row in study.rows("estimates.csv", method="corrected"))
    page, methods = said(study)
    assert "figures to publish" not in page
    for text in (page, methods):
        assert "since the sample does not cover 20 of these 320 texts" in text


@pytest.mark.slow
def test_figures_on_a_pilot_are_provisional_and_a_plan_takes_no_outdated_answers(study, capsys):
    sample(size=60, coders=["anna,ben"], pilot="60")
    code_sample(study)
    code_texts(study.configure(regressions={"r": "c_u ~ outlet"}), *UP_TO_REPORT)
    page, methods = said(study)
    assert "figures to publish" not in page
    assert page.count("These figures are provisional, since they rest on the pilot") >= 2
    assert "All estimates are provisional" in methods
    assert "Provisional" in (study.folder / "results/regression_table.html").read_text("utf-8")

    plan(half_width="8%")
    assert "with m" in capsys.readouterr().out
    write_texts(study, IDS, lambda number: f"{number}, revised")
    plan(half_width="8%")
    printed = capsys.readouterr().out
    assert "with m" not in printed
    assert "No answers yet from m to the texts and codebook as they are now" in printed


@pytest.mark.slow
def test_a_stored_sample_that_copies_straddle_leaves_them_out_of_the_test_figures(study):
    sample(size=120, coders=["anna,ben"], pilot="40")
    drawn = code_sample(study)
    write_texts(study, IDS, lambda number: number % 240)
    plan_ = code_texts(study.configure(split="test"), *UP_TO_REPORT)
    assert any("60 of the 300 texts repeat another" in one for one in plan_.study["warnings"])
    seen = {int(text[1:]) % 240 for text in drawn.part("pilot")}
    echoes = sum(int(text[1:]) % 240 in seen for text in drawn.part("test"))
    assert echoes
    (row,) = study.rows("alt_test.csv", question_id="p")
    assert int(row["n_units"]) == 80 - echoes
    (row,) = study.rows("estimates.csv", option_id="y", method="corrected")
    assert (row["n_human"], row["cluster"]) == ("120", "set of copies")
    methods = said(study)[1]
    assert "60 texts repeat another, in 60 sets of copies" in methods
    assert f"They leave out {echoes} text" in methods


@pytest.mark.parametrize("seed", range(20))
def test_a_set_of_copies_lies_on_one_side_of_the_seal_however_the_sample_grows(seed):
    dice = random.Random(seed)
    copies = {text: str(dice.randrange(15)) for text in IDS[:150]}
    frame = {text: "ab"[at % 2] for at, text in enumerate(IDS)}
    drawn = plain = Sample(seed=seed)
    for size, pilot in ((20, 20), (60, 25), (100, 40), (130, None)):
        drawn, plain = (
            grow(drawn, frame, size, pilot, copies=copies),
            grow(plain, frame, size, pilot),
        )
        assert not drawn.copies_of_pilot(copies)
    assert drawn.joined
    assert drawn.part("pilot") ^ drawn.joined == plain.part("pilot")
    assert drawn.probabilities(frame) == plain.probabilities(frame)


@pytest.mark.slow
def test_coders_errors_are_put_in_figures_and_a_biased_sample_gives_none(study):
    ids = [id_ for at, id_ in enumerate(IDS) if at % 7 < 3]
    answer(study, "ratings/anna.csv", ids, ["anna"])
    answer(study, "ratings/ben.csv", ids[:40], ["ben"], lambda n: truth(n) != (n % 8 == 0))
    code_texts(study.configure(ratings="ratings"), *UP_TO_REPORT)
    key = {"question_id": "p", "option_id": "", "comparison": "humans"}
    (alpha,) = study.rows("reliability.csv", metric="krippendorff_alpha", **key)
    page, methods = said(study)
    understated, alone = 1 - float(alpha["value"]) ** 0.5, 1 - 40 / len(ids)
    assert f"{alone:.0%} of the coded texts had one coder" in page
    assert f"understate differences and coefficients by about {understated:.0%}" in page
    assert f"understated by about {understated:.0%} for p" in methods

    (study.folder / "ratings/ben.csv").unlink()
    answer(
        study,
        "ratings/anna.csv",
        [id_ for at, id_ in enumerate(IDS) if at % 5 == 0 or at % 7 == 0],
        ["anna"],
    )
    code_texts(study.configure(estimates={"by": "outlet"}), *UP_TO_REPORT)
    page, methods = said(study)
    assert "figures to publish" not in page
    assert "There is no figure to publish, since the human-coded texts are no random sample" in page
    assert "No estimate for the corpus could be made for p and c, since" in methods
    code_texts(
        study.configure(estimates={"by": "outlet", "post_stratify": "outlet"}), *UP_TO_REPORT
    )
    assert "were post-stratified by outlet" in said(study)[1]


def test_a_column_of_documents_is_settled_before_a_seal_and_sentences_are_no_sign_of_one(study):
    def warnings(per_article, **settings):
        rows = ((id_, f"One {id_}. Two {id_}.", at // per_article) for at, id_ in enumerate(IDS))
        study.write("texts.csv", as_csv([("id", "text", "article"), *rows]))
        return " ".join(planned(study.configure(runs={}, **settings)).study["warnings"])

    assert 'share 100 values of "article", so every interval' in warnings(3)
    with pytest.raises(UserError, match="`document_column: article`"):
        sample(size=60, coders=["anna"], pilot="20")
    assert not warnings(1, units="sentence")
    assert not warnings(3, estimates={"cluster": "none"})


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"cluster": "outlt"}, 'no metadata column "outlt", which `cluster` names'),
        ({"post_stratify": "m_pp"}, 'Did you mean "m_p"'),
        ({"by": "outlet", "planned": [{"question": "p", "option": "z"}]}, '"z" is no option of p'),
        ({"planned": [{"by": "outlet"}]}, "name a `question`"),
    ],
)
def test_a_setting_that_names_nothing_is_refused(study, settings, message):
    with pytest.raises(UserError, match=message):
        planned(study.configure(estimates=settings))
