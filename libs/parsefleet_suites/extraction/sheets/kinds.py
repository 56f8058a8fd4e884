"""Tells what kind of value a column holds, where no schema says."""

import datetime
import re
from collections.abc import Sequence

from parsefleet.formats.sheets.cells import Cell
from parsefleet_suites.extraction.sheets import dates, numbers
from parsefleet_suites.extraction.sheets.fields import words_of

_TRUE = (
    "true yes y t 1 1.0 x ✓ ✔ ☑ ✅ wahr ja j vrai oui verdadero sí si sì vero verdadeiro sim waar sant prawda tak да 是"
)
_FALSE = "false no n f 0 0.0 ☐ ❌ falsch nein faux non falso não onwaar nee falskt nej nei fałsz nie нет 否"
BOOLEANS = dict.fromkeys(_TRUE.split(), True) | dict.fromkeys(_FALSE.split(), False)

_NO_VALUE = {"n/a", "n.a.", "null", "(blank)", "(none)", "(empty)"}
_NO_VALUE_UNLESS_TEXT = {"na", "none", "nan", "nat", "k.a.", "not applicable"}  # NA is also Namibia.
_IDENTIFIER = re.compile(
    r"(number|nummer|numero)$|\b(id|code|zip|postcode|plz|phone|tel|fax|iban|ref|reference|sku|ean|isbn|po)$"
    r"|^(account|invoice|order)$"
)
ABOUT_LABELLING = re.compile(
    r"notes?|comments?|remarks?|(checked|labell?ed|reviewed|verified|entered)(by|on)|labell?er"
)
MONEY = re.compile(r"total|amount|price|cost|tax|vat|net|gross|sum|balance|fee|rate|discount|due|paid|betrag|preis")


def means_empty(text: str, could_be_text: bool) -> bool:
    """Whether a cell says that the document has no such value."""
    word = text.casefold()
    return word in _NO_VALUE or numbers.is_dash(text) or (not could_be_text and word in _NO_VALUE_UNLESS_TEXT)


def guess_kind(header: str, cells: Sequence[Cell]) -> str:
    """Returns `boolean`, `date`, `date-time`, `integer`, `number` or `string`: what all the filled cells are."""
    filled = [cell for cell in cells if not cell.fault and not means_empty(cell.text, False)]
    name = " ".join(words_of(header))
    if not filled:
        return "string"
    if all(cell.text.casefold() in BOOLEANS for cell in filled):
        words = {cell.text.casefold() for cell in filled}
        is_question = header.endswith("?") or re.match(r"(is|has|paid)\b", name)
        # Digits and most single letters are as likely counts or codes.
        if is_question or words <= {"y", "n"} or any(re.fullmatch(r"[^\d.]{2,}|[^\w.]", word) for word in words):
            return "boolean"
    if all(isinstance(cell.value, datetime.datetime) for cell in filled):
        return _date_kind(filled)
    if _IDENTIFIER.search(name):
        return "string"
    is_named_date = re.search(r"\bdate\b|datum", name)
    if all(_is_date(cell, bool(is_named_date)) for cell in filled):
        return _date_kind(filled)
    if not all(map(_is_amount, filled)) or any(re.match(r"0\d|\+?\d{12,}$|\+\d+ \d", cell.text) for cell in filled):
        return "string"
    is_whole = all(re.fullmatch(r"-?\d+", cell.text) and not isinstance(cell.value, float) for cell in filled)
    return "integer" if is_whole and not MONEY.search(name) else "number"


def _date_kind(cells: Sequence[Cell]) -> str:
    has_times = any(re.search(r"[ T](?!0?0:00|12:00(:00)? AM)\d\d?:\d\d", cell.text) for cell in cells)
    return "date-time" if has_times else "date"


def _is_date(cell: Cell, is_named_date: bool) -> bool:
    if cell.text.isdecimal():  # A serial number or 20260305 could be anything.
        return is_named_date and (len(cell.text) == 5 or dates.read_date(cell.text) is not None)
    return dates.read_date(cell.text) is not None


def _is_amount(cell: Cell) -> bool:
    return numbers.is_accounting_zero(cell.text) or numbers.read_amount(cell.text) is not None
