"""Makes a table of rows that nothing marks out but a gap that runs down through them."""

import math
from bisect import bisect
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, groupby

from parsefleet_strike.layout.pieces import Cell, Piece, PieceRow, joined, rows_of
from parsefleet_strike.layout.tables.drawing import Drawing
from parsefleet_strike.layout.tables.lookalikes import is_table
from parsefleet_strike.layout.tables.structure import table_in
from parsefleet_strike.layout.tables.text import (
    BLANK_LINE,
    WIDEST_STEP,
    are_same_gaps,
    bridges,
    gaps_in,
    has_values,
    headings_among,
    is_caption,
    lines_up,
    step,
)

_LOOSER = 1.15  # Times the step between the last two rows.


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
    if table is None or len(table.slots[0]) == 1:
        return first, last, list(map(joined, rows[first:last]))
    cells = dict.fromkeys(cell for row in table.slots for cell in row if cell.pieces)
    lines = (_as_lines(list(row)) for _, row in groupby(cells, lambda cell: cell.rows.start))
    return first, last, list(chain.from_iterable(lines))


def _as_lines(cells: list[Cell]) -> list[Piece]:
    """Returns a row of what is no table as lines, cell by cell. A cell of one line begins the next one."""
    lines: list[Piece] = []
    labels: PieceRow = []
    for cell in cells:
        first, *rest = map(joined, rows_of(cell.pieces))
        labels.append(first)
        if rest or cell is cells[-1]:
            lines += [replace(joined(labels), baseline=first.baseline, has_label=True) if labels[1:] else first, *rest]
            labels = []
    return lines


def _tabular_part(rows: list[PieceRow], first: int, last: int, x: float) -> tuple[int, int]:
    """Returns the table's range: the rows with text right of the gutter, and those that plainly belong with them."""
    with_right = [at for at in range(first, last) if rows[at][-1].end > x]
    captions = [at for at in range(first, last) if is_caption(rows[at])]
    titles = {*captions, *(first + at for at in headings_among(rows[first:last]))}
    cuts = sorted({*titles, *_fresh_starts(rows, with_right, x)})
    parts = [list(part) for _, part in groupby((at for at in with_right if at not in titles), partial(bisect, cuts))]
    part = max(parts, key=len, default=with_right)
    start, end = _without_loose_ends(rows, part, x)
    while start > 1 and _is_title_between(*rows[start - 2 : start + 1]):
        start -= 2
        while start and _are_alike(rows[start - 1], rows[start]):
            start -= 1
    while end + 1 < len(rows) and _is_title_between(*rows[end - 1 : end + 2]):
        end += 2
        while end < len(rows) and _are_alike(rows[end - 1], rows[end]):
            end += 1
    while start and _heads(rows[start - 1], rows[start]):
        start -= 1
    pitch = max(BLANK_LINE, _LOOSER * step(rows[max(end - 2, start)][0], rows[end - 1][0]))
    while end < len(rows) and len(rows[end]) > 2 and _is_next(rows[end - 1], rows[end], min(pitch, WIDEST_STEP)):
        end += 1  # Its first cell spans the gutter.
    while end < last and rows[end][0].text[0].islower() and _is_next(rows[end - 1], rows[end], BLANK_LINE):
        end += 1
    return start, end


def _fresh_starts(rows: list[PieceRow], with_right: list[int], x: float) -> Iterator[int]:
    """Yields the rows under a blank line that have other columns than those above, as an invoice's blocks do."""
    start, end = math.inf, -math.inf  # Of the text so far that is right of the gutter.
    for count, at in enumerate(with_right):
        row = rows[at]
        own_start, own_end = next(piece.start for piece in row if piece.end > x), row[-1].end
        is_elsewhere = count > 1 and row[0].end <= x and (own_end < start or end < own_start)
        if is_elsewhere and not has_values(row) and not _is_next(rows[at - 1], row, BLANK_LINE):
            yield at
            start, end = own_start, own_end
        start, end = min(start, own_start), max(end, own_end)


def _without_loose_ends(rows: list[PieceRow], part: list[int], x: float) -> tuple[int, int]:
    """Returns the range of some rows, less what only happens to stand above or below them, as a centred title does."""
    paired = [at for at in part if rows[at][0].end <= x]
    if len(paired) < 2:
        return part[0], part[-1] + 1
    cells = [piece for at in (*paired[:2], *paired[-2:]) for piece in rows[at] if piece.end > x]

    def is_loose(at: int, towards: int) -> bool:
        is_apart = abs(step(rows[at][0], rows[towards][0])) > BLANK_LINE
        return is_apart and len(rows[at]) == 1 and not any(lines_up(rows[at][0], cell) for cell in cells)

    above = (at + 1 for at in reversed(range(part[0], paired[0])) if is_loose(at, at + 1))
    below = (at for at in range(paired[-1] + 1, part[-1] + 1) if is_loose(at, at - 1))
    return next(above, part[0]), next(below, part[-1] + 1)


def _is_title_between(above: PieceRow, title: PieceRow, below: PieceRow) -> bool:
    """Whether one line runs across the columns between two rows of a table, as a section's title does."""
    is_close = _is_next(above, title, BLANK_LINE) and _is_next(title, below, BLANK_LINE)
    return (
        len(title) == 1 and is_close and not is_caption(title) and len(above) > 2 and _have_same_columns(above, below)
    )


def _are_alike(above: PieceRow, below: PieceRow) -> bool:
    return _is_next(above, below, BLANK_LINE) and _have_same_columns(above, below)


def _have_same_columns(row: PieceRow, other: PieceRow) -> bool:
    return len(row) == len(other) and are_same_gaps(gaps_in(row), gaps_in(other))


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
