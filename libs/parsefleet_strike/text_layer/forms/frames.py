"""Finds the small squares and circles among a page's shapes, with whatever is drawn in them."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, pairwise, product
from typing import NamedTuple

from parsefleet.pdf.geometry import Box, Direction, Point, bounds, corners, turned
from parsefleet.pdf.shapes import Shape

# In points.
_SMALLEST, _LARGEST = 5, 24
_THIN = 1.6
_TOUCHING = 0.35
_FIELD_PADDING = 3.5
_MOST_FRAMES = 1500  # More are a drawing's. It bounds the time.
_MOST_STROKES = 3  # More are hatching.
_MOST_PAIRS = 300_000  # Of frames and shapes to compare.
# Of a frame's size.
_LEAST_MARK, _LARGEST_MARK = 0.25, 2.2
_LEAST_RIM = 0.72


class Drawn(NamedTuple):
    """A shape with its box, in the frame of the page's text."""

    box: Box
    shape: Shape
    points: Sequence[Point]


@dataclass(slots=True)
class Frame:
    """A square or a circle of the size of a check box."""

    box: Box
    is_round: bool
    rim: list[Drawn]
    """The shapes that make it: a fill and an outline, say, or four lines."""
    contents: list[Drawn] = field(default_factory=list)

    @property
    def size(self) -> float:
        return size_of(self.box)

    @property
    def is_hollow(self) -> bool:
        """Whether it is an outline around the paper. Two fills, one within the other, make a ring."""
        fills = [size_of(one.box) for one in self.rim if _is_inked(one.shape) and not _is_thin(one.box)]
        if not fills:
            return any(one.shape.stroke_width or _is_thin(one.box) for one in self.rim)
        return min(size_of(one.box) for one in self.rim if one.shape.is_filled) < max(fills) - 2 * _TOUCHING

    @property
    def is_outlined(self) -> bool:
        return any(one.shape.stroke_width for one in self.rim)


def size_of(box: Box) -> float:
    return max(box[2] - box[0], box[3] - box[1])


def centre_of(box: Box) -> Point:
    return (box[0] + box[2]) / 2, (box[1] + box[3]) / 2


def holds(box: Box, point: Point, slack: float = 0) -> bool:
    return box[0] - slack <= point[0] <= box[2] + slack and box[1] - slack <= point[1] <= box[3] + slack


