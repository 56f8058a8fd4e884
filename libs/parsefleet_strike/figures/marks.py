"""Finds the shapes that only a chart or a diagram has: bars, slices, curves and arrows."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from operator import itemgetter
from typing import NamedTuple

from parsefleet.pdf.geometry import Box, Point, area, around, clusters, gap

# In points.
_THINNEST_BAR, _THICKEST_BAR = 3.2, 90
_SHORTEST_CURVE, _SMALLEST_PIE, _SMALLEST_SLICE = 50, 40, 14
_ARROWHEAD = (2.5, 14)
_SMALLEST_NODE = 12

_FEWEST_BARS = 3
_MOST_ARROWS, _MOST_NODES = 100, 200


class Mark(NamedTuple):
    """A shape, in the frame of the page's text."""

    box: Box
    points: Sequence[Point]
    is_filled: bool

    @property
    def width(self) -> float:
        return self.box[2] - self.box[0]

    @property
    def height(self) -> float:
        return self.box[3] - self.box[1]

    @property
    def slant(self) -> float:
        """The share of its outline that is neither level nor upright."""
        steps = [(abs(x1 - x0), abs(y1 - y0)) for (x0, y0), (x1, y1) in pairwise(self.points)]
        return sum(x + y for x, y in steps if min(x, y) > 0.3) / (sum(x + y for x, y in steps) or 1)


def bars(marks: Sequence[Mark]) -> Iterator[list[Box]]:
    """Yields each set of bars: equally thick, side by side on one base, and of several lengths.

    The cells of a shaded table that share an edge are equally long.
    """
    boxes = {mark.box for mark in marks if mark.is_filled and min(mark.width, mark.height) > 0.5}
    for base, tip, side, other_side in ((3, 1, 0, 2), (0, 2, 1, 3)):
        bases: defaultdict[int, list[Box]] = defaultdict(list)
        for box in sorted(boxes, key=itemgetter(side, tip)):
            if _THINNEST_BAR < box[other_side] - box[side] < _THICKEST_BAR:
                bases[round(box[base])].append(box)
        for found in bases.values():
            runs = [[found[0]]]
            for before, box in pairwise(found):
                thickness = before[other_side] - before[side]
                is_apart = box[side] - before[other_side] > max(6 * thickness, _THICKEST_BAR)
                if is_apart or abs(box[other_side] - box[side] - thickness) > 1:
                    runs.append([])
                runs[-1].append(box)
            for run in runs:
                if min(len({round(box[edge] / 2) for box in run}) for edge in (tip, side)) >= _FEWEST_BARS:
                    yield run


def pies(marks: Sequence[Mark]) -> Iterator[Box]:
    """Yields the box of each round group of slices."""
    slices = {
        mark.box
        for mark in marks
        if mark.is_filled and len(mark.points) > 3 and max(mark.width, mark.height) > _SMALLEST_SLICE
        if mark.slant > 0.18
    }
    for group in clusters(slices, 2):
        x0, y0, x1, y1 = box = around(group)
        if len(group) > 1 and min(x1 - x0, y1 - y0) > max(_SMALLEST_PIE, 0.55 * max(x1 - x0, y1 - y0)):
            yield box


def curves(marks: Sequence[Mark]) -> Iterator[Box]:
    """Yields the box of each plotted line. Unlike a signature or an outline, it never turns back."""
    for mark in marks:
        is_long = not mark.is_filled and mark.width > _SHORTEST_CURVE and mark.height > 5 and len(mark.points) > 3
        if is_long and all(a[0] <= b[0] + 0.5 for a, b in pairwise(mark.points)) and mark.slant > 0.6:
            yield mark.box


def arrowheads(marks: Sequence[Mark]) -> list[Box]:
    """Returns the boxes of the small, filled triangles."""
    least, most = _ARROWHEAD
    small = (mark for mark in marks if mark.is_filled and least < mark.width < most and least < mark.height < most)
    return [mark.box for mark in small if len(set(mark.points)) == 3][:_MOST_ARROWS]


def flow_charts(marks: Sequence[Mark]) -> Iterator[Box]:
    """Yields the box of each group of three or more shapes at which arrows point, or from which they start."""
    heads = arrowheads(marks)
    if len(heads) < 2:
        return
    nodes = list({mark.box for mark in marks if min(mark.width, mark.height) > _SMALLEST_NODE and len(mark.points) > 4})
    shafts = [mark.box for mark in marks if not mark.is_filled and mark.points[0] != mark.points[-1]]
    links = []
    for head in heads:
        arrow = around([head, *(shaft for shaft in shafts[: 2 * _MOST_NODES] if gap(head, shaft) < 1)])
        ends = [node for node in nodes[:_MOST_NODES] if gap(arrow, node) < 6 and gap(head, node) > -3]
        ends = [node for node in ends if area(node) > area(head)]
        if len(ends) > 1:
            links.append(around([arrow, *ends]))
    yield from (around(group) for group in clusters(links, 0) if len(set(group)) > 1)
