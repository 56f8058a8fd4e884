"""Finds the boxes of the charts and diagrams that are drawn with shapes, with their labels."""

import re
from collections.abc import Iterator, Sequence
from statistics import median

from parsefleet.pdf.geometry import (
    UPRIGHT,
    Box,
    Direction,
    Point,
    area,
    around,
    bounds,
    clusters,
    common,
    gap,
    holds_middle,
    turned,
)
from parsefleet.pdf.shapes import Shape
from parsefleet_strike.figures import marks as finding
from parsefleet_strike.figures.labels import has_rows_beside, row_names, scales, value_of
from parsefleet_strike.figures.marks import Mark
from parsefleet_strike.page import Line

# In font sizes.
_LONGEST_LABEL = 26
_PROSE = 14
_NEAR, _BESIDE = 1.7, 6  # To the next label above or below, and to one at the side.
_REACH_DOWN, _REACH_ACROSS = 8, 30  # From the drawing.

_SMALL_PRINT = 9  # In points. Smaller labels stand no nearer.
_FEWEST_NUMBERS = 3
_MOST_TEXT = 0.3  # Of a figure's area.
_MOST_PLOTS, _MOST_ROUNDS = 40, 12  # With these, time is linear in a page's lines and shapes.
_VALUE = re.compile(r"\d ?(?:%|[kKMB]|bn|m)?\)?\s*$")
"""A value ends its label."""
_CAPTION = re.compile(r"\s*(?:[^\W\d]{3,}\.? ?[A-Z]?\d{1,2}(?:[-.]\d+)*(?:[.:]|\s+[^\W\d]|\s*$)|[^\W\d]+ ?[:：]\s*\S)")
"""A word with a number, such as `Figure 2.`, or with a colon, such as `Source:`."""


def find_figures(lines: Sequence[Line], shapes: Sequence[Shape], frame: Direction, corner: Point) -> list[Box]:
    """Returns the boxes of a page's figures. The lines, like the boxes, are in the frame that has this corner."""
    if len(shapes) < 2:
        return []
    lines = [line for line in lines if not line.is_watermark]
    numbers = [line for line in lines if line.end - line.start < _PROSE * line.size and _VALUE.search(line.text)]
    has_numbers = len(numbers) >= _FEWEST_NUMBERS
    if not (has_numbers or any(shape.is_filled and 3 <= len(shape.points) <= 4 for shape in shapes)):
        return []
    marks = [_mark(shape, frame, corner) for shape in shapes if shape.stroke_width or not shape.is_white]
    plots = list(_plots(marks, lines, numbers)) if has_numbers else []
    diagrams = list(finding.flow_charts(marks))
    if not (plots or diagrams):
        return []
    page = _Surroundings(marks, lines)
    found = [box for box in diagrams if page.is_clear(box)]
    for plot in [around(group) for group in clusters(filter(page.is_clear, plots), 0)][:_MOST_PLOTS]:
        box = page.grown(plot)
        inside = [line for line in lines if holds_middle(box, line.box)]
        is_sparse = sum(area(line.box) for line in inside) < _MOST_TEXT * area(box)
        if is_sparse and sum(holds_middle(box, line.box) for line in numbers) >= _FEWEST_NUMBERS:
            found.append(box)
    return [around(group) for group in clusters(found, -20)]


def _mark(shape: Shape, frame: Direction, corner: Point) -> Mark:
    points = shape.points
    if frame != UPRIGHT or any(corner):
        points = [(x - corner[0], y - corner[1]) for x, y in (turned(point, frame) for point in points)]
    return Mark(bounds(points, UPRIGHT), points, shape.is_filled)


def _plots(marks: Sequence[Mark], lines: Sequence[Line], numbers: Sequence[Line]) -> Iterator[Box]:
    """Yields the box of each thing that is plotted, and of each axis."""
    for bars in list(finding.bars(marks))[:_MOST_PLOTS]:
        if not _mark_text(bars, lines):
            yield around(bars)
    yield from finding.pies(marks)
    yield from finding.curves(marks)
    for scale in list(scales(numbers))[:_MOST_PLOTS]:
        _, y0, x1, y1 = scale
        beside = [
            mark.box
            for mark in marks
            if x1 - 1 < mark.box[0] < x1 + 40 and y0 - 20 < mark.box[1] and y0 < mark.box[3] < y1 + 20
        ]
        if beside and not has_rows_beside(scale, lines, right=around(beside)[2]):
            yield around([scale, *beside])


def _mark_text(bars: Sequence[Box], lines: Sequence[Line]) -> bool:
    """Whether boxes that look like bars only mark text: they highlight it, or black it out within its lines."""
    whole = around(bars)
    near = [line.box for line in lines if gap(whole, line.box) < 0]
    filled = sum(area(common(bar, box)) for bar in bars[:_MOST_PLOTS] for box in near)
    return filled > 0.45 * sum(map(area, bars[:_MOST_PLOTS]))


