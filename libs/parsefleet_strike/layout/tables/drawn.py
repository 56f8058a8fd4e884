"""Finds the tables that rules or shading mark out, wholly or in part."""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise

from parsefleet.pdf.geometry import Box
from parsefleet_strike.layout.pieces import Piece, PieceRow, rows_of
from parsefleet_strike.layout.tables.drawing import (
    TOUCH,
    Baselines,
    Drawing,
    connected,
    distinct,
    drawing_of,
    middle_y,
)
from parsefleet_strike.layout.tables.lookalikes import is_table
from parsefleet_strike.layout.tables.structure import Table, table_in
from parsefleet_strike.layout.tables.text import (
    BLANK_LINE,
    WIDEST_LEADING,
    Gap,
    bridges,
    gaps_in,
    has_values,
    is_caption,
    step,
)
from parsefleet_strike.page import Shade

# In points.
_NARROWEST_TABLE = 50
_SAME_SIDE = 2 * TOUCH
_TALLEST_EMPTY_ROW = 45
_TALLEST_HEADER = 80

_MOST_STACKS = 60
_MOST_HEADER_LINES = 4
_MOST_LONE_LINES = {True: 2, False: 8}  # Between two lines with several cells: in a header, and in a body.

# In font sizes.
_NEAREST_OUTSIDE = 1.7  # From a rule to the middle of a row that is beyond it.
_WIDEST_STEP = 3.2
_TITLE_PADDING = 1.6

Stack = list[Drawing]
"""Drawings of the same width, from the top down, such as a table's level rules or its shaded rows."""


def with_tables(pieces: list[Piece], rules: Sequence[Box], shades: Sequence[Shade]) -> list[Piece]:
    """Puts one piece in place of all those within each table."""
    if not (rules or shades):
        return pieces
    text = Baselines(pieces)
    drawing = drawing_of(rules, shades, text)
    tables: list[Table] = []
    # Wide tables come first, and take the text of those nested in them.
    for stack in _stacks(connected(drawing)):
        for run in list(_runs(stack, text)):
            if found := _table_of(run, drawing, text, tables):
                tables.append(found)
                taken = set(text.inside(found.box))
                pieces = [piece for piece in pieces if piece not in taken]
                text = Baselines(pieces)
    return [*pieces, *(table.as_piece() for table in tables)]


def _stacks(parts: Sequence[Drawing]) -> list[Stack]:
    """Groups drawings by their sides, the widest first."""
    stacks: list[Stack] = []
    for part in parts:
        x0, _, x1, _ = part.box
        if x1 - x0 >= _NARROWEST_TABLE:
            same = (stack for stack in stacks if max(abs(stack[0].box[0] - x0), abs(stack[0].box[2] - x1)) < _SAME_SIDE)
            if stack := next(same, None):
                stack.append(part)
            else:
                stacks.append([part])
    return sorted(stacks, key=lambda stack: stack[0].box[0] - stack[0].box[2])[:_MOST_STACKS]


def _box_of(run: Stack) -> Box:
    return (
        min(part.box[0] for part in run),
        run[0].box[1],
        max(part.box[2] for part in run),
        max(part.box[3] for part in run),
    )


def _has_rows(part: Drawing) -> bool:
    """Whether a drawing is a whole grid, to which nothing outside it belongs."""
    x0, y0, x1, y1 = part.box
    sides = all(part.upright_at(x, y) for x in (x0, x1) for y in (y0 + TOUCH, (y0 + y1) / 2, y1 - TOUCH))
    return sides and len(distinct(rule.at for rule in part.levels)) > 3


def _runs(stack: Stack, text: Baselines) -> Iterator[Stack]:
    """Cuts a stack wherever what stands between two of its drawings is no part of a table."""
    run, gaps = [stack[0]], list[Gap]()
    x0, _, x1, _ = stack[0].box
    for above, below in pairwise(stack):
        top, bottom = above.box[3], below.box[1]
        lines = rows_of(text.inside((x0, top, x1, bottom)))
        if bottom - top > 2 * TOUCH and not _has_rows(above):
            gaps = max(gaps, _gaps_of(rows_of(text.inside(above.box))), key=len)
        own = _gaps_of(lines)
        if bottom - top <= 2 * TOUCH:
            is_linked = True
        elif _has_rows(above) or _has_rows(below):
            is_linked = bool(own) and len(lines) <= 3 and _are_rows(lines, own, top, bottom)
        elif lines:
            is_regular = not own and _is_in_a_column(lines, gaps) and _is_as_high(bottom - top, run, below, stack)
            is_linked = is_regular or _are_rows(lines, own or gaps, top, bottom)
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
    if any(map(is_caption, lines)) or middle_y(lines[0][0]) - top > _WIDEST_STEP * size:
        return False
    if all(len(line) == 1 for line in lines):
        is_snug = bottom - top < (WIDEST_LEADING * len(lines) + _TITLE_PADDING) * size
        return is_snug and (len(lines) == 1 or _is_in_a_column(lines, gaps))
    across = [len(line) == 1 and bridges(line, gaps) and line[0].start < gaps[0][0] for line in lines]
    is_prose = any(map(all, pairwise(across))) or 2 * sum(across) > len(lines)
    last_row = max(at for at, line in enumerate(lines) if len(line) > 1)
    if any(across[last_row:]) or any(
        step(above[0], below[0]) > _WIDEST_STEP for above, below in pairwise(lines[last_row:])
    ):
        return False  # The table ended before the rule.
    return not is_prose and bottom - middle_y(lines[-1][0]) < 2 * _WIDEST_STEP * size


