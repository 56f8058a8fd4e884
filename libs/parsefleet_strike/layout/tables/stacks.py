"""Links the rules and shaded bands that belong to one table, although they do not touch."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from parsefleet.pdf.geometry import Box
from parsefleet_strike.layout.pieces import PieceRow
from parsefleet_strike.layout.tables.drawing import TOUCH, Baselines, Drawing, distinct, middle_y
from parsefleet_strike.layout.tables.text import (
    WIDEST_LEADING,
    WIDEST_STEP,
    Gap,
    abreast,
    bridges,
    gaps_of,
    is_caption,
    step,
)

# In points.
_NARROWEST_TABLE = 50
_SAME_SIDE = 2 * TOUCH
_WIDEST_BREAK = 10  # In a rule or a band, between two columns.
_TALLEST_EMPTY_ROW = 45

_MOST_STACKS = 60
_TITLE_PADDING = 1.6  # In font sizes.

Stack = list[Drawing]
"""Drawings of the same width, from the top down, such as a table's level rules or its shaded rows."""


def stacks_of(parts: Sequence[Drawing]) -> list[Stack]:
    """Groups drawings by their sides, the widest first."""
    stacks: list[Stack] = []
    for part in _with_breaks_closed(parts):
        x0, _, x1, _ = part.box
        if x1 - x0 >= _NARROWEST_TABLE:
            same = (stack for stack in stacks if max(abs(stack[0].box[0] - x0), abs(stack[0].box[2] - x1)) < _SAME_SIDE)
            if stack := next(same, None):
                stack.append(part)
            else:
                stacks.append([part])
    return sorted(stacks, key=lambda stack: stack[0].box[0] - stack[0].box[2])[:_MOST_STACKS]


def _with_breaks_closed(parts: Sequence[Drawing]) -> list[Drawing]:
    """Joins the pieces of each rule or band that is broken between columns."""
    closed: list[Drawing] = []
    for part in sorted(parts, key=lambda part: (round(part.box[1]), part.box[0])):
        x0, y0, _, y1 = part.box
        _, top, end, bottom = closed[-1].box if closed else part.box
        if closed and abs(top - y0) + abs(bottom - y1) < 1 and 0 < x0 - end <= _WIDEST_BREAK and not has_rows(part):
            left = closed[-1]
            closed[-1] = Drawing(sorted([*left.levels, *part.levels]), sorted([*left.uprights, *part.uprights]))
        else:
            closed.append(part)
    return closed


def box_of(run: Stack) -> Box:
    return (
        min(part.box[0] for part in run),
        run[0].box[1],
        max(part.box[2] for part in run),
        max(part.box[3] for part in run),
    )


def has_rows(part: Drawing) -> bool:
    """Whether a drawing is a whole grid, to which nothing outside it belongs."""
    x0, y0, x1, y1 = part.box
    sides = all(part.upright_at(x, y) for x in (x0, x1) for y in (y0 + TOUCH, (y0 + y1) / 2, y1 - TOUCH))
    return sides and len(distinct(rule.at for rule in part.levels)) > 3


def runs_of(stack: Stack, text: Baselines) -> Iterator[Stack]:
    """Cuts a stack wherever what stands between two of its drawings is no part of a table."""
    run, gaps = [stack[0]], list[Gap]()
    x0, _, x1, _ = stack[0].box
    for above, below in pairwise(stack):
        top, bottom = above.box[3], below.box[1]
        lines = abreast(text.inside((x0, top, x1, bottom)))
        if bottom - top > 2 * TOUCH and not has_rows(above):
            gaps = max(gaps, gaps_of(abreast(text.inside(above.box))), key=len)
        own = gaps_of(lines)
        if bottom - top <= 2 * TOUCH:
            is_linked = True
        elif has_rows(above) or has_rows(below):
            is_linked = bool(own) and len(lines) <= 3 and _are_rows(lines, own, top, bottom)
        elif lines:
            is_regular = not own and _is_in_a_column(lines, gaps) and _is_as_high(bottom - top, run, below, stack)
            is_linked = is_regular or _has_same_columns(lines, own, gaps) or _are_rows(lines, own or gaps, top, bottom)
        else:
            is_linked = bool(gaps) and _is_as_high(bottom - top, run, below, stack)
        if not is_linked:
            yield run
            run, own, gaps = [], [], []
        run.append(below)
        gaps = own or gaps
    yield run


def _are_rows(lines: list[PieceRow], gaps: Sequence[Gap], top: float, bottom: float) -> bool:
    """Whether the lines between two rules are rows of a table with these gaps, and no caption or prose."""
    size = lines[0][0].size
    if any(map(is_caption, lines)) or middle_y(lines[0][0]) - top > WIDEST_STEP * size:
        return False
    if all(len(line) == 1 for line in lines):
        is_snug = bottom - top < (WIDEST_LEADING * len(lines) + _TITLE_PADDING) * size
        return is_snug and (len(lines) == 1 or _is_in_a_column(lines, gaps))
    across = [len(line) == 1 and bridges(line, gaps) and line[0].start < gaps[0][0] for line in lines]
    is_prose = any(map(all, pairwise(across))) or 2 * sum(across) > len(lines)
    last_row = max(at for at, line in enumerate(lines) if len(line) > 1)
    if any(across[last_row:]) or any(
        step(above[0], below[0]) > WIDEST_STEP for above, below in pairwise(lines[last_row:])
    ):
        return False  # The table ended before the rule.
    return not is_prose and bottom - middle_y(lines[-1][0]) < 2 * WIDEST_STEP * size


def _has_same_columns(lines: list[PieceRow], own: Sequence[Gap], gaps: Sequence[Gap]) -> bool:
    """Whether lines have the columns of the band before. Then any room around them is padding, or a picture's."""
    are_same = len(own) == len(gaps) and all(
        x0 < end and start < x1 for (x0, x1), (start, end) in zip(own, gaps, strict=True)
    )
    return are_same and _is_in_a_column(lines, own)


def _is_in_a_column(lines: list[PieceRow], gaps: Sequence[Gap]) -> bool:
    return bool(gaps) and not any(bridges(line, gaps) or is_caption(line) for line in lines)


def _is_as_high(height: float, run: Stack, below: Drawing, stack: Stack) -> bool:
    """Whether a band with little or no text is a row to be filled in: as high as the band before it or after it."""
    following = stack[stack.index(below) + 1 :][:1]
    beside = [part.box[3] - part.box[1] for part in (run[-1], below)]
    beside += [lower.box[1] - upper.box[3] for upper, lower in [*pairwise(run[-2:]), *pairwise([below, *following])]]
    return height < _TALLEST_EMPTY_ROW and any(abs(other - height) < 1.5 for other in beside)
