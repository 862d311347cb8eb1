"""Phone numbers, dates and amounts, each in one spelling, so that equal ones compare equal."""

import datetime
import math
import re
from collections.abc import Callable, Iterator
from decimal import Decimal
from typing import NamedTuple

import phonenumbers
from dateutil.parser import parserinfo

_HOME_REGIONS = {
    **{code: code.upper() for code in ("bg", "de", "es", "fi", "fr", "hr", "hu", "id", "it", "lt")},
    **{code: code.upper() for code in ("lv", "nl", "no", "pl", "pt", "ro", "ru", "sk", "th", "tr")},
    **{"cs": "CZ", "da": "DK", "el": "GR", "en": "US", "et": "EE", "he": "IL", "hi": "IN"},
    **{"ja": "JP", "ko": "KR", "sl": "SI", "sv": "SE", "uk": "UA", "vi": "VN", "zh": "CN"},
}
_DECIMAL_POINT_LANGUAGES = ("en", "he", "hi", "ja", "ko", "ms", "th", "tl", "zh")

# "One" is left out, since it is more often a pronoun.
_ENGLISH_NUMBERS = (
    "two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen"
)
_ENGLISH_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
NUMBER_WORDS = {word: n for n, word in enumerate(_ENGLISH_NUMBERS.split(), 2)} | {
    word: 10 * n for n, word in enumerate(_ENGLISH_TENS.split(), 2)
}
_HAN_DIGITS = {digit: n for n, digit in enumerate("零一二三四五六七八九")} | {"两": 2, "〇": 0}
_HAN_STEPS = {"十": 10, "百": 100, "千": 1000, "万": 10**4, "亿": 10**8}
_SCALES = {"hundred": 100, "thousand": 1000, "million": 10**6, "billion": 10**9}
_SCALES |= {"trillion": 10**12, "bn": 10**9, "k": 1000, "千": 1000, "万": 10**4, "亿": 10**8}
_SCALES |= {"百万": 10**6, "千万": 10**7, "万亿": 10**12}
# Only with a currency: a bare "5m" is more often metres.
_MONEY_SCALES = {"m": 10**6, "mn": 10**6, "mln": 10**6, "mil": 10**6, "b": 10**9, "tn": 10**12}
_UNITS = {
    spelling: unit
    for unit, spellings in {
        "%": ("%", "percent", "per cent", "百分之"),
        "$": ("$", "usd", "dollar", "dollars", "美元"),
        "€": ("€", "eur", "euro", "euros", "欧元"),
        "£": ("£", "gbp", "pound", "pounds", "英镑"),
        "¥": ("¥", "cny", "rmb", "yuan", "元"),
    }.items()
    for spelling in spellings
}
_MONTHS = {name.lower(): n for n, names in enumerate(parserinfo.MONTHS, 1) for name in names}


def _any_of(words: dict[str, int] | dict[str, str]) -> str:
    """Latin words must stand alone; signs and Chinese words need no space around them."""
    return "|".join(
        rf"(?<![a-z]){word}(?![a-z])"
        if word[0].isascii() and word[0].isalpha()
        else re.escape(word)
        for word in sorted(words, key=len, reverse=True)
    )


_HAN = f"[{''.join(_HAN_DIGITS)}{''.join(_HAN_STEPS)}]"
_MONTH = rf"(?P<month>{_any_of(_MONTHS)})\.?"
_DAY = r"(?<!\d)(?P<day>\d{1,2})(?:st|nd|rd|th)?(?!\d)"
_YEAR = r"(?P<year>\d{4})(?!\d)"
_DATES = [
    re.compile(pattern)
    for pattern in (
        rf"(?<![\d-]){_YEAR}[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)(?!-?\d)",
        rf"(?<![\d-])(?P<first>\d\d?)(?:[-/]|\. ?)(?P<second>\d\d?)(?:[-/]|\. ?){_YEAR}",
        rf"(?<!\d)(?:{_YEAR} ?年 ?)?(?P<month>\d\d?|{_HAN}{{1,2}}) ?月"
        rf"(?: ?(?P<day>\d\d?|{_HAN}{{1,3}}) ?[日号])?",
        rf"{_DAY} (?:of )?{_MONTH}(?: ?,? {_YEAR})?",
        rf"{_MONTH} {_DAY}(?: ?,? {_YEAR})?",
        rf"{_MONTH},? (?:of )?{_YEAR}",
    )
]
_DIGIT_GROUPS = re.compile(r"(?<![\d.,])\(?\d{2,5}\)?(?:[ -]\d{2,8}){1,4}(?![.,]?\d)")
_NO_PHONE = re.compile(r"([12]\d{3}[ -])+[12]\d{3}|[1-9]\d{0,2}( \d{3})+|\d+000-\d+000")

