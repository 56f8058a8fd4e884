"""Distinguishes a strike from the other lines that cross text.

A strike is thin, runs through the lower half of its letters, and begins and ends where they do. A gridline, a form's
blank or a table's rule runs on.
"""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from parsefleet.pdf.geometry import Direction, Point, bounds
from parsefleet.pdf.shapes import Shape

# All as shares of the font size. Producers draw at 0.16 to 0.35 above the baseline; underlines lie below it.
_LOWEST, _HIGHEST, _USUAL = 0.12, 0.5, 0.3
_THICKEST, _THICKEST_POINTS = 0.1, 2.0
_FLUSH = 0.1
_OVERHANG = 1.0  # A struck space, or a line drawn by hand.
_OVERHANG_OF_LENGTH = 0.15
_TAB = 4.0
_TYPESET = 0.18, 0.42  # A line at this height that starts with its text may run on through any tab.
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


@dataclass(slots=True)
class Run:
    """Characters of one size on one baseline, and the rules at the height of a strike through them."""

    extents: list[tuple[float, float]]
    baseline: float
    size: float
    rules: list[Rule]
    struck: list[bool] = field(default_factory=list)


class Candidates:
    """The rules of a page that run one way, any of which may be a strike."""

    def __init__(self, shapes: Iterable[Shape], areas: Iterable[Sequence[Point]], direction: Direction) -> None:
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
        found = [rule for rule in self.rules[first:last] if rule.thickness <= thickest]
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
        fitting = {rule for rule, places in covered.items() if rule.is_annotation or _fits(rule, places)}
        strikes = fitting - self._dashes(fitting)
        # Whatever is drawn just as the page's other strikes are is one too, however far it runs.
        pens = {_pen(rule, covered[rule][0][0]) for rule in strikes}
        strikes |= {rule for rule, places in covered.items() if _pen(rule, places[0][0]) in pens}
        for rule in strikes:
            for run, under in covered[rule]:
                for at in under:
                    run.struck[at] = True
        return strikes

    def _dashes(self, fitting: set[Rule]) -> set[Rule]:
        """Returns the pieces of dashed gridlines: a row of equal pieces, of which most strike nothing."""

        def kind(rule: Rule) -> tuple[float, float]:
            return round(rule.level, 1), round(rule.end - rule.start, 1)

        fit, others = Counter(map(kind, fitting)), Counter(kind(rule) for rule in self.rules if rule not in fitting)
        return {rule for rule in fitting if others[kind(rule)] >= max(_FEWEST_DASHES, fit[kind(rule)] / 2)}


def _rule(shape: Shape, direction: Direction) -> Rule:
    start, top, end, bottom = bounds(shape.points, direction)
    by_hand = not shape.is_filled and bottom - top < min(_WOBBLE_POINTS, (end - start) / 8)
    thickness = shape.stroke_width + (0 if by_hand else bottom - top)
    return Rule((top + bottom) / 2, start, end, thickness, shape.is_dashed)


def _pen(rule: Rule, run: Run) -> tuple[object, ...]:
    """Returns how a rule is drawn. One producer draws all its strikes alike."""
    return round(rule.thickness, 2), round(run.baseline - rule.level, 1), round(run.size, 1), rule.is_dashed


def _is_shading(centre: float, rules: Sequence[Rule]) -> bool:
    """Whether so many rules cross this point that they are a hatched background."""
    return (
        len(rules) > _MOST_IN_A_BAND < len({round(rule.level, 1) for rule in rules if rule.start <= centre <= rule.end})
    )


def _fits(rule: Rule, places: Sequence[tuple[Run, list[int]]]) -> bool:
    """Whether a rule begins and ends where the characters under it do."""
    extents = [run.extents[at] for run, under in places for at in under]
    size = max(run.size for run, _ in places)
    lead, trail = min(extents)[0] - rule.start, rule.end - max(end for _, end in extents)
    length, is_flush = rule.end - rule.start, [abs(gap) <= _FLUSH * size for gap in (lead, trail)]
    if rule.is_dashed:
        return all(is_flush)
    if any(is_flush):
        height = (places[0][0].baseline - rule.level) / size
        return max(lead, trail) <= _TAB * size or _TYPESET[0] <= height <= _TYPESET[1]
    is_near = max(lead, trail) <= max(_OVERHANG * size, _OVERHANG_OF_LENGTH * length)
    return is_near and 2 * sum(end - start for start, end in extents) > length
