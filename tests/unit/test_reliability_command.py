import json
import random
import re
from pathlib import Path

import krippendorff
import numpy as np
import pytest
import typer

from intercoder.cli.reliability import reliability
from intercoder.errors import UserError
from intercoder.files import read_csv
from support.rating_tables import Writer
from support.saved_tables import FORMS, save, write_workbook
from support.study import shared

pytestmark = pytest.mark.usefixtures("in_tmp")
# Krippendorff (2011), "Computing Krippendorff's alpha-reliability": a row per observer.
OBSERVERS = [list(row) for row in ("123321412...", "1233224125.3", ".3332342251.", "12332441251.")]
PUBLISHED = {"nominal": 0.743, "ordinal": 0.815, "interval": 0.849, "ratio": 0.797}
UNITS = [list(unit) for unit in zip(*OBSERVERS, strict=True)]
APP = typer.Typer()
APP.command()(reliability)


@pytest.fixture
def alphas(capsys):
    def run(file, *flags):
        """Each question's alpha, as printed. `file` may be lines with " / " between them."""
        if isinstance(file, str):
            Path("x.csv").write_text(file.replace(" / ", "\n"))
        APP(args=["x.csv" if isinstance(file, str) else str(file), *flags], standalone_mode=False)
        printed = capsys.readouterr().out
        found = re.findall(r"\n\n(.*) \(\w+\): .*\n(?:.*\n)?  Krippendorff's alpha +(\S+)", printed)
        return {question: float(value) for question, value in found}

    return run


@pytest.mark.parametrize("level", PUBLISHED)
def test_krippendorffs_example(level, alphas):
    assert alphas(save(Path("x"), UNITS), "--level", level) == {"x": PUBLISHED[level]}


@pytest.mark.parametrize(
    "rows",
    [
        [["A", "B", "C", "D"], *UNITS],
        [[str(n), *unit] for n, unit in enumerate(UNITS, 1)],
        [["", "0", "1", "2", "3"], *([str(n), *unit] for n, unit in enumerate(UNITS))],
        [["Beitrag", *"ABCD"], *([str(100 + 7 * n), *unit] for n, unit in enumerate(UNITS))],
        [[f"p{n}", *(cell.replace(".", "NA") for cell in unit)] for n, unit in enumerate(UNITS)],
        [["id", *"ABCD", "final", "year"], *([str(n), *u, "1", "2"] for n, u in enumerate(UNITS))],
    ],
)
def test_the_same_table_with_and_without_a_header_and_ids(rows, alphas):
    form = random.Random(str(rows[0])).choice(FORMS)
    assert alphas(save(Path("x"), rows, form)) == {"x": 0.743}


def test_ways_of_typing_a_category_do_not_tell_it_apart(alphas):
    assert alphas("id;A;B / a;Neg;neg. / b;1;1.0 / c;01;1E0 / d;2,5;2.5") == {"x": 1.0}


def test_a_header_that_looks_like_a_row(alphas):
    assert alphas("0,1 / 0,0 / 0,1 / 1,1", "--header") == {"x": 0.444}


def test_a_row_per_coder_is_asked_about(alphas):
    path = save(Path("x"), OBSERVERS)
    with pytest.raises(UserError, match="`--layout row_per_coder`"):
        alphas(path)
    assert alphas(path, "--layout", "row_per_coder") == {"x": 0.743}


@pytest.mark.parametrize(
    "way",
    ["long", "crowd", "worksheet_per_question", "question_and_coder", "row_per_question"],
)
def test_several_questions_agree_with_the_krippendorff_package(way, alphas):
    rng, coders, texts = random.Random(way), ["anna", "ben", "cara"], range(20)
    options = {"tone": ["neg", "mid", "pos"], "local": ["y", "n"]}
    codes = {q: [[rng.randrange(len(options[q])) for _ in texts] for _ in coders] for q in options}
    answers = {
        (q, coder, f"p{text}"): options[q][codes[q][at][text]]
        for q in options
        for at, coder in enumerate(coders)
        for text in texts
    }
    ((_, rows),) = getattr(Writer(answers, [], rng), way)().items()
    is_workbook = isinstance(rows, dict)
    path = write_workbook(Path("x.xlsx"), **rows) if is_workbook else save(Path("x"), rows)
    expected = {
        q: krippendorff.alpha(np.array(codes[q]), level_of_measurement="nominal") for q in codes
    }
    assert alphas(path) == pytest.approx(expected, abs=5e-4)


def test_pairs_of_columns_as_for_recal2(alphas):
    # Two units agree and one does not: 1 - (2/6) / (18/30).
    found = alphas("0,0,1,1 / 0,1,2,2 / 1,1,2,2 / ,,1,1", "--pairs")
    assert list(found.values()) == [0.444, 1.0]


def test_an_ordinal_scale_of_words_needs_its_order(alphas):
    words = dict(zip("12345.", ["never", "Rarely", "often", "mostly", "always", ""], strict=True))
    path = save(Path("x"), [[words[cell] for cell in unit] for unit in UNITS])
    with pytest.raises(UserError, match="--order"):
        alphas(path, "--level", "ordinal")
    order = "never,rarely,often,mostly,always"
    assert alphas(path, "--level", "ordinal", "--order", order) == {"x": 0.815}


def test_a_code_for_missing_and_a_file_of_figures(alphas):
    path = save(Path("x"), [[cell.replace(".", "99") for cell in unit] for unit in UNITS])
    assert alphas(path, "--missing-values", "99", "--output", "out.csv") == {"x": 0.743}
    assert float(next(iter(read_csv(Path("out.csv"))))["value"]) == pytest.approx(0.743, abs=5e-4)


