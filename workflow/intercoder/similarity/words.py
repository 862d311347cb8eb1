"""Splits a text into words, and tells which of them are stop words."""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache
from typing import Any

import stopwordsiso

from intercoder.formats.names import fold
from intercoder.similarity.patterns import NUMBER_WORDS, find_patterns

_WORD = re.compile(r"\d+(?:[.,]\d+)+|[^\W_]+")
_DOTTED_ACRONYM = re.compile(r"\b[A-Za-z](?:\.[A-Za-z])+\b")
# Thai, Lao, Burmese, Khmer, Japanese and Chinese script.
_UNSPACED = re.compile("([\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]+)")


def read_words(text: str, language: str) -> dict[str, Any]:
    """All words, those that are no stop words, and the entities that patterns find."""
    code = language[:2]
    text = unicodedata.normalize("NFKC", text)
    text = _DOTTED_ACRONYM.sub(lambda acronym: acronym[0].replace(".", ""), text)
    found = find_patterns(text, language)
    typed: list[str] = []
    position = 0
    # A phone number is one word, or two numbers in one town would mostly overlap.
    for phone in (one for one in found if one.type == "phone"):
        typed += [*_segment(text[position : phone.start], code), phone.value]
        position = phone.end
    typed += _segment(text[position:], code)

    def is_content(word: str) -> bool:
        is_acronym = len(word) > 1 and word.isupper() and not text.isupper()
        return is_acronym or _plain(word, code) not in stop_words(code)

    return {
        "words": [_plain(word, code) for word in typed],
        "content": [_plain(word, code) for word in typed if is_content(word)],
        "entities": [[one.type, one.value, 1.0] for one in found],
        "has_stop_words": bool(stop_words(code)),
    }


@cache
def stop_words(code: str) -> frozenset[str]:
    """Without numbers, which are often the whole answer."""
    if code == "en":
        # The ISO list for English drops words such as "state", "world" and "information".
        from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

        return frozenset(ENGLISH_STOP_WORDS) | {"s"}
    return frozenset(
        unicodedata.normalize("NFKC", word).casefold()
        for word in stopwordsiso.stopwords(code)
        if not word.isnumeric() or word == "一"
    )


def _plain(word: str, code: str) -> str:
    # This also makes 1500 of 1500.0, as pandas saves a column of numbers with a gap.
    word = fold(word)
    return str(NUMBER_WORDS.get(word, word)) if code == "en" else word


def _segment(text: str, code: str) -> Iterator[str]:
    if code == "zh":
        from intercoder.similarity.chinese import segment

        yield from (word for word in segment(text) if _WORD.search(word))
        return
    # `\w` leaves out combining marks, which are the vowels of Indian scripts.
    letters = "".join("a" if unicodedata.category(one)[0] == "M" else one for one in text)
    for match in _WORD.finditer(letters):
        for number, run in enumerate(_UNSPACED.split(text[match.start() : match.end()])):
            if number % 2:
                yield from (run[start : start + 2] for start in range(max(1, len(run) - 1)))
            elif run:
                yield run
