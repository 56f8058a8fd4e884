"""Finds the tables that are drawn with rules."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from parsefleet.pdf.geometry import Box
from parsefleet_strike.layout.pieces import Piece

_TOUCH = 3  # In points.
_MOST_RULES = 600  # More is a drawing.
_LEAST_FILLED = 0.2  # Else it is a chart.
_TALLEST_LONE_ROW = 400  # Else it is a frame around two columns.


class _Rule(NamedTuple):
    """A level or upright line: its place on one axis, and its ends on the other."""

    at: float
    start: float
    end: float


def with_tables(pieces: list[Piece], boxes: Sequence[Box]) -> list[Piece]:
    """Puts one piece in place of all those within each table."""
    uprights = _joined(_Rule((x0 + x1) / 2, y0, y1) for x0, y0, x1, y1 in boxes if y1 - y0 > x1 - x0)
    levels = _joined(_Rule((y0 + y1) / 2, x0, x1) for x0, y0, x1, y1 in boxes if y1 - y0 <= x1 - x0) if uprights else []
    if len(uprights) + len(levels) > _MOST_RULES:
        return pieces
    # Outer tables come first, and take the text of those nested in them.
    for down, across in sorted(_grids(uprights, levels), key=lambda grid: min(rule.start for rule in grid[0])):
        pieces = _Grid(down, across).take(pieces)
    return pieces


class _Grid:
    """Rules that touch, and so may be a table."""

    def __init__(self, uprights: list[_Rule], levels: list[_Rule]) -> None:
        self._xs, self._ys = _edges(uprights, levels), _edges(levels, uprights)
        self._uprights, self._levels = uprights, levels

    def take(self, pieces: list[Piece]) -> list[Piece]:
        """Replaces the pieces inside the grid by one table, unless it is a chart or a frame."""
        xs, ys = self._xs, self._ys
        if len(xs) < 3 or len(ys) < 2 or (len(ys) == 2 and ys[1] - ys[0] > _TALLEST_LONE_ROW):
            return pieces
        cells: list[list[list[Piece]]] = [[[] for _ in xs[1:]] for _ in ys[1:]]
        inside, outside = [], []
        for piece in pieces:
            x, y = (piece.start + piece.end) / 2, piece.baseline - 0.3 * piece.size
            if xs[0] < x < xs[-1] and ys[0] < y < ys[-1] and not piece.cells:
                row, column = self._cell_at(x, y)
                cells[row][column].append(piece)
                inside.append(piece)
            else:
                outside.append(piece)
        used = [column for column in range(len(xs) - 1) if any(row[column] for row in cells)]
        rows = [row for row in cells if any(row)]
        # A column that is empty throughout stays, unless it is only the gap in a double rule.
        kept = [at for at in range(len(xs) - 1) if at in used or (inside and xs[at + 1] - xs[at] > 2 * inside[0].size)]
        filled = sum(bool(cell) for row in rows for cell in row)
        if len(kept) < 2 or filled < _LEAST_FILLED * len(rows) * len(kept):
            return pieces
        table = [[row[column] for column in kept] for row in rows]
        return [*outside, Piece([], "", xs[0], xs[-1], ys[0] + inside[0].size, inside[0].size, False, cells=table)]

    def _cell_at(self, x: float, y: float) -> tuple[int, int]:
        """Returns the row and column at a point. A cell that spans others has the place of its first."""
        row, column = bisect_left(self._ys, y) - 1, bisect_left(self._xs, x) - 1
        while column and not _is_ruled(self._uprights, self._xs[column], y):
            column -= 1
        while row and not _is_ruled(self._levels, self._ys[row], x):
            row -= 1
        return row, column


def _is_ruled(rules: Sequence[_Rule], at: float, along: float) -> bool:
    near = rules[bisect_left(rules, (at - 2 * _TOUCH,)) : bisect_right(rules, (at + 2 * _TOUCH,))]
    return any(rule.start <= along <= rule.end for rule in near)


def _edges(rules: Sequence[_Rule], crossing: Sequence[_Rule]) -> list[float]:
    """Returns the places of the cells' edges, with the outer ones, which need not be drawn."""
    edges: list[float] = []
    outer = min(rule.start for rule in crossing), max(rule.end for rule in crossing)
    for at in sorted([*(rule.at for rule in rules), *outer]):
        if not edges or at - edges[-1] > 1.5 * _TOUCH:
            edges.append(at)
    return edges


def _joined(rules: Iterable[_Rule]) -> list[_Rule]:
    """Joins rules that continue one another. Most producers draw each cell's sides apart."""
    groups: list[list[_Rule]] = []
    for rule in sorted(rules):
        if groups and rule.at - groups[-1][0].at < 1:
            groups[-1].append(rule)
        else:
            groups.append([rule])
    joined: list[_Rule] = []
    for group in groups:
        at = group[0].at
        for _, start, end in sorted(group, key=lambda rule: rule.start):
            if joined and joined[-1].at == at and start <= joined[-1].end + _TOUCH:
                joined[-1] = _Rule(at, joined[-1].start, max(end, joined[-1].end))
            else:
                joined.append(_Rule(at, start, end))
    return joined


def _grids(uprights: list[_Rule], levels: list[_Rule]) -> Iterator[tuple[list[_Rule], list[_Rule]]]:
    """Returns the sets of rules that touch.

    An underline that happens to reach one side of its cell is no part of them.
    """
    groups: list[tuple[set[_Rule], list[_Rule]]] = []
    for level in levels:
        touched = {
            upright
            for upright in uprights
            if level.start - _TOUCH <= upright.at <= level.end + _TOUCH
            and upright.start - _TOUCH <= level.at <= upright.end + _TOUCH
        }
        if len(touched) > 1 or any(
            level.start + 4 * _TOUCH < upright.at < level.end - 4 * _TOUCH for upright in touched
        ):
            linked = [group for group in groups if group[0] & touched]
            groups = [group for group in groups if not group[0] & touched]
            linked_uprights = touched.union(*(down for down, _ in linked))
            linked_levels = [rule for _, across in linked for rule in across]
            groups.append((linked_uprights, [level, *linked_levels]))
    return ((sorted(down), sorted(across)) for down, across in groups)
