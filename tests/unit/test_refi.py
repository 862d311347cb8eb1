"""REFI-QDA projects in and out."""

import zipfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import etree

from intercoder.discourseer.layouts import LAYOUTS
from intercoder.errors import Problems, UserError
from intercoder.formats.refi import package
from intercoder.formats.refi.read import read_project
from intercoder.formats.refi.write import write_project
from intercoder.study.codebook import Codebook
from intercoder.study.config import Config
from intercoder.study.input_config import Units
from intercoder.study.parts import split_text
from intercoder.study.passages import Passages, Span
from intercoder.study.rating_layouts import Known
from intercoder.study.rating_reader import read_ratings
from intercoder.study.refi_codebook import read_refi_codebook
from intercoder.study.refi_export import as_project
from intercoder.study.text_ids import TextIds
from intercoder.study.unit import Unit
from support.study import shared
from support.texts import contents, read

pytestmark = pytest.mark.usefixtures("in_tmp")

FRAMES = {"id": "f", "name": "Frames <&>", "type": "span"}
FRAMES["options"] = [{"id": "b", "name": "Blame", "description": "Who did it."}, "remedy"]
VOICES = {"id": "voices", "type": "span", "options": [{"id": "x", "name": "Blame"}]}
TONE = {"id": "tone", "options": ["good", "bad"]}
CODEBOOK = Codebook(instructions="Mark it.", questions=[FRAMES, VOICES])


def ratings_in(path, codebook, texts, **config):
    problems = Problems()
    config = Config(codebook="c.yaml", **config)
    known = Known(codebook, TextIds(texts, texts.items), config)
    ratings = read_ratings([Path(path)], LAYOUTS, known, problems)
    return ratings.answers, "\n".join(problems.errors), "\n".join(problems.warnings)


@st.composite
def coded_texts(draw):
    pieces = st.sampled_from(
        ["a", " ", "😀", "\r\n", "\n", "e\u0301", "<&", "\ufeff", "\x0b", "好"]
    )
    texts = draw(st.lists(st.lists(pieces, min_size=1).map("".join), min_size=1, max_size=3))
    texts = {f"t{number}.txt": text for number, text in enumerate(texts)}
    answers = {}
    for question in CODEBOOK.questions:
        for coder in ("anna", "main (model)"):
            for text_id in draw(st.sets(st.sampled_from(list(texts)), min_size=1)):
                length = len(texts[text_id])
                ends = st.sets(st.integers(0, length), min_size=2, max_size=2).map(sorted)
                marks = draw(
                    st.lists(st.tuples(ends, st.sampled_from(question.option_ids)), max_size=3)
                )
                spans = [Span(*place, option) for place, option in marks]
                answers.setdefault((question.id, coder), {})[text_id] = Passages(spans, length)
    return texts, answers


def exported(path, texts, answers):
    units = [Unit(text_id, text, {"outlet": "Post"}) for text_id, text in texts.items()]
    write_project(path, as_project("S", CODEBOOK, [(one, [one]) for one in units], answers))
    return path


@pytest.mark.slow
@settings(max_examples=30, deadline=None)
@given(coded_texts())
def test_export_then_import_gives_the_same_passages(tmp_path_factory, study):
    texts, answers = study
    path = exported(tmp_path_factory.getbasetemp() / "p.qdpx", texts, answers)
    assert contents(path) == texts
    assert read(path)[0][0].meta == {"outlet": "Post"}
    assert read_refi_codebook(path).model_dump() == CODEBOOK.model_dump()
    found, errors, warnings = ratings_in(path, CODEBOOK, texts)
    assert (found, errors) == (answers, "")
    assert '"main (model)" counts as a human coder' in warnings


