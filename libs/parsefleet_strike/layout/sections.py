"""Finds where a page's sections begin, from the order of drawing, although a gutter runs on through them."""

from itertools import accumulate

from parsefleet_strike.layout.pieces import PieceRow, lines_in
from parsefleet_strike.layout.tables.text import BLANK_LINE, headings_among


def section_starts(rows: list[PieceRow]) -> list[int]:
    """Returns the rows that begin sections: headings, tables with nothing beside them, and what follows those.

    Each may be too narrow to close a gutter. Within real columns they begin none, since one column is drawn first.
    """
    breaks = set(breaks_in_drawing(rows))
    starts = {at for at in headings_among(rows) if at in breaks and is_blank_between(rows[at - 1], rows[at])}
    edges = {0, *breaks, len(rows)}
    for at, row in enumerate(rows):
        if row[0].cells and {at, at + 1} <= edges:
            bottom = max(line.baseline for line in lines_in(row[0]))
            if all(below[0].baseline > bottom for below in rows[at + 1 : at + 2]):
                starts |= {at, at + 1} & breaks
    return sorted(starts)


def breaks_in_drawing(rows: list[PieceRow]) -> list[int]:
    """Returns the rows at which all above was drawn before all below. A scan has none."""
    orders = [[line.drawn_at for piece in row for line in lines_in(piece)] for row in rows]
    latest = list(accumulate(map(max, orders), max))
    earliest = list(accumulate(map(min, reversed(orders)), min))[::-1]
    return [at for at in range(1, len(rows)) if latest[at - 1] < earliest[at]]


def is_blank_between(above: PieceRow, below: PieceRow) -> bool:
    return below[0].baseline - above[0].baseline > BLANK_LINE * min(above[0].size, below[0].size)