def _is_in_a_column(lines: list[PieceRow], gaps: Sequence[Gap]) -> bool:
    return bool(gaps) and not any(bridges(line, gaps) or is_caption(line) for line in lines)


def _is_as_high(height: float, run: Stack, below: Drawing, stack: Stack) -> bool:
    """Whether a band with little or no text is a row to be filled in: as high as the band before it or after it."""
    following = stack[stack.index(below) + 1 :][:1]
    beside = [part.box[3] - part.box[1] for part in (run[-1], below)]
    beside += [lower.box[1] - upper.box[3] for upper, lower in [*pairwise(run[-2:]), *pairwise([below, *following])]]
    return height < _TALLEST_EMPTY_ROW and any(abs(other - height) < 1.5 for other in beside)


def _table_of(run: Stack, drawing: Drawing, text: Baselines, found: Sequence[Table]) -> Table | None:
    """Returns the table that some drawings mark out, with the rows above and below them that belong to it."""
    is_whole = any(map(_has_rows, run)) or (len(run) == 1 and _is_boxed(run[0]))
    box = _box_of(run) if is_whole else _extended(run, text)
    if box is None or any(_overlap(box, table.box) for table in found):
        return None
    box = _without_captions(box, drawing.within(box), text)
    pieces, drawing = text.inside(box), drawing.within(box)
    table = table_in(box, pieces, drawing) if pieces else None
    if table is None or not is_table(table, drawing):
        return None
    return table if table.is_grid or not _is_part_of_wider_rows(pieces, box, text) else None


def _is_boxed(part: Drawing) -> bool:
    """Whether rules box in a header and a body."""
    x0, _, x1, _ = part.box
    drawn = [rule.at for rule in part.uprights if not rule.is_shade]
    has_sides = len(drawn) > 2 and drawn[0] < x0 + TOUCH and x1 - TOUCH < drawn[-1]
    return has_sides and len(distinct(rule.at for rule in part.levels)) > 2


def _without_captions(box: Box, drawing: Drawing, text: Baselines) -> Box:
    """Leaves out a caption or a source that is ruled in with its table."""
    x0, y0, x1, y1 = box
    ys = distinct([y0, *(rule.at for rule in drawing.levels), y1])
    if len(ys) > 2:
        first, last = (rows_of(text.inside((x0, top, x1, bottom))) for top, bottom in (ys[:2], ys[-2:]))
        y0 = ys[1] if first and is_caption(first[0]) and max(map(len, first)) == 1 else y0
        y1 = ys[-2] if last and is_caption(last[0]) and max(map(len, last)) == 1 else y1
    return x0, y0, x1, y1


def _extended(run: Stack, text: Baselines) -> Box | None:
    """Returns the box of some drawings with the rows that no rule encloses, or None if nothing there is in columns."""
    x0, y0, x1, y1 = _box_of(run)
    inside = rows_of(text.inside((x0, y0, x1, y1)))
    if len(run) == 1 and len(run[0].levels) <= 2 and len(run[0].uprights) == 2 and len(inside) > _MOST_HEADER_LINES:
        return None  # A frame, which says nothing of what it holds.
    gaps = _gaps_of(inside)
    before = _beside(text.between(y0 - _TALLEST_HEADER, y0), x0, x1)[::-1]
    above = _rows_beyond(before, y0, gaps, (x0, x1), is_header=True)
    if not gaps and (len(run[0].uprights) > 2 or len(run[0].levels) > 3):
        return x0, y0, x1, y1
    if not gaps and not any(len(line) > 2 or line[0].bold for line in above):
        return None  # A running head over a rule is in two parts too.
    gaps = gaps or _gaps_of(above)
    after = _beside(text.between(y1, math.inf), x0, x1)
    below = _rows_beyond(after, y1, gaps, (x0, x1), is_header=False)
    if len(run) > 2 and not run[-1].uprights and len(rows_of(text.inside((x0, run[-2].box[3], x1, y1)))) > 2:
        # Only a row of totals follows the rule that ends a table's body.
        below = [line for line in below[:1] if len(line) >= len(gaps) and has_values(line[1:])]
    top = min((piece.baseline - piece.size for line in above for piece in line), default=y0)
    bottom = max((piece.baseline + 0.3 * piece.size for line in below for piece in line), default=y1)
    return x0, min(top, y0), x1, max(bottom, y1)


