"""Reads what only the finding of tables needs: shaded boxes, and the places of the spaces in some lines."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise

from parsefleet.pdf.geometry import UPRIGHT, Box, Direction, Point, bounds, corners
from parsefleet.pdf.shapes import Shape
from parsefleet_strike.page import Line, Shade, Space

_THINNEST_SHADE = 4  # In points.
_MOST_CORNERS = 24  # Of a box with round corners, with their control points.
_SQUARE = 0.92  # Of its bounding box.
_NEARBY_ROWS = 3
_WIDEST_LABEL = 2.5  # In font sizes.
_WORD = re.compile(r"\S+")


def shades_of(shapes: Iterable[Shape], frame: Direction) -> Iterator[Shade]:
    """Yields the filled rectangles among the shapes."""
    for shape in shapes:
        if shape.fill is not None and 4 <= len(shape.points) <= _MOST_CORNERS:
            x0, y0, x1, y1 = box = bounds(shape.points, frame)
            if min(x1 - x0, y1 - y0) >= _THINNEST_SHADE and _area(shape.points) > _SQUARE * (x1 - x0) * (y1 - y0):
                yield Shade(box, shape.fill)


def _area(points: Sequence[Point]) -> float:
    return abs(sum(x0 * y1 - x1 * y0 for (x0, y0), (x1, y1) in pairwise([*points, points[0]]))) / 2


def place_spaces(lines: Sequence[Line], words: Callable[[], list[Box]], frame: Direction) -> None:
    """Fills in the `spaces` of the lines that may hold several cells. `words` is slow, so most pages never call it."""
    suspects = _among_cells(lines)
    if not suspects:
        return
    by_level: dict[int, list[Box]] = {}
    for word in words():
        box = word if frame == UPRIGHT else bounds(corners(word), frame)
        by_level.setdefault(round(box[3]), []).append(box)
    for line in suspects:
        levels = range(round(line.baseline), round(line.baseline + 0.6 * line.size) + 1)
        near = (box for level in levels for box in by_level.get(level, ()))
        boxes = sorted(box for box in near if line.start < (box[0] + box[2]) / 2 < line.end)
        ends = [word.end() for word in _WORD.finditer(line.text.strip())]
        if len(ends) == len(boxes):
            pairs = zip(ends, pairwise(boxes), strict=False)
            line.spaces = tuple(Space(at, before[2], after[0]) for at, (before, after) in pairs)


def _among_cells(lines: Sequence[Line]) -> list[Line]:
    """Returns the lines of rows that are in cells, and the lines nearby that run across a gap between those."""
    by_level: dict[int, list[Line]] = {}
    for line in lines:
        if not line.is_turned:
            by_level.setdefault(round(line.baseline), []).append(line)
    rows = [by_level[level] for level in sorted(by_level)]
    gaps = {
        at: [
            (left.end, right.start)
            for left, right in pairwise(sorted(row, key=lambda line: line.start))
            if right.start - left.end > right.size / 2 and (len(row) > 2 or not _may_be_label(left, right))
        ]
        for at, row in enumerate(rows)
        if len(row) > 1
    }
    if sum(map(bool, gaps.values())) < 2:
        return []
    found = []
    for at, row in enumerate(rows):
        near = [gap for other in range(at - _NEARBY_ROWS, at + _NEARBY_ROWS + 1) for gap in gaps.get(other, ())]
        if len(near) > 1 and gaps.get(at):
            found += [line for line in row if " " in line.text.strip()]
        elif near:
            found += [line for line in row if any(line.start < x0 and x1 < line.end for x0, x1 in near)]
    return found


def _may_be_label(line: Line, following: Line) -> bool:
    """Whether a line is as short as a clause's number, and what follows is as long as its text."""
    return line.end - line.start < _WIDEST_LABEL * line.size and following.end - following.start > 20 * line.size
