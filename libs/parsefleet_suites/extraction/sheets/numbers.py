"""What a text can mean as an amount."""

import re
import unicodedata
from decimal import Decimal
from functools import cache
from typing import NamedTuple

_LONGEST = 60
_PLAIN_SIGNS = str.maketrans(
    dict.fromkeys("−–—‒‐‑﹣－", "-")
    | dict.fromkeys("’‘`´ʼ", "'")
    | {"（": "(", "）": ")", "％": "%", "．": ".", "，": ",", "٫": ".", "٬": ","}
)
_PARTS = re.compile(
    r"(?P<before>\D*?)(?P<digits>(?:(?<![^\W\d])[.,])?\d(?:[\d.,' ]*\d)?)(?P<power>[eE][-+]?\d\d?)?(?P<after>\D*)"
)
_NO_CENTS = re.compile(r"^([.,])--?")  # As in 1.200,- and 1'200.–
_LOCAL_CURRENCIES = {
    "kr",
    "zł",
    "fr",
    "sfr",
    "rs",
    "kč",
    "ft",
    "lei",
    "r",
    "rp",
    "rm",
    "rmb",
    "tl",
    "円",
    "元",
    "원",
    "руб",
}
_CURRENCY_WORDS = {"euro", "euros", "dollar", "dollars"}
_GRAMMARS = {
    "point": re.compile(
        r"(?:\d*|(?!0)\d{1,3}(?P<group>[, '])(?:\d{3}(?P=group))*\d{3}|(?!0)\d\d?(?:,\d\d)+,\d{3})(?:\.\d+)?"
    ),
    "comma": re.compile(r"(?:\d*|(?!0)\d{1,3}(?P<group>[. '])(?:\d{3}(?P=group))*\d{3})(?:,\d+)?"),
}
_LOCALES = {"point": "en", "comma": "de"}


class Amount(NamedTuple):
    """A text that is a number."""

    readings: dict[str, Decimal]
    """Its value for each decimal mark with which it can be read."""
    is_percent: bool = False
    currency: str = ""
    usual_mark: str | None = None
    """The mark that its form implies, if its column does not say otherwise."""


def read_amount(written: str) -> Amount | None:
    """Reads a number with its grouping, its sign in any usual place, and a currency or a percent sign."""
    from babel.numbers import parse_decimal  # It is slow to import.

    if len(written) > _LONGEST:
        return None
    if written.isdecimal():
        return Amount(dict.fromkeys(_GRAMMARS, Decimal(written)))
    text = " ".join(written.translate(_PLAIN_SIGNS).split())
    if not (parts := _PARTS.fullmatch(text)):
        return None
    digits = parts["digits"] + "".join(f"{mark}00" for mark in _NO_CENTS.findall(parts["after"]))
    around = f"{parts['before']}#{_NO_CENTS.sub('', parts['after'])}"
    signs, unit = re.sub(r"[^-+()#]", "", around), re.sub(r"[-+()# ]", "", around)
    if signs not in ("#", "+#", "-#", "#-", "(#)") or not (unit in ("", "%") or is_currency(unit)):
        return None
    sign = "" if signs in ("#", "+#") else "-"
    plain = sign + re.sub("[ ']", "", digits) + (parts["power"] or "")
    readings = {
        mark: parse_decimal(plain, _LOCALES[mark]) for mark, grammar in _GRAMMARS.items() if grammar.fullmatch(digits)
    }
    # Nobody who writes a decimal comma writes $1,200 for a dollar twenty. But $1.200 can be pesos.
    usual_mark = "point" if re.search(r"(?<!\w)[$£¥₹]\d+,\d{3}(?![\d.,])", text) else None
    return Amount(readings, unit == "%", unit.replace("%", ""), usual_mark) if readings else None


def is_accounting_zero(written: str) -> bool:
    """Whether it is 0 as Excel's accounting format shows it, such as `$ -`."""
    text = written.translate(_PLAIN_SIGNS)
    return len(text) < 12 and text.count("-") == 1 and is_currency(re.sub(r"[-\s]", "", text))


def is_dash(written: str) -> bool:
    return written.translate(_PLAIN_SIGNS) in ("-", "--", "---")


def is_currency(unit: str) -> bool:
    """Whether it is a sign such as € or US$, a code such as CHF, or both."""
    letters = "".join(letter for letter in unit if unicodedata.category(letter) != "Sc").removesuffix(".")
    if len(letters) < len(unit.removesuffix(".")):
        return (
            not letters or (re.fullmatch("[A-Z]{1,2}", letters) is not None and unit.endswith("$")) or _is_code(letters)
        )
    return letters.lower() in _LOCAL_CURRENCIES | _CURRENCY_WORDS or _is_code(letters)


@cache
def _codes() -> set[str]:
    from babel.numbers import list_currencies

    return list_currencies()


def _is_code(letters: str) -> bool:
    return len(letters) == 3 and letters.upper() in _codes()
