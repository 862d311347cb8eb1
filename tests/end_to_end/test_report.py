"""The report, the methods section and the history of trials."""

import copy
import re
import shutil
import subprocess

import pytest

from support.browser import opened
from support.gaza import five_runs
from support.server import ChatServer, by_schema, last_message
from support.study import CODEBOOK, Study, shared
from support.workflow import UP_TO_REPORT, code_texts

HOSTILE = (
    "Mayor 😀 said: </script><script>document.title='hacked'</script> <!-- <b>no</b> {{ 7*7 }}"
)
SPECIALS = r"50% of #1 & a_b ^ ~ \end{document} $x$ [y] Řeč 中"


@pytest.fixture(scope="module")
def gaza(tmp_path_factory):
    with ChatServer() as server:
        study = five_runs(tmp_path_factory.mktemp("gaza"), server).configure(resamples=50)
        code_texts(study, *UP_TO_REPORT)
    return study


def found(page):
    return int(page.inner_text("#found").split()[0].replace(",", ""))


def test_five_runs_are_ranked_by_their_published_agreement(gaza):
    ranked = gaza.rows("ranking.csv", question_id="")
    assert [row["run"] for row in ranked] == [
        *("o1", "gpt4o", "gpt4o_per_question", "gpt35_per_question", "gpt35")
    ]
    published = [0.51851, 0.46260, 0.45703, 0.27345, 0.18913]
    assert [float(row["value"]) for row in ranked] == pytest.approx(published, abs=1e-5)


def test_the_filters_and_the_confusion_matrices_lead_to_their_texts(gaza):
    with opened(gaza.folder / "results/report.html") as page:
        assert page.locator("section").first.get_attribute("id") == "verdict"
        assert page.locator("#verdict .card .verdict").count() == 5 * 5
        page.select_option("[name=status]", "")
        assert found(page) == 5 * 500
        page.select_option("[name=run]", "o1")
        page.select_option("[name=status]", "failed")
        assert found(page) == 49
        page.click("#more")
        assert page.locator(".unit").count() == 40

        page.select_option("[name=status]", "")
        page.select_option("[name=question]", label="Hlavní téma článku")
        assert found(page) == 100
        page.select_option("[name=option]", label="Historie")
        assert 0 < found(page) < 20
        assert all("Historie" in one for one in page.locator(".unit table").all_inner_texts())

        first = page.locator(".unit").first
        name = first.locator("h3").inner_text().split(" · ")[0]
        article = (shared("discourseer/gaza/texts") / name).read_text("utf-8")
        assert first.locator(".text").text_content() == article
        assert first.locator("th").all_inner_texts() == ["coder_1", "coder_2", "coder_3", "o1"]
        first.locator("summary").click()
        assert f"The text to analyze is: {article}" in first.locator("details").text_content()

        counts = page.evaluate(
            """() => [...document.querySelectorAll(".matrix a[href*='run=o1']")].map((cell) => {
                history.replaceState(null, "", cell.hash);
                readAddress();
                return [cell.textContent, document.getElementById("found").textContent];
            })"""
        )
        assert len(counts) > 100
        assert [in_cell for in_cell, _ in counts] == [shown.split()[0] for _, shown in counts]


def with_evidence(request):
    """Quotes the first text truly, and invents a quotation for the others."""
    reply = by_schema(request)
    for answer in reply.values():
        is_true = "Mayor" in last_message(request)
        answer |= {"reason": "<i>why</i>", "quote": "said: </script>" if is_true else "made up"}
    return reply


@pytest.fixture(scope="module")
def hostile(tmp_path_factory):
    codebook = copy.deepcopy(CODEBOOK)
    codebook["questions"][0]["name"] = SPECIALS
    codebook["questions"][0]["options"][0]["name"] = "<img src=x onerror=alert(1)>"
    with ChatServer(with_evidence) as server:
        folder = tmp_path_factory.mktemp("hostile")
        study = Study.small(folder, server.url, codebook=codebook, evidence=True)
        study.write("texts/t0.txt", HOSTILE)
        for coder in "ab":
            study.write(f"ratings/{coder}.csv", "t0,tone,neg\nt1,tone,pos\nt2,tone,pos\n")
        code_texts(study.configure(ratings="ratings", resamples=20), *UP_TO_REPORT)
    return study


