"""Tells the lines of mathematics from strikes: fraction bars, the bars of radicals, overlines and arrows.

By baselines alone they can pass for strikes. An inline fraction's bar lies at the height of its neighbours' strike, and
a radical or a large bracket hangs from its baseline. But unlike a strike, they touch no glyph.
"""

from collections.abc import Iterable

from parsefleet.pdf.geometry import Box

# In font sizes.
_GRAZE = 0.03
_LOWER_PART = 0.55  # A denominator begins within this of its bar. The next line of text does not.
_LOWEST_LETTER = 0.31  # A comma is lower.
_NEAR = 0.35  # A strike passes this near to the superscript or the comma that it misses.


def is_part_of_formula(level: float, start: float, end: float, size: float, inks: Iterable[Box]) -> bool:
    """Whether a line passes between glyphs, and not through them. `inks` are the glyphs' own boxes, in its frame."""
    heights = [((y0 - level) / size, (y1 - level) / size) for x0, y0, x1, y1 in inks if start <= (x0 + x1) / 2 <= end]
    if any(top < -_GRAZE and bottom > _GRAZE for top, bottom in heights):
        return False
    if any(-_GRAZE <= top < _LOWER_PART and bottom - top > _LOWEST_LETTER for top, bottom in heights):
        return True
    above = [-bottom for _, bottom in heights if 0 < -bottom < _LOWER_PART]
    return bool(above) and min(above) > _NEAR