@pytest.mark.slow
@settings(max_examples=30, deadline=None)
@given(coded_texts())
def test_an_export_is_valid_and_counts_in_utf_16(tmp_path_factory, study):
    schema = etree.XMLSchema(file=str(shared("refi") / "Project.xsd"))
    texts, answers = study
    with zipfile.ZipFile(exported(tmp_path_factory.getbasetemp() / "v.qdpx", *study)) as archive:
        root = etree.fromstring(archive.read("project.qde"))
        schema.assertValid(root)
        cut = set()
        for selection in root.iterfind(".//{*}PlainTextSelection"):
            file = selection.getparent().get("plainTextPath").replace("internal:/", "sources")
            units = archive.read(file).decode("utf-8-sig").encode("utf-16-le")
            start, end = (2 * int(selection.get(key)) for key in ("startPosition", "endPosition"))
            cut.add(units[start:end].decode("utf-16-le"))
    guids = root.xpath("//@guid")
    assert len(guids) == len(set(guids))
    assert set(root.xpath("//@targetGUID | //@creatingUser")) <= set(guids)
    assert cut == {
        texts[text][span.start : span.end]
        for given_answers in answers.values()
        for text, passages in given_answers.items()
        for span in passages.spans
    }


def test_units_go_out_within_their_text_and_come_back():
    text = Unit("a.txt", "The 😀 bus is late.  Blame the mayor.")
    units = split_text(text, Units())
    codebook = Codebook(questions=[FRAMES, TONE])
    answers = {
        ("f", "anna"): {"a.txt#1": Passages([], 18), "a.txt#2": Passages([Span(6, 15, "b")], 16)},
        ("tone", "anna"): {"a.txt#2": "bad"},
    }
    write_project(Path("p.qdpx"), as_project("S", codebook, [(text, units)], answers))
    (source,) = read_project(Path("p.qdpx")).sources
    assert [text.text[one.start : one.end] for one in source.codings] == [
        "Blame the mayor.",
        "the mayor",
    ]
    assert ratings_in("p.qdpx", codebook, {one.id: one.text for one in units})[:2] == (answers, "")


CODES = """<Codes>
<Code guid="h1" name="Hope" isCodable="false"><Code guid="c1" name="Other" isCodable="true"/></Code>
<Code guid="C2" name="Fear" isCodable="true"><Description>Of loss.</Description>
<Code guid="c3" name="other" isCodable="true"/><Code guid="c4" name="Jobs|pay" isCodable="true"/>
</Code></Codes>"""
RAW = "A 😀 line.\r\nThe mayor waits.\r\nEnd."
TEXT = RAW.replace("\r\n", "\n")


def selection(start, end, code="{c2}", name=""):
    return (
        f'<PlainTextSelection name="{name}" startPosition="{start}" endPosition="{end}" '
        f'creatingUser="u2"><Coding creatingUser="u1"><CodeRef targetGUID="{code}"/></Coding>'
        "</PlainTextSelection>"
    )


