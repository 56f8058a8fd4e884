"""Cuts a line of text out of a picture, as dark ink on white paper, whatever its colours were."""

from collections.abc import Iterator
from itertools import pairwise
from statistics import median
from typing import NamedTuple

import cv2
import numpy as np

from parsefleet_strike.pictures.detector import Place
from parsefleet_strike.scan.pixels import ASCENT, Pixels, TextRow, kernel, true_runs

HEIGHT = 64
"""Of every cutting, in pixels."""
_PLACE_HEIGHT = 40
_MARGIN = 40  # At each end, in which a line that only passes through shows.
_FAINTEST = 24
_INKED = 110
_PLAIN = 0.16  # The most that plain ground varies, as a share of the ink's contrast.
# In font sizes.
_NARROWEST_SPACE, _NARROWEST_GUTTER, _WIDEST_SPACE = 0.2, 0.6, 1.1


class Cutting(NamedTuple):
    """One line of text, level, with its measures."""

    ink: Pixels
    row: TextRow
    to_picture: Pixels
    degrees: float
    """By which it is turned clockwise in the picture."""
    is_on_plain_ground: bool


def cut_out(colours: Pixels, place: Place) -> Iterator[Cutting]:
    """Yields the text at a place, in parts where a rule or a wide gap divides it."""
    scale = _PLACE_HEIGHT / place.height
    width = round(place.length * scale) + 2 * _MARGIN
    back = cv2.getRotationMatrix2D((0, 0), -place.degrees, 1 / scale)
    back[:, 2] = np.array([place.x - 0.5, place.y - 0.5]) - back[:, :2] @ ((width - 1) / 2, (HEIGHT - 1) / 2)
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    part = cv2.warpAffine(colours, back, (width, HEIGHT), flags=flags, borderMode=cv2.BORDER_REPLICATE)
    top, bottom = (HEIGHT - _PLACE_HEIGHT) // 2, (HEIGHT + _PLACE_HEIGHT) // 2
    core = slice(top, bottom), slice(_MARGIN, width - _MARGIN)
    ink, is_plain = _ink(part, core)

    uprights = cv2.morphologyEx(ink, cv2.MORPH_OPEN, kernel(1, 0.8 * HEIGHT))
    ink = cv2.subtract(ink, cv2.dilate(uprights, kernel(3, 1)))
    levels = cv2.morphologyEx(ink, cv2.MORPH_OPEN, kernel(1.2 * _PLACE_HEIGHT, 1))
    letters = np.asarray(cv2.subtract(ink, levels) > _INKED)
    letters[:, : _MARGIN - 2] = letters[:, width - _MARGIN + 2 :] = False
    # The lines above and below may reach into the cutting.
    bands = true_runs(letters.max(1) | (levels[:, core[1]].max(1) > _INKED))
    first, last = max(bands, key=lambda band: letters[max(band[0], top) : min(band[1], bottom)].sum(), default=(0, 0))
    first, last = max(first, top - 2), min(last, bottom + 2)
    letters[:first] = letters[last:] = False
    if not letters.any():
        return
    baseline, size = _measures(letters)
    ink[: max(round(baseline - 1.05 * size), 0)] = ink[max(last + 2, round(baseline + 0.1 * size)) :] = 0
    through = levels[max(round(baseline - 0.6 * size), 0) : baseline - 1] > _INKED / 2
    is_ruled = uprights[first:last].min(0) > _INKED / 2
    runs = true_runs(letters.max(0))
    widest = _widest_space([(start - end) / size for (_, end), (start, _) in pairwise(runs)]) * size
    breaks = [
        at
        for at, ((_, end), (start, _)) in enumerate(pairwise(runs), 1)
        if (start - end > widest and not through[:, end:start].all(1).any()) or is_ruled[end:start].any()
    ]
    for one, other in pairwise([0, *breaks, len(runs)]):
        start, end = runs[one][0], runs[other - 1][1]
        own = ink.copy()
        own[:, : max(start - 4, 0)] = own[:, end + 4 :] = 0
        # A strike ends with its text. A gridline or a pointer goes on.
        passes = bool(through[:, : _MARGIN // 2].all(1).any() or through[:, -_MARGIN // 2 :].all(1).any())
        yield Cutting(own, TextRow(start, end, baseline, size, on_rule=passes), back, place.degrees, is_plain)


def _widest_space(gaps: list[float]) -> float:
    """Returns the gap beyond which a line is two cells: twice its usual space, within limits. All are in font sizes."""
    spaces = sorted(gap for gap in gaps if gap > _NARROWEST_SPACE)[:-1]
    return min(max(2 * median(spaces or [0]), _NARROWEST_GUTTER), _WIDEST_SPACE)


def _ink(part: Pixels, core: tuple[slice, slice]) -> tuple[Pixels, bool]:
    """Returns how far each pixel stands out from the ground around it, and whether that ground is plain."""
    # Brightness is the sharpest, since compression blurs colour. Some text differs from its ground only in colour.
    tones = [cv2.cvtColor(part, cv2.COLOR_RGB2GRAY), *cv2.split(part)]
    grey = tones[int(np.argmax([tone[core].std() * (1 if at else 2) for at, tone in enumerate(tones)]))]
    inner = grey[core]
    ground = np.median(np.concatenate([inner[1], inner[-2], inner[::4].ravel()]))
    darkest, lightest = np.quantile(inner[::2], [0.02, 0.98])
    if lightest - ground > ground - darkest:
        grey = 255 - grey
    ink = cv2.morphologyEx(grey, cv2.MORPH_BLACKHAT, kernel(0.4 * _PLACE_HEIGHT, 0.4 * _PLACE_HEIGHT))
    contrast = max(float(np.quantile(ink[core], 0.98)), _FAINTEST)
    paper = cv2.add(grey, ink)[core]
    is_plain = np.mean(abs(paper - np.median(paper))) < _PLAIN * contrast
    floor = min(float(np.quantile(ink[core], 0.4)), contrast / 4)
    return np.clip((ink - floor) * (255 / (contrast - floor)), 0, 255).astype(np.uint8), bool(is_plain)


def _measures(letters: Pixels) -> tuple[int, float]:
    """Returns the baseline and font size of a line. The baseline is where the ink thins most sharply, low down."""
    weights = letters.sum(1)
    inked = np.flatnonzero(weights)
    top, bottom = int(inked[0]), int(inked[-1]) + 1
    drops = np.convolve(np.pad(weights, 3), [-1, -2, -2, 2, 2, 1], "valid")
    highest = bottom - (bottom - top) * 3 // 10
    baseline = highest + int(drops[highest : bottom + 1].argmax())
    return baseline, max((baseline - top) / ASCENT, 0.4 * _PLACE_HEIGHT)
