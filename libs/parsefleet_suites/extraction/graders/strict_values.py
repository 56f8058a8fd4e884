"""When strict scoring takes two scalars as the same. Each has one canonical form, so sameness is transitive."""

import math
import re
import unicodedata
from collections.abc import Hashable

from parsefleet_suites.extraction.graders.grade import Json

_SIGNIFICANT_DIGITS = 12
_MIN_DECIMALS = 4

# The soft hyphen, zero-width characters and marks of writing direction.
_INVISIBLE = re.compile("[\u00ad\u061c\u200b-\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]")
# NFKC alone would make 102 of 10², and 11⁄2 of 1½.
_BEFORE_SMALL_DIGIT = re.compile(r"(?<=\d)(?=[²³¹⁰⁴-⁹₀-₉¼-¾⅐-⅞])")
# Print does not show which of these characters it was set with.
_TYPOGRAPHY = str.maketrans(
    dict.fromkeys("‘’\u05f3", "'") | dict.fromkeys("“”\u05f4", '"') | dict.fromkeys("‐‒–—−", "-") | {"⁄": "/"}
)
_SPACE_OUTSIDE_NUMBERS = re.compile(r"(?<!\d) | (?!\d)")

# In Python true equals 1, and NaN does not equal itself.
_TRUE, _FALSE, _NAN = ("true",), ("false",), ("nan",)


def canonical(value: Json) -> Hashable | None:
    """None for null and for a text with nothing to see."""
    if isinstance(value, str):
        return _text(value) or None
    if isinstance(value, bool):
        return _TRUE if value else _FALSE
    if isinstance(value, float):
        return _number(value)
    exact: int | None = value
    return exact


def _text(text: str) -> str:
    if text.isascii():
        text = text.lower()
    else:
        text = _BEFORE_SMALL_DIGIT.sub(" ", _INVISIBLE.sub("", text))
        # Folding the case can undo a composition.
        text = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", text).casefold()).translate(_TYPOGRAPHY)
    text = " ".join(text.split())
    return _SPACE_OUTSIDE_NUMBERS.sub("", text) if " " in text else text


def _number(number: float) -> Hashable:
    if math.isnan(number):
        return _NAN
    if math.isinf(number) or number.is_integer():
        return number
    whole_digits = math.floor(math.log10(abs(number))) + 1
    return round(number, max(_MIN_DECIMALS, _SIGNIFICANT_DIGITS - whole_digits))