class Drawing:
    """A page's shapes, looked up by place."""

    def __init__(self, shapes: Sequence[Shape], direction: Direction) -> None:
        self._direction = direction
        self.all = [Drawn(bounds(shape.points, direction), shape, shape.points) for shape in shapes]
        small = (one for one in self.all if size_of(one.box) <= _LARGEST * _LARGEST_MARK)
        self._small = sorted(small, key=lambda one: one.box[1] + one.box[3])
        self._levels = [(one.box[1] + one.box[3]) / 2 for one in self._small]

    def frames(self) -> list[Frame]:
        """Returns the squares and circles. One that lies in another is part of that one."""
        squarish = [one for one in self._small if _is_squarish(one.box)]
        if len(squarish) > _MOST_FRAMES:
            return []
        frames = list(self._of_four_lines())
        for frame in frames:
            frame.contents = [one for one in self.within(frame.box) if not any(one.box == x.box for x in frame.rim)]
        taken = {id(one.shape) for frame in frames for one in frame.contents}
        for outer in sorted(squarish, key=lambda one: -size_of(one.box)):
            if id(outer.shape) in taken or not _is_closed(outer):
                continue
            if not (_is_square(self._turned(outer)) or _is_circle(self._turned(outer))):
                continue
            frame = self._frame_of(outer)
            if not _is_backdrop(outer, frame.contents):
                taken |= {id(one.shape) for one in frame.rim + frame.contents}
                frames.append(frame)
        return frames

    def _frame_of(self, outer: Drawn) -> Frame:
        """Sorts what lies in a square or a circle into its rim and its contents."""
        frame = Frame(outer.box, not _is_square(self._turned(outer)), [])
        shapes = self.within(outer.box)
        paper = max((size_of(one.box) for one in shapes if one.shape.is_white and one.shape.is_filled), default=0)
        for one in shapes:
            size, is_alike = size_of(one.box), _is_squarish(one.box) and (_is_square(one) or _is_circle(one))
            is_dot = _is_inked(one.shape) and size < paper - 2 * _TOUCHING
            if not (is_alike and size > frame.size):
                is_rim = is_alike and size > _LEAST_RIM * frame.size and not is_dot
                (frame.rim if is_rim else frame.contents).append(one)
        return frame

    def within(self, box: Box) -> list[Drawn]:
        """Returns the shapes whose middle is in a box, and which are not much larger: a tick may overshoot."""
        near = self._small[bisect_left(self._levels, box[1]) : bisect_right(self._levels, box[3])]
        size = size_of(box)
        found = [one for one in near if holds(box, centre_of(one.box), -0.1 * size)]
        found = [self._turned(one) for one in found if size_of(one.box) <= _LARGEST_MARK * size]
        return [one for one in found if size_of(one.box) <= size + _THIN or not _is_oblong(one)]

    def inside(self, box: Box) -> list[Drawn]:
        """Returns the shapes of any size that lie wholly in a box, in the order of drawing."""
        near = self._by_top[bisect_left(self._by_top, (box[1],)) : bisect_left(self._by_top, (box[3],))]
        found = (self.all[at] for at in sorted(at for _, at in near))
        return [one for one in found if box[0] <= one.box[0] and one.box[2] <= box[2] and one.box[3] <= box[3]]

    @cached_property
    def _by_top(self) -> list[tuple[float, int]]:
        return sorted((one.box[1], at) for at, one in enumerate(self.all))

    def outline_from(self, start: Point) -> Drawn | None:
        """Returns the outlined rectangle just within whose left side a text starts, unless it is a table's cell."""
        for one in self._outlines:
            if holds(one.box, start) and start[0] - one.box[0] < _FIELD_PADDING:
                is_cell = any(_share_a_side(one.box, other.box) for other in self._outlines)
                return one if _is_square(self._turned(one)) and not is_cell else None
        return None

    @cached_property
    def _outlines(self) -> list[Drawn]:
        outlines = [one for one in self.all if one.shape.stroke_width and 4 <= len(one.points) <= 5]
        return [one for one in outlines if not _is_thin(one.box)] if len(outlines) < _MOST_FRAMES else []

    def attached(self, frames: Sequence[Frame]) -> list[bool]:
        """Returns whether each frame is part of something else: a table's cell, a diagram's node, a legend's marker."""
        if len(frames) * len(self.all) > _MOST_PAIRS:
            return [len(self.all) > 10 * len(frames)] * len(frames)
        return [self._is_attached(frame) for frame in frames]

    def _is_attached(self, frame: Frame) -> bool:
        x0, y0, x1, y1 = frame.box
        x, y = centre_of(frame.box)
        own = {id(one.shape) for one in frame.rim + frame.contents}
        for one in self.all:
            left, top, right, bottom = one.box
            if left > x1 + 1 or right < x0 - 1 or top > y1 + 1 or bottom < y0 - 1 or id(one.shape) in own:
                continue
            is_ruling = one.shape.stroke_width or _is_thin(one.box)
            if is_ruling and _share_a_side(frame.box, one.box) and not frame.is_round:
                return True
            is_line = _is_thin(one.box) or not one.shape.is_filled
            if is_line and _is_thin(one.box) and min(abs(top - y), abs(left - x)) < frame.size / 5:
                return True
            ends = turned(one.points[0], self._direction), turned(one.points[-1], self._direction)
            if is_line and not _is_thin(one.box) and any(math.dist(end, (x, y)) < 0.6 * frame.size for end in ends):
                return True
        return False

    def _of_four_lines(self) -> Iterator[Frame]:
        """Yields the squares that are drawn side by side. At each corner of a table's cell, a rule goes on."""
        thin = [one for one in self._small if _is_thin(one.box) and _SMALLEST <= size_of(one.box) <= _LARGEST]
        if len(thin) < 4 or len(thin) * len(self.all) > 4 * _MOST_PAIRS:
            return
        places: dict[tuple[int, ...], list[Drawn]] = {}
        for one in thin:
            x, y = centre_of(one.box)
            places.setdefault((round(x / _THIN), round(y / _THIN)), []).append(one)

        def near(x: float, y: float) -> list[Drawn]:
            cells = product(*(range(round(at / _THIN) - 1, round(at / _THIN) + 2) for at in (x, y)))
            return [one for cell in cells for one in places.get(cell, ())]

        for top in thin:
            (x, y), size = centre_of(top.box), top.box[2] - top.box[0]
            if size < _SMALLEST or near(x, y)[0] is not top:
                continue
            sides = [near(x, y + size), near(x - size / 2, y + size / 2), near(x + size / 2, y + size / 2)]
            if all(side and abs(size_of(side[0].box) - size) < 2 * _THIN for side in sides):
                frame = Frame((top.box[0], y, top.box[2], y + size), False, [*near(x, y), *chain(*sides)])
                if not self._has_rule_at_a_corner(frame):
                    yield frame

    def _has_rule_at_a_corner(self, frame: Frame) -> bool:
        x0, y0, x1, y1 = frame.box
        reach = 2 * _THIN
        beyond = [(x, y) for x in (x0 - reach, x1 + reach) for y in (y0, y1)]
        beyond += [(x, y) for y in (y0 - reach, y1 + reach) for x in (x0, x1)]
        near = (one.box for one in self.all if one.box[1] < y1 + 2 * reach and y0 - 2 * reach < one.box[3])
        rules = [box for box in near if _is_thin(box) and not holds(box, centre_of(frame.box), frame.size / 4)]
        is_ruled = [any(holds(box, point, _THIN / 2) for box in rules) for point in beyond]
        return any(is_ruled[:4]) and (any(is_ruled[4:]) or sum(is_ruled) > 1)

    def _turned(self, one: Drawn) -> Drawn:
        return one._replace(points=[turned(point, self._direction) for point in one.shape.points])


