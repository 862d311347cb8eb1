import random
import unicodedata

import pytest

from intercoder.prompts.windows import windows
from intercoder.study.passages import Passages, Quotation, Span, joined
from intercoder.study.placing import place


def cut_out(quote, text):
    spans, invented = place([Quotation("a", quote)], text)
    assert len(spans) + len(invented) == 1
    return text[spans[0].start : spans[0].end] if spans else None


def starts(text, *quotations):
    return [span.start for span in place([Quotation(*one) for one in quotations], text).spans]


@pytest.mark.parametrize(
    ("quote", "passage"),
    [
        ("we will act now", "we  will\r\nact\u00a0now"),
        ('said "no" - twice', "said \u201eno\u201c \u2013 twice"),
        ("the government failed", "the govern-\nment failed"),
        ("the government failed", "the govern\u00adment failed"),
        ("a well known fact", "a well-known fact"),
        ('"The Plan is dead."', "the plan is dead"),
        ("p\u0159\u00edli\u0161 drah\u00e9", unicodedata.normalize("NFD", "příliš drahé")),
        ("we \u2764", "we \u2764\ufe0f"),
        ("STRASSE", "Straße"),
        ("it began ... and ended", "it began at noon and ended"),
        ("[…] it began", "it began"),
    ],
)
def test_a_retyped_quotation_is_found(quote, passage):
    assert cut_out(quote, f"\U0001f600 First, {passage} then more.") == passage


def test_chinese_needs_no_spaces():
    assert cut_out("「政府应该负责」", "居民说政府应该负责。然后离开") == "政府应该负责"


@pytest.mark.parametrize(
    "quote",
    ["the party lost", "art", "won ... the party", "won 25 seats", "...", '" "', "did not win"],
)
def test_an_invented_quotation_is_never_placed(quote):
    assert cut_out(quote, 'The party won 2-5 seats... " " they said.') is None


def test_a_whole_word_comes_before_part_of_one():
    assert starts("Taxes are no Tax", ("a", "Tax")) == [13]


def test_a_repeated_phrase_is_settled_by_context_or_by_order():
    text = "Ann: no more. Bob: No more. It is late. Cy: no more."
    assert starts(text, ("a", "no more", "Cy:"), ("a", "no more", "Bob")) == [44, 19]
    assert starts(text, *[("a", "no more")] * 3) == [5, 19, 44]
    assert starts(text, ("b", "It is late"), ("a", "no more", "invented words")) == [28, 44]
    assert starts(text, ("a", "no more"), ("b", "no more")) == [5, 5]


WORDS = [
    "tax",
    "Tax",
    "e\u0301te\u0301",
    "\u00e9t\u00e9",
    "\U0001f469\u200d\U0001f467",
    "政府",
    "İz",
    "7",
]
BETWEEN = [" ", "  ", "\r\n", "\n\n", ". ", ", ", "\u00a0", " \u2013 "]


def test_offsets_cut_out_the_quotation_whatever_the_characters():
    rng = random.Random(1)
    for _ in range(300):
        pieces = [one for _ in range(12) for one in (rng.choice(WORDS), rng.choice(BETWEEN))]
        text, first = "".join(pieces), 2 * rng.randrange(12)
        quote = "".join(pieces[first : first + 2 * rng.randrange(5) + 1]).strip()
        retyped = unicodedata.normalize(rng.choice(["NFC", "NFD"]), " ".join(quote.split()))

        def plain(words):
            return unicodedata.normalize("NFD", " ".join(words.split()).casefold())

        assert cut_out(quote, text) == quote or plain(cut_out(quote, text)) == plain(quote)
        assert plain(cut_out(retyped, text)) == plain(quote)


def test_windows_cover_a_text_and_find_each_passage_once():
    rng = random.Random(2)
    for _ in range(100):
        between = rng.choice([BETWEEN, [""], [" "]])
        text = "".join(rng.choice(WORDS) + rng.choice(between) for _ in range(rng.randint(30, 400)))
        size = rng.randint(50, 400)
        cut = windows(text, size)
        assert all(0 < one.end - one.start <= size for one in cut)
        borders = sorted(rng.sample(range(len(text) + 1), 8))
        truth = Passages(map(Span, borders[::2], borders[1::2], "aaaa"), len(text))
        seen = [span for one in cut for span in one.own(truth.within(one.start, one.end).spans)]
        assert joined(seen) == list(truth.spans)


def test_a_window_ends_with_a_sentence():
    text = "This is one sentence. " * 100
    assert all(text[one.start : one.end].endswith("sentence. ") for one in windows(text, 500))


def test_passages_survive_a_cell_whatever_their_options_are_called():
    passages = Passages([Span(0, 3, "a@1-2"), Span(2, 9, "b, c")], 9)
    assert Passages.from_cell(passages.cell) == passages != Passages(passages.spans[:1], 9)
    assert Passages.from_cell(Passages([], 9).cell).length == 9
