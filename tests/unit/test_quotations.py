"""What counts as quoting the corpus."""

import random

import pytest

from intercoder.archive.quotations import Quotations

CORPUS = [
    "The council voted on Tuesday to close the café by the river.",
    "Buses are late",
    "So bad",
    "市议会周二投票决定关闭河边的咖啡馆并且不再开放",
    "परिषद ने मंगलवार को नदी के किनारे का कैफ़े बंद किया",
    "1 2 3 4 5 6 7",
]


@pytest.mark.parametrize(
    ("passage", "quoted"),
    [
        ("E.g. 'VOTED on\nTuesday, to close the' is bad", ["VOTED on\nTuesday, to close the"]),
        ("voted on Tuesday to close", []),
        ("to_close_the_cafe\u0301_by_the_river.txt", ["to_close_the_cafe\u0301_by_the_river"]),
        ("As in: buses are late!", ["buses are late"]),
        ("So bad, or worse", []),
        ("例如：周二投票决定关闭河边的咖啡馆。", ["周二投票决定关闭河边的咖啡馆"]),
        ("例如：决定关闭河边的", []),
        ("जैसे मंगलवार को नदी के किनारे का", ["मंगलवार को नदी के किनारे का"]),
        ("जैसे मंगलवार को नदी", []),
        ("1 2 3 4 5 6", []),
    ],
)
def test_six_words_in_a_row_or_a_whole_short_text(passage, quoted):
    assert Quotations([passage], CORPUS).in_(passage) == quoted


def test_what_is_left_after_cutting_shares_no_run_with_any_text():
    choose = random.Random(1).choices
    corpus, passages = ([" ".join(choose("abc", k=14)) for _ in range(30)] for _ in range(2))
    runs = {text[at : at + 11] for text in corpus for at in range(0, len(text) - 10, 2)}
    quotations = Quotations(passages, corpus)
    for passage in passages:
        left = f" {quotations.cut_from(passage)} "
        assert (left != f" {passage} ") == any(run in passage for run in runs)
        assert not any(f" {run} " in left for run in runs)
