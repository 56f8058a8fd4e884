"""What a text says with numbers: whether a line states a value, and what gives a cell's numbers their meaning."""

import re

from parsefleet.text.numbers import CURRENCY_SIGNS
from parsefleet.text.plain import fold

_CURRENCY = rf"(?:[{CURRENCY_SIGNS}]|(?<![a-z])(?:usd|eur|gbp|chf|jpy|cny|inr|cad|aud|sek|nok|dkk|dollars|euros)\b)"
_CITATION = re.compile(
    r"""
      (?:\b(?:doi|url|web|e-?mail):[ ]?)? (?:https?://|www\.|\b10\.\d{4,}/|\b[\w.]{1,40}@) \S+
    | \b(?:doi|arxiv|issn|isbn|page|tel|phone|fax):[ ]?\S*
    | \b(?:printed|published|updated|revised|accessed|downloaded)(?:[ ]on)?:[ ]?\S*
    | \b(?:vol|volume|issue|chapter|ch|section|part|version|rev|revision|release|v)
      [.:]?[ ]?\d[\d.]*(?:,?[ ]no\.[ ]?\d+)?
    | (?<![\d.,]) (?:\d{1,2}\.\d{1,2}\.(?:\d\d){1,2} | \d{4}\.\d\d?\.\d\d?) (?![.,]?\d)   # A date.
    """,
    re.VERBOSE,
)
_NAME_AND_SUBTITLE = re.compile(r"(?:[A-Z][^\s\d:]* ){2,}[A-Z][^\s\d:]*: \D+")  # North Quay Stores: handbook
_VALUE = re.compile(
    rf"""
      {_CURRENCY}[ ]?[-(]?\d | \d[ ]?(?:{_CURRENCY}|[%‰元円]) | \d[.,']\d
    | ^\W*(?:[^\W\d_]++[ .'/#()-]*+){{1,5}}:[ ]?[^\s:]*[ :]*\w      # Status: paid
    | \w[ ](?:no\.|nr\.|number|\#)[ ]?[a-z-]*\d{{4}}                # Invoice No. 48213
    """,
    re.VERBOSE,
)

_SYMBOL = r"(?:[kmgtcdnp]|μ ?)?(?:wh?|va?|ah?|hz|pa|j|n|g|m|l|s|b|bit|bps|mol|ω|ev|cal)|[khtcfd]"
_ABBREVIATION = r"bn|mn|tn|mio|mrd|cr|dr|lbs?|oz|ft|mi|yd|gal|ha|min|hrs?|ppm|ppb|psi|bar|mph|am|pm|pp|usd|eur|gbp|chf"
_SPELLED = (
    r"(?:hundred|thousand|[mb]illion|trillion|milliard|lakh|crore|percent|cent|dollar|euro|pound|ounce|ton|tonne|mile"
    r"|(?:kilo|centi|milli|micro)?(?:gram|met(?:er|re)|lit(?:er|re)|second)|minute|hour|day|week|month|year)(?:s|e?n)?"
)
_UNIT = re.compile(
    rf"(?<=\d)\)? ?(?:° ?)?(?:((?:{_SYMBOL}|{_ABBREVIATION})(?: ?/ ?(?:{_SYMBOL}))?|{_SPELLED})(?![^\W\d_])"
    r"|([百千万萬亿億兆]+))",
    re.IGNORECASE,
)
_AMOUNT_AND_WORD = re.compile(r"\W{0,3}\d(?:[\d.,]*\d)? ?((?:[^\W\d_] ?){1,12})")
_LONGEST_SYMBOL = 3
_SEPARATOR = re.compile(r"(?<=\d) ?([-/:]) ?(?=\d)")
_TRAILING_MINUS = re.compile(r"\W{0,3}\d[\d., ]*%? ?-(?: ?[^\W\d_]{3}| ?[^\w\s-])?")
_IN_BRACKETS = re.compile(r"\( ?\W? ?\d[\d., ]*%? ?\)")  # As accounts write a negative amount.


def states_a_value(line: str) -> bool:
    """Whether a line has money, a percentage, a decimal or grouped number, or a label with its value.

    What a footer cites does not count: a DOI, an address, a date, a volume or a section.
    """
    text = fold(line, case_sensitive=True)
    return not _NAME_AND_SUBTITLE.fullmatch(text) and bool(_VALUE.search(_CITATION.sub("0", text.lower())))


def qualifiers(cell: str) -> list[str]:
    """Returns the separators, signs, units and scale words of a cell's numbers, which its words do not show."""
    text = re.sub("[{}]", "", fold(cell, case_sensitive=True))  # Braces are left by a formula.
    alone = _AMOUNT_AND_WORD.fullmatch(text)  # Then the word is a unit, even if it is not listed.
    units = [alone[1]] if alone else [unit[1] or unit[2] for unit in _UNIT.finditer(text)]
    units = [unit.replace(" ", "") for unit in units]
    return [
        *_SEPARATOR.findall(text),
        *(["-"] if _TRAILING_MINUS.fullmatch(text) else []),
        *("()" for _ in _IN_BRACKETS.finditer(text)),
        # Case tells mW from MW, but not Million from million.
        *(unit.lower() if len(unit) > _LONGEST_SYMBOL and "/" not in unit else unit for unit in units),
    ]
