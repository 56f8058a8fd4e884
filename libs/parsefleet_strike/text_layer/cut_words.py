"""Finds the words and figures that a narrow cell has cut in two, without a hyphen."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import pairwise

from parsefleet.pdf.geometry import Box
from parsefleet_strike.page import Line

_FIGURE = re.compile(r"[-−(]?[$€£¥]?(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?[%)]?")
_FIGURE_WITH_COMMA = re.compile(r"[-−(]?[$€£¥]?(?:\d{1,3}(?:\.\d{3})+|\d+)(?:,\d+)?[%)]?")
_CODE = re.compile(r"(?=.*\d)(?=.*[A-Z])[-A-Z\d/]+")
_SHORTEST = 4  # Characters.
_USUAL_PADDING = 5.8  # In points.
# In font sizes.
_WIDEST_CHARACTER = 0.62
_LEADING = 1.6


def mark_cut_words(lines: Sequence[Line], uprights: Sequence[Box]) -> None:
    """Sets `is_cut` on each line that is one word, fills its cell, and goes on below. `uprights` are sorted."""
    if not uprights:
        return
    pairs = [
        (above, below)
        for above, below in pairwise(lines)
        if 0.8 < (below.baseline - above.baseline) / above.size < _LEADING
        and below.start < above.end
        and above.start < below.end
    ]
    # Where words wrap, word processors keep the space. Without that sign, a full line may hold a whole word.
    keeps_spaces = any(above.spans[-1].text.endswith(" ") for above, _ in pairs) or not any(
        " " in above.text and below.text[0].islower() for above, below in pairs
    )
    for above, below in pairs:
        head = above.text.lstrip()
        if len(head) >= _SHORTEST and " " not in head and _goes_on(head, below.text.split()[0], keeps_spaces):
            above.is_cut = _fills_its_cell(above, uprights)


def _goes_on(head: str, tail: str, keeps_spaces: bool) -> bool:
    """Whether two halves read better as one than as two."""
    for figure in (_FIGURE, _FIGURE_WITH_COMMA):
        if figure.fullmatch(head + tail):
            are_whole = all(_FIGURE.fullmatch(half) or _FIGURE_WITH_COMMA.fullmatch(half) for half in (head, tail))
            return not are_whole or bool(re.search(r"[.,]\d+[.,]\d{1,2}$|,\d{3}\.\d$", head) and len(tail) < 3)
    if _CODE.fullmatch(head + tail):  # Two codes of a list have one pattern.
        return keeps_spaces and head[0].isdigit() != tail[0].isdigit()
    return keeps_spaces and head[-1].isalpha() and head.isascii() == tail.isascii() and tail[0].islower()


def _fills_its_cell(line: Line, uprights: Sequence[Box]) -> bool:
    """Whether no further character would fit between the rules on both sides."""
    reach = 2 * _USUAL_PADDING + line.size
    near = uprights[bisect_left(uprights, (line.start - reach,)) : bisect_right(uprights, (line.end + reach,))]
    xs = [rule[0] for rule in near if rule[1] < line.baseline - line.size / 2 < rule[3]]
    before = min((line.start - x for x in xs if x < line.start + 1), default=reach)
    after = min((x - line.end for x in xs if x > line.end - 1), default=reach)
    return before + after - 2 * min(before, after, _USUAL_PADDING) < _WIDEST_CHARACTER * line.size
