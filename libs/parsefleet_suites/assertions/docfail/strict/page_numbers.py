"""A page number in its usual dress: `- 7 -`, `第 7 页`, `Page 7 of 9`."""

import re

from parsefleet_suites.assertions.strict.text import fold

_TOTAL = r"[ ,/(]*共\d+[页頁]\)?"


def page_number_pattern(page: str) -> re.Pattern[str]:
    """For a whole folded line. `(7)` and `7.` are left alone: they number equations and lists more often than pages."""
    number = "0*" + re.escape(fold(page))
    of_total = r"(?: ?(?:/|of) ?\d+)?"
    dressed = (
        rf"(?:(?:page|pg\.?|p\.|页码|頁碼):? ?)?{number}{of_total}|{number} \| page|page \| {number}"
        rf"|(?:{_TOTAL}[ ,/]*)?第?{number}{of_total}(?:[页頁]|ページ)(?:{_TOTAL})?"
    )
    ornament = r"[-―─~·•・]{1,3}"
    return re.compile(rf"[#> ]*+(?:{dressed}|{ornament} ?(?:{dressed}) ?{ornament})")
