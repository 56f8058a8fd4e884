"""Finds a picture's rules, with the edges of its shading, and measures what else is drawn in it."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from parsefleet.pdf.geometry import Box, around
from parsefleet_strike.scan.pixels import Pixels, connected_boxes, kernel

_FAINTEST_RULE, _PLAIN_RULE, _FAINTEST_DRAWING = 4, 12, 40  # Differences of tone.
_RIPPLE = 0.25  # Compression leaves ripples beside an edge, with up to this share of its strength.
_OUTLINE_WIDTH = 4  # In pixels, once it is blurred.
# In font sizes.
_SHORTEST_LEVEL, _SHORTEST_UPRIGHT, _THICKEST = 2.5, 1.3, 0.8
_LONGEST_HIDDEN = 25
_LONG = 6  # A shorter line may be a ripple, unless it is strong or others continue it.


def find_rules(colours: Pixels, texts: Sequence[Box], size: float) -> tuple[list[Box], float]:
    """Returns the level and upright lines outside the texts, and the length of all other outlines, in pixels."""
    is_text = np.zeros(colours.shape[:2], np.uint8)
    for left, top, right, bottom in np.rint(texts).astype(int).tolist():
        slack = (bottom - top) // 6  # Letters are blurred.
        is_text[max(top, 0) : bottom + 1, max(left - slack - 1, 0) : right + slack + 1] = 1
    # Compression blurs colour, so it counts for less than brightness.
    tones = cv2.cvtColor(colours, cv2.COLOR_RGB2YCrCb) * np.array([1, 0.3, 0.3], np.float32)
    levels = _levels(tones, is_text, _SHORTEST_LEVEL * size, size)
    rules = [rule for rule in levels if not _underlines(rule, texts, size)]
    uprights = _levels(cv2.transpose(tones), cv2.transpose(is_text), _SHORTEST_UPRIGHT * size, size)
    rules += [(x0, y0, x1, y1) for y0, x0, y1, x1 in uprights]

    explained = is_text.copy()
    for left, top, right, bottom in np.rint(rules).astype(int).tolist():
        explained[max(top, 0) : bottom + 1, max(left, 0) : right + 1] = 1
    edges = cv2.morphologyEx(cv2.blur(tones, (3, 3)), cv2.MORPH_GRADIENT, kernel(3, 3)).sum(2) > _FAINTEST_DRAWING
    drawn = edges & (cv2.dilate(explained, kernel(0.7 * size, 0.9 * size)) == 0)
    # Uprights that divide only one row of several are seams in its shading, and make no columns.
    left, top, right, bottom = around(texts)
    inner = [rule for rule in rules if left < rule[0] == rule[2] < right]
    if all(rule[3] - rule[1] < min(_LONG * size / 2, (bottom - top) / 3) for rule in inner):
        rules = [rule for rule in rules if rule not in inner]
    return rules, float(np.count_nonzero(drawn)) / _OUTLINE_WIDTH


def _levels(tones: Pixels, is_text: Pixels, shortest: float, size: float) -> Iterator[Box]:
    """Yields the level lines along which the tone steps the same way. Noise and letters step both ways."""
    steps = np.zeros_like(tones)
    steps[1:-1] = tones[2:] - tones[:-2]
    steps[is_text > 0] = 0
    along = kernel(0.7 * size, 1)
    steps = cv2.blur(steps, (3, 1))
    steady = np.maximum(
        cv2.morphologyEx(steps, cv2.MORPH_OPEN, along), -cv2.morphologyEx(steps, cv2.MORPH_CLOSE, along)
    )
    strength = np.maximum(steady, 0).sum(2)
    strongest = cv2.dilate(strength, kernel(size, 1.8 * size))
    mask: Pixels = np.asarray(strength > np.maximum(_RIPPLE * strongest, _FAINTEST_RULE)).view(np.uint8)
    mask = cv2.morphologyEx(mask, cv2.MORPH_CLOSE, kernel(0.9 * size, 1))  # Where others cross.
    mask = cv2.morphologyEx(mask, cv2.MORPH_OPEN, kernel(shortest, 1))
    mask = cv2.morphologyEx(mask, cv2.MORPH_CLOSE, kernel(0.9 * shortest, 0.4 * size))  # The two sides of a rule.
    # In a tight row, a rule goes on where it touches the text, and cannot be seen for it.
    rims = cv2.dilate(is_text, kernel(size, 3)) - cv2.dilate(cv2.erode(is_text, kernel(1, 0.5 * size)), kernel(size, 1))
    mask = np.where(rims, cv2.morphologyEx(mask, cv2.MORPH_CLOSE, kernel(_LONGEST_HIDDEN * size, 1)), mask)
    totals = mask.sum(1)
    for left, top, right, bottom in connected_boxes(mask).tolist():
        window = slice(top, bottom), slice(left, right)
        y = top + float(np.average(np.arange(bottom - top), weights=mask[window].sum(1) ** 2))
        is_thin = mask[window].sum() < _THICKEST * size * (right - left)
        is_plain = totals[top:bottom].max() > 2 * (right - left) or np.median(strength[window].max(0)) > _PLAIN_RULE
        meets_text = is_text[round(y), max(round(left - size / 2), 0) : round(right + size / 2)].any()
        if is_thin and (right - left > _LONG * size or (is_plain and not meets_text)):
            yield left - 2, y, right + 2, y


def _underlines(rule: Box, texts: Sequence[Box], size: float) -> bool:
    start, y, end, _ = rule
    return any(
        top - size / 4 < y < bottom + size / 4 and left - size / 3 < start and end < right + size / 3
        for left, top, right, bottom in texts
    )
