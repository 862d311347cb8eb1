import os
import random
from pathlib import Path

import pandas as pd
import pyreadstat
import pytest

from support.rating_tables import WAYS, Writer, read_files
from support.saved_tables import FORMS, save, write_workbook

pytestmark = pytest.mark.usefixtures("in_tmp")
TONE = {"id": "tone", "options": ["neg", "mid", "pos"]}
FRAME = {"id": "frame", "options": ["0", "1"]}
CODES = {"id": "codes", "type": "multiple", "options": ["cost", "safety", "nature"]}
NAMED, NUMBERED = ["a", "b", "c", "d"], ["1", "2", "3", "4"]


def flat(ratings):
    return {
        (*key, text): one for key, given in ratings.answers.items() for text, one in given.items()
    }


def by_coder(ratings):
    """For one question: each coder's answers in the order of the texts' ids."""
    return {
        coder: [given[text] for text in sorted(given)]
        for (_, coder), given in ratings.answers.items()
    }


def read(lines, questions=(TONE,), texts=NAMED, **settings):
    return read_files({"x.csv": lines}, list(questions), texts, **settings)


def random_study(rng):
    in_digits = rng.random() < 0.5
    questions = [
        {"id": "tone", "options": ["1", "2", "3"] if in_digits else TONE["options"]},
        FRAME,
        CODES | {"options": ["5", "6", "7"]} if in_digits else CODES,
        {"id": "size", "type": "number"},
    ]
    form = rng.choice(["{}", "p{}", "doc {}.txt"])
    texts = [form.format(number + 1) for number in range(rng.randint(8, 15))]

    def answer(question):
        if question.get("type") == "multiple":
            return tuple(one for one in question["options"] if rng.random() < 0.4)
        return rng.choice(question["options"]) if "options" in question else rng.randint(0, 90) / 2

    # Columns that agree no more than by chance are asked about.
    usual = {(question["id"], text): answer(question) for question in questions for text in texts}
    slip = rng.choice(texts)
    answers = {
        (question["id"], coder, text): answer(question)
        if text == slip
        else usual[question["id"], text]
        for question in questions
        for coder in ["anna", "ben", "cara"][: rng.randint(2, 3)]
        for text in texts
        if rng.random() < 0.85
    }
    return questions, texts, answers


@pytest.mark.parametrize("seed", range(int(os.environ.get("RATING_SEEDS", "6"))))
@pytest.mark.parametrize("way", WAYS)
def test_random_ratings_read_back_from_every_layout_in_any_order(way, seed):
    rng = random.Random(f"{way}{seed}")
    questions, texts, answers = random_study(rng)
    for name, rows in getattr(Writer(answers, questions, rng), way)().items():
        if isinstance(rows, dict):
            write_workbook(Path("r", f"{name}.xlsx"), **rows)
        else:
            save(Path("r", name), rows, rng.choice(FORMS))
    ratings, errors, _ = read_files({}, questions, texts, empty_choice="missing")
    assert errors == ""
    assert flat(ratings) == answers


@pytest.mark.parametrize("counter", ["", "Unnamed: 0", "X", "...1", "index", "Nr."])
@pytest.mark.parametrize("texts", [NUMBERED, None])
def test_row_numbers_are_no_ids(counter, texts):
    lines = f"{counter},post_id,tone / 1,3,neg / 2,1,mid / 3,2,pos"
    ratings, errors, _ = read(lines, texts=texts)
    assert (by_coder(ratings), errors) == ({"x": ["mid", "pos", "neg"]}, "")


@pytest.mark.parametrize(
    "lines",
    [
        "id,post_id,tone / 1,3,neg / 2,1,mid / 3,2,pos",
        ",Beitrag,tone / 1,3,neg / 2,1,mid / 3,2,pos",
        "id,post_id,question,answer / 1,3,tone,neg / 2,1,tone,mid / 3,2,tone,pos",
        ",post_id,tone / 1,30,neg / 2,10,mid / 3,20,pos",
    ],
)
def test_of_two_columns_that_may_hold_the_ids_the_config_chooses(lines):
    assert "the texts' ids could be in" in read(lines, texts=NUMBERED)[1]
    told = {"file": "r/x.csv", "id_column": lines.split(",")[1]}
    ratings, errors, _ = read(lines, texts=[*NUMBERED, "10", "20", "30"], rating_files=told)
    assert (by_coder(ratings), errors) == ({"x": ["mid", "pos", "neg"]}, "")


