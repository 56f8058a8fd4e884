"""Tells whether the text of a picture is running text, a table, or the labels of a figure."""

from collections.abc import Sequence
from itertools import pairwise
from statistics import median

from parsefleet.pdf.geometry import Box, around, holds_middle
from parsefleet_strike.figures.labels import has_rows_beside, scales
from parsefleet_strike.page import Line

# In font sizes.
_PROSE = 16
_WIDEST_SPACE = 1.2
_ALIGNED = 0.6

_MOST_DRAWING = 0.5  # The length of the outlines that are no rules, to that of the text.


def is_prose(lines: Sequence[Line]) -> bool:
    """Whether most of the text is in long lines."""
    rows = [row[1:] if _is_item(row) else row for row in rows_of(lines)]
    unbroken = [row for row in rows if all(b.start - a.end < _WIDEST_SPACE * a.size for a, b in pairwise(row))]
    long = [line for row in unbroken if row[-1].end - row[0].start > _PROSE * row[0].size for line in row]
    return sum(len(line.text) for line in long) > 0.6 * sum(len(line.text) for line in lines)


def is_table(lines: Sequence[Line], rules: Sequence[Box], drawing: float) -> bool:
    """Whether the text stands in a grid, or in rows and columns. `drawing` is the length of all other outlines."""
    lines = [line for line in lines if not line.is_turned]
    if len(lines) < 4:
        return False
    is_drawn = drawing > _MOST_DRAWING * sum(line.end - line.start for line in lines)
    left, top, right, bottom = around(line.box for line in lines)
    if any(not has_rows_beside(scale, lines, right - (right - left) / 6) for scale in scales(lines)):
        return False
    levels = [rule for rule in rules if rule[2] - rule[0] > 0.6 * (right - left)]
    uprights = [rule for rule in rules if rule[3] - rule[1] > 0.4 * (bottom - top)]
    inner = [rule for rule in levels if top < rule[1] < bottom], [rule for rule in uprights if left < rule[0] < right]
    if all(inner) and (len(inner[0]) > 1 or not is_drawn):  # The cells of a grid may hold drawings.
        grid = around([*inner[0], *inner[1]])
        if sum(holds_middle(grid, line.box) for line in lines) > 0.75 * len(lines):
            return True
    if is_drawn:
        return False
    # Bars and the boxes of a diagram have many short sides.
    short = sum(rule[2] - rule[0] for rule in rules if rule[2] - rule[0] < 0.4 * (right - left))
    return short < max(2 * (right - left), sum(rule[2] - rule[0] for rule in levels)) and _has_columns(lines)


def _has_columns(lines: Sequence[Line]) -> bool:
    """Whether most of the text is in three or more rows whose cells line up at the left, right or centre."""
    rows = [row for row in rows_of(lines) if len(row) > 1]
    slack = _ALIGNED * median(line.size for line in lines)
    cells = [line for row in rows for line in row]

    def lines_up(line: Line) -> bool:
        shifts = ((other.start - line.start, other.end - line.end) for other in cells)
        count = sum(min(abs(start), abs(end), abs(start + end) / 2) < slack for start, end in shifts)
        return count >= max(3, len(rows) / 2)

    return len(rows) >= 3 and len(cells) > 0.55 * len(lines) and sum(map(lines_up, cells)) > 0.7 * len(cells)


def _is_item(row: Sequence[Line]) -> bool:
    return len(row) == 2 and len(row[0].text) < 7


def rows_of(lines: Sequence[Line]) -> list[list[Line]]:
    """Groups lines by baseline, from the top down."""
    rows: list[list[Line]] = []
    for line in sorted(lines, key=lambda line: line.baseline):
        if not rows or line.baseline - rows[-1][0].baseline > 0.5 * line.size:
            rows.append([])
        rows[-1].append(line)
    return [sorted(row, key=lambda line: line.start) for row in rows]
