"""Tells a table from what is only laid out like one."""

import re
from dataclasses import replace
from itertools import groupby, pairwise

from parsefleet_strike.layout.contents import with_contents_joined
from parsefleet_strike.layout.pieces import Cell, Piece
from parsefleet_strike.layout.tables.drawing import TOUCH, Drawing
from parsefleet_strike.layout.tables.structure import Table
from parsefleet_strike.layout.tables.text import is_caption, lines_up

_LEAST_FILLED = {True: 0.2, False: 0.35}  # In a grid, and without one. Else it is a chart or a drawing.
_HEADED = 0.6
_TALLEST_LONE_ROW = 400  # In points. Else it is a frame around two columns.
_LONGEST_CELL = 8  # In lines, where a table has few rows and no grid.
_FEWEST_LISTED = 3  # Rows of a table with one column.
_FEWEST_DRAWN_ROWS = 3
_FULL_LINE = 0.75  # Of the widest in its column.
_NARROWEST_PROSE = 10  # In font sizes.
_RAGGED = 0.5  # In font sizes. Figures may line up at their points, and a scan's places are rough.
_LEAST_ALIGNED = 0.4
_EQUATION_NUMBER = re.compile(r"\([A-Z]?\.?\d{1,3}(?:[.-]\d{1,3})*[a-z]?\)")
_LABEL = re.compile(r".*[:：]|(?:\d+\.)+|\(?\w{1,3}\)|\[\d+\]|\W")
_RELATION = re.compile("[=≤≥<>≈∈→]")


def is_table(table: Table, drawing: Drawing) -> bool:
    """Whether it is a table, and no chart, caption, call-out, panel of prose, list, form or set of equations."""
    rows = [[cell for cell in dict.fromkeys(row) if cell.pieces] for row in table.slots]
    full = [row for row in rows if len(row) > 1]
    if len(table.slots[0]) == 1:
        return table.is_grid and _is_boxed_list(rows, drawing)
    if not _is_filled_enough(table) or (len(full) == 1 and is_caption([cell.pieces[0] for cell in full[0]])):
        return False
    if not drawing.has_upright_rules and (_are_cards(rows, drawing) or _are_contents(rows)):
        return False
    if table.is_grid:
        return len(rows) > 1 or _is_boxed_row(table, drawing)
    if len(full) < 2:  # Unless it is a worksheet.
        return min(len(drawing.levels), len(rows)) >= 3 and len(rows[0]) == len(table.slots[0])
    if len(drawing.levels) > len(rows) / 2 + 1 and len(rows) > 2:  # Most rows are ruled off.
        return True
    if not drawing.levels and _is_scattered(table):
        return False
    return not (_is_prose(table) or _are_panels(full) or _are_equations(full) or _are_labelled(full))


def _are_labelled(rows: list[list[Cell]]) -> bool:
    """Whether it is a list or a form: each row is only a number or a label, and what that introduces."""
    if any(len(row) != 2 for row in rows):
        return False
    are_clauses = all(label.pieces[0].text.isdecimal() and len(text.pieces) > 1 for label, text in rows)
    return are_clauses or all(_LABEL.fullmatch(label.pieces[-1].text) for label, _ in rows)


def _is_filled_enough(table: Table) -> bool:
    """Whether it has text in enough cells, or else headings for the cells that are still to be filled in."""
    edges = [table.slots[0], [row[0] for row in table.slots]] if table.is_grid else table.slots[:1]
    if any(len(edge) > 1 and _filled(edge) >= _HEADED for edge in edges):
        return True
    return _filled(list({cell for row in table.slots for cell in row})) >= _LEAST_FILLED[table.is_grid]


def _filled(cells: list[Cell]) -> float:
    return sum(bool(cell.pieces) for cell in cells) / len(cells)


def _is_boxed_row(table: Table, drawing: Drawing) -> bool:
    return table.box[3] - table.box[1] <= _TALLEST_LONE_ROW and drawing.has_upright_rules


def _is_boxed_list(rows: list[list[Cell]], drawing: Drawing) -> bool:
    """Whether one column has a header and short entries, each ruled off. A call-out has a title and prose."""
    is_ruled = sum(not rule.is_shade for rule in drawing.levels) >= len(rows)
    is_short = all(len(cell.pieces) <= 2 for row in rows for cell in row)
    if len(rows) < _FEWEST_LISTED or not (rows[0] and is_ruled and is_short):
        return False
    header, *entries = (row[0].pieces[0] for row in rows if row)
    is_shaded = any(rule.is_shade for rule in drawing.levels)
    styles = {(entry.bold, entry.fonts[:1]) for entry in entries}
    return len(styles) == 1 and (is_shaded or (header.bold, header.fonts[:1]) not in styles)


def _are_panels(rows: list[list[Cell]]) -> bool:
    """Whether it is columns of prose, with perhaps a title over each."""
    lengths = [len(cell.pieces) for row in rows for cell in row]
    return min(lengths) > 2 or (len(rows) < 3 and sum(length > _LONGEST_CELL for length in lengths) > 1)


def _are_equations(rows: list[list[Cell]]) -> bool:
    return all(
        any(_EQUATION_NUMBER.fullmatch(cell.pieces[0].text) for cell in (row[0], row[-1]))
        and any(_RELATION.search(piece.text) for cell in row for piece in cell.pieces)
        for row in rows
    )


def _are_contents(rows: list[list[Cell]]) -> bool:
    """Whether it is a table of contents, which is a list however it is ruled."""
    first = next((row[-1].pieces[-1].text for row in rows if len(row) > 1), "")
    if max(map(len, rows)) > 3 or not (first.isdecimal() or set(first) <= set("ivx")):  # Or it has a header.
        return False
    lines = with_contents_joined([replace(piece) for row in rows for cell in row for piece in cell.pieces])
    return sum(line.role == "entry" for line in lines) > 2 * len(rows) / 3


def _are_cards(rows: list[list[Cell]], drawing: Drawing) -> bool:
    """Whether it is shaded boxes that stand apart, with prose in each and no short label to any row."""
    are_apart = any(TOUCH < right.at - left.at < 4 * TOUCH for left, right in pairwise(drawing.uprights))
    return are_apart and all(len(cell.pieces) > 2 for row in rows[len(rows) > 1 :] for cell in row)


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


def _columns(table: Table) -> list[list[Piece]]:
    """Returns the text of each column, without the cells that span several."""
    return [
        [piece for cell in dict.fromkeys(column) if len(cell.columns) == 1 for piece in cell.pieces]
        for column in zip(*table.slots, strict=True)
    ]


def _is_scattered(table: Table) -> bool:
    """Whether few of its lines stand right under the one above, as on a map or a drawing."""
    pairs = [pair for column in _columns(table) for pair in pairwise(column)]
    return len(pairs) > 3 and sum(lines_up(*pair, slack=_RAGGED) for pair in pairs) < _LEAST_ALIGNED * len(pairs)


def _is_prose(table: Table) -> bool:
    """Whether every column is running text, whose lines merely stand level with those of the next."""
    columns = [column for column in _columns(table) if len(column) > 2]  # A running head may add one.
    return len(columns) > 1 and all(map(_is_running_text, columns)) and not is_drawn_by_rows(columns[0], columns[1])


def _is_running_text(column: list[Piece]) -> bool:
    widths = [(piece.end - piece.start) / piece.size for piece in column]
    least = max(_FULL_LINE * max(widths), _NARROWEST_PROSE)
    within = sum(not (piece.text[0].isupper() or piece.text[0].isdigit()) for piece in column)
    return sum(width > least for width in widths) > len(column) / 2 and within > len(column) / 3
