"""report.html in Chromium, opened as a file, on a study whose every count is known."""

import copy
import shutil
from pathlib import Path

import pytest

from support.browser import PHONE, misfits, opened, unfold, words
from support.study import Study
from support.workflow import UP_TO_REPORT, code_texts

pytestmark = pytest.mark.slow

TEXTS, RATED = range(120), range(90)
SIDES = ["left", "centre", "right"]
HEBREW = "ראש העיר אמר: לא!"
FILLERS = [f"q{number}" for number in range(3, 11)]
CODEBOOK = {
    "questions": [
        {"id": "tone", "name": "Tone", "options": ["neg", "pos"]},
        {
            "id": "victims",
            "name": "Victims",
            "type": "number",
            "ask_if": {"question": "tone", "answer": "neg"},
        },
        *({"id": id_, "options": [f"o{n}" for n in range(9)]} for id_ in FILLERS),
    ]
}


def tone(text):
    """Negative in 1 of 5 texts on the left, 2 of 5 in the centre and 4 of 5 on the right."""
    return "neg" if text // 3 % 5 < (1, 2, 4)[text % 3] else "pos"


def tone_by_model(text):
    return "neg" if text % 7 == 0 else tone(text)


MISTAKEN = [text for text in RATED if tone_by_model(text) != tone(text)]


