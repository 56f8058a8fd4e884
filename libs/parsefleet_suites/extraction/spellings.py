"""What a text can mean as a number, a date or a boolean, when nothing says which convention it follows."""

import contextlib
import re
from datetime import datetime

from parsefleet_suites.extraction.labels import BOOLEANS, DATE_FORMATS, MIDNIGHT, numbers_written_as

_LONGEST = 60
_CURRENCY = r"(?:[A-Z]{3}|[A-Z]{0,2}[$€£¥₹₪₩₽₺])"
_AMOUNT = re.compile(rf"(?P<sign>[-+−]?) ?{_CURRENCY}? ?(?P<digits>[-+−]?[\d.,'’ ]*\d) ?{_CURRENCY}?(?P<credit>-?)")
_ORDINAL = re.compile(r"(?<=\d)(st|nd|rd|th)\b( of\b)?|(?<=[a-z]{3})\.|\.(?= [a-z])|(?<=\bsep)t\b\.?|,", re.I)
_TWO_NUMBERS = re.compile(r"\d\D+\d")
_SHORT_YEARS = tuple(form.replace("%Y", "%y") for form in DATE_FORMATS if form.endswith("%Y"))


def possible_numbers(written: str) -> set[int | float]:
    """Reads an amount such as `$1,200.50`, `1.200,50 EUR`, `(38.25)` or `38.25-`."""
    text = " ".join(written.split())
    inner = text[1:-1].strip() if text.startswith("(") and text.endswith(")") else text
    if len(text) > _LONGEST or not (found := _AMOUNT.fullmatch(inner)):
        return set()
    sign = -1 if inner != text or found["credit"] else 1
    numbers = numbers_written_as(found["sign"] + found["digits"], frozenset({"number"}))
    return {sign * number for number in numbers if sign > 0 or number >= 0}


def possible_dates(written: str) -> set[str]:
    """Reads a date as YYYY-MM-DD. `3/5/2026` gives two."""
    if len(written) > _LONGEST or not _TWO_NUMBERS.search(written):
        return set()
    text, dates = MIDNIGHT.sub("", " ".join(_ORDINAL.sub(" ", written).split())), set()
    for form in (*DATE_FORMATS, *_SHORT_YEARS):
        with contextlib.suppress(ValueError):
            dates.add(datetime.strptime(text, form).date().isoformat())
    return dates


def possible_booleans(written: str) -> set[bool]:
    word = written.strip().lower()
    return {BOOLEANS[word]} if word in BOOLEANS else set()
