"""A text's date, from which its year and month follow."""

import datetime
import re
from contextlib import suppress
from functools import lru_cache
from typing import Literal

from dateutil import parser  # type: ignore[import-untyped, unused-ignore]

from intercoder.formats.month_names import in_english
from intercoder.formats.names import excerpt, plain_id, plain_number

DateOrder = Literal["dmy", "mdy", "ymd"]
FIRST_TWO_DIGIT_YEAR = 1940

_YEAR_FIRST = re.compile(r"\d{4}(\D|\d{4}$|$)")
_DOTS_WITH_SPACES = re.compile(r"(?<=\d)\.\s+(?=\d)")
# A quarter or half of a year, and Stata's spelling of a month.
_PART_OF_YEAR = re.compile(r"(\d{4})[ -]?(?:([qQ][1-4]|[hH][12])|[mM](0?[1-9]|1[0-2]))")
_COUNT = re.compile(r"(\d{5,19})([.,]\d+)?")
_COMPACT_TIME = re.compile(r"((?:19|20)\d\d)(0[1-9]|1[0-2])([0-3]\d)[0-2]\d([0-5]\d){0,2}")
_EXCEL_START, _UNIX_START = datetime.date(1899, 12, 30), datetime.date(1970, 1, 1)
# 1970 to 2049. Lower numbers are also recent days as Stata, SAS and R count them.
_EXCEL_DAYS = range(25_569, 54_789)
# 1990 to 2049.
_UNIX_SECONDS = range(631_152_000, 2_524_608_000)
# A part that differs under the two was not in the cell.
_DEFAULTS = (datetime.datetime(1904, 1, 1), datetime.datetime(1908, 3, 2))


class AmbiguousDate(ValueError):
    pass


class _NoDate(ValueError):
    pass


class _FixedCentury(parser.parserinfo):  # type: ignore[misc, unused-ignore]
    """The library's own rule moves with today's date."""

    def convertyear(self, year: int, century_specified: bool = False) -> int:
        if year >= 100 or century_specified:
            return year
        return FIRST_TWO_DIGIT_YEAR + (year - FIRST_TWO_DIGIT_YEAR) % 100


_PARSER = parser.parser(_FixedCentury())


@lru_cache(maxsize=1 << 14)
def iso_date(cell: str, order: DateOrder | None, language: str | None = None) -> str:
    """`2024-03-01`, or as much of it as the cell gives. The ValueError says what is wrong."""
    if part := _PART_OF_YEAR.fullmatch(cell.strip()):
        return f"{part[1]}-{part[2].upper() if part[2] else part[3].zfill(2)}"
    if (count := _COUNT.fullmatch(plain_number(cell.strip()))) and len(count[1]) not in (6, 8):
        return _from_count(count[1], cell)
    try:
        return _from_english(cell, order, cell)
    except _NoDate:
        dates = {_from_english(one, order, cell) for one in in_english(cell[:100], language)}
        if not dates:
            raise
    if len(dates) > 1:
        raise AmbiguousDate(
            f'"{cell}" could be {" or ".join(sorted(dates))}, depending on its language. Set '
            "`date_language` in the config, for example to `pl` or `hr`."
        )
    return dates.pop()


def year_and_month(date: str) -> dict[str, str]:
    return {"year": date[:4], "month": date[:7] if date[5:7].isdigit() else ""}


def _from_count(digits: str, cell: str) -> str:
    """Excel's days, seconds or their thousandths since 1970 in UTC, or `20240331120000`."""
    number, dates = int(digits), set()
    if number in _EXCEL_DAYS:
        dates.add(_EXCEL_START + datetime.timedelta(number))
    for seconds in (number // 1000**power for power in range(4)):
        if seconds in _UNIX_SECONDS:
            dates.add(_UNIX_START + datetime.timedelta(seconds=seconds))
    if compact := _COMPACT_TIME.fullmatch(digits):
        with suppress(ValueError):
            dates.add(datetime.date(*map(int, compact.groups()[:3])))
    if len(dates) != 1:
        readings = " or ".join(sorted(map(str, dates))) or "a count of days or seconds"
        raise ValueError(
            f'"{cell}" is not a date as it stands, and could be {readings}. Write it like '
            "2024-03-31, or format the column as dates."
        )
    return str(dates.pop())


def _from_english(spelt: str, order: DateOrder | None, cell: str) -> str:
    typed = _DOTS_WITH_SPACES.sub(".", plain_id(spelt))
    orders = ["ymd"] if _YEAR_FIRST.match(typed) else [order] if order else ["dmy", "mdy"]
    try:
        readings = {_read(typed, one) for one in orders}
    except (ValueError, OverflowError):
        raise _NoDate(
            f'"{excerpt(cell)}" is not a date. Write it like 2024-03-31, or leave it empty.'
        ) from None
    if len(orders) > 1:
        with suppress(ValueError, OverflowError):
            readings.add(_read(typed, "ymd"))
    if len(readings) > 1:
        raise AmbiguousDate(
            f'"{cell}" could be {" or ".join(sorted(readings))}. Set `date_order` in the config: '
            "`dmy` (day first), `mdy` (month first) or `ymd` (year first)."
        )
    (date,) = readings
    if order and orders == [order] and _is_swapped(typed, date, order):
        raise ValueError(f'"{cell}" does not fit `date_order: {order}`. Correct one of the two.')
    return date


def _read(typed: str, order: str) -> str:
    first, second = (
        _PARSER.parse(
            typed[:100],
            default=default,
            ignoretz=True,
            dayfirst=order == "dmy",
            yearfirst=order == "ymd",
        )
        for default in _DEFAULTS
    )
    if first.year != second.year or (typed.isdigit() and len(typed) not in (4, 8)):
        raise ValueError
    length = 4 if first.month != second.month else 7 if first.day != second.day else 10
    return str(first.isoformat()[:length])


def _is_swapped(typed: str, date: str, order: DateOrder) -> bool:
    """The parser falls back on another order where the given one yields no date."""
    numbers = re.match(r"(\d+)[./-](\d+)[./-](\d+)", typed)
    return numbers is not None and int(numbers[order.index("m") + 1]) != int(date[5:7] or 0)
