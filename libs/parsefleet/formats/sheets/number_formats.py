"""Writes a number as an Excel format shows it, such as 71 as `INV-0071`."""

import re
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import lru_cache
from typing import NamedTuple

_TOKEN = re.compile(
    r'"(?P<quoted>[^"]*)"|\\(?P<escaped>.)|\[\$(?P<currency>[^-\]]*)[^\]]*\]|\[[^\]]*\]|[_*].|(?P<code>.)'
)
_DIGITS = "0#?"
_EXACT = Context(prec=1000, rounding=ROUND_HALF_UP)


class NumberFormat(NamedTuple):
    """The part of a format that applies to positive numbers."""

    tokens: list[tuple[str, bool]]
    """Each piece, and whether it is a code and not literal text."""
    codes: str

    @property
    def is_percent(self) -> bool:
        return "%" in self.codes

    @property
    def decimals(self) -> int:
        return sum(code in _DIGITS for code in self.codes.partition(".")[2])


@lru_cache(maxsize=256)
def parse_format(number_format: str) -> NumberFormat:
    tokens = []
    for token in _TOKEN.finditer(number_format[:255]):
        if token["code"] == ";":
            break
        if text := token["code"] or token["quoted"] or token["escaped"] or token["currency"]:
            tokens.append((text, bool(token["code"])))
    return NumberFormat(tokens, "".join(text for text, is_code in tokens if is_code))


def exact(number: float) -> Decimal:
    """Returns a cell's number to Excel's 15 digits, and so without the noise of binary fractions."""
    return Decimal(number) if isinstance(number, int) else Decimal(f"{number:.15g}")


def rounded(number: Decimal, decimals: int) -> Decimal:
    """Rounds as Excel does."""
    return number.quantize(Decimal(1).scaleb(-decimals), context=_EXACT)


def shown(number: float, number_format: str) -> str:
    """Returns a number as its format shows it in English. A fraction or a power of ten is written out."""
    form, value = parse_format(number_format), exact(number)
    places = [place for place, (text, is_code) in enumerate(form.tokens) if is_code and text in _DIGITS]
    if not places or re.search("[Ee/]", form.codes):
        return f"{value:f}"
    sign, value = "-" if value < 0 else "", rounded(abs(value) * (100 if form.is_percent else 1), form.decimals)
    pieces = [text for text, _ in form.tokens]
    if "." in form.codes or "," in form.codes:
        from babel.numbers import format_decimal  # It is slow to import.

        pattern = re.sub(r"[^0#,.]", "", form.codes.replace("?", "#")).rstrip(",.")
        pieces[places[0] : places[-1] + 1] = [format_decimal(value, pattern, locale="en")]
    else:  # Text may stand between the digits, as in 000-00-0000.
        digits = f"{value:f}"
        for place in reversed(places):
            taken, digits = (digits, "") if place == places[0] else (digits[-1:], digits[:-1])
            pieces[place] = taken or ("0" if pieces[place] == "0" else "")
    return sign + "".join(pieces).strip()
