"""Puts a line with Arabic or Hebrew into reading order, from the places of its glyphs alone.

MuPDF's own order turns ligatures round, and scatters the punctuation and numbers of a line that mixes directions.
"""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from itertools import pairwise

from parsefleet_strike.text_layer.glyphs import Glyph

_WORD_GAP = 0.15  # In font sizes.
_MIRRORED = str.maketrans("()[]{}<>«»", ")(][}{><»«")
_LOST_ALEF = 0.1, 0.4  # The room that one leaves, in font sizes.
_WIDEST_TAB = 5  # In font sizes.
# Over one letter for each glyph, after Unicode's bidirectional classes: L for a Latin letter, R for a Hebrew and A for
# an Arabic one, 0 for a digit, . and - for what may join digits, % for a unit, and ? for most else.
_KINDS = {"L": "L", "R": "R", "AL": "A", "EN": "0", "AN": "0", "CS": ".", "ES": "-", "ET": "%"}
_BRACKETED = r"\([^RA()]*\)"
_LATIN = rf"L(?:[-.?%]*(?:[L0]|{_BRACKETED}))*(?:(?<=0)%)?"
_NUMBER = r"%*0(?:[-.]?0|%+0)*%*"
_LEFT_TO_RIGHT_RUN = re.compile(rf"(?:{_NUMBER}-?(?=L))?{_LATIN}|{_NUMBER}")
# After an Arabic letter, a hyphen or a unit is no part of a number, so 10-20 shows as 20-10.
_LEFT_TO_RIGHT_RUN_IN_ARABIC = re.compile(rf"0*{_LATIN}|0(?:\.?0)*")
_RIGHT_TO_LEFT_RUN = re.compile(r"[RA][^L]*[RA]|[RA]")
_STRONG = re.compile("[LRA]")
_OPENS_WRONGLY = re.compile(r"\S[(\[](?:\s|$)|(?:\s|^)[)\]]\S")
_OPENS_RIGHTLY = re.compile(r"(?:\s|^)[(\[]\S|\S[)\]](?:\s|$)")


def as_seen(glyphs: Iterable[Glyph], size: float) -> list[Glyph]:
    """Orders glyphs from left to right, with a space in each gap, and with accents and ligatures joined up."""
    drawn = [glyph for glyph in glyphs if not glyph.is_guessed]
    wide = sorted((glyph for glyph in drawn if not _is_added(glyph)), key=lambda glyph: glyph.start + glyph.end)
    letters = [at for at, glyph in enumerate(wide) if not glyph.text.isspace()]
    additions = [glyph for glyph in drawn if _is_added(glyph)] if letters else []
    for added in additions:
        if unicodedata.category(added.text[0]) == "Mn":
            at = min(letters, key=lambda at: abs(wide[at].start + wide[at].end - 2 * added.end - size / 4))
        else:  # It stands where the pen was once its ligature was drawn.
            at = min(letters, key=lambda at: abs(wide[at].end - added.start))
        wide[at] = wide[at]._replace(text=wide[at].text + added.text.strip())
    if any(glyph.text.isspace() for glyph in wide):
        wide = _with_lost_alefs(wide, size)
    seen = wide[:1]
    for glyph in wide[1:]:
        if glyph.start - seen[-1].end > _WORD_GAP * size:
            seen.append(Glyph(" ", seen[-1].end, glyph.start, seen[-1].struck and glyph.struck, line=glyph.line))
        seen.append(glyph)
    return seen


def _with_lost_alefs(glyphs: list[Glyph], size: float) -> list[Glyph]:
    """Restores the alef before a lam-alef ligature. MuPDF drops it, as if the ligature's own were printed twice."""
    restored = glyphs[:1]
    for left, right in pairwise(glyphs):
        if left.text == "لا" and _LOST_ALEF[0] < (right.start - left.end) / size < _LOST_ALEF[1]:
            restored.append(left._replace(text="ا", start=left.end, end=right.start))
        restored.append(right)
    return restored


