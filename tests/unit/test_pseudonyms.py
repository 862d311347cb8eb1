"""The coders' pseudonyms."""

import dataclasses

import pytest

from intercoder.archive.pseudonyms import Pseudonyms
from intercoder.archive.ratings import write_question_ratings
from intercoder.errors import Problems, UserError
from intercoder.question_sets.humans import read_ratings
from intercoder.study.config import Config

NAMES = [f"Name {letter}" for letter in "abcdefghijklmnopqrst"]


def test_they_stay_as_drawn_and_do_not_follow_the_alphabet(tmp_path):
    first = Pseudonyms.drawn([*NAMES, "coder_3"], tmp_path)
    assert first("coder_3") == "coder_3"
    assert set(first.of.values()) == {f"coder_{number}" for number in range(1, 22)}
    assert (numbers := [int(first(name)[6:]) for name in NAMES]) != sorted(numbers)
    later = Pseudonyms.drawn(["coder_1", NAMES[0]], tmp_path)
    assert later.of == first.of | {"coder_1": "coder_22"}


def test_a_key_that_a_spreadsheet_saved_anew_is_named(tmp_path):
    (tmp_path / "pseudonyms.csv").write_text("coder;pseudonym\nanna;coder_1\n")
    with pytest.raises(UserError, match=r"pseudonyms\.csv: the file was edited"):
        Pseudonyms.drawn(["anna"], tmp_path)


def test_a_question_sets_ratings_change_only_in_their_names(tmp_path):
    source, target = tmp_path / "people.csv", tmp_path / "packed.jsonl"
    source.write_text(
        "id,coder,answer,version,question,choices\nq1,Anna,B,1,Who?,a|b|c\nq2,Anna,1,,,\n"
    )
    asked = {"questions": "q.jsonl", "ratings": source, "blind": [{"model": "m"}]}
    asked["runs"] = {"m": {"model": "m"}}
    config = Config.model_validate({"question_set": asked})
    write_question_ratings(config, Pseudonyms({"Anna": "coder_1"}), target)
    before, after = (read_ratings(path, "utf-8", Problems()) for path in (source, target))
    assert len(before) == 2
    assert {dataclasses.replace(one, where="") for one in after} == {
        dataclasses.replace(one, where="", coder="coder_1") for one in before
    }
