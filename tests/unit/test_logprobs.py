"""Probabilities from single replies, against arithmetic."""

import pytest

from intercoder.prompts.logprobs import read_tokens, shares_of
from support.token_model import with_logprobs

NAMES = ["Good", "Bad"]
CHOICE = ("Good", {"Good": 0.6, "Bad": 0.2, "The": 0.2})


def shares(steps, names=NAMES, chosen="Good", *, content=None, exact=True, change=None):
    body = with_logprobs(steps).body
    choice = body["choices"][0]
    if change:
        choice["logprobs"]["content"] = change(choice["logprobs"]["content"])
    reply = content or choice["message"]["content"]
    found = shares_of(names, chosen, ["Tone"], reply, read_tokens(body), exact=exact)
    return found and ({"+".join(sorted(g)): p for g, p in found.groups.items()}, found.guessed)


@pytest.mark.parametrize(
    ("steps", "content"),
    [
        (['{"Tone":"', CHOICE, '"}'], None),
        (['```json\n{\n "tone" :', ' "', CHOICE, '"\n}\n```'], None),
        (['{"Tone":', (' "Good', {' "Good': 0.3, ' "Bad': 0.1, " [": 0.6}), '"}'], None),
        (['<think>{"Tone":"', "Bad", '"}</think>{"Tone":"', CHOICE, '"}'], '{"Tone":"Good"}'),
        (['":"', CHOICE, '"}'], '{"Tone":"Good"}'),
        (['{"Other":"', "Good", '","Tone":"', CHOICE, '","Last":"', "Good", '"}'], None),
        ([CHOICE], None),
        (["Tone", ":", (" Good", {" Good": 0.6, " Bad": 0.2, " The": 0.2}), "."], None),
    ],
    ids=["json", "fenced", "joined", "thinking", "dropped", "several", "plain", "labelled"],
)
def test_the_answer_is_found_among_the_tokens(steps, content):
    assert shares(steps, content=content) == (pytest.approx({"Good": 0.75, "Bad": 0.25}), 0)


def test_letter_case_counts_only_under_a_schema():
    steps = ['{"Tone":"', ("Good", {"Good": 0.4, "Bad": 0.1, "bad": 0.3, "Ba": 0.2}), '"}']
    assert shares(steps)[0]["Bad"] == pytest.approx(3 / 7)
    assert shares(steps, exact=False)[0]["Bad"] == pytest.approx(0.6)


def test_a_character_that_two_tokens_share():
    def split(entries):
        first = entries[1]
        first["bytes"] = first["top_logprobs"][0]["bytes"] = list("好".encode()[:2])
        return [*entries[:2], {"bytes": ["好".encode()[2]], "logprob": 0}, entries[2]]

    steps = ['{"Tone":"', ("好", {"好": 0.9, "坏": 0.1}), '"}']
    assert shares(steps, ["好", "坏"], "好", change=split)[0] == pytest.approx(
        {"好": 0.9, "坏": 0.1}
    )


def test_an_option_that_is_not_listed_is_not_impossible():
    found, guessed = shares(['{"Tone":"', ("Good", {"Good": 0.8, "The": 0.05}), '"}'])
    assert found["Bad"] == guessed == pytest.approx(0.05 / 0.85)


def test_without_alternatives_the_rest_is_shared_out():
    steps = ['{"Tone":"', ("Good", {"Good": 0.8}), '"}']
    found, guessed = shares(steps, [*NAMES, "Mixed"])
    assert (found, guessed) == (
        pytest.approx({"Good": 0.8, "Bad": 0.1, "Mixed": 0.1}),
        pytest.approx(0.2),
    )


def test_in_plain_text_a_name_that_starts_another():
    steps = [CHOICE, (".", {".": 0.5, "<|im_end|>": 0.3, " enough": 0.2})]
    found, _ = shares(steps, [*NAMES, "Good enough"])
    assert found == pytest.approx({"Good": 0.6, "Good enough": 0.15, "Bad": 0.25})


@pytest.mark.parametrize(
    "change",
    [
        lambda entries: None,
        lambda entries: [],
        lambda entries: ["nonsense"],
        lambda entries: [entry | {"logprob": None} for entry in entries],
        lambda entries: entries[:1],
        lambda entries: [entry | {"logprob": 0.0, "top_logprobs": []} for entry in entries],
    ],
)
def test_what_cannot_be_read_gives_no_probability(change):
    assert shares(['{"Tone":"', CHOICE, '"}'], change=change) is None