def with_tab_read_leftward(row: list[Sequence[Glyph]], size: float, margin: float) -> list[Sequence[Glyph]]:
    """Joins two runs of Latin that a tab parts, the right one first, if they begin at the page's right margin."""
    if len(row) != 2 or any(_kind(glyph) in "RA" for piece in row for glyph in piece):
        return row
    left, right = ([glyph for glyph in piece if not glyph.text.isspace()] for piece in row)
    if abs(right[-1].end - margin) > size or right[0].start - left[-1].end > _WIDEST_TAB * size:
        return row
    is_short = right[-1].end - left[0].start < margin / 2  # One that fills the page may as well begin at the left.
    return [[*row[1], right[-1]._replace(text=" "), *row[0]]] if is_short else row


def in_reading_order(lines: Sequence[Sequence[Glyph]], page_reads_leftward: bool) -> list[list[Glyph]]:
    """Reorders lines that are `as_seen`.

    It takes all of a page's lines, to decide whether to mirror brackets: some producers name a bracket by its shape,
    and others by its meaning.
    """
    orders = [_order("".join(map(_kind, seen)), page_reads_leftward) for seen in lines]
    as_named = [[seen[at] for at, _ in order] for seen, order in zip(lines, orders, strict=True)]
    mirrored = [
        [_mirrored(seen[at]) if leftward else seen[at] for at, leftward in order]
        for seen, order in zip(lines, orders, strict=True)
    ]
    return max(mirrored, as_named, key=_bracket_sense)


def _mirrored(glyph: Glyph) -> Glyph:
    text = glyph.text.translate(_MIRRORED)
    return glyph if text == glyph.text else glyph._replace(text=text)


def _order(kinds: str, page_reads_leftward: bool) -> list[tuple[int, bool]]:
    """Returns a line's indices in the order of reading, each with whether it is read leftward."""
    order = [(at, False) for at in range(len(kinds))]
    is_leftward = _is_leftward(kinds, page_reads_leftward)
    leftward_runs = [(0, len(kinds))] if is_leftward else [run.span() for run in _RIGHT_TO_LEFT_RUN.finditer(kinds)]
    for start, end in leftward_runs:
        order[start:end] = [(at, True) for at in range(start, end)]
        pattern = _LEFT_TO_RIGHT_RUN_IN_ARABIC if "A" in kinds else _LEFT_TO_RIGHT_RUN
        for run in pattern.finditer(kinds, start, end):
            order[run.start() : run.end()] = [(at, False) for at in reversed(range(*run.span()))]
        order[start:end] = reversed(order[start:end])
    return order


def _is_leftward(kinds: str, page_reads_leftward: bool) -> bool:
    """Whether a line as a whole is read leftward. A Latin sentence that quotes a name is not, on any page."""
    letters = "".join(_STRONG.findall(kinds))
    latin, others = letters.count("L"), len(letters) - letters.count("L")
    if latin <= others:
        return others > 0
    return page_reads_leftward and others > 0 and not letters[0] == letters[-1] == "L"


def _bracket_sense(lines: Sequence[Sequence[Glyph]]) -> int:
    """Counts the brackets that face their words, less those that face away."""
    text = "\n".join("".join(glyph.text for glyph in line) for line in lines)
    return len(_OPENS_RIGHTLY.findall(text)) - len(_OPENS_WRONGLY.findall(text))


def _is_added(glyph: Glyph) -> bool:
    """Whether it has no place of its own, as an accent or the rest of a ligature."""
    return glyph.end - glyph.start < 0.01 or unicodedata.category(glyph.text[0]) == "Mn"


def _kind(glyph: Glyph) -> str:
    """Returns the letter that stands for a glyph in the patterns above."""
    first = glyph.text[0]
    return first if first in "()" else _KINDS.get(unicodedata.bidirectional(first), "?")
