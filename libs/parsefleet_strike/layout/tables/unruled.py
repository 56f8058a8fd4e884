"""Makes a table of rows that nothing marks out but a gap that runs down through them."""

from bisect import bisect
from dataclasses import replace
from functools import partial
from itertools import groupby, pairwise

from parsefleet_strike.layout.pieces import Piece, PieceRow, joined, rows_of
from parsefleet_strike.layout.tables.drawing import Drawing
from parsefleet_strike.layout.tables.lookalikes import is_table
from parsefleet_strike.layout.tables.structure import table_in
from parsefleet_strike.layout.tables.text import BLANK_LINE, bridges, gaps_in, is_caption, step

_FEWEST_DRAWN_ROWS = 3


def table_along(rows: list[PieceRow], first: int, last: int, x: float) -> tuple[int, int, list[Piece]]:
    """Returns the range of the rows that make a table around a gutter at `x`, and the pieces that replace them.

    Those are the rows' own lines, if they are no table after all. A row in two parts then begins a paragraph.
    """
    first, last = _tabular_part(rows, first, last, x)
    pieces = [piece for row in rows[first:last] for piece in row]
    top, bottom = rows[first][0], rows[last - 1][0]
    x0, x1 = min(piece.start for piece in pieces), max(piece.end for piece in pieces)
    table = table_in((x0, top.baseline - top.size, x1, bottom.baseline + bottom.size), pieces, Drawing())
    if table and is_table(table, Drawing()):
        return first, last, [table.as_piece()]
    slots = table.slots if table else []
    if any(sum(len(cell.pieces) > 1 for cell in set(row)) > 1 for row in slots):  # Blocks are not read across.
        cells = dict.fromkeys(cell for row in slots for cell in row)
        return first, last, [joined(line) for cell in cells for line in rows_of(cell.pieces)]
    return first, last, [replace(joined(row), has_label=True) if len(row) > 1 else row[0] for row in rows[first:last]]


def is_drawn_by_rows(left: list[Piece], right: list[Piece]) -> bool:
    """Whether two sides were drawn as a table's wrapped cells are: each row whole, and under the one before."""
    on_left = set(left)
    drawn = sorted(left + right, key=lambda piece: piece.drawn_at)
    runs = [[piece.baseline for piece in run] for _, run in groupby(drawn, key=on_left.__contains__)]
    if len(runs) < 2 * _FEWEST_DRAWN_ROWS or drawn[0] not in on_left:
        return False
    rows = list(zip(runs[::2], runs[1::2], strict=False))
    are_level = sum(min(first) < max(second) + 2 and min(second) < max(first) + 2 for first, second in rows)
    are_stacked = all(max(above[1]) < min(below[1]) for above, below in pairwise(rows))
    wrapped = sum(max(first + second) - min(first + second) > drawn[0].size for first, second in rows)
    return are_stacked and are_level == len(rows) and wrapped >= len(rows) / 3


def _tabular_part(rows: list[PieceRow], first: int, last: int, x: float) -> tuple[int, int]:
    """Returns the table's range: the rows with text right of the gutter, and those that plainly belong with them."""
    with_right = [at for at in range(first, last) if rows[at][-1].end > x]
    captions = [at for at in range(first, last) if is_caption(rows[at])]
    parts = [
        list(part) for _, part in groupby((at for at in with_right if at not in captions), partial(bisect, captions))
    ]
    part = max(parts, key=len, default=with_right)  # A caption parts two tables.
    start, end = part[0], part[-1] + 1
    while start and _heads(rows[start - 1], rows[start]):
        start -= 1
    while end < len(rows) and len(rows[end]) > 2 and _is_next(rows[end - 1], rows[end], BLANK_LINE):
        end += 1  # Its first cell spans the gutter.
    while end < last and rows[end][0].text[0].islower() and _is_next(rows[end - 1], rows[end], BLANK_LINE):
        end += 1
    return start, end


def _heads(row: PieceRow, below: PieceRow) -> bool:
    """Whether a row that crosses the gutter is of the header: it has cells of its own, or spans the later columns."""
    if len(below) < 2 or is_caption(row) or not _is_next(row, below, BLANK_LINE):
        return False
    if len(row) > 1:
        return len(below) > 2 or not bridges(row, gaps_in(below))
    middle = (row[0].start + row[0].end) / 2
    return (
        any(abs((piece.start + below[-1].end) / 2 - middle) < row[0].size for piece in below[1:2])
        and row[0].start > below[0].end
    )


def _is_next(above: PieceRow, below: PieceRow, widest: float) -> bool:
    return step(above[0], below[0]) <= widest and not (above[0].cells or below[0].cells)
