"""Tells a table from what is only laid out like one."""

import re
from itertools import pairwise

from parsefleet_strike.layout.pieces import Cell
from parsefleet_strike.layout.tables.drawing import Drawing
from parsefleet_strike.layout.tables.structure import Table
from parsefleet_strike.layout.tables.text import is_caption

_LEAST_FILLED = 0.2  # Else it is a chart.
_TALLEST_LONE_ROW = 400  # In points. Else it is a frame around two columns.
_LONGEST_CELL = 8  # In lines, where a table has few rows and no grid.
_FEWEST_LISTED = 3  # Rows of a table with one column.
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
    if table.is_grid:
        return len(rows) > 1 or _is_boxed_row(table, drawing)
    if len(full) < 2:  # Unless it is a worksheet.
        return len(drawing.levels) >= len(rows) >= 3 and len(rows[0]) == len(table.slots[0])
    if len(drawing.levels) > len(rows) / 2 and len(rows) > 3:
        return True
    return not (_are_panels(full) or _are_equations(full) or _are_entries(full) or _are_labelled(full))


def _are_labelled(rows: list[list[Cell]]) -> bool:
    """Whether it is a list or a form: each row is only a number or a label, and what that introduces."""
    return all(len(row) == 2 and _LABEL.fullmatch(row[0].pieces[-1].text) for row in rows)


def _is_filled_enough(table: Table) -> bool:
    """Whether it has text in enough cells, or else headings for the cells that are still to be filled in."""
    cells = {cell for row in table.slots for cell in row}
    labels = [row[0] for row in table.slots]
    is_headed = any(
        sum(bool(cell.pieces) for cell in edge) >= max(0.6 * len(edge), 2) for edge in (table.slots[0], labels)
    )
    return is_headed or sum(bool(cell.pieces) for cell in cells) >= _LEAST_FILLED * len(cells)


def _is_boxed_row(table: Table, drawing: Drawing) -> bool:
    return table.box[3] - table.box[1] <= _TALLEST_LONE_ROW and not all(rule.is_shade for rule in drawing.uprights)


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
    return len(rows) < 3 and sum(len(cell.pieces) > _LONGEST_CELL for row in rows for cell in row) > 1


def _are_equations(rows: list[list[Cell]]) -> bool:
    return all(
        any(_EQUATION_NUMBER.fullmatch(cell.pieces[0].text) for cell in (row[0], row[-1]))
        and any(_RELATION.search(piece.text) for cell in row for piece in cell.pieces)
        for row in rows
    )


def _are_entries(rows: list[list[Cell]]) -> bool:
    """Whether it is a table of contents: titles, and page numbers that never fall."""
    pages = [row[-1].pieces[-1].text for row in rows]
    if len(rows) < 4 or max(map(len, rows)) > 3 or not all(page.isdecimal() and len(page) < 4 for page in pages):
        return False
    return all(int(page) <= int(following) for page, following in pairwise(pages))