def test_markup_in_a_text_stays_text_and_quotations_are_checked(hostile):
    with opened(hostile.folder / "results/report.html") as page:
        page.select_option("[name=status]", "")
        first = page.locator(".unit").first
        assert first.locator(".text").text_content() == HOSTILE
        assert first.locator("mark").all_inner_texts() == ["said: </script>"]
        assert "<i>why</i>" in first.inner_text()
        assert "hacked" not in page.title()
        assert page.locator("img").count() == 0
        page.select_option("[name=status]", "invented")
        assert found(page) == page.locator(".flag").count() == 3 * 2
        assert "6 of 8 quotations are not in their text" in page.inner_text("#cost")


def test_the_methods_section_compiles_whatever_the_labels(hostile, tmp_path):
    if not shutil.which("pdflatex"):
        pytest.skip("LaTeX is not installed")
    for name in ("methods.tex", "methods.bib"):
        shutil.copy(hostile.folder / "results" / name, tmp_path)
    latex = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "methods"]
    for command in (latex, ["bibtex", "methods"], latex, latex):
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, errors="replace")
        assert done.returncode == 0, done.stdout[-2000:]
    assert "undefined" not in done.stdout
    # A label that ended the document early would leave the last heading out.
    assert "Prompts" in (tmp_path / "methods.aux").read_text("utf-8")


def test_the_methods_section_says_what_was_done(hostile):
    methods = (hostile.folder / "results/methods.md").read_text("utf-8")
    for words in ("test-model (reported as served-model-1)", "4 texts", "3 texts rated by 2"):
        assert words in methods
    assert re.search(r"on \d{4}-\d\d-\d\d", methods)
    assert "[TO DO: who the coders were" in methods
    assert "<text>\n[TEXT]\n</text>" in methods


def test_every_wording_tried_stays_on_record_without_the_results(tmp_path, server):
    study = Study.small(tmp_path, server.url)
    truth = "t0,tone,neg\nt1,tone,pos\nt2,tone,neg\nt3,tone,pos\n"
    for coder in "ab":
        study.write(f"ratings/{coder}.csv", truth)
    study.configure(ratings="ratings", questions=["tone"], resamples=0)

    def answer(request):
        is_even = int(re.search(r"\d", last_message(request))[0]) % 2 == 0
        is_right = "Reworded" in request["messages"][0]["content"]
        return {"Tone": "Negative" if is_even == is_right else "Positive"}

    server.script = answer
    code_texts(study, *UP_TO_REPORT)
    shutil.rmtree(tmp_path / "results")
    reworded = copy.deepcopy(CODEBOOK)
    reworded["questions"][0]["description"] = "Reworded."
    study.write("codebook.yaml", reworded)
    code_texts(study, *UP_TO_REPORT)

    before, after = study.rows("history.csv", question_id="tone")
    assert (before["codebook_version"], before["is_current"]) == ("1", "False")
    assert (after["codebook_version"], after["changed"]) == ("2", 'the question "tone"')
    assert float(before["value"]) < 0
    assert float(after["value"]) == 1
    assert "we ran 2 configurations" in (tmp_path / "results/methods.md").read_text("utf-8")


def test_a_large_corpus_is_cut_to_size_and_says_so(tmp_path, server, monkeypatch):
    monkeypatch.setattr("intercoder.report.page.browser.MOST_BYTES", 100_000)
    study = Study.small(tmp_path, server.url, texts=0)
    for number in range(40):
        study.write(f"texts/t{number}.txt", f"Article {number}. " + "word " * 2000)
    code_texts(study, *UP_TO_REPORT)
    page = (tmp_path / "results/report.html").read_text("utf-8")
    shown = int(re.search(r"this page holds (\d+) of the 40 texts", page)[1])
    assert 5 <= shown <= 10
    assert len(page) < 170_000
