"""A text's date, from which its year and month follow."""

import datetime
import re
from contextlib import suppress
from functools import lru_cache
from typing import Literal

from dateutil import parser  # type: ignore[import-untyped, unused-ignore]

from intercoder.formats.month_names import in_english
from intercoder.formats.names import excerpt, plain_id

DateOrder = Literal["dmy", "mdy", "ymd"]
FIRST_TWO_DIGIT_YEAR = 1940

_YEAR_FIRST = re.compile(r"\d{4}(\D|\d{4}$|$)")
_DOTS_WITH_SPACES = re.compile(r"(?<=\d)\.\s+(?=\d)")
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
    return {"year": date[:4], "month": date[:7] if len(date) > 4 else ""}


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
