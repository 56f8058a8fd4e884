"""Finds the tables that rules or shading mark out, wholly or in part."""

from collections.abc import Sequence

from parsefleet.pdf.geometry import Box
from parsefleet_strike.layout.pieces import Piece, rows_of
from parsefleet_strike.layout.tables.drawing import TOUCH, Baselines, Drawing, connected, distinct, drawing_of
from parsefleet_strike.layout.tables.lookalikes import is_table
from parsefleet_strike.layout.tables.open_rows import extended
from parsefleet_strike.layout.tables.stacks import Stack, box_of, has_rows, runs_of, stacks_of
from parsefleet_strike.layout.tables.structure import Table, table_in
from parsefleet_strike.layout.tables.text import is_caption, step
from parsefleet_strike.page import Shade


def with_tables(pieces: list[Piece], rules: Sequence[Box], shades: Sequence[Shade]) -> list[Piece]:
    """Puts one piece in place of all those within each table."""
    if not (rules or shades):
        return pieces
    text = Baselines(pieces)
    drawing = drawing_of(rules, shades, text)
    tables: list[Table] = []
    # Wide tables come first, and take the text of those nested in them.
    for stack in stacks_of(connected(drawing)):
        for run in list(runs_of(stack, text)):
            if found := _table_of(run, drawing, text, tables):
                tables.append(found)
                taken = set(text.inside(found.box))
                pieces = [piece for piece in pieces if piece not in taken]
                text = Baselines(pieces)
    return [*pieces, *(table.as_piece() for table in tables)]


def _table_of(run: Stack, drawing: Drawing, text: Baselines, found: Sequence[Table]) -> Table | None:
    """Returns the table that some drawings mark out, with the rows above and below them that belong to it."""
    is_whole = any(map(has_rows, run)) or (len(run) == 1 and _is_boxed(run[0]))
    box = box_of(run) if is_whole else extended(run, text)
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
