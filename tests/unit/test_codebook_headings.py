from pathlib import Path

import pytest

from intercoder.errors import UserError
from intercoder.study.codebook_table import read_codebook_table
from support.saved_tables import save

pytestmark = pytest.mark.usefixtures("in_tmp")
ROWS = [["tone", "1", "Bad", "Harm is done.", "Cuts"], ["", "2", "Good", "Gains.", ""]]


@pytest.mark.parametrize(
    ("header", "given"),
    [
        ("Variable,Code,Label,Definition,Example", {}),
        ("Variable name,Value,Value label,Description,Examples", {}),
        ("Variable,Code,Category,Meaning,Anchor example", {}),
        ("Category,Value,Code,Definition,Example", {}),
        ("Variable,Wert,Ausprägung,Beschreibung,Ankerbeispiel", {}),
        ("question,option_id,Category,Definition,examples", {}),
        ("Topic,Code,Label,Rule,Example", {"topic": "question_id", "RULE": "description"}),
    ],
)
def test_a_table_with_its_own_headings(header, given):
    path = save(Path("c"), [header.split(","), *ROWS])
    (question,) = read_codebook_table(path, "utf-8", given).questions
    assert question.id == "tone"
    assert [(one.id, one.name, one.description, one.examples) for one in question.options] == [
        ("1", "Bad", "Harm is done.", ["Cuts"]),
        ("2", "Good", "Gains.", []),
    ]


@pytest.mark.parametrize("last", ["Rule", "Meaning"])
def test_a_heading_that_is_unknown_or_a_second_of_its_kind_drops_nothing(last):
    path = save(Path("c"), [["Variable", "Code", "Label", "Definition", last], *ROWS])
    with pytest.raises(UserError, match=r"unknown column .* `codebook_columns`"):
        read_codebook_table(path, "utf-8")
