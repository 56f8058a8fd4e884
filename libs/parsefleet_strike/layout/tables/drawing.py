"""The lines that may bound a table's cells: rules, and the edges of shaded boxes."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from parsefleet.pdf.geometry import Box
from parsefleet_strike.layout.pieces import Piece
from parsefleet_strike.page import Shade

TOUCH = 3
"""In points. Lines that come this close meet."""
_SAME_EDGE = 1.5 * TOUCH  # The two lines of a double rule are one edge.
_TALLEST_SHADED_ROW = 90
_MOST_RULES = 1000  # More is a drawing.
_MOST_SHADES = 3000
_RECENT_SHADES = 200  # A shade within another is drawn soon after it.
_FULL = 0.85  # Of the width.
_SHORTEST_PROSE = 30  # In font sizes.
_WHITE = 0.99
_DEEPEST_UNDERLINE = 0.22  # In font sizes, below the baseline.


class Rule(NamedTuple):
    """A level or upright line: its place on one axis, and its ends on the other."""

    at: float
    start: float
    end: float
    is_shade: bool = False
    """It is only the edge of a shaded box."""


@dataclass(frozen=True)
class Drawing:
    """Level and upright lines, each sorted by place."""

    levels: Sequence[Rule] = ()
    uprights: Sequence[Rule] = ()

    @cached_property
    def box(self) -> Box:
        xs = [x for rule in self.levels for x in (rule.start, rule.end)] + [rule.at for rule in self.uprights]
        ys = [y for rule in self.uprights for y in (rule.start, rule.end)] + [rule.at for rule in self.levels]
        return min(xs), min(ys), max(xs), max(ys)

    @cached_property
    def has_upright_rules(self) -> bool:
        """Whether any upright line is more than a shade's edge."""
        return not all(rule.is_shade for rule in self.uprights)

    def level_at(self, x: float, y: float) -> bool:
        return any(rule.start <= x <= rule.end for rule in between(self.levels, y - _SAME_EDGE, y + _SAME_EDGE))

    def upright_at(self, x: float, y: float) -> bool:
        return any(rule.start <= y <= rule.end for rule in between(self.uprights, x - _SAME_EDGE, x + _SAME_EDGE))

    def within(self, box: Box) -> "Drawing":
        """Returns the lines that lie in a box or on its sides."""
        x0, y0, x1, y1 = box[0] - 2 * TOUCH, box[1] - TOUCH, box[2] + 2 * TOUCH, box[3] + TOUCH
        return Drawing(
            [rule for rule in between(self.levels, y0, y1) if x0 <= rule.start and rule.end <= x1],
            [
                rule
                for rule in between(self.uprights, x0, x1)
                if rule.start < box[3] - TOUCH and box[1] + TOUCH < rule.end
            ],
        )


class Baselines:
    """A page's pieces, to be looked up by height."""

    def __init__(self, pieces: Iterable[Piece]) -> None:
        self._pieces = sorted(pieces, key=middle_y)
        self._ys = list(map(middle_y, self._pieces))

    def between(self, top: float, bottom: float) -> list[Piece]:
        """Returns those whose middles are between two heights."""
        return self._pieces[bisect_left(self._ys, top) : bisect_left(self._ys, bottom)]

    def inside(self, box: Box) -> list[Piece]:
        """Returns those whose middles are in a box."""
        return [piece for piece in self.between(box[1], box[3]) if box[0] < middle_x(piece) < box[2]]


def is_full_line(piece: Piece, width: float) -> bool:
    """Whether a piece is a line of prose that fills so much room."""
    return piece.end - piece.start > max(_FULL * width, _SHORTEST_PROSE * piece.size)


def middle_x(piece: Piece) -> float:
    return (piece.start + piece.end) / 2


def middle_y(piece: Piece) -> float:
    return piece.baseline - 0.3 * piece.size


def between(rules: Sequence[Rule], low: float, high: float) -> Sequence[Rule]:
    return rules[bisect_left(rules, (low,)) : bisect_right(rules, (high,))]


def distinct(places: Iterable[float]) -> list[float]:
    """Returns places in order, with those that are close together as one."""
    kept: list[float] = []
    for at in sorted(places):
        if not kept or at - kept[-1] > _SAME_EDGE:
            kept.append(at)
    return kept


def drawing_of(boxes: Sequence[Box], shades: Sequence[Shade], text: Baselines) -> Drawing:
    """Returns a page's lines, without underlines and highlights. It is empty if they are too many for tables."""
    levels = [Rule((y0 + y1) / 2, x0, x1) for x0, y0, x1, y1 in boxes if y1 - y0 <= x1 - x0]
    uprights = [Rule((x0 + x1) / 2, y0, y1) for x0, y0, x1, y1 in boxes if y1 - y0 > x1 - x0]
    sides = list(_cell_shades(shades, text)) if len(shades) <= _MOST_SHADES else []
    levels = [rule for rule in _joined(levels) if not _is_underline(rule, text)]
    levels += _joined(Rule(y, x0, x1, True) for x0, y0, x1, y1 in sides for y in (y0, y1))
    uprights = _joined(uprights) + _joined(Rule(x, y0, y1, True) for x0, y0, x1, y1 in sides for x in (x0, x1))
    return Drawing(sorted(levels), sorted(uprights)) if len(levels) + len(uprights) <= _MOST_RULES else Drawing()