def foreign(selections, origin="NVivo 12", sources="", rest="", start=""):
    xml = f"""{start}<Project xmlns="urn:QDA-XML:project:1.0" name="P" origin="{origin}">
    <Users><User guid="u1" name="anna"/><User guid="u2" name="ben"/></Users>
    <CodeBook>{CODES}</CodeBook>
    <Variables><Variable guid="v" name="Year" typeOfVariable="Integer"/></Variables>
    <Cases><Case><VariableValue><VariableRef targetGUID="v"/><IntegerValue>2020</IntegerValue>
    </VariableValue><SourceRef targetGUID="s1"/></Case></Cases>
    <Sources><TextSource guid="s1" name="a" plainTextPath="internal://s1.txt">{selections}
    </TextSource><TextSource guid="s2" name="b"><PlainTextContent>Calm.</PlainTextContent>
    </TextSource>{sources}</Sources>{rest}</Project>"""
    with zipfile.ZipFile("p.qdpx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("My Study.QDE", xml)
        archive.writestr("Sources/S1.txt", RAW.encode("utf-8-sig"))
    return Path("p.qdpx")


def marked(path, texts=None, **config):
    texts = texts or contents(path)
    answers, errors, warnings = ratings_in(path, read_refi_codebook(path), texts, **config)
    quotes = {
        (coder, text): [(texts[text][one.start : one.end], one.option_id) for one in passages.spans]
        for (_, coder), given_answers in answers.items()
        for text, passages in given_answers.items()
    }
    return quotes, errors, warnings


def test_a_project_from_another_program():
    path = foreign(selection(16, 21), sources='<PictureSource guid="s3" name="photo"/>')
    texts, _, warnings = read(path)
    assert [(one.id, one.text, one.meta["Year"]) for one in texts] == [
        ("a", TEXT, "2020"),
        ("b", "Calm.", ""),
    ]
    assert '1 source without plain text: "photo"' in warnings
    (question,) = read_refi_codebook(path).questions
    assert (question.type, question.options[1].description) == ("span", "Of loss.")
    assert question.option_ids == ["Hope > Other", "Fear", "Fear > other", "Jobs/pay"]
    quotes, errors, warnings = marked(path)
    assert (quotes, errors) == ({("anna", "a"): [("mayor", "Fear")]}, "")
    assert "anna coded nothing in 1 of 2 texts" in warnings


def test_a_set_says_what_was_read():
    sets = '<Sets><Set name="read by Anna"><MemberSource targetGUID="s2"/></Set></Sets>'
    quotes, _, _ = marked(foreign(selection(0, 1, "c3"), rest=sets))
    assert quotes == {("anna", "a"): [("A", "Fear > other")], ("anna", "b"): []}


@pytest.mark.parametrize("start", [14, 15, 16])
def test_a_selection_s_name_shows_how_its_program_counts(start):
    path = foreign(selection(start, start + 11, name="mayor waits"), origin="Other")
    quotes, _, warnings = marked(path)
    assert quotes["anna", "a"] == [("mayor waits", "Fear")]
    assert "counted as in NVivo" not in warnings
    assert "counted as in NVivo" in marked(foreign(selection(16, 21), origin="Other"))[2]


def test_passages_are_placed_only_in_the_same_words():
    path = foreign(selection(16, 27))
    respaced = {"a.txt": "\nA 😀 line. The   mayor\nwaits. End.\n"}
    assert marked(path, respaced)[0] == {("anna", "a.txt"): [("mayor\nwaits", "Fear")]}
    assert "the text differs" in marked(path, {"a": "Now. " + TEXT})[1]


@pytest.mark.parametrize(
    ("selections", "message"),
    [
        (selection(16, 99), "runs from 14 to 96, but the text has 31"),
        (selection("x", 9), "has no start or end"),
        (selection(0, 1, "h1"), "codes that are not one option"),
    ],
)
def test_a_coding_that_cannot_be_placed(selections, message):
    assert message in marked(foreign(selections), {"a": TEXT})[1]


@pytest.mark.parametrize("version", ["1.0", "0:4"])
def test_a_codebook_alone(version):
    Path("c.qdc").write_text(f'<CodeBook xmlns="urn:QDA-XML:codebook:{version}">{CODES}</CodeBook>')
    assert len(read_refi_codebook(Path("c.qdc")).questions[0].options) == 4


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        ({"start": '<!DOCTYPE Project [<!ENTITY e "x">]>', "rest": "&e;"}, "has a DOCTYPE"),
        ({"rest": "<a>" * 5000 + "</a>" * 5000}, "nested deeper"),
        ({"sources": '<TextSource plainTextPath="relative:///s9.txt"/>'}, "is not in the file"),
        ({"sources": '<TextSource plainTextPath="internal://../no.txt"/>'}, "is not in the file"),
    ],
)
def test_a_project_that_is_refused(parts, message):
    with pytest.raises(UserError, match=message):
        read_project(foreign("", **parts))


@pytest.mark.parametrize("limit", ["MAX_XML_MB", "MAX_TAGS", "MAX_TEXT_MB", "MAX_TEXTS_MB"])
def test_a_project_past_a_limit(monkeypatch, limit):
    monkeypatch.setattr(package, limit, 0)
    assert "over the limit of" in read(foreign(""))[1]


def test_what_is_no_project():
    Path("p.qdpx").write_text("id,text")
    assert "the project cannot be opened" in read("p.qdpx")[1]
    zipfile.ZipFile("p.qdpx", "w").close()
    assert "holds one .qde file" in read("p.qdpx")[1]
