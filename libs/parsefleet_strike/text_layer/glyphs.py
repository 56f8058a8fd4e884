"""Characters with their places, and fixes for the spaces and accents that MuPDF gets wrong."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from parsefleet.text.markup import Span, merged
from parsefleet_strike.page import WIDE, WIDEST_PADDING

MAYBE_LETTER_SPACED = re.compile(r" (?:\w \S|\S \w)(?!\S)")
MAYBE_RUN_TOGETHER = re.compile(r"\b[A-Za-z]{20}")
_COMBINING = dict(
    zip("`´ˆ˜¯˘˙¨˚˝ˇ¸˛", "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327\u0328", strict=True)
)
LOOSE_ACCENT = re.compile(f"[{''.join(_COMBINING)}]")
SOFT_HYPHEN = "\u00ad"

# In font sizes.
_NARROWEST_SPACE = 0.1
_TOUCHING = 0.02
_KERNING = 0.12  # By how much the gaps between spaced letters differ.
_WORD_SPACE = 0.2
_WIDEST_DIGIT_SPACING = 0.35  # Digits that stand further apart may be a table's.

_SPACED_OUT = re.compile("(?<!a)a(?:_a)+(?!a)")
_FEWEST_SPACED, _FEWEST_WITHOUT_SPACES = 3, 6
UNUSUAL = re.compile("[\x00-\x08\x0e-\x1f\u0335\u0336\ufb1d-\ufdff\ufe70-\ufefc]")
_OVERLAID = re.compile("((?:.[\u0335\u0336]+)+)")
_SHAPED = re.compile("[\ufb1d-\ufdff\ufe70-\ufefc]+")


class Glyph(NamedTuple):
    """One character, with its start and end along its line."""

    text: str
    start: float
    end: float
    struck: bool
    is_guessed: bool = False
    """A space that MuPDF put in a gap."""
    line: int = 0
    """Which of the page's lines it came from."""


def without_letter_spacing(glyphs: Sequence[Glyph], size: float, has_own_spaces: bool) -> list[Glyph]:
    """Removes the spaces that MuPDF puts in each gap of letter-spaced text."""
    shape = "".join("_" if glyph.is_guessed else " " if glyph.text.isspace() else "a" for glyph in glyphs)
    runs = [
        {at: (glyphs[at + 1].start - glyphs[at - 1].end) / size for at in range(run.start() + 1, run.end(), 2)}
        for run in _SPACED_OUT.finditer(shape)
    ]
    spaced = [gaps for gaps in runs if _is_letter_spaced(glyphs, gaps, has_own_spaces)]
    if has_own_spaces and "a_a a_a" in shape:  # Short words, one after the other.
        spaced += [gaps for gaps in runs if glyphs[min(gaps) - 1].text.isalpha()]
    # The longer words show the spacing, which the line's shorter ones and its figures then share.
    spacings = {round(median(gaps.values()), 2) for gaps in spaced}
    removed = {
        at
        for gaps in (runs if has_own_spaces else spaced)
        for at, gap in gaps.items()
        if any(-2 * _KERNING < gap - spacing < _KERNING for spacing in spacings)
    }
    return [glyph for at, glyph in enumerate(glyphs) if at not in removed]


def _is_letter_spaced(glyphs: Sequence[Glyph], gaps: dict[int, float], has_own_spaces: bool) -> bool:
    """Whether single characters with these gaps, each by the index of its space, are letter-spaced words."""
    text = "".join(glyph.text for glyph in glyphs[min(gaps) - 1 : max(gaps) + 2 : 2])
    spacing = median(gaps.values())
    if not has_own_spaces:  # Then "a b c" has such gaps too, but all as wide as a space.
        is_words = sum(map(str.isalpha, text)) >= max(_FEWEST_WITHOUT_SPACES, 0.8 * len(text))
        return is_words and (spacing < _WORD_SPACE or max(gaps.values()) > spacing + _WORD_SPACE)
    if len(text) < _FEWEST_SPACED or 2 * sum(map(str.isalnum, text)) <= len(text) or "=" in text:
        return False
    return sum(map(str.isalpha, text)) > 1 or spacing < _WIDEST_DIGIT_SPACING