def connected(drawing: Drawing) -> list[Drawing]:
    """Returns the sets of lines that touch, from the top down.

    A level line that touches nothing is a set too, and so are upright lines that only start and end together.
    """
    leaders = list(range(len(drawing.levels)))

    def leader(at: int) -> int:
        while leaders[at] != at:
            leaders[at] = at = leaders[leaders[at]]
        return at

    touching = []
    free: dict[tuple[int, int], list[Rule]] = {}
    for upright in drawing.uprights:
        first = bisect_left(drawing.levels, (upright.start - TOUCH,))
        near = enumerate(between(drawing.levels, upright.start - TOUCH, upright.end + TOUCH), first)
        touched = [at for at, level in near if level.start - TOUCH <= upright.at <= level.end + TOUCH]
        for at in touched:
            leaders[leader(at)] = leader(touched[0])
        if touched:
            touching.append((upright, touched[0]))
        else:
            free.setdefault((round(upright.start / TOUCH), round(upright.end / TOUCH)), []).append(upright)
    groups: dict[int, tuple[list[Rule], list[Rule]]] = {}
    for at, level in enumerate(drawing.levels):
        groups.setdefault(leader(at), ([], []))[0].append(level)
    for upright, at in touching:
        groups[leader(at)][1].append(upright)
    fences = (Drawing([], uprights) for uprights in free.values() if len(uprights) > 2)
    return sorted([*(Drawing(*group) for group in groups.values()), *fences], key=lambda part: part.box[1])


def _joined(rules: Iterable[Rule]) -> list[Rule]:
    """Joins rules that continue one another. Most producers draw each cell's sides apart."""
    groups: list[list[Rule]] = []
    for rule in sorted(rules):
        if groups and rule.at - groups[-1][0].at < 1:
            groups[-1].append(rule)
        else:
            groups.append([rule])
    joined: list[Rule] = []
    for group in groups:
        at = group[0].at
        for rule in sorted(group, key=lambda rule: rule.start):
            if joined and joined[-1].at == at and rule.start <= joined[-1].end + TOUCH:
                joined[-1] = joined[-1]._replace(end=max(rule.end, joined[-1].end))
            else:
                joined.append(rule._replace(at=at))
    return joined


def _is_underline(rule: Rule, text: Baselines) -> bool:
    """Whether a level line is close under text, and ends within it both ways."""
    above = [
        piece
        for piece in text.between(rule.at - 15, rule.at)
        if -0.1 < (rule.at - piece.baseline) / piece.size < _DEEPEST_UNDERLINE
    ]
    return any(piece.start - 1 < rule.start < piece.end for piece in above) and any(
        piece.start < rule.end < piece.end + 0.35 * piece.size for piece in above
    )


def _cell_shades(shades: Sequence[Shade], text: Baselines) -> Iterator[Box]:
    """Yields the shades that show against what is under them, unless they only set off some words or prose."""
    shown: list[Shade] = []
    for shade in shades:
        x0, y0, x1, y1 = shade.box
        under = (
            colour
            for (left, top, right, bottom), colour in reversed(shown[-_RECENT_SHADES:])
            if left - 1 < x0 and top - 1 < y0 and x1 < right + 1 and y1 < bottom + 1
        )
        ground = next(under, None)
        if shade.colour != ground and (ground or min(shade.colour, default=1) < _WHITE):
            shown.append(shade)
            if not (_is_highlight(shade.box, text) or _is_behind_prose(shade.box, text)):
                yield shade.box


def _is_behind_prose(box: Box, text: Baselines) -> bool:
    """Whether a shade is a tall call-out. It may hold a table, but is no part of one."""
    x0, y0, x1, y1 = box
    return y1 - y0 > _TALLEST_SHADED_ROW and sum(is_full_line(piece, x1 - x0) for piece in text.inside(box)) > 1


def _is_highlight(box: Box, text: Baselines) -> bool:
    """Whether a shade is one line high, with text up to both its ends."""
    x0, y0, x1, y1 = box
    line = [piece for piece in text.between(y0, y1) if y1 - y0 < 1.7 * piece.size] if y1 - y0 < 50 else []
    return any(piece.start - 1 < x0 < piece.end for piece in line) and any(
        piece.start < x1 < piece.end + 0.35 * piece.size for piece in line
    )
