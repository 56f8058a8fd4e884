"""Makes a table of rows that have no rules, from how they line up."""

import re
from bisect import bisect_right
from collections import Counter
from itertools import accumulate, combinations, pairwise

from parsefleet_strike.layout.pieces import Piece, PieceRow, joined

# In font sizes.
_NARROWEST_GAP = 0.5
_OVERLAPPING = 0.8
_BLANK_LINE = 2.2

_FEWEST_FULL_ROWS = 4

_OFF_CENTRE = 1.5  # In font sizes.
_YEAR = re.compile(r"(?<![\d.])(?:19|20)\d\d(?!\d)")


def table_along(rows: list[PieceRow], first: int, last: int, x: float) -> tuple[int, int, list[Piece]]:
    """Returns the range of the rows that make a table around a gutter at `x`, and the pieces that replace them."""
    first, last = _tabular_part(rows, first, last, x)
    return first, last, _table_of(rows[first:last])


def _tabular_part(rows: list[PieceRow], first: int, last: int, x: float) -> tuple[int, int]:
    """Returns the table's range: from the first row with text right of the gutter to the end of the last such row."""
    with_right = [at for at in range(first, last) if rows[at][-1].end > x]
    start, end = with_right[0], with_right[-1] + 1
    while end < len(rows) and len(rows[end]) > 2 and not _is_blank_between(rows[end - 1], rows[end]):
        end += 1  # Its first cell spans the gutter.
    while end < last and rows[end][0].text[0].islower() and not _is_blank_between(rows[end - 1], rows[end]):
        end += 1
    return start, end


def _is_blank_between(above: PieceRow, below: PieceRow) -> bool:
    return below[0].baseline - above[0].baseline > _BLANK_LINE * min(above[0].size, below[0].size)


def _table_of(rows: list[PieceRow]) -> list[Piece]:
    """Returns one piece for the table that these rows make, or their lines if it has only one row or column."""
    edges = max(_column_edges(rows), _edges_of_full_rows(rows), key=len)
    columns = [[_column_of(piece, edges) for piece in row] for row in rows]
    goes_on = _by_drawing_order(rows) or _by_spacing(rows, columns)
    spanned = _spanning_headings(rows[0], rows[1]) if len(rows) > 2 else {}
    if spanned:
        headings = zip(rows[0], columns[0], strict=True)
        columns[0] = [columns[1][spanned[heading]] if heading in spanned else column for heading, column in headings]
        goes_on[0] = False
    cells: list[list[list[Piece]]] = []
    for row, places, continues in zip(rows, columns, [False, *goes_on], strict=True):
        if not continues:
            cells.append([[] for _ in range(len(edges) + 1)])
        for column, piece in zip(places, row, strict=True):
            cells[-1][column].append(piece)
    if not edges or len(cells) < 2:
        return list(map(joined, rows))
    for column in range(min(columns[0]) if spanned else 0):  # The headings to their left span both rows.
        cells[0][column], cells[1][column] = cells[1][column], []
    start, end = min(row[0].start for row in rows), max(row[-1].end for row in rows)
    return [Piece([], "", start, end, rows[0][0].baseline, rows[0][0].size, False, cells=cells)]


def _column_of(piece: Piece, edges: list[float]) -> int:
    return bisect_right(edges, piece.start + min(piece.end - piece.start, piece.size) / 2)


def _by_drawing_order(rows: list[PieceRow]) -> list[bool] | None:
    """Returns whether each line after the first continues the row above, or None if the order does not show.

    A word processor finishes a cell before it begins the next.
    """
    latest = list(accumulate((max(piece.drawn_at for piece in row) for row in rows), max))
    earliest = list(accumulate((min(piece.drawn_at for piece in row) for row in reversed(rows)), min))[::-1]
    woven = [above > below for above, below in zip(latest, earliest[1:], strict=False)]
    if not any(woven) or sum(woven) > len(woven) - max(len(woven) / 12, 1):  # It was drawn by lines, or by columns.
        return None
    last_cells = (
        len(row) == 1 and row[0].start > above[-1].start - 3 * row[0].size and row[0].start > rows[0][0].end
        for above, row in pairwise(rows)
    )
    return list(map(any, zip(woven, last_cells, map(_overlap, rows, rows[1:]), strict=True)))


