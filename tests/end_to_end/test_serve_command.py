"""`intercoder serve`, from the sample to the figures."""

import contextlib
import re
import signal
import zipfile

import pytest
from playwright.sync_api import expect

from intercoder.study.codebook import Question
from support.coding_page import (
    EVERY_TYPE,
    Client,
    at_unit,
    chromium,
    drag_over,
    press,
    saved,
    visiting,
)
from support.saved_tables import as_csv, fill
from support.study import Study

pytestmark = pytest.mark.slow
TEXTS = {f"t{n}": f"😀 The mayor failed in year {n}. We need a new plan." for n in range(4)}
# topic, sector, tone, voices, people, gist, and the words that blame
CODES = {
    "anna": {
        "t0": ("eco", "farm", "neg", "gov pub", "2", "A failure", "mayor failed"),
        "t1": ("hea", "", "neu", "", "0", "One, <b>", ""),
        "t2": ("eco", "trade", "pos", "pub", "3,5", "Plans, again", "The mayor"),
        "t3": ("oth", "", "neg", "gov", "7", "Nothing", "failed in year"),
    },
    "ben": {
        "t0": ("eco", "farm", "neg", "gov", "2", "Failure", "mayor failed"),
        "t1": ("eco", "trade", "neu", "", "1", "Two", ""),
        "t2": ("eco", "trade", "neu", "pub", "3.5", "A plan", "mayor"),
        "t3": ("oth", "", "neg", "gov", "7", "None", "failed in year"),
    },
}
# The lead sides with ben on each of these.
DISPUTED = {"t0": ["voices"], "t1": ["topic", "sector", "people"], "t2": ["tone", "frames"]}
KEYS = {
    option["id"]: str(n) for q in EVERY_TYPE for n, option in enumerate(q.get("options", []), 1)
}


def sampled(folder):
    study = Study(folder)
    study.write("texts.csv", as_csv([("id", "text"), *TEXTS.items()]))
    study.write("codebook.yaml", {"questions": EVERY_TYPE})
    study.configure(texts="texts.csv", codebook="codebook.yaml", resamples=0, exports=["csv"])
    study.command("sample", "--size", 4, "--coders", "anna,ben")
    return study


@contextlib.contextmanager
def serving(study):
    """Yields the process and the links. After those, it must print nothing."""
    with study.start("serve", "--port", 0) as process:
        try:
            printed = ""
            while "Ctrl+C" not in printed:
                printed += (line := process.stdout.readline())
                assert line, printed
            yield process, dict(re.findall(r"(\w+) +(http://127\.0\.0\.1:\d+/\S*#\w+)", printed))
        finally:
            process.send_signal(signal.SIGINT)
        assert process.stdout.read() == ""


def code_on_the_page(page, codes):
    page.get_by_role("button", name="Start").press("Enter")
    for number in range(1, len(codes) + 1):
        at_unit(page, f"Unit {number}")
        text = page.locator("#unit-title small").inner_text()
        topic, sector, tone, voices, people, gist, blame = codes[text]
        press(page, " ".join(KEYS[one] for one in f"{topic} {sector} {tone} {voices}".split()))
        press(page, "Enter" if voices else "x")
        page.keyboard.type(f"{people}\n{gist}\n")
        if blame:
            drag_over(page, blame)
        press(page, "1 Enter" if blame else "x")
    saved(page)


def adjudicate_on_the_page(page):
    page.get_by_role("link", name="Adjudicate").click()
    for number in range(1, len(DISPUTED) + 1):
        at_unit(page, f"Unit {number}")
        for question in DISPUTED[page.locator("#unit-title small").inner_text()]:
            page.locator(f"[data-question={question}] .card", has_text="ben").click()
        page.get_by_role("button", name="Next").click()
    expect(page.get_by_role("heading", name="Nothing is left")).to_be_visible()
    saved(page)