def answers(texts, tone_of):
    rows = [f"t{text},tone,{tone_of(text)}" for text in texts]
    rows += [f"t{text},victims,{text % 4}" for text in texts if tone_of(text) == "neg"]
    rows += [f"t{text},{id_},o{text % 9}" for text in texts for id_ in FILLERS]
    return "\n".join(rows)


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """Its inputs lie outside its folder. small.html is its page with room for 12 rated texts."""
    inputs, study = Study(tmp_path_factory.mktemp("my inputs")), Study(tmp_path_factory.mktemp("s"))
    rows = (
        f"t{n},{SIDES[n % 3]},{HEBREW if n == 1 else f'Article {n} ' + 'odd' * (n % 2)}\n"
        for n in TEXTS
    )
    for coder in "ab":
        inputs.write(f"ratings/{coder}.csv", answers(RATED, tone) + "\nt100,q3,unheard")
    study.write("codebook.yaml", CODEBOOK)
    study.configure(
        texts=str(inputs.write("texts.csv", "id,side,text\n" + "".join(rows))),
        codebook="codebook.yaml",
        ratings=str(inputs.folder / "ratings"),
        unknown_options="keep",
        runs={
            "first": {"ratings": str(inputs.write("first.csv", answers(TEXTS, tone_by_model)))},
            "better": {"ratings": str(inputs.write("better.csv", answers(TEXTS, tone)))},
        },
        estimates={
            "by": ["side"],
            "reference": {"side": "centre"},
            "planned": [{"question": "tone"}],
        },
        resamples=0,
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("intercoder.report.page.browser.MOST_TEXTS", 12)
        code_texts(study, *UP_TO_REPORT)
    shutil.copy(study.folder / "results/report.html", study.folder / "small.html")
    reworded = copy.deepcopy(CODEBOOK)
    reworded["questions"][-1]["description"] = "Reworded."
    study.write("codebook.yaml", reworded)
    code_texts(study, *UP_TO_REPORT)
    return study


@pytest.fixture
def report(study):
    return study.folder / "results/report.html"


def cell(page, coders, model):
    return page.locator(f"a[href$='run=first&question=tone&coders={coders}&model={model}']")


def expect_found(page, line):
    page.wait_for_function(
        "(line) => document.getElementById('found').textContent === line", arg=line, timeout=9000
    )


def chosen(page):
    return {
        name: value
        for name, value in page.evaluate("[...new FormData(document.forms[0])]")
        if value
    }


def has_focus(locator):
    return locator.evaluate("(node) => node === document.activeElement")


def test_the_page_opens_with_one_difference_to_publish_and_loses_no_question(study, report):
    wanted = {"question_id": "tone", "option_id": "neg", "group": "right", "method": "corrected"}
    first, better = (
        f"{float(row['difference']):.1f}" for row in study.rows("group_differences.csv", **wanted)
    )
    assert first != better == "40.0"
    with opened(report) as page:
        card = page.locator("section").first.locator(".finding").first
        assert f"“neg” is {first} points more common in “right” than in “centre”" in words(card)
        assert card.locator(".groups circle").first.is_visible()
        assert page.locator(".groups:visible").count() == 1
        mistakes = f"first says “neg” where the coders say “pos” in Tone: {len(MISTAKEN)} texts"
        assert mistakes in words(page.locator("#confusion"))
        unfold(page)
        assert f"+{better}" not in words(card.locator(".groups"))

        cards = page.locator(".finding")
        assert cards.locator("h3").all_inner_texts() == ["Tone", "Victims", *FILLERS]
        assert cards.last.locator(".groups tbody tr:not(.heading)").count() == 9 * 3
        assert "no answer" not in words(cards.nth(1)).lower()
        assert "q10: alpha from 1.00 to 1.00" in words(page.locator("#history"))
        assert page.locator("#history details tbody tr").count() == 10


def test_the_address_holds_the_view_and_the_focus_follows(report):
    in_cell = {"run": "first", "question": "tone", "coders": "pos", "model": "neg"}
    odd = [text for text in MISTAKEN if text % 2]
    with opened(report) as page:
        opening = page.inner_text("#found")
        link = cell(page, "pos", "neg")
        link.focus()
        page.keyboard.press("Enter")
        expect_found(page, f"{len(MISTAKEN)} answers")
        page.keyboard.press("Tab")
        assert has_focus(page.locator("[name=run]"))

        page.locator("[name=search]").press_sequentially("odd")
        expect_found(page, f"{len(odd)} answers")
        page.reload()
        expect_found(page, f"{len(odd)} answers")
        assert chosen(page) == in_cell | {"search": "odd"}
        assert 0 < page.locator("#found").bounding_box()["y"] < 720

        page.go_back()
        expect_found(page, f"{len(MISTAKEN)} answers")
        page.go_back()
        expect_found(page, opening)
        assert has_focus(link)
        assert 0 < link.bounding_box()["y"] < 720
        page.go_forward()
        expect_found(page, f"{len(MISTAKEN)} answers")
        assert chosen(page) == in_cell

        page.select_option("[name=status]", "split")
        expect_found(page, "0 answers")
        page.click("[name=clear]")
        page.reload()
        assert chosen(page) == {}
        assert page.inner_text("#found").startswith("2,")
        page.click("#more")
        assert has_focus(page.locator(".unit").nth(20))

        page.goto(f"{report.as_uri()}#browser?run=gone&question=tone&coders=%&text=t7")
        expect_found(page, "2 answers")
        assert chosen(page) == {"question": "tone", "text": "t7"}


def test_a_cell_gives_its_true_count_where_the_page_lacks_texts(study):
    agreed = sum(tone(text) == "neg" for text in RATED)
    with opened(study.folder / "small.html") as page:
        assert page.inner_text("#found").endswith("in the texts that this page holds")
        cell(page, "neg", "neg").click()
        page.wait_for_selector("#found:has-text('of which')")
        held = page.locator(".unit").count()
        assert 0 < held < agreed
        assert page.inner_text("#found") == f"{agreed} answers, of which this page holds {held}"


def test_printing_includes_every_chosen_text_in_dark_ink(report):
    agreed = sum(tone(text) == "neg" for text in RATED)
    with opened(report, color_scheme="dark") as page:
        ground = "getComputedStyle(document.body).backgroundColor.match(/\\d+/g).map(Number)"
        assert max(page.evaluate(ground)) < 50
        cell(page, "neg", "neg").click()
        expect_found(page, f"{agreed} answers")
        page.emulate_media(media="print")
        page.evaluate("dispatchEvent(new Event('beforeprint'))")
        assert page.evaluate(ground) == [255, 255, 255]
        assert page.locator(".unit:visible").count() == agreed > 20
        assert "Question: Tone · Coders' majority: neg" in page.inner_text("#chosen")
        assert page.locator(".groups").last.is_visible()
        page.evaluate("dispatchEvent(new Event('afterprint'))")
        assert page.locator(".unit").count() == 20


def test_a_phone_shows_every_figure_and_a_text_in_its_own_direction(report):
    with opened(report, viewport=PHONE) as page:
        for selector in (".finding .verdict", ".finding .answer"):
            assert page.locator(selector).first.bounding_box()["y"] < PHONE["height"]
        page.click("[name=clear]")
        page.fill("[name=search]", HEBREW)
        text = page.locator(".text").first
        assert text.evaluate("(node) => getComputedStyle(node).direction") == "rtl"
        assert misfits(page) == []


def test_the_page_names_no_folder_of_this_machine(study, report):
    page = report.read_text("utf-8")
    assert "ratings/a.csv" in page
    for folder in ("my inputs", str(study.folder.parent), str(Path(__file__).parents[2])):
        assert folder not in page
