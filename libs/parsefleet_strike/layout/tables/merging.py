"""Puts a table's text in its cells, and merges the cells that nothing parts."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import groupby, pairwise

from parsefleet_strike.layout.pieces import Cell, Piece
from parsefleet_strike.layout.tables.columns import Columns
from parsefleet_strike.layout.tables.drawing import Drawing, middle_x, middle_y
from parsefleet_strike.layout.tables.text import WIDEST_LEADING, has_values, is_figure, step

_MOST_HEADER_ROWS = 4
_NARROWEST_COLUMN = 2  # In font sizes. An empty one that is narrower is only a gap.
_LOWEST_ROW = 0.9
_CENTRED = 0.35

Slots = list[list[Cell]]
"""Cells by row and column. A merged cell is in each slot that it covers."""


class Lattice:
    """The slots between a table's edges, outer ones included, with the lines that are drawn along those."""

    def __init__(
        self, columns: Columns, xs: Sequence[float], ys: Sequence[float], drawing: Drawing, is_grid: bool
    ) -> None:
        self._columns, self._xs, self._ys, self._drawing, self._is_grid = columns, xs, ys, drawing, is_grid
        self._size = sorted(piece.size for piece in columns.places)[len(columns.places) // 2]
        self._pieces: list[list[Piece]] = [[] for _ in ys[1:]]
        for piece in columns.places:
            self._pieces[bisect_right(ys, middle_y(piece), 1, len(ys) - 1) - 1].append(piece)
        self._slots = [self._row(row) for row in range(len(self._pieces))]

    def cells(self) -> Slots:
        """Returns the table, without the rows and columns that are only gaps."""
        header = self._header_rows()
        for row in range(1, len(self._slots)):
            for cell in dict.fromkeys(self._slots[row]):
                above = self._slots[row - 1][cell.columns.start]
                if above.columns == cell.columns and self._is_one_cell(above, cell, header):
                    self._merge(above, cell)
        if not self._is_grid:
            self._merge_centred_labels(header)
        return self._without_gaps()

    def _row(self, row: int) -> list[Cell]:
        """Returns a row's slots, with the cells that span columns."""
        count, places, pieces = self._columns.count, self._columns.places, self._pieces[row]
        y = (self._ys[row] + self._ys[row + 1]) / 2
        drawn = [self._drawing.upright_at(x, y) for x in self._xs]
        crossed = {edge for piece in pieces for edge in places[piece][1:]}
        filled = {column for piece in pieces for column in places[piece]}
        opened = set(crossed)
        for first, last in pairwise([0, *(edge for edge in range(1, count) if drawn[edge]), count]):
            texts = sum(column in filled and column not in crossed for column in range(first, last))
            inner = range(first + 1, last)
            is_boxed = any(drawn) and all(self._is_ruled_beside(edge, row) for edge in inner)
            # Shading may follow a figure's value, so a figure without it need not span its neighbours.
            is_boxed = is_boxed and (self._drawing.has_upright_rules or not has_values(pieces))
            is_title = texts == 1 and last - first == count and self._is_title(pieces)
            if (is_boxed and (texts == 1 or (not texts and self._is_grid))) or is_title:
                opened.update(inner)
        slots: list[Cell] = []
        for first, last in pairwise([0, *(edge for edge in range(1, count) if edge not in opened), count]):
            slots += [Cell([], range(row, row + 1), range(first, last))] * (last - first)
        for piece in pieces:
            slots[places[piece].start].pieces.append(piece)
        return slots

    def _is_ruled_beside(self, edge: int, row: int) -> bool:
        """Whether an edge is drawn in other rows, so that its absence from this one means something."""
        x, ys = self._xs[edge], self._ys
        near = range(max(row - 2, 0), min(row + 3, len(ys) - 1))
        return self._is_grid or any(self._drawing.upright_at(x, (ys[at] + ys[at + 1]) / 2) for at in near)

    def _is_title(self, pieces: list[Piece]) -> bool:
        """Whether a row's only text runs on from the first column, or is centred on the table."""
        place, piece = self._columns.places[pieces[0]], pieces[0]
        is_centred = abs(middle_x(piece) - (self._xs[0] + self._xs[-1]) / 2) < piece.size
        return len(place) > 1 and (place.start == 0 or (is_centred and piece not in self._columns.lines[0]))

    def _header_rows(self) -> int:
        """Returns how many rows the header has, if headings span columns in it. Else it is taken for one."""
        count = 0
        for at, row in enumerate(self._slots[:-2][:_MOST_HEADER_ROWS]):
            is_spanning = any(cell.pieces and 1 < len(cell.columns) < len(row) for cell in row[1:])
            is_body = (
                at > 0
                and bool(row[0].pieces and self._slots[0][0].pieces)
                and len(self._slots[0][0].columns) < len(row)
            )
            if (
                is_spanning
                and not is_body
                and not has_values([piece for cell in self._slots[at + 1] for piece in cell.pieces][:1])
            ):
                count = at + 2
            elif count or len(row[0].columns) < len(row):  # Only a title stands over such headings.
                break
        return max(count, 1)

    def _is_one_cell(self, above: Cell, cell: Cell, header: int) -> bool:
        """Whether a cell is the lower part of the one above it, in a table with so many rows of headings."""
        y, is_header = self._ys[cell.rows.start], cell.rows.start < header
        drawn = [self._drawing.level_at((x0 + x1) / 2, y) for x0, x1 in pairwise(self._xs)]
        if drawn[cell.columns.start]:
            return False
        if above.pieces and cell.pieces:
            last, first = above.pieces[-1], cell.pieces[0]
            if (is_header and step(last, first) < WIDEST_LEADING) or (
                any(drawn) and self._is_grid and not (is_figure(last) and is_figure(first))
            ):
                return True
            return self._is_one_label(above, cell)
        if is_header or (any(drawn) and self._is_grid):
            return True
        # A rule that parts all but the labels of groups.
        is_stub = any(drawn) and all(drawn[drawn.index(True) :]) and above.rows.start >= header
        return is_stub and self._is_label_of_a_group(cell)

    def _is_one_label(self, above: Cell, cell: Cell) -> bool:
        """Whether two cells are one wrapped label, drawn at once beside rows that were drawn one by one."""
        last, first = above.pieces[-1], cell.pieces[0]
        if cell.columns != range(1) or first.drawn_at != last.drawn_at + 1 or step(last, first) > WIDEST_LEADING:
            return False
        upper, lower = (self._slots[row][-1].pieces for row in (cell.rows.start - 1, cell.rows.start))
        return bool(upper and lower) and lower[0].drawn_at > upper[-1].drawn_at + 1

    def _is_label_of_a_group(self, cell: Cell) -> bool:
        """Whether a cell's column is ruled off elsewhere in the body, unlike the labels beside a rule over a sum."""
        x = (self._xs[cell.columns.start] + self._xs[cell.columns.stop]) / 2
        return sum(self._drawing.level_at(x, y) for y in self._ys[1:-1]) > 1

    def _merge(self, above: Cell, cell: Cell) -> None:
        above.pieces += cell.pieces
        above.rows = range(above.rows.start, cell.rows.stop)
        for row in cell.rows:
            self._slots[row][cell.columns.start : cell.columns.stop] = [above] * len(cell.columns)

    def _merge_centred_labels(self, header: int) -> None:
        """Merges each label in the first column with the empty cells of its group of rows.

        The group is those between two rules, or else those on which the label is centred.
        """
        x = (self._xs[0] + self._xs[1]) / 2
        rows = range(header, len(self._slots))
        cuts = [row for row in rows[1:] if self._drawing.level_at(x, self._ys[row])]
        for first, last in pairwise([header, *cuts, len(self._slots)]):
            cells = list(dict.fromkeys(self._slots[row][0] for row in range(first, last)))
            if any(len(cell.columns) > 1 or cell.rows.start < first for cell in cells):
                continue
            is_one_group = bool(cuts) and sum(bool(cell.pieces) for cell in cells) == 1
            for group in [cells] if is_one_group else self._centred_groups(cells):
                if all(any(slot.pieces for slot in self._slots[row][1:]) for cell in group for row in cell.rows):
                    for cell in group[1:]:
                        self._merge(group[0], cell)

    def _centred_groups(self, cells: list[Cell]) -> list[list[Cell]]:
        """Returns a column's cells in groups, each with a label at its middle, or none if they do not all fit so."""
        groups, first = [], 0
        for at, label in enumerate(cells):
            if label.pieces:
                middle = (middle_y(label.pieces[0]) + middle_y(label.pieces[-1])) / 2
                ends = range(at + 1, min(2 * at - first + 4, len(cells) + 1))
                fitting = (last for last in ends if self._is_centred(middle, cells[first:last]))
                last = next(fitting, None)
                if last is None or any(cell.pieces for cell in cells[at + 1 : last]):
                    return []
                groups.append(cells[first:last])
                first = last
        return groups if first == len(cells) else []

    def _is_centred(self, y: float, group: list[Cell]) -> bool:
        labels = {piece for cell in group for piece in cell.pieces}
        rows = range(group[0].rows.start, group[-1].rows.stop)
        ys = [middle_y(piece) for row in rows for piece in self._pieces[row] if piece not in labels]
        return (len(rows) == 1 and not ys) or (bool(ys) and abs((min(ys) + max(ys)) / 2 - y) < _CENTRED * self._size)

    def _without_gaps(self) -> Slots:
        """Drops the rows and columns that no cell needs, and the empty ones that only keep others apart."""
        cells = list(dict.fromkeys(cell for row in self._slots for cell in row))
        kept_rows = self._kept_rows(cells)
        used: set[int] = set()
        for cell in sorted(cells, key=lambda cell: len(cell.columns)):
            if cell.pieces and used.isdisjoint(cell.columns):
                used.add(cell.columns.start)
        wide = {at for at, (x0, x1) in enumerate(pairwise(self._xs)) if x1 - x0 > _NARROWEST_COLUMN * self._size}
        is_boxed = self._is_grid and self._drawing.has_upright_rules
        blank = wide & {cell.columns.start for cell in cells} if is_boxed else set()
        kept_columns = sorted(used | blank)
        for cell in cells:
            cell.rows, cell.columns = _renumbered(cell.rows, kept_rows), _renumbered(cell.columns, kept_columns)
        return [[self._slots[row][column] for column in kept_columns] for row in kept_rows]

    def _kept_rows(self, cells: list[Cell]) -> list[int]:
        """Returns the rows with text, and the empty ones that are there to be filled in."""
        used = {cell.rows.start for cell in cells if cell.pieces}
        begun = {cell.rows.start for cell in cells}
        kept = []
        for is_used, group in groupby(range(len(self._slots)), used.__contains__):
            rows = list(group)
            tall = [
                row for row in rows if row in begun and self._ys[row + 1] - self._ys[row] > _LOWEST_ROW * self._size
            ]
            kept += rows if is_used else tall if self._is_grid or len(tall) > 1 else []
        return kept


def _renumbered(span: range, kept: list[int]) -> range:
    return range(bisect_right(kept, span.start - 1), bisect_right(kept, span.stop - 1))
