"""Makes a table of the text in a box, from all that is drawn there and from how the text lines up."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from parsefleet.pdf.geometry import Box
from parsefleet_strike.layout.pieces import CURRENCIES, Piece, PieceRow, joined, rows_of
from parsefleet_strike.layout.tables.columns import Columns
from parsefleet_strike.layout.tables.drawing import TOUCH, Drawing, Rule, distinct, middle_x
from parsefleet_strike.layout.tables.headings import widen_headings
from parsefleet_strike.layout.tables.merging import Lattice, Slots
from parsefleet_strike.layout.tables.rows import row_edges
from parsefleet_strike.layout.tables.text import OVERLAPPING, WIDEST_LEADING, cut, lines_of, step, wide_spaces

_MOST_SLOTS = 20_000
_GRID_COVER = 0.6  # Of the table's height, by the upright lines at an edge.


class Table(NamedTuple):
    """A table that is found, but not yet told from what only looks like one."""

    slots: Slots
    box: Box
    is_grid: bool
    """Its cells are boxed in."""

    def as_piece(self) -> Piece:
        size = next(piece.size for row in self.slots for cell in row for piece in cell.pieces)
        return Piece([], "", self.box[0], self.box[2], self.box[1] + size, size, False, cells=self.slots)


def table_in(box: Box, pieces: Sequence[Piece], drawing: Drawing) -> Table | None:
    """Returns the rows and cells that pieces make in a box, or None if they are beyond all bounds."""
    x0, y0, x1, y1 = box
    pieces = [part for piece in pieces for part in _with_sign_parted(piece)]
    drawing = _without_edges_in_amounts(_cell_edges(drawing, box), pieces)
    ruled_xs = _inner(drawing.uprights, x0, x1)
    ruled_ys = _inner(drawing.levels, y0, y1)
    if (len(ruled_xs) + 1) * (len(ruled_ys) + 1) > _MOST_SLOTS:
        return None
    columns = Columns(_lines(pieces, ruled_xs), ruled_xs, drawing)
    covered = sum(_cover(drawing, x, [y0, *ruled_ys, y1]) > _GRID_COVER for x in ruled_xs)
    is_grid = 2 * covered >= len(columns.edges) > 0 or (
        len(ruled_xs) == len(columns.edges) and min(_cover(drawing, x, [y0, *ruled_ys, y1]) for x in (x0, x1)) > 0.9
    )
    widen_headings(columns, drawing)
    unruled_ys = row_edges(columns, ruled_ys, is_grid)
    ys = sorted([y0, *ruled_ys, *unruled_ys, y1])
    is_grid = is_grid and len(unruled_ys) <= len(ruled_ys)
    return Table(Lattice(columns, [x0, *columns.edges, x1], ys, drawing, is_grid).cells(), box, is_grid)


def _inner(rules: Sequence[Rule], low: float, high: float) -> list[float]:
    return distinct(rule.at for rule in rules if low + 2 * TOUCH < rule.at < high - 2 * TOUCH)


def _cover(drawing: Drawing, x: float, ys: Sequence[float]) -> float:
    """Returns the share of a table's height along which an upright line is drawn."""
    drawn = (y1 - y0 for y0, y1 in pairwise(ys) if drawing.upright_at(x, (y0 + y1) / 2))
    return sum(drawn) / max(ys[-1] - ys[0], 1)


def _cell_edges(drawing: Drawing, box: Box) -> Drawing:
    """Leaves out what is drawn within cells: blanks to write on, boxes to tick, and the shading of paragraphs."""
    x0, y0, x1, y1 = box
    long = [rule for rule in drawing.levels if rule.end - rule.start > (x1 - x0) / 2]
    ys = [y0, y1, *(rule.at for rule in long)]
    uprights = [rule for rule in drawing.uprights if any(rule.start - TOUCH <= y <= rule.end + TOUCH for y in ys)]
    if any(not rule.is_shade and x0 + 2 * TOUCH < rule.at < x1 - 2 * TOUCH for rule in uprights):
        drawn = [rule.at for rule in uprights if not rule.is_shade]
        uprights = [
            rule for rule in uprights if not any(1 < abs(rule.at - x) < 3 * TOUCH for x in drawn if rule.is_shade)
        ]
    xs = distinct(rule.at for rule in uprights)
    if len(xs) < 3:
        return Drawing(drawing.levels, uprights)

    def is_at_an_edge(x: float) -> bool:
        return any(abs(x - edge) < 1.5 * TOUCH for edge in (x0, x1, *xs))

    def parts_cells(rule: Rule) -> bool:
        is_boxed = drawing.upright_at(xs[len(xs) // 2], rule.at)
        crosses = any(rule.start + 4 * TOUCH < x < rule.end - 4 * TOUCH for x in xs)
        return not is_boxed or crosses or (is_at_an_edge(rule.start) and is_at_an_edge(rule.end))

    return Drawing(list(filter(parts_cells, drawing.levels)), uprights)


def _with_sign_parted(piece: Piece) -> list[Piece]:
    """Cuts off a currency's sign that stands clear at a piece's end. In accounts it begins the next amount."""
    spaces = wide_spaces(piece)[-1:] if piece.text[-1:] in CURRENCIES else []
    return cut(piece, spaces) if spaces and spaces[0].offset == len(piece.text) - 2 else [piece]


def _without_edges_in_amounts(drawing: Drawing, pieces: Sequence[Piece]) -> Drawing:
    """Leaves out the edges of the shaded cells that accounts have for a currency's sign alone."""
    signs = [piece for piece in pieces if piece.text in CURRENCIES]
    xs = distinct(rule.at for rule in drawing.uprights) if signs else []
    after = {x for piece in signs for x in xs[bisect_right(xs, middle_x(piece)) :][:1]}
    kept = [rule for rule in drawing.uprights if not (rule.is_shade and any(abs(rule.at - x) < 1 for x in after))]
    return Drawing(drawing.levels, kept)


def _lines(pieces: Sequence[Piece], ruled: Sequence[float]) -> list[PieceRow]:
    """Returns a table's lines. What touches is joined, and a label to its text, but not across an upright line."""
    columns: dict[int, list[Piece]] = {}
    for piece in pieces:
        columns.setdefault(bisect_right(ruled, middle_x(piece)), []).append(piece)
    rows = (row for column in columns.values() for row in rows_of(_with_justified_joined(column)))
    return lines_of(piece for row in rows for piece in row)


def _with_justified_joined(pieces: list[Piece]) -> list[Piece]:
    """Joins the words of a justified line in a narrow cell, whose spaces are as wide as gaps between cells.

    They show by the order of drawing: their cell's next line comes before the rest of their own.
    """
    by_order = {piece.drawn_at: piece for piece in pieces}
    kept: list[Piece] = []
    for line in lines_of(pieces):
        first = len(kept)
        for piece, following in pairwise([*line, line[-1]]):
            kept.append(piece)
            if following.drawn_at > piece.drawn_at + 1:
                below = by_order.get(piece.drawn_at + 1)
                if below and OVERLAPPING < step(piece, below) < WIDEST_LEADING:
                    for at in range(first, len(kept) - 1):
                        if abs(kept[at].start - below.start) < 1 and len(kept[at].text) > 1:
                            kept[at:] = [replace(joined(kept[at:]), spaces=())]
                            break
                first = len(kept)
    return kept