def _gaps_of(lines: list[PieceRow]) -> list[Gap]:
    """Returns the gaps of the line that has most."""
    return max(map(gaps_in, lines), key=len, default=[])


def _beside(pieces: list[Piece], x0: float, x1: float) -> list[PieceRow]:
    """Returns the lines of the pieces that are at least partly between two sides."""
    return rows_of(piece for piece in pieces if piece.start < x1 and x0 < piece.end)


def _rows_beyond(
    lines: list[PieceRow], edge: float, gaps: Sequence[Gap], sides: tuple[float, float], *, is_header: bool
) -> list[PieceRow]:
    """Returns those of the lines, going away from a table's last rule, that are still rows of it."""
    kept, widest = 0, 0.0
    for at, line in enumerate(lines):
        first = line[0]
        if at:
            distance = abs(step(lines[at - 1][0], first))
            is_near = distance <= (_WIDEST_STEP if kept < 3 else min(_WIDEST_STEP, max(1.4 * widest, BLANK_LINE)))
            widest = max(widest, distance)
        else:
            distance = abs(middle_y(first) - edge) / first.size
            is_whole = len(line) == len(gaps) + 1 > 2 and not bridges(line, gaps)
            is_near = distance <= (_WIDEST_STEP if is_whole else _NEAREST_OUTSIDE)
        if not is_near or is_caption(line) or first.start < sides[0] - TOUCH or line[-1].end > sides[1] + first.size:
            break
        gaps = gaps or gaps_in(line)
        is_across = bridges(line, gaps)
        is_indented = bool(gaps) and first.start > gaps[0][0]
        if len(line) > 1 and not is_across:
            gaps = _narrowed(gaps, gaps_in(line))
        if len(line) > 2 or (len(line) == 2 and (not is_across or (is_header and line[1].text[0].isupper()))):
            kept = at + 1
        elif kept == at > 0 and distance <= WIDEST_LEADING and is_indented and (is_header or not is_across):
            kept = at + 1  # A further line of a cell.
        elif (
            is_header and kept == at > 0 and is_indented and first.bold and lines[0][0].bold and distance <= BLANK_LINE
        ):
            kept = at + 1  # A heading over others.
        elif kept == at > 0 and distance <= WIDEST_LEADING and not is_across and _is_cell_before(first, lines[at - 1]):
            kept = at + 1
        elif (is_across and not is_indented and (is_header or at > kept)) or at > kept + _MOST_LONE_LINES[is_header]:
            break
    return lines[:kept]


def _narrowed(gaps: Sequence[Gap], others: Sequence[Gap]) -> list[Gap]:
    """Returns gaps as narrow as another row has them. Short headings leave much wider ones than long cells do."""
    common = ([(max(x0, start), min(x1, end)) for start, end in others if start < x1 and x0 < end] for x0, x1 in gaps)
    return [gap for old, new in zip(gaps, common, strict=True) for gap in new or [old]]


def _is_cell_before(piece: Piece, line: PieceRow) -> bool:
    """Whether a piece is more of the first cell of the line next to it."""
    return piece.text[0].islower() or abs(piece.drawn_at - line[0].drawn_at) == 1 < len(line)


def _is_part_of_wider_rows(pieces: list[Piece], box: Box, text: Baselines) -> bool:
    """Whether most rows begin or go on outside the box, as where only a table's figures are ruled."""
    inside = set(pieces)
    outside = {
        piece.drawn_at: piece for piece in text.between(box[1], box[3]) if piece not in inside and piece.drawn_at
    }
    lines = rows_of(pieces) if outside else []
    wider = sum(
        any(
            abs(step(piece, outside[at])) < 0.3
            for piece in line
            for at in (piece.drawn_at - 1, piece.drawn_at + 1)
            if at in outside
        )
        for line in lines
    )
    return wider > len(lines) / 2


def _overlap(box: Box, other: Box) -> bool:
    return min(box[2], other[2]) - max(box[0], other[0]) > TOUCH < min(box[3], other[3]) - max(box[1], other[1])
