import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

pytest.importorskip("phonenumbers", reason="needs the `local` extra")

from intercoder.similarity import chinese
from intercoder.similarity.patterns import find_patterns
from intercoder.similarity.words import read_words


def found(text, language="en"):
    return [(one.type, one.value) for one in find_patterns(text, language)]


@pytest.mark.parametrize(
    ("language", "kind", "value", "spellings"),
    [
        ("en", "phone", "2025550143", ["(202) 555-0143", "call +1 202 555 0143.", "202.555.0143"]),
        ("en", "phone", "2079460958", ["+44 20 7946 0958", "020 7946 0958"]),
        ("en-GB", "phone", "2079460958", ["02079460958"]),
        ("zh", "phone", "1068461267", ["电话010-68461267。", "+86 10 6846 1267"]),
        ("zh", "phone", "13812345678", ["拨打13812345678", "138 1234 5678"]),
        ("cs", "phone", "602123456", ["602 123 456", "+420602123456"]),
        ("en", "date", "2021-03-04", ["March 4th, 2021", "4 Mar. 2021", "2021-03-04", "3/4/2021"]),
        ("en-GB", "date", "2021-04-03", ["3/4/2021", "the 3rd of April 2021"]),
        ("cs", "date", "2021-04-03", ["3. 4. 2021"]),
        ("zh", "date", "2021-12-25", ["2021年12月25日", "2021年十二月二十五号"]),
        ("en", "date", "1998", ["in 1998."]),
        ("en", "amount", "5000000$", ["$5 million", "5,000,000 dollars", "USD 5000000"]),
        ("en", "amount", "5000000$", ["$5m", "$5M.", "5m dollars", "five million dollars"]),
        ("en", "amount", "5000$", ["$5k", "five thousand dollars"]),
        ("en", "amount", "200000$", ["two hundred thousand dollars", "$2 hundred thousand"]),
        ("en", "amount", "200000000$", ["two hundred million dollars", "$0.2bn"]),
        ("en", "amount", "1000000$", ["one million dollars", "a million dollars"]),
        ("en", "amount", "350", ["three hundred and fifty", "three hundred fifty"]),
        ("en", "amount", "2021", ["two thousand and twenty-one"]),
        ("en", "amount", "1250003", ["one million two hundred and fifty thousand three"]),
        ("en", "amount", "1%", ["one percent"]),
        ("en", "amount", "5", ["5m tall", "5km"]),
        ("en", "date", "1984", ["nineteen eighty-four"]),
        ("zh", "amount", "55000¥", ["5万5千元", "5万5000元", "五万五千元"]),
        ("en", "amount", "2000$", ["2000 dollars"]),
        ("en", "amount", "2.5%", ["2.50%", "2.5 per cent"]),
        ("en", "amount", "21", ["twenty-one", "21"]),
        ("en", "amount", "-5", ["it was -5"]),
        ("de", "amount", "1500.5€", ["1.500,50 €", "1 500,5 Euro"]),
        ("cs", "amount", "600000000", ["600 000 000"]),
        ("zh", "amount", "52000¥", ["五万二千元", "五万二元", "5.2万元", "罚款52000元"]),
        ("zh", "amount", "50002¥", ["五万零二元"]),
        ("zh", "amount", "50%", ["百分之五十", "50%"]),
    ],
)
def test_every_spelling_gives_one_entity(language, kind, value, spellings):
    assert {text: found(text, language) for text in spellings} == {
        text: [(kind, value)] for text in spellings
    }


def test_what_only_looks_like_an_entity():
    assert found("1914-1918") == [("date", "1914"), ("date", "1918")]
    assert found("百亿月活用户", "zh") == []
    assert found("two hundred and three hundred") == [("amount", "200"), ("amount", "300")]
    assert found("two million and three million") == [("amount", "2000000"), ("amount", "3000000")]
    assert found("one may march") == found("一个人十分高兴", "zh") == []


@given(st.dates(datetime.date(1000, 1, 1)), st.sampled_from(["%Y-%m-%d", "%d %B %Y", "%b %d, %Y"]))
def test_any_date(date, form):
    assert found(f"on {date:{form}}.") == [("date", date.isoformat())]


@given(st.integers(0, 10**13))
def test_any_sum_of_money(number):
    assert found(f"${number:,}") == found(f"{number} dollars") == [("amount", f"{number}$")]


@pytest.mark.slow
@given(
    st.text("0123456789٣²一十万零 .,-/+$%年月日İmay") | st.text(),
    st.sampled_from(["en", "zh", "xx"]),
)
def test_any_text_can_be_read(text, language):
    read = read_words(text, language)
    assert set(read["content"]) <= set(read["words"]) - {""}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("language", "text", "content"),
    [
        ("en", "The state's two mayors", ["state", "2", "mayors"]),
        ("en", "the WHO and the U.S., who met us", ["who", "us", "met"]),
        ("en", "Dial (202) 555-0143", ["dial", "2025550143"]),
        ("en", "of the", []),
        ("en", "1500.0 or 1.05", ["1500", "1.05"]),
        ("zh", "是政府的责任。", ["政府", "责任"]),
        ("cs", "Vláda a kraj", ["vláda", "kraj"]),
        ("hi", "सरकार है", ["सरकार"]),
        ("ja", "市役所", ["市役", "役所"]),
    ],
)
def test_content_words(language, text, content):
    assert read_words(text, language)["content"] == content


@pytest.mark.slow
@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("请联系北京市生态环境局", [("ORG", "北京市生态环境局")]),
        ("应向市场监督管理局投诉", [("ORG", "市场监督管理局")]),
        ("教育部", [("ORG", "教育部")]),
        ("王小明在上海", [("PER", "王小明"), ("LOC", "上海")]),
        ("全部的结局", []),
    ],
)
def test_chinese_names(text, names):
    assert [entity[:2] for entity in chinese.entities(text)] == names