class _Surroundings:
    """What a plot may grow over, and the text at which it must stop."""

    def __init__(self, marks: Sequence[Mark], lines: Sequence[Line]) -> None:
        self._shapes = list({mark.box for mark in marks})
        self._prose = _prose(lines)
        prose = set(map(id, self._prose))
        self._captions = [line for line in lines if id(line) not in prose and _CAPTION.match(line.text)]
        stops = prose | set(map(id, self._captions))
        self._labels = [line for line in lines if id(line) not in stops]

    def is_clear(self, box: Box) -> bool:
        """Whether no running text lies in a box."""
        return not any(gap(box, line.box) < -2 for line in self._prose)

    def grown(self, plot: Box) -> Box:
        """Returns a plot's box with its axes, gridlines, labels and legend."""
        stops = [line.box for line in self._prose + self._captions if gap(plot, line.box) >= -2]
        near = [line.size for line in self._labels if gap(plot, line.box) < 40]
        size = max(median(near or [0]), _SMALL_PRINT)
        drawing = plot
        for _ in range(2):  # Bars touch their axis, and that touches the gridlines.
            touching = [box for box in self._shapes if gap(drawing, box) < 3 and not _frames(box, drawing)]
            drawing = _widened(drawing, touching, stops)
        across, down = _REACH_ACROSS * size, _REACH_DOWN * size
        reach = (drawing[0] - across, drawing[1] - down, drawing[2] + across, drawing[3] + down)
        keys = [box for box in self._shapes if box[3] - box[1] < 1.5 * size and box[2] - box[0] < 4 * size]
        keys = [box for box in keys if holds_middle(reach, box)][: 5 * _MOST_PLOTS]
        labels = [line for line in self._labels if holds_middle(reach, line.box) and line.size < 1.35 * size]
        keyed = {id(line) for line in labels if any(_is_key_of(key, line) for key in keys)}
        box = drawing
        for _ in range(_MOST_ROUNDS):
            taken = [line.box for line in labels if _is_label_of(box, line, id(line) in keyed)]
            if box == (box := _widened(box, taken, stops)):
                break
        return _widened(box, row_names(box, labels), stops)


def _prose(lines: Sequence[Line]) -> list[Line]:
    """Returns the lines of running text: long ones, and those that are set with a fairly long one as a paragraph."""
    found = {id(line): line for line in lines if line.end - line.start > _LONGEST_LABEL * line.size}
    ordered = sorted((line for line in lines if not line.is_turned), key=lambda line: line.baseline)
    for at, line in enumerate(ordered):
        if line.end - line.start > _PROSE * line.size:
            for below in ordered[at + 1 : at + 9]:
                is_next = 0.9 < (below.baseline - line.baseline) / line.size < 1.7 and abs(below.size - line.size) < 0.5
                goes_on = below.text[:1].islower() or id(line) in found
                if is_next and goes_on and abs(below.start - line.start) < 2 * line.size:
                    found |= {id(line): line, id(below): below}
    return [line for line in found.values() if sum(map(str.isalpha, line.text)) > len(line.text) / 2]


def _frames(outer: Box, inner: Box) -> bool:
    """Whether a shape is a frame or a background, which may hold other things too."""
    return area(outer) > 2 * area(inner) and area(common(outer, inner)) > 0.9 * area(inner)


def _is_key_of(key: Box, line: Line) -> bool:
    """Whether a small shape stands before a line, as a sample of colour does in a legend."""
    return -1 < line.start - key[2] < 1.5 * line.size and 0 < line.baseline - (key[1] + key[3]) / 2 < 0.7 * line.size


def _is_label_of(box: Box, line: Line, has_key: bool) -> bool:
    x0, y0, x1, y1 = line.box
    size = max(line.size, _SMALL_PRINT)
    across, down = max(box[0] - x1, x0 - box[2]) / size, max(box[1] - y1, y0 - box[3]) / size
    if has_key:
        return across < 2 * _BESIDE and down < 2 * _NEAR
    if line.is_turned:  # Only its middle is known.
        return across < _BESIDE and down < _NEAR + len(line.text) / 4
    if value_of(line) is not None or (_VALUE.search(line.text) and not line.bold and x1 - x0 < _PROSE * size):
        return across < _BESIDE and down < _NEAR
    if y1 < box[1] + 0.3 * line.size or (line.bold and down > 0 and abs(x0 - box[0]) < 3 * line.size):
        return False  # A title above it, or the next heading.
    return down < _NEAR and across < (_BESIDE / 2 if down < 0 else 0)


def _widened(box: Box, additions: Sequence[Box], stops: Sequence[Box]) -> Box:
    """Returns a box with those additions that bring none of the stops into it."""
    for addition in sorted(additions, key=lambda addition: gap(box, addition)):
        wider = around([box, addition])
        if wider != box and not any(gap(wider, stop) < -2 for stop in stops):
            box = wider
    return box
