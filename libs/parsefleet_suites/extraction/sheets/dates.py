"""What a text can mean as a date or a time."""

import contextlib
import datetime
import re
from collections import defaultdict
from functools import cache
from typing import NamedTuple

from dateutil import parser

ORDERS = ("DMY", "MDY", "YMD")

_LONGEST = 60
_ENGLISH = parser.parserinfo()
_LAST_SHORT_YEAR = 49  # As on Windows: 49 is 2049, and 50 is 1950.
_LANGUAGES = ("en", "de", "de_AT", "fr", "es", "it", "pt", "nl", "sv", "da", "nb", "pl", "tr", "ru")
_TIME = re.compile(
    r"(?:^|T|,? (?:at )?)(\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[ap]\.?m\.?)?(?: ?(?:Z|UTC|[-+]\d\d:?\d\d))?)$", re.I
)
_HOUR = re.compile(r"\d\d? ?[ap]\.?m\.?", re.I)
_NUMERIC = re.compile(r"(\d{1,4}) ?([-/. 年년]) ?(\d\d?) ?[-/. 月월] ?(\d{1,4})[.日일]?")
_COMPACT = re.compile(r"((?:19|20)\d\d)()(\d\d)(\d\d)")
_FILLERS = re.compile(r"(?<=\d)(?:st|nd|rd|th|er|º)\b|\b(?:of|de|del|the)\b", re.I)


class WrittenDate(NamedTuple):
    """A text that is a date."""

    readings: dict[str, datetime.datetime]
    """Its value for each order of day, month and year in which it can be read."""
    usual_order: str | None = None
    """The order that its form implies, if its column does not say otherwise."""
    has_short_year: bool = False


def read_date(written: str) -> WrittenDate | None:
    """Reads a whole date, perhaps with a time. Nothing that it lacks is filled in."""
    if len(written) > _LONGEST:
        return None
    text, time = " ".join(written.replace("–", "-").replace("‑", "-").split()), datetime.time()
    if clock := _TIME.search(text):
        if (found := read_time(clock[1])) is None:
            return None
        text, time = text[: clock.start()], found
    numeric = _NUMERIC.fullmatch(text) or _COMPACT.fullmatch(text)
    days = _numeric_days(numeric[1], numeric[3], numeric[4]) if numeric else _named_day(text)
    readings = {order: datetime.datetime.combine(day, time) for order, day in days.items()}
    usual_order = "DMY" if numeric and numeric[2] == "." else None  # No country writes 05.03.2026 for May.
    return WrittenDate(readings, usual_order, not re.search(r"\d{4}", text)) if readings else None


def read_time(written: str) -> datetime.time | None:
    if len(written) <= _LONGEST and (_TIME.match(written) or _HOUR.fullmatch(written)):
        with contextlib.suppress(ValueError, OverflowError):
            moment = parser.parse(written.upper(), default=datetime.datetime(2000, 1, 1))
            moment.utcoffset()  # It raises for an offset of a day or more.
            return moment.timetz()
    return None


def from_serial(number: float, epoch: datetime.datetime) -> datetime.datetime | None:
    """Returns the date of one of Excel's serial numbers. A number outside about 1954 to 2064 is taken for none."""
    return epoch + datetime.timedelta(seconds=round(number * 86_400)) if 20_000 <= number < 60_000 else None


def _numeric_days(*parts: str) -> dict[str, datetime.date]:
    """Tries each order. dateutil would swap the day and the month unasked, wherever the order given does not fit."""
    days = {}
    for order in ORDERS:
        named = dict(zip(order, parts, strict=True))
        if len(named["D"]) <= 2 and len(named["M"]) <= 2 and re.fullmatch(r"\d\d|[12]\d{3}", named["Y"]):
            with contextlib.suppress(ValueError):
                days[order] = datetime.date(_full_year(int(named["Y"])), int(named["M"]), int(named["D"]))
    # A year of four digits in front leaves no doubt, and so says nothing about the column's other cells.
    return dict.fromkeys(ORDERS, days["YMD"]) if len(parts[0]) == 4 and days else days


def _named_day(text: str) -> dict[str, datetime.date]:
    """Reads a date whose month is a word, in which the day comes before a year of two digits."""
    words = re.findall(r"[^\W\d_]+|\d+", _FILLERS.sub(" ", text).casefold())
    numbers = [word for word in words if word.isdecimal()]
    names = [word for word in words if not word.isdecimal() and _ENGLISH.weekday(word) is None]
    if len(numbers) != 2 or len(names) != 1 or names[0] not in _months():
        return {}
    day, year = sorted(numbers, key=lambda number: len(number) == 4)
    found = _numeric_days(day, str(_months()[names[0]]), year).get("DMY")
    return dict.fromkeys(ORDERS, found) if found else {}


def _full_year(year: int) -> int:
    return year if year >= 100 else year + (2000 if year <= _LAST_SHORT_YEAR else 1900)


@cache
def _months() -> dict[str, int]:
    """Each month's names and abbreviations, but for any that means another month in another language."""
    from babel.dates import get_month_names  # It is slow to import.

    meanings = defaultdict(set, {"sept": {9}, "mrz": {3}, "mär": {3}})
    for language in _LANGUAGES:
        for names in (get_month_names("wide", locale=language), get_month_names("abbreviated", locale=language)):
            for month, name in names.items():
                meanings[name.casefold().rstrip(".")].add(month)
    return {name: min(months) for name, months in meanings.items() if len(months) == 1}
