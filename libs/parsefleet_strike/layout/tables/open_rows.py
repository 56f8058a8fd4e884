"""Finds the rows above a table's first rule and below its last, where no line encloses them."""

import math
from collections.abc import Sequence
from itertools import takewhile

from parsefleet.pdf.geometry import Box
from parsefleet_strike.layout.pieces import Piece, PieceRow, rows_of
from parsefleet_strike.layout.tables.drawing import TOUCH, Baselines, middle_y
from parsefleet_strike.layout.tables.stacks import Stack, box_of
from parsefleet_strike.layout.tables.text import (
    BLANK_LINE,
    WIDEST_LEADING,
    WIDEST_STEP,
    Gap,
    abreast,
    begins_with_note,
    bridges,
    gaps_in,
    gaps_of,
    has_values,
    headings_among,
    is_caption,
    step,
)

_TALLEST_HEADER = 80  # In points.
_NEAREST_OUTSIDE = 1.7  # In font sizes, from a rule to the middle of a row that is beyond it.
_WIDEST_ROW_STEP = 5  # In font sizes, to a line that has all the columns.
_LOOSER = 1.4  # Times the widest step so far.
_MOST_HEADER_LINES = 4
_MOST_LONE_LINES = {True: 2, False: 8}  # Between two lines with several cells: in a header, and in a body.


def extended(run: Stack, text: Baselines) -> Box | None:
    """Returns the box of some drawings with the rows that no rule encloses, or None if nothing there is in columns."""
    x0, y0, x1, y1 = box_of(run)
    inside = abreast(text.inside((x0, y0, x1, y1)))
    if len(run) == 1 and len(run[0].levels) <= 2 and len(run[0].uprights) == 2 and len(inside) > _MOST_HEADER_LINES:
        return None  # A frame, which says nothing of what it holds.
    gaps = gaps_of(inside)
    before = _beside(text.between(y0 - _TALLEST_HEADER, y0), x0, x1)[::-1]
    above = _rows_beyond(before, y0, gaps, (x0, x1), is_header=True)
    if not gaps and (len(run[0].uprights) > 2 or len(run[0].levels) > 3):
        return x0, y0, x1, y1
    if not gaps and not any(len(line) > 2 or line[0].bold for line in above):
        return None  # A running head over a rule is in two parts too.
    gaps = gaps or gaps_of(above)
    after = _beside(text.between(y1, math.inf), x0, x1)
    below = [] if begins_with_note(after, gaps) else _rows_beyond(after, y1, gaps, (x0, x1), is_header=False)
    if len(run) > 2 and not run[-1].uprights and len(rows_of(text.inside((x0, run[-2].box[3], x1, y1)))) > 1:
        # Only rows of figures, such as totals, follow the rule that ends a table's body.
        below = list(takewhile(lambda line: len(line) >= len(gaps) and has_values(line[1:]), below))
    top = min((piece.baseline - piece.size for line in above for piece in line), default=y0)
    bottom = max((piece.baseline + 0.3 * piece.size for line in below for piece in line), default=y1)
    return x0, min(top, y0), x1, max(bottom, y1)


def _beside(pieces: list[Piece], x0: float, x1: float) -> list[PieceRow]:
    """Returns the lines of the pieces that are at least partly between two sides."""
    return abreast(piece for piece in pieces if piece.start < x1 and x0 < piece.end)


def _rows_beyond(
    lines: list[PieceRow], edge: float, gaps: Sequence[Gap], sides: tuple[float, float], *, is_header: bool
) -> list[PieceRow]:
    """Returns those of the lines, going away from a table's last rule, that are still rows of it."""
    kept, widest = 0, 0.0
    for at, line in enumerate(lines):
        first, is_across = line[0], bridges(line, gaps)
        is_whole = len(line) == len(gaps) + 1 > 1 and not is_across
        if at == 0:
            distance = abs(middle_y(first) - edge) / first.size
            limit = WIDEST_STEP if is_whole and len(line) > 2 else _NEAREST_OUTSIDE
        else:
            distance, limit = _distance(lines[at - 1], line), _widest_step(is_whole, widest if kept > 2 else None)
            widest = max(widest, distance)
        juts_out = first.start < sides[0] - TOUCH or line[-1].end > sides[1] + first.size
        is_heading = not is_header and 0 in headings_among(lines[at : at + 2])
        if distance > limit or juts_out or is_heading or is_caption(line):
            break
        is_indented = bool(gaps) and first.start > gaps[0][0]
        if len(line) > 1 and not is_across:
            gaps = _narrowed(gaps, gaps_in(line)) or gaps_in(line)
        is_row = len(line) > 2 or (len(line) == 2 and (not is_across or (is_header and line[1].text[0].isupper())))
        is_tight = distance <= WIDEST_LEADING
        is_heading = is_header and is_indented and (is_tight or (first.bold and lines[0][0].bold))
        is_rest_of_a_cell = is_tight and not is_across and (is_indented or _is_cell_before(first, lines[at - 1]))
        may_be_title = not is_header and at == kept and sum(map(len, lines[at + 1 : at + 2])) > 1
        if is_row or (kept == at > 0 and (is_heading or is_rest_of_a_cell)):
            kept = at + 1
        elif at > kept + _MOST_LONE_LINES[is_header] or (is_across and not is_indented and not may_be_title):
            break
    return lines[:kept]


def _widest_step(is_whole: bool, widest: float | None) -> float:
    """Returns how far off the next line may be: further if it has all the columns, but in step with the rows so far."""
    limit = _WIDEST_ROW_STEP if is_whole else WIDEST_STEP
    if widest is None or (is_whole and widest <= WIDEST_LEADING):  # Those were the lines of one row.
        return limit
    return min(limit, max(_LOOSER * widest, BLANK_LINE))


def _distance(line: PieceRow, other: PieceRow) -> float:
    """Returns the least step between two lines, whose pieces may be staggered."""
    return min(abs(step(piece, following)) for piece in line for following in other)


def _narrowed(gaps: Sequence[Gap], others: Sequence[Gap]) -> list[Gap]:
    """Returns gaps as narrow as another row has them. Short headings leave much wider ones than long cells do."""
    common = ([(max(x0, start), min(x1, end)) for start, end in others if start < x1 and x0 < end] for x0, x1 in gaps)
    return [gap for old, new in zip(gaps, common, strict=True) for gap in new or [old]]


def _is_cell_before(piece: Piece, line: PieceRow) -> bool:
    """Whether a piece is more of the first cell of the line next to it."""
    return piece.text[0].islower() or abs(piece.drawn_at - line[0].drawn_at) == 1 < len(line)
