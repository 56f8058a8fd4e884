"""Leaves out logos, with no model and no array library. Loading those would cost more than a contract's text does."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import groupby

from parsefleet.pdf.geometry import Box, Matrix
from parsefleet_strike.page import Page

_CONTRAST = 60
_STROKES_IN_A_LINE, _STROKES_IN_A_SENTENCE = 25, 80  # A letter has about one and a half.
_LOWEST_LINE = 4  # In pixels.
_FEWEST_REPEATS = 3


def without_logos(pages: Sequence[Page], render: Callable[[int, Box, Matrix], list[bytes]]) -> list[Page]:
    """Returns the pages without those pictures in a logo's place that repeat there, or that have few letters.

    `render` gives the grey rows of a box, from its page's number and `to_shown`.
    """
    places = Counter(picture.box for page in pages for picture in page.pictures if picture.may_be_logo)
    wordy = {
        (number, picture.box)
        for number, page in enumerate(pages, 1)
        for picture in page.pictures
        if picture.may_be_logo
        and places[picture.box] < _FEWEST_REPEATS
        and _is_wordy(render(number, picture.box, page.to_shown))
    }
    return [
        replace(page, pictures=[one for one in page.pictures if not one.may_be_logo or (number, one.box) in wordy])
        for number, page in enumerate(pages, 1)
    ]


def _is_wordy(rows: Sequence[bytes]) -> bool:
    """Whether a picture has two lines of print, or a long one. A logo may have a name or a motto."""
    tones = sorted(b"".join(rows)[::7])
    if not tones:
        return False
    darkest, usual, lightest = (tones[len(tones) * share // 100] for share in (2, 50, 98))
    ground = lightest if usual > (darkest + lightest) / 2 else darkest
    to_ink = bytes(abs(tone - ground) > _CONTRAST for tone in range(256))
    counts = (row.translate(to_ink).count(b"\0\1") for row in rows)
    bands = [list(band) for is_print, band in groupby(counts, lambda count: count >= _STROKES_IN_A_LINE) if is_print]
    lines = [max(band) for band in bands if len(band) >= _LOWEST_LINE]
    return len(lines) > 1 or sum(lines) > _STROKES_IN_A_SENTENCE
