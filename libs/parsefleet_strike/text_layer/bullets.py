"""Finds the bullets that are drawn as shapes and not as characters, as browsers draw them."""

from bisect import bisect
from collections.abc import Sequence

from parsefleet.pdf.geometry import Box, Direction, bounds, holds_middle
from parsefleet.pdf.shapes import Shape
from parsefleet.text.markup import merged
from parsefleet_strike.page import Line

# In font sizes. A check box or a legend's key is larger.
_SMALLEST, _LARGEST = 0.18, 0.45
_NEAREST, _FARTHEST = 0.25, 1.6
_LARGEST_POINTS = 12
_MOST_DOTS = 300  # More are a chart or a pattern.


def add_drawn_bullets(lines: Sequence[Line], shapes: Sequence[Shape], frame: Direction) -> None:
    """Puts a bullet at the start of each line that has a small dot or square just before it."""
    dots = sorted({box for shape in shapes if (box := _dot(shape, frame))}, key=lambda box: box[3])
    if not 0 < len(dots) <= _MOST_DOTS:
        return
    bottoms = [box[3] for box in dots]
    for line in lines:
        level = dots[
            bisect(bottoms, line.baseline - 0.4 * line.size) : bisect(bottoms, line.baseline + 0.05 * line.size)
        ]
        for dot in level:
            width, gap = (dot[2] - dot[0]) / line.size, (line.start - dot[2]) / line.size
            fits = _SMALLEST < width < _LARGEST and _NEAREST < gap < _FARTHEST and not line.is_turned
            if fits and any(map(str.isalpha, line.text)) and not any(holds_middle(one.box, dot) for one in lines):
                line.spans, line.start = merged([("• ", False), *line.spans]), dot[0]
                break


def _dot(shape: Shape, frame: Direction) -> Box | None:
    """Returns a shape's box if it is small, and as wide as it is high."""
    if shape.is_white or len(shape.points) < 4:
        return None
    (x, y), (across, down) = shape.points[0], shape.points[2]
    if abs(across - x) > _LARGEST_POINTS or abs(down - y) > _LARGEST_POINTS:  # Most shapes are ruled out cheaply.
        return None
    x0, y0, x1, y1 = box = bounds(shape.points, frame)
    return box if 1.4 < x1 - x0 < _LARGEST_POINTS and 0.8 < (y1 - y0) / (x1 - x0) < 1.25 else None
