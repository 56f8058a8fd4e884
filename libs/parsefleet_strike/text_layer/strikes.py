"""Distinguishes a strike from the other lines that cross text.

A strike is thin, runs through the lower half of its letters, and begins and ends where they do. A gridline, a form's
blank or a table's rule runs on, a line of a diagram is joined to others, and a fraction's bar touches no glyph.
"""

import math
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from parsefleet.pdf.geometry import UPRIGHT, Box, Direction, Point, bounds, corners, turned
from parsefleet.pdf.shapes import Shape
from parsefleet_strike.text_layer.formulas import is_part_of_formula

# All as shares of the font size. Producers draw at 0.16 to 0.35 above the baseline; underlines lie below it.
_LOWEST, _HIGHEST, _USUAL = 0.12, 0.5, 0.3
_THICKEST, _THICKEST_POINTS = 0.1, 2.0
_FLUSH = 0.1
_OVERHANG = 1.0  # A struck space, or a line drawn by hand.
_OVERHANG_OF_LENGTH = 0.15
_TAB = 4.0
_TYPESET = 0.18, 0.42  # A line at this height that starts with its text may run on through any tab.
_STEEPEST = 1.5  # How far a sloping strike may rise: from under its line of text to over it.
_SLOPE_OVERHANG = 0.5

_JOINT_POINTS, _ARROWHEAD_POINTS = 1, 8
_STRAIGHT = 0.12  # Of its length: how far a line by hand may stray.
_MOST_STRAY_SLOPES = 4  # With more that strike nothing, the page has a drawing.
_FEWEST_GRIDLINES = 2
_MOST_COMPARISONS = 300_000  # Bounds the time for a drawing.
_WOBBLE_POINTS = 4
_MOST_IN_A_BAND = 4  # A double strike, drawn twice. More is shading.
_FEWEST_DASHES = 5


class Rule(NamedTuple):
    """A drawn line along the text. `level` is how far down its middle lies."""

    level: float
    start: float
    end: float
    thickness: float
    is_dashed: bool = False
    is_annotation: bool = False
    """It stands for an area that is known to be struck."""
    rise: float = 0
    """How much lower its start is than its end, if it slopes."""


@dataclass(slots=True)
class Run:
    """Characters of one size on one baseline, and the rules at the height of a strike through them."""

    extents: list[tuple[float, float]]
    texts: list[str]
    """What stands at each extent. Nothing does in a gap."""
    baseline: float
    size: float
    rules: list[Rule]
    is_prose: bool
    """Its glyphs surely stand on its baseline. Those of a formula may not."""
    struck: list[bool] = field(default_factory=list)


_Places = Sequence[tuple[Run, list[int]]]
"""The runs that a rule crosses, each with the indexes of the characters that it covers."""