@pytest.mark.parametrize("stray", ["Total,,,", "-,,-,-"])
@pytest.mark.parametrize("counter", ["", "X", "index"])
def test_a_stray_row_does_not_make_row_numbers_into_ids(counter, stray):
    lines = f"{counter},post_id,anna,ben / 1,3,1,1 / 2,1,0,1 / 3,4,0,0 / 4,2,1,0 / {stray}"
    ratings, _, _ = read(lines, [FRAME], NUMBERED)
    assert by_coder(ratings) == {"anna": ["0", "1", "1", "0"], "ben": ["1", "0", "1", "0"]}


def test_a_sheet_of_several_questions_is_no_table_of_coders():
    lines = "size,,codes, / ,nature,cost, / 2.5,0,1,a / 4,1,0,b / 7,1,1,c"
    ratings, errors, _ = read(lines, [CODES, {"id": "size", "type": "number"}])
    assert errors
    assert not any(coder.startswith("coder_") for coder in ratings.coders)


def test_an_id_of_annotations_gives_way_to_the_texts_ids():
    ratings, errors, _ = read("id,source,tone / 501,b,neg / 502,a,pos")
    assert (by_coder(ratings), errors) == ({"x": ["pos", "neg"]}, "")


def test_a_count_from_zero_is_no_id_of_texts_counted_from_one():
    assert "no column holds the ids" in read(",tone / 0,neg / 1,mid / 2,pos", texts=NUMBERED)[1]


@pytest.mark.parametrize("header", [",headline", "id,post_id", ",text"])
def test_row_numbers_do_not_join_files_whose_rows_differ(header):
    anna = f"{header},tone / 1,x,neg / 2,y,pos / 3,z,mid"
    files = {"anna.csv": anna, "ben.csv": f"{header},tone / 1,z,mid / 2,x,neg / 3,y,pos"}
    assert "its ids look like row numbers" in read_files(files, [TONE], None)[1]
    assert read_files(files | {"ben.csv": anna}, [TONE], None)[1] == ""


def test_rows_without_ids_are_known_by_their_words_and_never_by_their_order():
    contents = {"a": "More buses.", "b": "Cheaper  tickets."}
    lines = "text,anna,ben / Cheaper tickets.,neg,mid / More buses.,pos,pos"
    assert by_coder(read(lines, contents=contents)[0])["ben"] == ["pos", "mid"]
    bare = "anna,ben / neg,mid / , / pos,pos"
    assert "numbered_rows: true" in read(bare, texts=NUMBERED)[1]
    ratings, _, _ = read(bare, texts=NUMBERED, rating_files={"numbered_rows": True})
    assert ratings.answers["tone", "ben"] == {"1": "mid", "3": "pos"}


@pytest.mark.parametrize(
    ("lines", "texts", "coders"),
    [
        ("1,1 / 1,0 / 0,0", None, "coder_"),
        ("Our pilot / 1;1 / 1;0 / 0;0", None, "coder_"),
        ("a,1,1 / b,1,0 / c,0,0", NAMED, "coder_"),
        ("1,1,1 / 2,1,0 / 3,0,0", NUMBERED, "coder_"),
        ("1,1,1 / 2,1,0 / 3,0,0", None, "coder_"),
        (",1,2 / a,1,1 / b,1,0 / c,0,0", NAMED, ""),
        ("r1,r2,final / 1,1,1 / 1,0,1 / 0,0,0", None, "r"),
        ("id,frame_1,frame_2 / a,1,1 / b,1,0 / c,0,0", NAMED, ""),
        ("id,frame1,frame2,frame_gold / a,1,1,1 / b,1,0,1 / c,0,0,0", NAMED, ""),
        ("id,coder 1,coder 2,paywall / a,1,1,0 / b,1,0,0 / c,0,0,1", NAMED, "coder "),
    ],
)
def test_two_coders_columns(lines, texts, coders):
    ratings, errors, _ = read(lines, [FRAME], texts)
    assert errors == ""
    assert by_coder(ratings) == {f"{coders}1": ["1", "1", "0"], f"{coders}2": ["1", "0", "0"]}