def _by_spacing(rows: list[PieceRow], columns: list[list[int]]) -> list[bool]:
    """Returns whether each line after the first continues the row above, by its spacing and its words."""
    steps = [(below[0].baseline - above[0].baseline) / below[0].size for above, below in pairwise(rows)]
    tight = 1.15 * min((step for step in steps if step > _OVERLAPPING), default=0)
    is_spaced = tight < 1.65 and sum(step > tight for step in steps) > max(len(steps) / 5, 1)
    goes_on = []
    widest = max(map(len, rows))
    for (above, row), places, step in zip(pairwise(rows), columns[1:], steps, strict=True):
        has_figures = any(not any(map(str.isalpha, piece.text)) for piece in row)
        is_rest = ((is_spaced or places[0] > 0) and not has_figures) or all(piece.text[0].islower() for piece in row)
        is_wrapped = any(piece.text[0].islower() for piece in row) and any(len(piece.text) > 15 for piece in above)
        is_whole = len(row) == widest and not is_wrapped
        goes_on.append(step < _OVERLAPPING or (step <= min(tight, 1.65) and is_rest and not is_whole))
    return goes_on


def _overlap(above: PieceRow, row: PieceRow) -> bool:
    """Whether two lines are too close to be separate rows.

    Cells that are centred on their row's height stand between the lines of a taller cell.
    """
    return len(above) == 1 and any(piece.baseline - above[0].baseline < _OVERLAPPING * piece.size for piece in row)


def _edges_of_full_rows(rows: list[PieceRow]) -> list[float]:
    """Returns the columns' edges if most rows agree on them, however many titles of groups run across."""
    width, count = Counter(map(len, rows)).most_common(1)[0]
    if count < max(_FEWEST_FULL_ROWS, len(rows) / 2):
        return []
    edges = _column_edges([row for row in rows if len(row) == width])
    return edges if len(edges) == width - 1 else []


def _column_edges(rows: list[PieceRow]) -> list[float]:
    """Returns the middles of the gaps in which few rows have text. A heading may span columns."""
    events = sorted(event for row in rows for piece in row for event in ((piece.start, 1), (piece.end, -1)))
    allowed, size = len(rows) // 6, rows[0][0].size
    edges, depth, clear_from = [], 0, None
    for x, change in events:
        depth += change
        if change < 0 and depth in (allowed, 0):
            clear_from = x
        elif change > 0 and clear_from is not None and depth in (allowed + 1, 1):
            if x - clear_from >= _NARROWEST_GAP * size:
                edges.append((x + clear_from) / 2)
            clear_from = None
    return edges


def _spanning_headings(headings: PieceRow, below: PieceRow) -> dict[Piece, int]:
    """Returns, for each heading that spans columns, the index in `below` of the first heading under it.

    The first line of a wrapped heading is centred over its neighbours too. So those under it must also be of a kind:
    dates, or the same as under another heading.
    """
    runs = {heading: run for heading in headings if (run := _centred_under(heading, headings, below))}
    texts = [[piece.text for piece in run] for run in runs.values()]
    return {
        heading: below.index(run[0])
        for (heading, run), run_texts in zip(runs.items(), texts, strict=True)
        if texts.count(run_texts) > 1 or (len(headings) < len(below) and all(map(_YEAR.search, run_texts)))
    }


def _centred_under(heading: Piece, headings: PieceRow, below: PieceRow) -> PieceRow:
    """Returns the longest run of two or more pieces over which the heading is centred."""
    nearest = [
        piece for piece in below if min(headings, key=lambda other: abs(_centre(other) - _centre(piece))) is heading
    ]
    runs = (
        nearest[first : last + 1]
        for first, last in combinations(range(len(nearest)), 2)
        if abs((nearest[first].start + nearest[last].end) / 2 - _centre(heading)) < _OFF_CENTRE * heading.size
    )
    return max(runs, key=len, default=[])


def _centre(piece: Piece) -> float:
    return (piece.start + piece.end) / 2
