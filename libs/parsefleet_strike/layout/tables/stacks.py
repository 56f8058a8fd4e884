"""Links the rules and shaded bands that belong to one table, although they do not touch."""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise

from parsefleet.pdf.geometry import Box
from parsefleet_strike.layout.pieces import PieceRow
from parsefleet_strike.layout.tables.drawing import TOUCH, Baselines, Drawing, distinct, is_full_line, middle_y
from parsefleet_strike.layout.tables.text import (
    WIDEST_STEP,
    Gap,
    abreast,
    are_same_gaps,
    begins_with_note,
    bridges,
    gaps_of,
    headings_among,
    is_caption,
    step,
)

# In points.
_NARROWEST_TABLE = 50
_SAME_SIDE = 2 * TOUCH
_WIDEST_BREAK = 10  # In a rule or a band, between two columns.
_TALLEST_EMPTY_ROW = 45

_MOST_STACKS = 60
_WIDEST_PADDING = 2.1  # In font sizes, above and below together.
_TALLER = 1.4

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
    run, gaps, lowest = [stack[0]], list[Gap](), math.inf
    x0, _, x1, _ = stack[0].box
    for at, (above, below) in enumerate(pairwise(stack)):
        top, bottom = above.box[3], below.box[1]
        height, lines = bottom - top, abreast(text.inside((x0, top, x1, bottom)))
        gaps = max(gaps, gaps_of(abreast(text.inside(above.box))), key=len)
        own = gaps_of(lines)
        if height <= 2 * TOUCH:
            is_linked = True
        elif above.has_upright_rules and below.has_upright_rules and above.levels:
            is_linked = False  # The rules of one table would run on between them.
        elif any(has_rows(part) and (part.has_upright_rules or not lines) for part in (above, below)):
            is_linked = False
        elif own:
            # A first line in larger type may be the table's own title, unless there are rows above it.
            has_ended = begins_with_note(lines, own) or any(row or gaps for row in headings_among(lines))
            is_linked = _has_same_columns(lines, own, gaps) or (
                not has_ended and _are_rows(lines, own, (x0, top, x1, bottom))
            )
        elif _is_in_a_column(lines, gaps) and _is_as_high(height, [*run[-2:], *stack[at + 1 : at + 3]], below):
            is_linked = not (lines and lines[0][0].bold) or _are_labels(lines, gaps, height, lowest)
        else:
            is_linked = bool(lines) and _are_labels(lines, gaps, height, lowest)
        if is_linked:
            run.append(below)
            gaps, lowest = own or gaps, min(lowest, height if lines else lowest)
        else:
            yield run
            run, gaps, lowest = [below], [], math.inf
    yield run


def _are_rows(lines: list[PieceRow], gaps: Sequence[Gap], band: Box) -> bool:
    """Whether the lines between two rules are rows of a table with these gaps, and no caption or prose."""
    x0, top, x1, bottom = band
    size = lines[0][0].size
    room = middle_y(lines[0][0]) - top, (bottom - middle_y(lines[-1][0])) / 2
    if any(map(is_caption, lines)) or max(room) > WIDEST_STEP * size:
        return False
    across = [len(line) == 1 and bridges(line, gaps) and line[0].start < gaps[0][0] for line in lines]
    is_prose = any(
        is_across and len(below) == 1 and (bridges(below, gaps) or is_full_line(line[0], x1 - x0))
        for is_across, (line, below) in zip(across, pairwise(lines), strict=False)
    )
    last_row = max(at for at, line in enumerate(lines) if len(line) > 1)
    steps = (step(above[0], below[0]) for above, below in pairwise(lines[last_row:]))
    ends_early = any(across[last_row:]) or max(steps, default=0) > WIDEST_STEP
    return not (is_prose or ends_early or 2 * sum(across) > len(lines))


def _are_labels(lines: list[PieceRow], gaps: Sequence[Gap], height: float, lowest: float) -> bool:
    """Whether lines with no gaps fill their band as a section's title does, or the labels of rows that are empty.

    `lowest` is the height of the table's lowest band so far. A heading between two tables has more room.
    """
    size = lines[0][0].size
    padding = height - (lines[-1][0].baseline - lines[0][0].baseline) - size
    if any(map(is_caption, lines)) or padding > _WIDEST_PADDING * size:
        return False
    if len(lines) == 1:
        return height < _TALLER * lowest
    return _is_in_a_column(lines, gaps) and all(
        step(above[0], below[0]) < WIDEST_STEP for above, below in pairwise(lines)
    )


def _has_same_columns(lines: list[PieceRow], own: Sequence[Gap], gaps: Sequence[Gap]) -> bool:
    """Whether lines have the columns of the band before. Then any room around them is padding, or a picture's."""
    return are_same_gaps(own, gaps) and _is_in_a_column(lines, own)


def _is_in_a_column(lines: list[PieceRow], gaps: Sequence[Gap]) -> bool:
    return bool(gaps) and not any(bridges(line, gaps) or is_caption(line) for line in lines)


def _is_as_high(height: float, near: Stack, below: Drawing) -> bool:
    """Whether a band with little or no text is a row to be filled in: as high as another band that is near."""
    others = [part.box[3] - part.box[1] for part in near]
    others += [lower.box[1] - upper.box[3] for upper, lower in pairwise(near) if lower is not below]
    return height < _TALLEST_EMPTY_ROW and any(abs(other - height) < 1.5 for other in others)