def test_decimal_commas_between_semicolons():
    ratings, _, _ = read("2,5;3,5 / 1,5;1,25 / 7,5;4,5", [{"id": "n", "type": "number"}], None)
    assert by_coder(ratings) == {"coder_1": [2.5, 1.5, 7.5], "coder_2": [3.5, 1.25, 4.5]}


def test_numbered_columns_that_are_options_stay_options():
    ratings, _, _ = read("id,frame_0,frame_1 / a,0,1 / b,1,0", [FRAME])
    assert by_coder(ratings) == {"x": ["1", "0"]}
    codes = CODES | {"options": ["0", "1", "2"]}
    ratings, _, _ = read("id,codes_0,codes_1,codes_2 / a,0,1,1 / b,1,0,0", [codes])
    assert by_coder(ratings) == {"x": [("1", "2"), ("0",)]}


@pytest.mark.parametrize(
    ("question", "lines", "readings"),
    [
        (
            FRAME | {"options": ["0", "1", "2"]},
            "id,frame_1,frame_2 / a,1,0 / b,0,1",
            {"wide": {"x": ["1", "2"]}, "column_per_coder": {"1": ["1", "0"], "2": ["0", "1"]}},
        ),
        (
            CODES,
            "id,codes_1,codes_2 / a,cost,nature",
            {
                "code_slots": {"x": [("cost", "nature")]},
                "column_per_coder": {"1": [("cost",)], "2": [("nature",)]},
            },
        ),
    ],
)
def test_where_two_layouts_fit_the_config_decides(question, lines, readings):
    errors = read(lines, [question])[1]
    for layout, expected in readings.items():
        assert f"layout: {layout}" in errors
        assert by_coder(read(lines, [question], rating_files={"layout": layout})[0]) == expected


def test_numbered_columns_of_a_multiple_choice_question():
    slots = "id,codes_1,codes_2 / a,cost,nature / b,safety, / c,NA,NA / d,cost,NA"
    ratings, _, _ = read(slots, [CODES], missing_values="NA")
    assert by_coder(ratings) == {"x": [("cost", "nature"), ("safety",), ("cost",)]}
    coders = "id,codes_1,codes_2 / a,cost,cost / b,safety,cost+safety"
    assert by_coder(read(coders, [CODES])[0])["2"] == [("cost",), ("cost", "safety")]


@pytest.mark.parametrize(
    "cell", ["cost+nature", "nature + cost", "cost nature", "['cost', 'nature']"]
)
def test_options_in_one_cell(cell):
    assert by_coder(read(f'id,codes / a,"{cell}"', [CODES])[0]) == {"x": [("cost", "nature")]}


@pytest.mark.parametrize(
    ("lines", "questions", "message"),
    [
        ("id,frame_1 / a,1 / b,0", [FRAME], "row 3: no option is ticked"),
        ("id,coder,frame_1,frame_2 / a,x,0,0 / b,x,1,0", [FRAME], "row 2: no option is ticked"),
        ("id,anna,ben / a,neg,pos", [TONE, TONE | {"id": "mood"}], 'cells fit "tone" or "mood"'),
        ("id,tonne,moood / a,neg,pos", [TONE, FRAME], "a misspelt question"),
        ("id,Code 1,Code 2 / a,neg,pos", [TONE], '"tone" takes one answer'),
        ("id,anna,ben / a,neg,pos / b,neg,poss", [TONE], 'row 3: "tone" has no option "poss"'),
        ("id,anna,anna / a,neg,pos", [TONE], 'two columns are named "anna"'),
        ("id,anna,ben / a,neg,NA / b,neg,pos", [TONE], 'missing_values: ["NA"]'),
        ("id,codes / a,cost+", [CODES], 'no option "cost+"'),
        ("id,who,tone / a,x,neg / a,y,pos", [TONE], "`coder_column: who`"),
        ("id,tone / a,neg / 1-Mar,pos", [TONE], 'turned an id into the number or date "1-Mar"'),
        ("id,tone / a, / b,", [TONE], "no rating could be read"),
        ("id,question,answer / a,other,x", [TONE], "no rating could be read"),
    ],
)
def test_what_cannot_be_known_is_refused(lines, questions, message):
    assert message in read(lines, questions)[1]


