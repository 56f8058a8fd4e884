"""Leaves out the shapes that nobody can see, and cuts a line through text down to the stretches that show."""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from parsefleet.pdf.geometry import UPRIGHT, Box, Point, bounds, common, corners, grown, holds
from parsefleet.pdf.shapes import THICKEST_LINE, Shape
from parsefleet.pdf.visibility.canvas import FAINTEST, Canvas, Picture, as_seen
from parsefleet.pdf.visibility.paints import PaintLog, may_match

_ZOOM = 2
_BESIDE = 2  # In points from a line's edge: past the twin of a double strike.
_SHORTEST = 1.5  # In points. A shorter stretch is another line that crosses.
_LARGEST_MARK = 24  # In points. A larger fill is a ground, and no rule or tick.
_MOST_SHAPES = 3000  # Bounds the time. A page with more is a drawing, and its further shapes are all kept.


def shown_shapes(shapes: Sequence[Shape], text: Sequence[Box], canvas: Canvas, log: PaintLog) -> list[Shape]:
    """Returns the shapes as they show. `text` has the box of each line of text."""
    if not log.paints:
        return list(shapes)
    lines = np.array(text).reshape(-1, 4).T
    doubted: dict[int, tuple[Box, bool]] = {}
    boxes = [bounds(shape.points, UPRIGHT) for shape in shapes[:_MOST_SHAPES]]
    for at, areas in enumerate(log.areas_at(boxes)):
        shape, box = shapes[at], boxes[at]
        order = min(shape.order, len(log.paints) - 1)
        if not (areas or shape.is_white or log.paints[order].is_veiled):
            continue
        is_thin = min(box[2] - box[0], box[3] - box[1]) <= THICKEST_LINE
        if shape.is_filled and not shape.stroke_width and min(box[2] - box[0], box[3] - box[1]) > _LARGEST_MARK:
            continue
        is_white = shape.is_white and (is_thin or not shape.is_filled)
        colour = log.paints[order].colour
        over, under = [], False
        for other in areas:
            area = log.paints[other]
            if other > order + (shape.is_filled and shape.stroke_width > 0):
                over.append(common(area.box, area.clip))
            elif other < order:
                under = under or may_match(colour, area.colour)
        if is_thin and (is_white or over or under or log.paints[order].is_veiled) and _runs_through(box, lines):
            doubted[at] = box, True
        elif is_white or any(holds(cover, box) for cover in over):
            doubted[at] = box, False
    if not doubted:
        return list(shapes)
    picture = canvas.draw(
        [grown(box, 2 * _BESIDE + THICKEST_LINE) for box, _ in doubted.values()], _ZOOM, with_text=False
    )
    shown = []
    for at, shape in enumerate(shapes):
        if at not in doubted:
            shown.append(shape)
        elif doubted[at][1]:
            shown += _stretches(shape, doubted[at][0], picture)
        elif _leaves_a_mark(shape, doubted[at][0], picture):
            shown.append(shape)
    return shown


def _runs_through(box: Box, lines: NDArray[np.float64]) -> bool:
    """Whether a thin box runs along some line of text, well within it."""
    along, across = (0, 1) if box[2] - box[0] > box[3] - box[1] else (1, 0)
    level, height = (box[across] + box[across + 2]) / 2, lines[across + 2] - lines[across]
    is_within = np.abs(level - lines[across] - height / 2) < np.minimum(height / 4, lines[along + 2] - lines[along])
    return bool((is_within & (lines[along] < box[along + 2]) & (box[along] < lines[along + 2])).any())


def _leaves_a_mark(shape: Shape, box: Box, picture: Picture) -> bool:
    is_thin = min(box[2] - box[0], box[3] - box[1]) <= THICKEST_LINE
    sides = [_axis(box)[:2]] if is_thin else pairwise(shape.points)
    width = shape.stroke_width + (_axis(box)[2] if is_thin else 0)
    return any(_marks(start, end, width, picture).mean() > 0.25 for start, end in sides if start != end or is_thin)


def _stretches(shape: Shape, box: Box, picture: Picture) -> Iterator[Shape]:
    """Yields the parts of a thin shape that show."""
    start, end, width = _axis(box)
    marks = _marks(start, end, width + shape.stroke_width, picture)
    if marks.all() or (shape.is_dashed and marks.any()):
        yield shape
        return
    edges = np.flatnonzero(np.diff(marks, prepend=False, append=False)) / len(marks)
    x0, y0, x1, y1 = box
    for first, last in edges.reshape(-1, 2).tolist():
        if (last - first) * math.dist(start, end) >= _SHORTEST:
            if start[1] == end[1]:
                part = x0 + first * (x1 - x0), y0, x0 + last * (x1 - x0), y1
            else:
                part = x0, y0 + first * (y1 - y0), x1, y0 + last * (y1 - y0)
            yield shape._replace(points=corners(part) if shape.is_filled else [part[:2], part[2:]])


def _axis(box: Box) -> tuple[Point, Point, float]:
    """Returns the ends of a thin box's middle line, and its width."""
    x0, y0, x1, y1 = box
    if x1 - x0 > y1 - y0:
        return (x0, (y0 + y1) / 2), (x1, (y0 + y1) / 2), y1 - y0
    return ((x0 + x1) / 2, y0), ((x0 + x1) / 2, y1), x1 - x0


def _marks(start: Point, end: Point, width: float, picture: Picture) -> NDArray[np.bool_]:
    """Returns, for each pixel along a line, whether it differs from those on either side."""
    length = math.dist(start, end) or 1
    height, breadth, _ = picture.pixels.shape
    count = min(math.ceil(length * picture.zoom), height + breadth)
    reach = min(math.ceil((width / 2 + _BESIDE) * picture.zoom), height + breadth)
    along, across = (np.arange(count)[:, None] + 0.5) / count, np.arange(-reach, reach + 1)
    dx, dy = end[0] - start[0], end[1] - start[1]
    xs = (start[0] + along * dx) * picture.zoom - picture.left - across * dy / length
    ys = (start[1] + along * dy) * picture.zoom - picture.top + across * dx / length
    pixels = as_seen(picture.pixels[ys.clip(0, height - 1).astype(int), xs.clip(0, breadth - 1).astype(int)])
    marks: NDArray[np.bool_] = (np.abs(pixels - pixels[:, reach, None]) > FAINTEST).any(axis=(1, 2))
    return marks
