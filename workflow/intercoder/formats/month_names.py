"""Dates whose month is a word of another language than English."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import cache

LANGUAGES = (
    *("bg", "ca", "cs", "da", "de", "de_AT", "el", "en", "es", "et", "fi", "fr", "hr", "hu", "it"),
    *(
        "lt",
        "lv",
        "nb",
        "nl",
        "pl",
        "pt",
        "ro",
        "ru",
        "sk",
        "sl",
        "sr",
        "sr_Latn",
        "sv",
        "tr",
        "uk",
    ),
)
_ENGLISH = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_WORD = re.compile(r"[^\W\d_]+")
_NUMBER_OR_WORD = re.compile(rf"\d+|{_WORD.pattern}")
_TIME = re.compile(r"(\bkl\.? |\b(um|a las|as|alle|om|v|o|a) )?\b\d\d?(:| ?h ?)\d\d\b.*")
_ORDINAL_ENDING = re.compile(r"(?<=\d)(er|o|°)(?![a-z])")
_YEAR_MONTH_DAY = re.compile(r"(\d{4}) ?[年년] ?(\d\d?) ?[月월](?: ?(\d\d?) ?[日일])?")


def in_english(typed: str, language: str | None) -> set[str]:
    """The date as each language reads it that knows all of its words."""
    if east_asian := _YEAR_MONTH_DAY.match(typed):
        return {"-".join(filter(None, east_asian.groups()))}
    parts = _NUMBER_OR_WORD.findall(_ORDINAL_ENDING.sub("", _TIME.sub("", _bare(typed))))
    return {
        reading
        for one in ([language] if language else LANGUAGES)
        for reading in _readings(parts, *_vocabulary(one))
    }


def _readings(parts: list[str], months: dict[str, int], others: set[str]) -> Iterator[str]:
    """In `mar. 5 mar. 2024`, one word is both a weekday and a month."""
    words = [part for part in parts if not part.isdigit()]
    for month in filter(months.__contains__, words):
        rest = list(words)
        rest.remove(month)
        if others.issuperset(rest):
            at = len(parts) - 1 - parts[::-1].index(month)
            named = [*parts[:at], _ENGLISH[months[month] - 1], *parts[at + 1 :]]
            yield " ".join(part for part in named if part.isdigit() or part in _ENGLISH)


@cache
def _vocabulary(language: str) -> tuple[dict[str, int], set[str]]:
    """The months, and the other words that a date may hold: weekdays, `de`, `г.`."""
    from babel import Locale

    locale = Locale.parse(language)
    forms = [(use, width) for use in ("format", "stand-alone") for width in ("wide", "abbreviated")]
    months = {
        max(words, key=len): number
        for use, width in forms
        for number, name in locale.months[use][width].items()
        if (words := _words([name]))
    }
    # Abbreviations differ from house to house.
    for length in (3, 4):
        starts = {(name[:length], number) for name, number in months.items()}
        names = [name for name, _ in starts]
        months = {name: number for name, number in starts if names.count(name) == 1} | months
    patterns = (one.pattern for one in locale.date_formats.values())
    literals = [text for pattern in patterns for text in re.findall(r"'([^']*)'", pattern)]
    days = [name for use, width in forms for name in locale.days[use][width].values()]
    fillers = {"de", "del", "d", "le", "el", "il", "den", "dne", "dnia", "r", "roku", "года"}
    return months, {*_words(literals), *_words(days), *fillers}


def _words(texts: Iterable[str]) -> list[str]:
    return [word for text in texts for word in _WORD.findall(_bare(text))]


def _bare(text: str) -> str:
    """Without capitals and accents."""
    letters = unicodedata.normalize("NFKD", text.casefold())
    return "".join(letter for letter in letters if not unicodedata.combining(letter))