def test_several_codes_in_a_cell(alphas):
    lines = "a+b,b+a / a,a / b,b / none,none"
    with pytest.raises(UserError, match="--level multiple"):
        alphas(lines)
    assert alphas(lines, "--level", "multiple") == {"x": 1.0}


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("id,tone,local / a,neg,y / b,pos,n / c,pos,n", "no two columns that share answers"),
        ("id,Code 1,Code 2 / a,x,y / b,y,x / c,x,", "one coder's answers"),
        ("a,q1,x,y / a,q2,y,x / b,q1,x,x / b,q2,y,y", "one coder's answers"),
        ("id,question,answer / a,tone,neg / b,tone,pos", "only one coder"),
        ("id,p_x,p_y,q_x,q_y / a,1,0,1,0 / b,0,1,0,1", "Name them with `--question`"),
        ("id,username,tone / 1,a,x / 1,b,y / 2,a,x / 2,b,x", "`--coder-column username`"),
        ("id,u,v / a,100,0 / b,33,67 / c,0,100 / d,67,33", "seem to hold percentages"),
        ("A,B / 1,2 / 2,2 / 3,3 / 1,1 / 7,8", "row 6: it holds the sums"),
        (" / ".join(["0,0,0,0 / 0,0,1,1 / 1,1,0,0 / 1,1,1,1"] * 3), "agree in pairs only"),
        ("id,u,v / a,x,3" + " / b,1,2 / c,0,3 / d,2,1 / e,3,0" * 3, '"x" under "u" is no number'),
        ("u,v" + " / 0,2 / 1,2 / 0,0 / 0,0 / 3,0" * 2, "count the votes for a category"),
        ("id,coder,tone", "no rows below it"),
        ("1 / 2", "no table with two or more columns"),
    ],
)
def test_what_gives_no_figure(lines, message, alphas):
    with pytest.raises(UserError, match=re.escape(message)):
        alphas(lines)


def test_a_file_of_figures_does_not_overwrite_another(alphas):
    Path("out.csv").write_text("mine")
    assert alphas("A,B / x,x / y,y", "--output", "out.csv") == {"x": 1.0}
    assert Path("out.earlier.csv").read_text() == "mine"


def test_a_failed_formula_is_missing_and_a_number_is_one_however_it_is_written(alphas):
    lines = "id,A,B / a,1.2005e+03,1200.5 / b,1e+05,100000 / c,#DIV/0!,7 / d,#WERT!,7 / e,7,7"
    assert alphas(lines) == {"x": 1.0}


def test_an_order_is_never_suggested(alphas):
    with pytest.raises(UserError, match="FIRST,SECOND,THIRD"):
        alphas("A,B / low,low / high,mid / mid,mid", "--level", "ordinal")


def test_beside_a_column_of_coders_the_cells_tell_what_is_a_question(alphas):
    header = ["id", "annotator", "source", "time_frame", "body", "date", "year", "lead_time", "age"]
    rows = [
        [
            *(f"p{text}", coder, "AB"[text % 2 or (text, coder) == (0, "b")], "past"[text % 3]),
            *(f"The council met for time number {text}.", f"2024-01-1{text}", str(2000 + text % 2)),
            *(f"{text}.{ord(coder)}", str(ord(coder))),
        ]
        for text in range(8)
        for coder in "ab"
    ]
    rows[1][3] = "s"
    assert list(alphas(save(Path("x"), [header, *rows]))) == ["source", "time_frame"]


def test_questions_named_like_metadata_beside_coders_names(alphas):
    lines = "id,tone_anna,tone_ben,mentions_date_anna,mentions_date_ben / a,p,p,y,y / b,q,q,n,y"
    assert list(alphas(lines)) == ["tone", "mentions_date"]


def test_label_studios_and_doccanos_choices(alphas):
    both = json.dumps({"choices": ["a", "b"]})
    rows = [["1", "7", both], ["1", "8", "b#a"], ["2", "7", "a"], ["2", "8", '{"choices": ["a"]}']]
    path = save(Path("x"), [["id", "annotator", "voices"], *rows])
    assert alphas(path, "--level", "multiple") == {"voices": 1.0}
    with pytest.raises(UserError, match="--level multiple"):
        alphas(path)


@pytest.mark.parametrize("extra", [[], ["count"], ["count", "class"]])
def test_vote_counts_agree_with_the_krippendorff_package(extra, alphas):
    rng, counts = random.Random(1), []
    for _ in range(30):
        usual, voters = rng.randrange(3), rng.choice([3, 3, 4]) if extra else 3
        votes = [usual if rng.random() < 0.7 else rng.randrange(3) for _ in range(voters)]
        counts.append([votes.count(one) for one in range(3)])
    rows = [
        [
            f"p{at}",
            *map(str, [*[sum(row)] * len(extra[:1]), *row, *[np.argmax(row)] * len(extra[1:])]),
        ]
        for at, row in enumerate(counts)
    ]
    path = save(Path("x"), [["id", *extra[:1], "hate", "rude", "neither", *extra[1:]], *rows])
    expected = krippendorff.alpha(value_counts=np.array(counts), level_of_measurement="nominal")
    assert alphas(path) == pytest.approx({"x": expected}, abs=5e-4)


@pytest.mark.slow
def test_coders_beside_other_columns_of_a_real_file(alphas):
    path = shared("free_text") / "nq301_human.csv"
    codes = {"yes": 1, "no": 0, "": np.nan}
    table = [[codes[row[f"coder_{n}"]] for row in read_csv(path)] for n in (1, 2, 3)]
    expected = krippendorff.alpha(np.array(table), level_of_measurement="nominal")
    assert alphas(path) == pytest.approx({"nq301_human": expected}, abs=5e-4)
