"""Finds a picture's rules, with the edges of its shading, and measures what else is drawn in it."""

from collections.abc import Sequence

import cv2
import numpy as np

from parsefleet.pdf.geometry import Box
from parsefleet_strike.scan.pixels import Pixels, connected_boxes, kernel

_FAINTEST_RULE, _FAINTEST_DRAWING = 10, 40  # Differences of tone.
# In font sizes.
_SHORTEST_LEVEL, _SHORTEST_UPRIGHT, _THICKEST = 2.5, 1.3, 0.7


def find_rules(colours: Pixels, texts: Sequence[Box], size: float) -> tuple[list[Box], float]:
    """Returns the level and upright lines outside the texts, and the length of all other outlines, in pixels."""
    is_free = np.ones(colours.shape[:2], np.uint8)
    for left, top, right, bottom in np.rint(texts).astype(int).tolist():
        slack = (bottom - top) // 6  # In a tight row, the rules come as near as tall letters and tails reach.
        is_free[max(top + slack // 2, 0) : bottom - slack, max(left, 0) : right + 1] = 0
    level_edges, upright_edges = _edges(colours, kernel(1, 3)), _edges(colours, kernel(3, 1))
    rules: list[Box] = []
    ruled = np.zeros_like(is_free)
    for edges, crossing, is_level in ((level_edges, upright_edges, True), (upright_edges, level_edges, False)):
        length = (_SHORTEST_LEVEL if is_level else _SHORTEST_UPRIGHT) * size
        along, joint, across = (
            kernel(*sides[:: 1 if is_level else -1]) for sides in ((length, 1), (0.5 * size, 1), (1, 0.25 * size))
        )
        # Compression leaves ripples beside rules and text. They are fainter than a rule, and less steady along it.
        strongest = cv2.dilate(edges * is_free, joint.T)
        is_edge = (edges > np.maximum(strongest // 3, _FAINTEST_RULE)) & (edges // 2 > crossing)
        mask = np.asarray(is_edge).view(np.uint8) & is_free
        mask = cv2.morphologyEx(cv2.morphologyEx(mask, cv2.MORPH_OPEN, joint), cv2.MORPH_CLOSE, joint)
        mask = cv2.morphologyEx(cv2.morphologyEx(mask, cv2.MORPH_OPEN, along), cv2.MORPH_CLOSE, across)
        ruled |= mask
        for left, top, right, bottom in connected_boxes(mask).tolist():
            x, y = (left + right) / 2, (top + bottom) / 2
            if is_level and bottom - top < _THICKEST * size and not _underlines((left, y, right, y), texts, size):
                rules.append((left - 2, y, right + 2, y))
            elif not is_level and right - left < _THICKEST * size:
                rules.append((x, top - 2, x, bottom + 2))
    drawn = np.asarray(np.maximum(level_edges, upright_edges) > _FAINTEST_DRAWING).view(np.uint8)
    near_text = cv2.dilate(1 - is_free, kernel(0.6 * size, 0.9 * size))
    drawn &= 1 - (near_text | cv2.dilate(ruled, kernel(0.5 * size, 0.5 * size)))
    return rules, cv2.countNonZero(drawn) / 3


def _edges(colours: Pixels, direction: Pixels) -> Pixels:
    red, green, blue = cv2.split(cv2.morphologyEx(colours, cv2.MORPH_GRADIENT, direction))
    return np.asarray(np.maximum(np.maximum(red, green), blue))


def _underlines(rule: Box, texts: Sequence[Box], size: float) -> bool:
    start, y, end, _ = rule
    return any(
        top - size / 4 < y < bottom + size / 4 and left - size / 3 < start and end < right + size / 3
        for left, top, right, bottom in texts
    )
