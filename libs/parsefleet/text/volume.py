"""Reads a number of pages as people type it. The explorer's web/volume.js does the same in the browser."""

import re
import unicodedata

from parsefleet.errors import InputError

MAX_PAGES = 10**12

_MAX_CHARS = 40
_EXPONENTS = {"k": 3, "thousand": 3, "m": 6, "mn": 6, "mio": 6, "million": 6, "b": 9, "bn": 9, "billion": 9}
_ENTRY = re.compile(rf"([0-9.,'’_ ]*[0-9]) ?(?:({'|'.join(_EXPONENTS)})s?|e\+?([0-9]{{1,2}}))?(?: ?pages?)?")
# In threes with one separator throughout, or as India groups them.
_GROUPED = re.compile(r"[1-9][0-9]{0,2}([.,'’_ ])[0-9]{3}(?:\1[0-9]{3})*|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}")
_DECIMAL = re.compile(r"[0-9]*[.,][0-9]+")


def read_volume(given: str | float) -> int:
    """Reads an entry such as 400k, 1,5M, 2 million, 400.000 or 4e5. Raises InputError if it could mean two things."""
    text = str(int(given) if isinstance(given, float) and given.is_integer() else given)
    entry = " ".join(unicodedata.normalize("NFKC", text).lower().split())
    found = _ENTRY.fullmatch(entry) if len(entry) <= _MAX_CHARS else None
    if not found:
        raise InputError("That is not a number of pages. Write it like 400,000, 400k or 1.5M.")
    digits, unit, power = found.groups()
    is_scaled = bool(unit or power)
    is_grouped, is_decimal = _GROUPED.fullmatch(digits), _DECIMAL.fullmatch(digits)
    # Pages are whole, so 400.000 has no decimals. But 1.500M may have, and 400.00 may have lost a digit.
    if digits.isdigit() or (is_grouped and not (is_decimal and is_scaled)):
        number = re.sub(r"[^0-9]", "", digits)
    elif is_decimal and is_scaled and not is_grouped:
        number = digits.replace(",", ".")
    else:
        raise InputError("That could mean more than one number. Write it like 400,000, 400k or 1.5M.")
    pages = float(f"{number}e{_EXPONENTS[unit] if unit else power or 0}")
    if not (pages.is_integer() and 1 <= pages <= MAX_PAGES):
        raise InputError("Give a whole number of pages, from 1 to a trillion.")
    return int(pages)
