"""The coding page in Chromium, as coders use it."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from intercoder.humans.serve.links import LEAD
from intercoder.study.unit import Unit
from support.coding_page import (
    EVERY_TYPE,
    TOPIC,
    Server,
    as_read,
    at_unit,
    chromium,
    drag_over,
    fieldwork,
    options,
    press,
    saved,
    visiting,
)

pytestmark = pytest.mark.slow
PHONE = {"viewport": {"width": 390, "height": 844}, "has_touch": True, "is_mobile": True}


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


def begin(page, title="Unit 1"):
    page.get_by_role("button", name="Start").press("Enter")
    at_unit(page, title)


def given(site, question="topic"):
    return as_read(site.work)[0].answers.get((question, "anna"), {})


def test_one_key_a_unit_through_a_lost_connection_a_closed_tab_and_a_new_link(browser, tmp_path):
    with Server(fieldwork(tmp_path, [TOPIC])) as site, visiting(browser, site.link("anna")) as page:
        begin(page)
        page.wait_for_load_state("networkidle")
        # Held down, it counts once.
        for _ in range(3):
            page.keyboard.down("2")
        page.keyboard.up("2")
        at_unit(page, "Unit 2")
        saved(page)
        assert given(site) == {"t0": "hea"}

        site.stop()
        press(page, "1")
        expect(page.get_by_role("alert")).to_contain_text("no connection")
        expect(page.locator("#status")).to_have_text("1 not saved")
        site.start()
        saved(page)
        assert given(site) == {"t0": "hea", "t1": "eco"}

        site.tokens = site.links.issue(["anna"])
        press(page, "3")
        expect(page.get_by_role("alert")).to_contain_text("replaced by a new one")
        page.close()
        page = page.context.new_page()
        page.goto(site.link("anna"))
        at_unit(page, "Unit 4")
        press(page, "1")
        expect(page.get_by_role("heading", name="All done")).to_be_visible()
        saved(page)
        assert given(site) == {"t0": "hea", "t1": "eco", "t2": "oth", "t3": "eco"}


def test_a_second_tab_filters_notes_and_a_reworded_codebook(browser, tmp_path):
    with Server(fieldwork(tmp_path)) as site, visiting(browser, site.link("anna")) as page:
        begin(page)
        sector = page.get_by_role("group", name="Sector")
        expect(sector).to_be_hidden()
        press(page, "1 2")
        page.get_by_label("Health").click()
        expect(sector).to_be_hidden()
        saved(page)
        assert given(site, "sector") == {}
        page.get_by_label("Economy").click()
        expect(page.get_by_label("Trade")).to_be_checked()

        site.client("anna").answer("t0", tone="pos")
        page.get_by_label("Negative").click()
        page.get_by_role("button", name="Use the other").click()
        expect(page.get_by_label("Positive")).to_be_checked()

        page.get_by_role("textbox", name="People").fill("51")
        press(page, "Enter")
        expect(page.locator(".hint", has_text="highest allowed value is 50")).to_be_visible()
        page.get_by_role("textbox", name="People").fill("2,5")
        press(page, "Escape u n")
        page.keyboard.type("1 or 2?")
        saved(page)

        site.restart(fieldwork(tmp_path, [TOPIC | {"name": "Subject"}, *EVERY_TYPE[1:]]))
        page.get_by_label("Official").click()
        expect(page.get_by_role("group", name="Subject").get_by_label("Economy")).to_be_checked()
        saved(page)
        ratings, problems = as_read(site.work)
    answers = {question: own["t0"] for (question, _), own in ratings.answers.items()}
    assert answers == {
        "topic": "eco",
        "sector": "trade",
        "tone": "pos",
        "people": 2.5,
        "voices": ("gov",),
    }
    assert [note.note for note in ratings.notes] == ["Unsure. 1 or 2?"]
    assert problems.warnings == []


def test_passages_by_mouse_and_by_keyboard_count_code_points(browser, tmp_path):
    text = "😀👩‍👩‍👧 Cafe\u0301s shut.\r\nThe mayor failed. 市长失败了。"
    unit = Unit("d#2", text, part_of="d", before="Before 😀. ", after=" After.")
    work = fieldwork(tmp_path, EVERY_TYPE[-1:], [unit])
    with Server(work) as site, visiting(browser, site.link("anna")) as page:
        begin(page)
        # The sentence at the cursor, then the word after it. Typing changes nothing.
        press(page, "1 q ArrowRight Control+Shift+ArrowRight 2 Escape")
        drag_over(page, "ayor fai")
        page.locator("#marker").get_by_role("button", name="Blame").click()
        drag_over(page, "长失")
        press(page, "2")
        drag_over(page, "shut")
        press(page, "2 Backspace")
        saved(page)
        assert page.locator("#text").text_content() == text
        spans = given(site, "frames")["d#2"].spans
    assert [(option, text[start:end]) for start, end, option in spans] == [
        ("blame", "😀👩‍👩‍👧 Cafe\u0301s shut."),
        ("remedy", "The"),
        ("blame", "mayor failed"),
        ("remedy", "长失"),
    ]


def test_scales_have_their_own_digits_and_long_lists_a_search(browser, tmp_path):
    many = {"id": "many", "options": options(**{f"c{n}": f"Party {n}" for n in range(40)})}
    scale = {
        "id": "scale",
        "type": "ordinal",
        "options": options(**{"0": "No", "1": "Some", "2": "Much"}),
    }
    with (
        Server(fieldwork(tmp_path, [scale, many])) as site,
        visiting(browser, site.link("anna")) as page,
    ):
        begin(page)
        press(page, "1 a")
        at_unit(page, "Unit 2")
        press(page, "0 / 3 9 Enter")
        at_unit(page, "Unit 3")
        saved(page)
        assert given(site, "scale") == {"t0": "1", "t1": "0"}
        assert given(site, "many") == {"t0": "c10", "t1": "c39"}


def test_every_screen_is_accessible_fits_a_phone_and_shows_markup_as_text(browser, tmp_path):
    markup = "<img src=x onerror=console.log(1)><b>&amp;"
    topic = TOPIC | {"name": markup, "description": markup, "examples": [markup]}
    units = [Unit(markup, "وقال العمدة إن الخطة فشلت. " + markup), Unit("long", "x" * 300)]
    (tmp_path / "practice.csv").write_text(f"text,topic,explanation\n{markup},hea,{markup}\n")

    def check(page, scheme):
        page.emulate_media(color_scheme=scheme)
        assert page.locator("img, b").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") <= 390
        faults = Axe().run(page).response["violations"]
        assert [(one["id"], one["nodes"][0]["html"]) for one in faults] == []

    with (
        Server(fieldwork(tmp_path, [topic, *EVERY_TYPE[1:]], units)) as site,
        visiting(browser, site.link("anna"), **PHONE) as page,
    ):
        ben = site.client("ben")
        ben.send(ben.change(ben.unit(markup), topic="oth") | {"note": {"was": "", "now": markup}})
        begin(page, "Practice 1")
        press(page, "2 1 x 0 Enter a Enter x")
        expect(page.locator("#feedback")).to_contain_text(markup)
        check(page, "light")
        page.get_by_role("button", name="Next").tap()
        at_unit(page, "Unit 1")
        expect(page.locator("#reading")).to_have_css("direction", "rtl")
        page.get_by_label("Economy").tap()
        page.evaluate("getSelection().selectAllChildren(document.getElementById('reading'))")
        page.locator("#marker").get_by_role("button", name="Blame").tap()
        expect(page.locator("mark")).to_have_text(units[0].text)
        check(page, "dark")
        for dialog in ("Codebook", "Units", "Help"):
            page.get_by_role("button", name=dialog).tap()
            check(page, "light")
            page.get_by_role("button", name="Close").tap()
        saved(page)

        page.goto(site.link(LEAD, "lead"))
        expect(page.locator(".notes")).to_contain_text(markup)
        check(page, "light")
        page.get_by_role("link", name="Adjudicate").tap()
        expect(page.locator(".card")).to_have_text(["annaEconomy", "benOther"])
        check(page, "dark")
