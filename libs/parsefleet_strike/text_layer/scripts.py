"""Writes superscripts and subscripts as such where they would change a number: 10⁻³ is not 10-3, nor clause 5² 52."""

import re
from collections.abc import Iterator
from itertools import groupby

from parsefleet_strike.text_layer.lines import TextLine

Translation = dict[int, int]

_RAISED_DIGITS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
_RAISED = _RAISED_DIGITS | str.maketrans("+-−–‐=().nixkmt", "⁺⁻⁻⁻⁻⁼⁽⁾˙ⁿⁱˣᵏᵐᵗ")
_LOWERED = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
_NUMBER = re.compile(r"[-+−–‐=() ,*]*\d(?:[-+−–‐=() ,*\d]|\.\d)*")
_EXPONENT = re.compile(r"[-+−–‐()\d]*[nixkmt](?:[-+−–‐()\d]+[nixkmt]?)? ?")
_DIGITS = re.compile(r"[\d, *]+")
# In font sizes.
_LARGEST = 0.85
_LEAST_RISE, _LEAST_DROP = 0.2, 0.07


def translations(line: TextLine) -> dict[int, Translation]:
    """Returns, by span, how to write the text of those that are raised or lowered."""
    if all(span["size"] > _LARGEST * line.size for span in line.spans):
        return {}
    found: dict[int, Translation] = {}
    for side, run in _runs(line):
        text = "".join(line.spans[at]["text"] for at in run)
        before = line.spans[run[0] - 1]["text"][-1:] if run[0] else ""
        if side > 0 and (_NUMBER.fullmatch(text) or (before.isdecimal() and _EXPONENT.fullmatch(text))):
            found |= dict.fromkeys(run, _RAISED)
        elif side > 0:
            found |= {at: _RAISED_DIGITS for at in run if _DIGITS.fullmatch(line.spans[at]["text"])}
        elif side < 0 and _DIGITS.fullmatch(text):
            after = line.spans[run[-1] + 1]["text"][:1] if run[-1] + 1 < len(line.spans) else ""
            if before.isdecimal() or before in ("/", "⁄") or (after.isdecimal() and text[-1] != " "):
                found |= dict.fromkeys(run, _LOWERED)  # CO2 is read rightly as it is.
    return found


def _runs(line: TextLine) -> Iterator[tuple[int, list[int]]]:
    """Groups a line's spans, by index, into those that are raised (1), lowered (-1) or neither (0)."""
    baseline = line.baseline(line.main)

    def side(at: int) -> int:
        span = line.spans[at]
        rise = (baseline - line.baseline(span)) / line.size if span["size"] <= _LARGEST * line.size else 0
        return (rise > _LEAST_RISE) - (rise < -_LEAST_DROP)

    return ((key, list(run)) for key, run in groupby(range(len(line.spans)), side))
