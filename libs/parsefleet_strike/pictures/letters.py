"""Finds the shapes in a picture that may be letters. It is quick, and needs no model."""

import cv2
import numpy as np

from parsefleet_strike.scan.pixels import Boxes, Pixels, connected_boxes, kernel

_FAINTEST_EDGE, _FLAT = 40, 14  # Differences of tone.
_HEIGHTS = (2, 60)  # In points.
_LEAST_FLAT = 0.6  # Of the ground around a word.
_MOSTLY_GROUND = 0.5  # Of a picture.
_FEWEST_STROKES = 6


def printed_words(grey: Pixels, per_point: float) -> Boxes:
    """Returns the boxes of sharp, small marks on plain ground, as print is. A photograph has few or none."""
    edges = cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, kernel(3, 3))
    sharp = np.asarray(edges > _FAINTEST_EDGE).view(np.uint8)
    for length in (kernel(30 * per_point, 1), kernel(1, 22 * per_point)):  # Rules would join the words that they touch.
        sharp[(cv2.morphologyEx(sharp, cv2.MORPH_OPEN, length) > 0) & _is_steady(grey, length)] = 0
    boxes = connected_boxes(cv2.morphologyEx(sharp, cv2.MORPH_CLOSE, kernel(1.5 * per_point, 1)))
    widths, heights = (boxes[:, 2:] - boxes[:, :2]).T
    least, most = _HEIGHTS
    boxes = boxes[(heights > least * per_point + 2) & (heights < most * per_point) & (widths > 0.25 * heights)]
    if np.mean(abs(grey[::3, ::3] - np.median(grey[::3, ::3])) < _FLAT) > _MOSTLY_GROUND:
        return np.asarray(boxes)  # In dense print, what is around a word is other words.
    flat = cv2.integral(np.asarray(edges < _FLAT).view(np.uint8))
    outer = np.clip(boxes + np.array([-4, -4, 4, 4]), 0, [grey.shape[1], grey.shape[0]] * 2)
    ring = _areas(outer) - _areas(boxes)
    return np.asarray(boxes[_sums(flat, outer) - _sums(flat, boxes) >= _LEAST_FLAT * ring])


def may_be_text(grey: Pixels, words: Boxes) -> bool:
    """Whether these boxes hold enough strokes, side by side, to be worth a model's time."""
    strokes = 0
    for left, top, right, bottom in words.tolist():
        middle = grey[top + (bottom - top) * 2 // 5, left:right]
        is_dark = middle < (int(middle.min()) + int(middle.max())) / 2
        count = np.count_nonzero(np.diff(is_dark)) // 2
        has_neighbour = (abs(words[:, 3] - bottom) < 3) & (abs(words[:, 0] - right) < bottom - top)
        if count > 2 or has_neighbour.any():
            strokes += int(count)
        if strokes >= _FEWEST_STROKES:
            return True
    return False


def dashes(grey: Pixels, size: float) -> Boxes:
    """Returns the boxes of the short, level strokes that stand alone, in print of this size."""
    edges = cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, kernel(3, 3))
    boxes = connected_boxes(np.asarray(edges > _FAINTEST_EDGE).view(np.uint8)) + np.array([1, 1, -1, -1])
    widths, heights = (boxes[:, 2:] - boxes[:, :2]).T
    return np.asarray(
        boxes[(heights < 0.2 * size + 1) & (widths > np.maximum(heights, 0.2 * size)) & (widths < 1.2 * size)]
    )


def _is_steady(grey: Pixels, along: Pixels) -> Pixels:
    """Returns where the tone hardly changes in a kernel's direction, as along a rule, and unlike along a word."""
    step = kernel(5, 1) if along.shape[0] == 1 else kernel(1, 5)
    return np.asarray(cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, step) < _FAINTEST_EDGE)


def _areas(boxes: Boxes) -> Pixels:
    return np.asarray((boxes[:, 2] - boxes[:, 0]) * (boxes[:, 3] - boxes[:, 1]))


def _sums(integral: Pixels, boxes: Boxes) -> Pixels:
    left, top, right, bottom = boxes.T
    return np.asarray(integral[bottom, right] - integral[top, right] - integral[bottom, left] + integral[top, left])