class Candidates:
    """The rules of a page that run one way, any of which may be a strike."""

    def __init__(
        self,
        shapes: Sequence[Shape],
        areas: Iterable[Sequence[Point]],
        direction: Direction,
        inks: Callable[[Box], list[Box]],
    ) -> None:
        """`inks` gives the boxes of the glyphs at a place on the page."""
        self._shapes, self._direction, self._inks = shapes, direction, inks
        self._comparisons = 0
        rules = (_rule(shape, direction) for shape in shapes)
        self.rules = sorted({rule for rule in rules if rule.end - rule.start > rule.thickness})
        self._levels = [rule.level for rule in self.rules]
        self._annotated = [_rule(Shape(area), direction)._replace(is_annotation=True) for area in areas]

    def any_between(self, top: float, bottom: float) -> bool:
        """Whether any may lie between these levels: a quick test that lets most lines be skipped."""
        return bool(self._annotated) or bisect_left(self._levels, top) < bisect_right(self._levels, bottom)

    def crossing(self, start: float, end: float, baseline: float, size: float) -> list[Rule]:
        """Returns the rules that cross this text at the height of a strike."""
        first = bisect_left(self._levels, baseline - _HIGHEST * size)
        last = bisect_right(self._levels, baseline - _LOWEST * size, first)
        if first == last and not self._annotated:
            return []
        thickest = max(_THICKEST_POINTS, _THICKEST * size)
        found = [
            rule for rule in self.rules[first:last] if rule.thickness <= thickest and abs(rule.rise) <= _STEEPEST * size
        ]
        found += [rule for rule in self._annotated if abs(rule.level - baseline + _USUAL * size) < rule.thickness / 2]
        return [rule for rule in found if rule.start < end and start < rule.end]

    def mark(self, runs: Sequence[Run]) -> set[Rule]:
        """Fills in each run's `struck`, and returns the strikes. A character is struck if one covers its centre."""
        covered: dict[Rule, list[tuple[Run, list[int]]]] = defaultdict(list)
        for run in runs:
            run.struck = [False] * len(run.extents)
            centres = [(start + end) / 2 for start, end in run.extents]
            for rule in run.rules:
                under = [at for at, centre in enumerate(centres) if rule.start <= centre <= rule.end]
                if under and (rule.is_annotation or not _is_shading(centres[under[0]], run.rules)):
                    covered[rule].append((run, under))
        covered = {rule: places for rule, places in covered.items() if not self._is_in_formula(rule, places)}
        fitting = {
            rule
            for rule, places in covered.items()
            if rule.is_annotation or (_fits(rule, places) and not self._is_in_drawing(rule, places, covered))
        }
        strikes = fitting - self._dashes(fitting)
        if sum(bool(rule.rise) and rule not in strikes for rule in self.rules) > _MOST_STRAY_SLOPES:
            strikes = {rule for rule in strikes if not rule.rise}
        # Whatever is drawn just as the page's other strikes are is one too, however far it runs.
        pens = {_pen(rule, covered[rule][0][0]) for rule in strikes if not rule.rise}
        strikes |= {rule for rule, places in covered.items() if not rule.rise and _pen(rule, places[0][0]) in pens}
        for rule in strikes:
            for run, under in covered[rule]:
                for at in under:
                    run.struck[at] = True
        return strikes

    def _is_in_formula(self, rule: Rule, places: _Places) -> bool:
        """Whether a rule is a fraction's bar or the like. Ink is slow to get, so it is asked for only in doubt."""
        if rule.is_annotation:
            return False
        plain, others = "", False
        for run, under in places:
            if run.is_prose and _LOWEST <= (run.baseline - rule.level) / run.size <= _HIGHEST:
                plain += "".join([run.texts[at] for at in under])
            else:
                others = True
        if any(map(str.isalnum, plain)) or (plain and plain.isascii() and not others):
            return False
        size = max(run.size for run, _ in places)
        x, y = self._direction
        around = corners((rule.start, rule.level - size, rule.end, rule.level + size))
        inks = self._inks(bounds((turned(corner, (x, -y)) for corner in around), UPRIGHT))
        boxes = (bounds(corners(ink), self._direction) for ink in inks)
        return is_part_of_formula(rule.level, rule.start, rule.end, size, boxes)

    def _is_in_drawing(self, rule: Rule, places: _Places, on_text: Container[Rule]) -> bool:
        """Whether a rule that is not flush with its text ends on another line, or is one of a chart's gridlines."""
        lead, trail, size = _overhangs(rule, places)
        ends = [(lead, (rule.start, rule.level + rule.rise / 2)), (trail, (rule.end, rule.level - rule.rise / 2))]
        loose = [end for overhang, end in ends if rule.rise or abs(overhang) > _SLOPE_OVERHANG * size]
        if max(lead, trail) > _OVERHANG * size and self._is_gridline(rule, on_text):
            return True
        return any(self._is_joint(end, rule) for end in loose)

    def _is_gridline(self, rule: Rule, on_text: Container[Rule]) -> bool:
        """Whether rules with just its ends, which cross no text, stand at equal steps from it."""
        alike = self._by_ends[round(rule.start), round(rule.end)]
        steps = [other.level - rule.level for other in alike if other == rule or other not in on_text]
        near = sorted(sorted(steps, key=abs)[: _FEWEST_GRIDLINES + 1])
        gaps = [second - first for first, second in pairwise(near)]
        return len(gaps) == _FEWEST_GRIDLINES and min(gaps) > _WOBBLE_POINTS and max(gaps) - min(gaps) < 1

    @cached_property
    def _by_ends(self) -> dict[tuple[int, int], list[Rule]]:
        rules = defaultdict(list)
        for rule in self.rules:
            rules[round(rule.start), round(rule.end)].append(rule)
        return rules

    def _is_joint(self, end: Point, rule: Rule) -> bool:
        """Whether a line that runs another way touches a rule's end."""
        self._comparisons += len(self._segments)
        if self._comparisons > _MOST_COMPARISONS:
            return bool(rule.rise)
        slope = math.atan2(-rule.rise, rule.end - rule.start)
        return any(
            abs(math.sin(angle - slope)) > _STRAIGHT and _distance(end, first, second) <= _JOINT_POINTS
            for first, second, angle in self._segments
        )

    @cached_property
    def _segments(self) -> list[tuple[Point, Point, float]]:
        """The straight pieces of the lines that are drawn, each with its angle. The edge of a shaded area is none."""
        segments = []
        for shape in self._shapes:
            x0, y0, x1, y1 = bounds(shape.points, self._direction)
            if shape.stroke_width or min(x1 - x0, y1 - y0) < _ARROWHEAD_POINTS:
                points = [turned(point, self._direction) for point in shape.points]
                segments += [
                    (a, b, math.atan2(b[1] - a[1], b[0] - a[0]))
                    for a, b in pairwise(points)
                    if math.dist(a, b) > _THICKEST_POINTS + _JOINT_POINTS
                ]
        return segments

    def _dashes(self, fitting: set[Rule]) -> set[Rule]:
        """Returns the pieces of dashed gridlines: a row of equal pieces, of which most strike nothing."""

        def kind(rule: Rule) -> tuple[float, float]:
            return round(rule.level, 1), round(rule.end - rule.start, 1)

        fit, others = Counter(map(kind, fitting)), Counter(kind(rule) for rule in self.rules if rule not in fitting)
        return {rule for rule in fitting if others[kind(rule)] >= max(_FEWEST_DASHES, fit[kind(rule)] / 2)}