_SPELLED = {"a": 1, "one": 1} | NUMBER_WORDS


def _words_for(numbers: range) -> str:
    words = {word: n for word, n in _SPELLED.items() if n in numbers and word != "a"}
    return f"(?:{_any_of(words)})"


_ONES = _words_for(range(1, 10))
_TWO_DIGITS = rf"(?>{_words_for(range(20, 100))}(?:[ -]{_ONES})?|{_words_for(range(10, 20))})"
_SMALL = rf"(?:{_TWO_DIGITS}|{_ONES})"
_LARGE = r"[ -](?:thousand|million|billion|trillion)\b"
_HUNDRED = r"[ -]hundred\b"
_GROUP = (
    rf"(?:{_SMALL}|\ba(?={_HUNDRED}|{_LARGE}))"
    rf"(?:{_HUNDRED}(?:(?: and)?[ -]{_SMALL}(?!{_HUNDRED}))?)?"
)
# After "and", a number with a scale of its own is another number: "two million and three million".
_IN_WORDS = (
    rf"{_GROUP}(?:{_LARGE}(?: (?!a ){_GROUP})?){{0,4}}"
    rf"(?:(?:(?<=sand)|(?<=lion)) and {_SMALL}(?!{_HUNDRED}|{_LARGE}))?"
)
_AMOUNT = re.compile(
    rf"(?:(?P<before>[$€£¥]|百分之|usd|eur|gbp|rmb) ?)?"
    r"(?:(?<![\da-z])(?P<mixed>\d{1,4}(?:[亿万千百]{1,2}\d{1,4}){1,4}[亿万千百]{0,2})(?![\d.年])"
    r"|(?<![\da-z])(?P<digits>(?:(?<![^ (])-)?"
    r"(?:[1-9]\d{0,2}(?: \d{3}){1,6}(?!\d)|\d{1,30})(?:[.,]\d{1,30}){0,8})"
    rf"|(?P<century>{_words_for(range(15, 21))})[ -](?P<years>{_TWO_DIGITS})"
    rf"(?![ -]?(?:{_any_of(_SCALES)}|{_any_of(_UNITS)}))"
    rf"|(?P<words>{_IN_WORDS})"
    rf"|(?P<han>{_HAN}{{1,20}}))"
    rf"(?P<scales>(?:[ -]?(?:{_any_of(_SCALES)})){{0,2}})"
    rf"(?:(?P<money_scale>{_any_of(_MONEY_SCALES)})(?(before)|(?= ?(?:{_any_of(_UNITS)}))))?"
    rf"(?: ?(?P<after>{_any_of(_UNITS)}))?"
)
_SCALE = re.compile(_any_of(_SCALES))
_BLANK = "\0"


class Found(NamedTuple):
    start: int
    end: int
    type: str
    value: str


def find_patterns(text: str, language: str) -> list[Found]:
    """In the order of the text. No character belongs to two of them."""
    code, _, region = language.partition("-")
    finders: list[Callable[[str], Iterator[Found]]] = [
        *(_date_finder(pattern, language) for pattern in _DATES),
        lambda rest: _known_phones(rest, region or _HOME_REGIONS.get(code)),
        _other_phones,
        lambda rest: _amounts(rest, decimal_point=code in _DECIMAL_POINT_LANGUAGES),
    ]
    # Letter by letter, so that positions hold: "İ" has two characters in lower case.
    rest = "".join(letter.lower()[0] for letter in text)
    found: list[Found] = []
    for finder in finders:
        for one in list(finder(rest)):
            rest = rest[: one.start] + _BLANK * (one.end - one.start) + rest[one.end :]
            found.append(one)
    return sorted(found)