def is_a_mark(contents: Sequence[Drawn], box: Box) -> bool:
    """Whether shapes in a box are a tick, a cross or a dot, and not a plus, an arrowhead or hatching."""
    strokes: list[Drawn] = []  # A thick one may be drawn as many, side by side.
    for one in contents:
        if not any(_are_one_stroke(one, other) for other in strokes):
            strokes.append(one)
        if len(strokes) > _MOST_STROKES:
            return False
    if not contents:
        return False
    x0, y0, x1, y1 = bounds((corner for one in contents for corner in corners(one.box)), (1, 0))
    if min(x1 - x0, y1 - y0) < _LEAST_MARK * size_of(box):
        return False
    if len(contents) == 1 and contents[0].shape.is_filled:
        (only,) = contents
        is_dot = _is_square(only) or _is_circle(only)
        return _is_inked(only.shape) if is_dot else len(set(only.points)) > 4 and _slopes_both_ways(contents)
    if len(contents) == 1 and len(set(contents[0].points)) == 3:
        left, foot, right = sorted(set(contents[0].points))
        return foot[1] > left[1] > right[1] + 0.1 * (y1 - y0)  # A chevron's arms are equal.
    is_ring = any(len(one.points) > 4 and (_is_circle(one) or _is_square(one)) for one in contents)
    return (not is_ring or all(_is_inked(one.shape) or len(contents) > 1 for one in contents)) and (
        is_ring or _slopes_both_ways(contents)
    )


def _are_one_stroke(first: Drawn, second: Drawn) -> bool:
    return all(math.dist(first.points[end], second.points[end]) < 2 * _TOUCHING for end in (0, -1))


def _is_backdrop(outer: Drawn, contents: Sequence[Drawn]) -> bool:
    """Whether it is only a field's background, on which the box itself is drawn."""
    has_frame = any(one.shape.stroke_width and (_is_square(one) or _is_circle(one)) for one in contents)
    return has_frame and not outer.shape.stroke_width


def _slopes_both_ways(contents: Sequence[Drawn]) -> bool:
    steps = [(b[0] - a[0], b[1] - a[1]) for one in contents for a, b in pairwise(one.points)]
    return len({x * y > 0 for x, y in steps if min(abs(x), abs(y)) > max(abs(x), abs(y)) / 5}) == 2


def _is_closed(one: Drawn) -> bool:
    return one.shape.is_filled or math.dist(one.points[0], one.points[-1]) < size_of(one.box) / 3


def _is_inked(shape: Shape) -> bool:
    return shape.is_filled and not shape.is_white


def _share_a_side(first: Box, second: Box) -> bool:
    def meet(one: int, other: int) -> bool:
        return abs(first[one] - second[other]) < _TOUCHING

    are_beside = meet(1, 1) and meet(3, 3) and (meet(0, 2) or meet(2, 0))
    return are_beside or (meet(0, 0) and meet(2, 2) and (meet(1, 3) or meet(3, 1)))


def _is_thin(box: Box) -> bool:
    return box[2] - box[0] <= _THIN or box[3] - box[1] <= _THIN


def _is_squarish(box: Box) -> bool:
    width, height = box[2] - box[0], box[3] - box[1]
    return _SMALLEST <= width <= _LARGEST and 0.8 * width <= height <= 1.25 * width


def _is_oblong(one: Drawn) -> bool:
    """Whether it is a rule, or a box around or behind what is looked at."""
    return _is_thin(one.box) or _is_square(one)


def _scaled(one: Drawn) -> list[Point]:
    """Returns a shape's points, from -1 to 1 across its box."""
    x0, y0, x1, y1 = one.box
    return [((2 * x - x0 - x1) / (x1 - x0 or 1), (2 * y - y0 - y1) / (y1 - y0 or 1)) for x, y in one.points]


def _is_square(one: Drawn) -> bool:
    """Whether it runs along the sides of its box. The corners may be a little rounded."""
    points = _scaled(one)
    if len({(x > 0, y > 0) for x, y in points if abs(x) + abs(y) > 1.7}) < 4:
        return False
    is_at_a_side = all(max(abs(x), abs(y)) > 0.8 for x, y in points)
    return is_at_a_side and all(min(abs(a[0] - b[0]), abs(a[1] - b[1])) < 0.6 for a, b in pairwise(points))


def _is_circle(one: Drawn) -> bool:
    """Whether its points, with those that steer its curves, lie around the middle of its box."""
    return len(one.points) > 8 and all(0.9 < math.hypot(x, y) < 1.25 for x, y in _scaled(one))