def _rule(shape: Shape, direction: Direction) -> Rule:
    start, top, end, bottom = bounds(shape.points, direction)
    by_hand = not shape.is_filled and bottom - top < min(_WOBBLE_POINTS, (end - start) / 8)
    if not (by_hand or shape.is_filled) and (rise := _rise([turned(point, direction) for point in shape.points])):
        return Rule((top + bottom) / 2, start, end, shape.stroke_width, shape.is_dashed, rise=rise)
    thickness = shape.stroke_width + (0 if by_hand else bottom - top)
    return Rule((top + bottom) / 2, start, end, thickness, shape.is_dashed)


def _rise(points: Sequence[Point]) -> float:
    """Returns how far a line rises from its left end to its right, or 0 if it is not straight."""
    left, right = sorted((points[0], points[-1]))
    stray = _STRAIGHT * math.dist(left, right)
    is_straight = right[0] - left[0] > stray and all(_distance(point, left, right) <= stray for point in points[1:-1])
    return left[1] - right[1] if is_straight else 0


def _distance(point: Point, first: Point, second: Point) -> float:
    """Returns how far a point is from the line between two others."""
    dx, dy = second[0] - first[0], second[1] - first[1]
    share = min(max(((point[0] - first[0]) * dx + (point[1] - first[1]) * dy) / (dx * dx + dy * dy), 0), 1)
    return math.dist(point, (first[0] + share * dx, first[1] + share * dy))


def _pen(rule: Rule, run: Run) -> tuple[object, ...]:
    """Returns how a rule is drawn. One producer draws all its strikes alike."""
    return round(rule.thickness, 2), round(run.baseline - rule.level, 1), round(run.size, 1), rule.is_dashed


def _is_shading(centre: float, rules: Sequence[Rule]) -> bool:
    """Whether so many rules cross this point that they are a hatched background."""
    return (
        len(rules) > _MOST_IN_A_BAND < len({round(rule.level, 1) for rule in rules if rule.start <= centre <= rule.end})
    )


def _overhangs(rule: Rule, places: _Places) -> tuple[float, float, float]:
    """Returns how far a rule runs on before and after the characters under it, and their size."""
    start = min(run.extents[at][0] for run, under in places for at in under)
    end = max(run.extents[at][1] for run, under in places for at in under)
    return start - rule.start, rule.end - end, max(run.size for run, _ in places)


def _fits(rule: Rule, places: _Places) -> bool:
    """Whether a rule begins and ends where the characters under it do."""
    lead, trail, size = _overhangs(rule, places)
    length, is_flush = rule.end - rule.start, [abs(gap) <= _FLUSH * size for gap in (lead, trail)]
    if rule.is_dashed:
        return all(is_flush)
    if rule.rise:  # A cross in a box that is a glyph is a tick.
        has_letter = any(map(str.isalnum, "".join(run.texts[at] for run, under in places for at in under)))
        return has_letter and max(lead, trail) <= max(_SLOPE_OVERHANG * size, _OVERHANG_OF_LENGTH * length)
    if any(is_flush):
        height = (places[0][0].baseline - rule.level) / size
        return max(lead, trail) <= _TAB * size or _TYPESET[0] <= height <= _TYPESET[1]
    is_near = max(lead, trail) <= max(_OVERHANG * size, _OVERHANG_OF_LENGTH * length)
    return (
        is_near and 2 * sum(run.extents[at][1] - run.extents[at][0] for run, under in places for at in under) > length
    )