def _date_finder(pattern: re.Pattern[str], language: str) -> Callable[[str], Iterator[Found]]:
    def find(text: str) -> Iterator[Found]:
        for match in pattern.finditer(text):
            parts = {name: _whole(part) for name, part in match.groupdict().items() if part}
            if "first" in parts:
                first, second = parts["first"], parts["second"]
                month_first = second > 12 or (language in ("en", "en-US") and first <= 12)
                parts["month"], parts["day"] = (first, second) if month_first else (second, first)
            try:
                datetime.date(parts.get("year", 2000), parts["month"], parts.get("day", 1))
            except (ValueError, OverflowError):
                continue
            day = f"-{parts['day']:02}" if "day" in parts else ""
            yield Found(*match.span(), "date", f"{parts.get('year', '-')}-{parts['month']:02}{day}")

    return find


def _whole(part: str) -> int:
    return int(part) if part.isdecimal() else _MONTHS.get(part) or _han_number(part)


def _known_phones(text: str, region: str | None) -> Iterator[Found]:
    for match in phonenumbers.PhoneNumberMatcher(text, region):
        is_round = re.fullmatch(r"[\d .,]*000[ .,]?000", match.raw_string)
        if not is_round and not text[match.end :].lstrip().startswith(tuple(_UNITS)):
            yield Found(match.start, match.end, "phone", str(match.number.national_number))


def _other_phones(text: str) -> Iterator[Found]:
    """Local and foreign numbers, which the region's numbering plan does not cover."""
    for match in _DIGIT_GROUPS.finditer(text):
        digits = re.sub(r"\D", "", match[0])
        if 7 <= len(digits) <= 15 and not _NO_PHONE.fullmatch(match[0]):
            yield Found(*match.span(), "phone", str(int(digits)))


def _amounts(text: str, *, decimal_point: bool) -> Iterator[Found]:
    for match in _AMOUNT.finditer(text):
        unit = _UNITS.get(match["before"] or match["after"] or "", "")
        if match["han"]:
            # Without a unit, Chinese numerals are mostly articles or parts of words.
            if not unit:
                continue
            number: Decimal | None = Decimal(_han_number(match["han"]))
        elif match["mixed"]:
            number = Decimal(_han_number(match["mixed"]))
        elif match["century"]:
            year = 100 * _spelled(match["century"]) + _spelled(match["years"])
            yield Found(*match.span(), "date", str(year))
            continue
        elif match["words"]:
            if match[0] == "one":
                continue
            number = Decimal(_spelled(match["words"]))
        elif re.fullmatch(r"1[0-9]{3}|20[0-9]{2}", match[0]):
            yield Found(*match.span(), "date", match[0])
            continue
        else:
            number = _decimal(match["digits"], decimal_point)
        if number is None:
            yield Found(*match.span(), "amount", match[0])
        else:
            scale = math.prod(map(_SCALES.__getitem__, _SCALE.findall(match["scales"])))
            value = (number * scale * _MONEY_SCALES.get(match["money_scale"], 1)).normalize()
            yield Found(*match.span(), "amount", f"{value:f}{unit}")


def _spelled(words: str) -> int:
    parts: list[int] = []
    for word in re.split("[ -]", words):
        if scale := _SCALES.get(word):
            # A scale multiplies all the smaller parts just before it.
            smaller = 0
            while parts and parts[-1] < scale:
                smaller += parts.pop()
            parts.append(smaller * scale)
        elif word != "and":
            parts.append(_SPELLED[word])
    return sum(parts)


def _decimal(digits: str, decimal_point: bool) -> Decimal | None:
    """None for what is no single number, such as 1.2.3."""
    thousands = "," if decimal_point else r"\."
    plain = re.sub(rf" |{thousands}(?=\d{{3}}(?!\d))", "", digits).replace(",", ".")
    return Decimal(plain) if plain.count(".") < 2 else None


def _han_number(numeral: str) -> int:
    for step in "亿万千百十":
        high, found, low = numeral.rpartition(step)
        if found:
            # 五万二 is short for 五万二千.
            is_short = len(low) == 1 and low not in _HAN_STEPS
            rest = _han_number(low) * (_HAN_STEPS[step] // 10 if is_short else 1)
            return (_han_number(high) or 1) * _HAN_STEPS[step] + rest
    return int("".join(str(_HAN_DIGITS.get(digit, digit)) for digit in numeral) or 0)