def as_typed(coder, text):
    topic, sector, tone, voices, people, gist, blame = CODES[coder][text]
    return {"topic": topic, "sector": sector, "tone": tone, "people": people, "gist": gist} | {
        "voices": voices.replace(" ", "|") or "none",
        "frames": f"Blame: {blame}" if blame else "none",
    }


def type_into_sheets(study):
    headings = [column.heading for column in Question(**EVERY_TYPE[3]).kind.sheet_columns()]
    headings = dict(zip(["gov", "pub", "none"], headings, strict=True))

    def cells(row):
        typed = as_typed(row["coder"], row["text_id"])
        ticked = {headings[one]: 1 for one in typed.pop("voices").split("|")}
        return ticked | {question.title(): cell for question, cell in typed.items() if cell}

    folder = study.folder / "resources/sample"
    for sheet in (folder / "sheets").iterdir():
        fill(sheet, cells)
    study.command("adjudicate")
    fill(
        folder / "adjudication/round1.xlsx",
        lambda row: {"decision": as_typed("ben", row["text_id"])[row["question_id"].lower()]},
    )
    study.write("gold.csv", as_csv([("text_id", "frames"), ("t2", "Blame: mayor")]))
    study.configure(gold="gold.csv")


def test_the_page_gives_the_same_figures_as_sheets(tmp_path):
    on_page, in_sheets = sampled(tmp_path / "page"), sampled(tmp_path / "sheets")
    with chromium() as browser, serving(on_page) as (_, links):
        for coder, codes in CODES.items():
            with visiting(browser, links[coder]) as page:
                code_on_the_page(page, codes)
        with visiting(browser, links["lead"]) as page:
            expect(page.get_by_text("disagree on 6 answers")).to_be_visible()
            alphas = page.locator("td[data-heading$=alpha]").all_inner_texts()
            adjudicate_on_the_page(page)
    type_into_sheets(in_sheets)
    for study in (on_page, in_sheets):
        study.run("--until", "reliability", "estimates", "exports")
    for table in ("reliability.csv", "estimates.csv", "exports/coded.csv"):
        assert on_page.rows(table) == in_sheets.rows(table) != []
    decided = on_page.rows("exports/coded.csv", text_id="t1")[0]
    assert [decided[f"humans_{one}"] for one in DISPUTED["t1"]] == ["eco", "trade", "1"]
    metrics = dict.fromkeys(["topic", "sector", "tone", "voices", "people"], "krippendorff_alpha")
    rows = [
        on_page.rows("reliability.csv", question_id=question, option_id="", metric=metric)[0]
        for question, metric in (metrics | {"frames": "unitizing_alpha"}).items()
    ]
    assert alphas == [f"{float(row['value']):.2f}" for row in rows]


def client_of(link):
    port, token = re.search(r":(\d+)/.*#(\w+)", link).groups()
    return Client(int(port), token)


def test_answers_outlast_a_kill_and_reach_the_archive_but_no_token_does(tmp_path):
    study = sampled(tmp_path)
    with serving(study) as (process, links):
        anna = client_of(links["anna"])
        anna.answer("t0", topic="eco")
        assert anna.token not in study.command("serve", "--renew", "anna")
        assert anna.request("GET", "/api/work")[0] == 401
        client_of(links["ben"]).answer("t0", topic="hea")
        process.kill()
    with serving(study) as (_, later):
        assert client_of(later["anna"]).unit("t0")["saved"]["answers"] == {"topic": "eco"}
        assert client_of(later["ben"]).token == client_of(links["ben"]).token
    study.run()
    study.command("archive", "study.zip")
    with zipfile.ZipFile(tmp_path / "study.zip") as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    assert sum(name.endswith(".page.jsonl") for name in files) == 2
    files |= {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    tokens = [client_of(link).token.encode() for link in later.values()]
    holding = [name for name, content in files.items() if any(one in content for one in tokens)]
    assert holding == [tmp_path / "resources/sample/.serve/links.json"]
