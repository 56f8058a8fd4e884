"""Points, boxes and directions on a page. Positions are in points: x runs right, and y down."""

from collections.abc import Iterable

Point = tuple[float, float]
Box = tuple[float, float, float, float]
"""Left, top, right and bottom."""
Matrix = tuple[float, float, float, float, float, float]
Direction = tuple[float, float]
"""The unit vector along which a text runs."""

UPRIGHT: Direction = (1, 0)


def turned(point: Point, direction: Direction) -> Point:
    """Returns a point as (along the text, down the lines)."""
    x, y = point
    return x * direction[0] + y * direction[1], y * direction[0] - x * direction[1]


def bounds(points: Iterable[Point], direction: Direction) -> Box:
    """Returns the box around these points, in the frame of a text that runs that way."""
    first, *others = points if direction == UPRIGHT else [turned(point, direction) for point in points]
    left, top = right, bottom = first
    for x, y in others:  # For a few points, `min` and `max` take three times as long.
        if x < left:
            left = x
        elif x > right:
            right = x
        if y < top:
            top = y
        elif y > bottom:
            bottom = y
    return left, top, right, bottom


def corners(box: Box) -> list[Point]:
    """Returns a box's outline, which ends at its first corner again."""
    x0, y0, x1, y1 = box
    return [(x0, y0), (x1, y0), (x1, y1), (x0, y1), (x0, y0)]


def area(box: Box) -> float:
    return max(box[2] - box[0], 0) * max(box[3] - box[1], 0)


def around(boxes: Iterable[Box]) -> Box:
    """Returns the smallest box that holds them all."""
    lefts, tops, rights, bottoms = zip(*boxes, strict=True)
    return min(lefts), min(tops), max(rights), max(bottoms)


def common(one: Box, other: Box) -> Box:
    """Returns what two boxes share. It has no area if they are apart."""
    (x0, y0, x1, y1), (a, b, c, d) = one, other
    return a if a > x0 else x0, b if b > y0 else y0, c if c < x1 else x1, d if d < y1 else y1


def gap(one: Box, other: Box) -> float:
    """Returns how far apart two boxes are, across or down, whichever is more. It is negative if they overlap."""
    return max(one[0] - other[2], other[0] - one[2], one[1] - other[3], other[1] - one[3])


def holds_middle(outer: Box, inner: Box) -> bool:
    return outer[0] <= (inner[0] + inner[2]) / 2 <= outer[2] and outer[1] <= (inner[1] + inner[3]) / 2 <= outer[3]


def clusters(boxes: Iterable[Box], widest_gap: float) -> list[list[Box]]:
    """Groups boxes from the top down: each joins the groups whose bounds it comes near."""
    done: list[list[Box]] = []
    active: list[tuple[Box, list[Box]]] = []
    for box in sorted(boxes, key=lambda box: box[1]):
        bound, members, others = box, [box], []
        for other, group in active:
            if gap(bound, other) <= widest_gap:
                group += members
                bound, members = around([bound, other]), group
            elif other[3] + widest_gap < box[1]:
                done.append(group)
            else:
                others.append((other, group))
        active = [*others, (bound, members)]
    return done + [group for _, group in active]


def moved(point: Point, matrix: Matrix) -> Point:
    a, b, c, d, e, f = matrix
    return a * point[0] + c * point[1] + e, b * point[0] + d * point[1] + f


def inverse(matrix: Matrix) -> Matrix:
    a, b, c, d, e, f = matrix
    scale = a * d - b * c
    return d / scale, -b / scale, -c / scale, a / scale, (c * f - d * e) / scale, (b * e - a * f) / scale


def holds(outer: Box, inner: Box) -> bool:
    return outer[0] <= inner[0] and outer[1] <= inner[1] and inner[2] <= outer[2] and inner[3] <= outer[3]


def grown(box: Box, margin: float) -> Box:
    return box[0] - margin, box[1] - margin, box[2] + margin, box[3] + margin