def test_a_wide_table_without_ids_may_have_its_coders_as_rows():
    lines = "1,1,0,0 / 1,0,0,1"
    assert "layout: row_per_coder" in read(lines, [FRAME], None)[1]
    ratings, _, _ = read(lines, [FRAME], None, rating_files={"layout": "row_per_coder"})
    assert by_coder(ratings) == {"coder_1": ["1", "1", "0", "0"], "coder_2": ["1", "0", "0", "1"]}


@pytest.mark.parametrize(
    "lines", ["a,b,c / 1,1,0 / 1,0,0", "c,coder,a,b / 0,coder_1,1,1 / 0,coder_2,1,0"]
)
def test_a_row_per_coder_with_its_names_anywhere_or_nowhere(lines):
    assert by_coder(read(lines, [FRAME])[0]) == {
        "coder_1": ["1", "1", "0"],
        "coder_2": ["1", "0", "0"],
    }


def test_missing_values_are_no_answers_but_ids_and_options_stay():
    own = {"id": "own", "options": ["NA", "yes"]}
    lines = "id,tone,codes,own,n / NA,na,NA,NA,-99.0 / b,neg,cost,yes,3"
    questions = [TONE, CODES, own, {"id": "n", "type": "number"}]
    ratings, errors, _ = read(lines, questions, ["NA", "b"], missing_values=["NA", -99])
    assert errors == ""
    assert [key for key in flat(ratings) if key[2] == "NA"] == [("own", "x", "NA")]
    assert (ratings.files[0].answers, ratings.files[0].missing) == (5, 3)


def test_a_missing_mark_among_ticks():
    lines = "id,codes_cost,codes_safety,codes_nature / a,1,NA,NA / b,1,0,NA / c,NA,NA,NA / d,0,0,0"
    assert read(lines, [CODES], missing_values="NA")[0].answers["codes", "x"] == {
        "a": ("cost",),
        "d": (),
    }


def test_a_summary_worksheet_is_nobodys_ratings():
    own = [["id", "tone"], ["a", "neg"]]
    write_workbook(
        Path("r/all.xlsx"), anna=own, ben=own, both=[["id", "A", "B"], ["a", "neg", "neg"]]
    )
    ratings, _, warnings = read_files({}, [TONE], NAMED)
    assert list(ratings.coders) == ["anna", "ben"]
    assert 'sheet "both": left out' in warnings


@pytest.mark.parametrize(
    ("question", "labels", "expected"),
    [
        (TONE, {1: "neg", 3: "pos"}, ["neg", "pos"]),
        (TONE | {"options": ["1", "2", "3"]}, {1: "awful", 3: "great"}, ["1", "3"]),
        ({"id": "tone", "type": "number"}, {1: "awful"}, [1.0, 3.0]),
        (
            TONE | {"options": [{"id": "3", "name": "neg"}, {"id": "1", "name": "pos"}]},
            {1: "neg", 3: "pos"},
            ["3", "1"],
        ),
    ],
)
@pytest.mark.parametrize("columns", [["tone"], ["anna", "ben"], ["tone_anna", "tone_ben"]])
def test_an_spss_files_labels_count_where_the_codebook_knows_them(
    question, labels, expected, columns
):
    Path("r").mkdir()
    pyreadstat.write_sav(
        pd.DataFrame({"id": ["a", "b", "c"]} | {name: [1, 3, 99] for name in columns}),
        "r/anna.sav",
        variable_value_labels={name: labels | {99: "not coded"} for name in columns},
        missing_ranges={name: [99] for name in columns},
    )
    ratings, errors, _ = read_files({}, [question], NAMED)
    assert (by_coder(ratings)["anna"], errors) == (expected, "")