def with_soft_hyphens_resolved(glyphs: Sequence[Glyph], size: float) -> list[Glyph]:
    """Drops the soft hyphens within a line, but for those that show. Some fonts report every hyphen as a soft one."""
    last = max((at for at, glyph in enumerate(glyphs) if not glyph.text.isspace()), default=0)
    resolved: list[Glyph] = []
    for at, glyph in enumerate(glyphs):
        if glyph.text != SOFT_HYPHEN or at >= last:
            resolved.append(glyph)
        elif glyphs[at + 1].start - (glyphs[at - 1].end if at else glyph.start) > _WORD_SPACE * size:
            resolved.append(glyph._replace(text="-"))
    return resolved


def without_padding(glyphs: Sequence[Glyph], size: float) -> list[Glyph]:
    """Removes the spaces that MuPDF sees in Chinese, which is spread to fill its line and set apart from Latin."""
    padding = {
        at
        for at, (before, glyph, after) in enumerate(zip(glyphs, glyphs[1:], glyphs[2:], strict=False), 1)
        if glyph.is_guessed
        and after.start - before.end < WIDEST_PADDING * size
        and WIDE.search(before.text + after.text)
    }
    return [glyph for at, glyph in enumerate(glyphs) if at not in padding]


def with_narrow_spaces(glyphs: Sequence[Glyph], size: float) -> list[Glyph]:
    """Adds the spaces that MuPDF misses between the words of a tight line whose letters touch."""
    gaps = [(after.start - before.end) / size for before, after in pairwise(glyphs)]
    if not gaps or median(gaps) > _TOUCHING:
        return list(glyphs)
    spaced = [glyphs[0]]
    for (before, after), gap in zip(pairwise(glyphs), gaps, strict=True):
        has_width = before.end > before.start  # The rest of a ligature has none.
        if gap > _NARROWEST_SPACE and has_width and (before.text + after.text).isalnum():
            spaced.append(Glyph(" ", before.end, after.start, before.struck and after.struck, is_guessed=True))
        spaced.append(after)
    return spaced


def with_accents_placed(glyphs: Sequence[Glyph]) -> list[Glyph]:
    """Joins each loose accent to its letter. TeX draws an accent as a character of its own, over its letter."""
    placed = list(glyphs)
    for at in reversed([at for at, glyph in enumerate(glyphs) if glyph.text in _COMBINING]):
        accent = placed[at]
        for beside in (index for index in (at + 1, at - 1) if 0 <= index < len(placed)):
            letter = placed[beside]
            is_under = letter.start < (accent.start + accent.end) / 2 < letter.end
            if is_under and unicodedata.category(letter.text[0]) in ("Ll", "Lu"):
                text = unicodedata.normalize("NFC", letter.text.replace("ı", "i") + _COMBINING[accent.text])
                placed[beside] = letter._replace(text=text)
                del placed[at]
                break
    return placed


def split(glyphs: Sequence[Glyph], rules: Sequence[float], widest_gap: float) -> list[Sequence[Glyph]]:
    """Cuts a line at spaces that are wider than `widest_gap`, or through which a table's rule runs."""
    pieces: list[Sequence[Glyph]] = []
    first, before = 0, None
    for at, glyph in enumerate(glyphs):
        if not glyph.text.isspace():
            gap = (glyphs[before].end, glyph.start) if before is not None and at > before + 1 else None
            if gap and (gap[1] - gap[0] > widest_gap or any(gap[0] - 1 < x < gap[1] + 1 for x in rules)):
                pieces.append(glyphs[first:at])
                first = at
            before = at
    return [*pieces, glyphs[first:]] if before is not None else []


def spans_of(glyphs: Iterable[Glyph]) -> list[Span]:
    return merged((glyph.text, glyph.struck) for glyph in glyphs)


def with_double_quotes(spans: list[Span]) -> list[Span]:
    """Joins single quotation marks that are set in pairs, as many typesetters make the double ones."""
    return [Span(span.text.replace("‘‘", "“").replace("’’", "”"), span.struck) for span in spans]


def plain(spans: list[Span]) -> list[Span]:
    """Turns Arabic's shaped forms into letters and combining strokes into strikes, and drops control characters."""
    pieces = []
    for span in spans:
        parts = _OVERLAID.split(_SHAPED.sub(lambda shaped: unicodedata.normalize("NFKC", shaped[0]), span.text))
        pieces += [Span(UNUSUAL.sub("", part), span.struck or at % 2 == 1) for at, part in enumerate(parts)]
    return merged(pieces)
