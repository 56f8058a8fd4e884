"""Finds a table's columns, from its upright lines and from the gaps in its text."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import groupby, pairwise

from parsefleet_strike.layout.pieces import Piece, PieceRow, joined
from parsefleet_strike.layout.tables.drawing import Drawing, middle_x, middle_y
from parsefleet_strike.layout.tables.text import (
    Gap,
    cut,
    gaps_in,
    guessed_spaces,
    has_values,
    inked,
    is_figure,
    lines_up,
    spaces_between_cells,
    wide_spaces,
)
from parsefleet_strike.page import Space

_MOST_COLUMNS = 60
_SAMPLE = 20  # Pieces that show how a column is aligned.
_FEWEST_SPACES = 3  # Wide spaces that make an edge by lining up.
_LONE_WEIGHT = 0.3  # A line of one piece that crosses a gap may be a title, so it says less against it.
_FEWEST_BETWEEN_RULES = 3  # Lines that must show a gap, for it to part a ruled column.
_SHARE_BETWEEN_RULES = 0.6

# In font sizes.
_NARROWEST_GAP = 0.2
_OVERHANG = 0.3


class Columns:
    """The edges between a table's columns, its lines with joined cells cut apart, and the columns of each piece."""

    def __init__(self, lines: Sequence[PieceRow], ruled: Sequence[float], drawing: Drawing) -> None:
        self._drawing = drawing
        self._gutters = sorted([*((x - 1, x + 1) for x in ruled), *_gutters(lines, ruled)])
        self.edges = [(x0 + x1) / 2 for x0, x1 in self._gutters]
        self.count = len(self.edges) + 1
        self.places = {piece: self._place(piece) for line in lines for piece in line}
        """The range of columns that each piece covers."""
        self._own = self._by_column()
        self.lines = [[part for piece in line for part in self._cells_in(piece)] for line in lines]
        self.lines = [[joined(list(run)) for _, run in groupby(line, self._place)] for line in self.lines]
        self.places = {piece: self._place(piece) for line in self.lines for piece in line}
        self._own = self._by_column()

    def own(self, column: int) -> list[Piece]:
        """Returns the pieces that are in this column and no other, from the top down."""
        return self._own[column]

    def extent(self, column: int) -> Gap:
        """Returns where a column's cells start and end. Text that is set flush has all its room on the other side."""
        own = self._own[column][1:][-_SAMPLE:]
        if not own:
            return self.edges[max(column - 1, 0)], self.edges[min(column, self.count - 2)]
        starts, ends = [piece.start for piece in own], [piece.end for piece in own]
        start, end = min(starts), max(ends)
        if max(starts) - start > 1 > end - min(ends) and column:
            start = min(start, self._gutters[column - 1][0])
        elif end - min(ends) > 1 > max(starts) - start and column < self.count - 1:
            end = max(end, self._gutters[column][1])
        return start, end

    def _by_column(self) -> list[list[Piece]]:
        own: list[list[Piece]] = [[] for _ in range(self.count)]
        for piece, place in self.places.items():
            if len(place) == 1:
                own[place[0]].append(piece)
        return own

    def _place(self, piece: Piece) -> range:
        slack = min(_OVERHANG * piece.size, (piece.end - piece.start) / 2)
        first, last = bisect_right(self.edges, piece.start + slack), bisect_right(self.edges, piece.end - slack)
        if first >= last or any(self._drawing.upright_at(x, middle_y(piece)) for x in self.edges[first:last]):
            first = last = bisect_right(self.edges, middle_x(piece))  # It only overflows its cell.
        return range(first, last + 1)

    def _cells_in(self, piece: Piece) -> list[Piece]:
        """Cuts a piece that holds several cells. A heading that spans columns stays whole."""
        crossed = self._gutters[bisect_right(self.edges, piece.start) : bisect_left(self.edges, piece.end)]
        if not crossed:
            return [piece]
        if not piece.spaces:  # As on a scan. A guess at their places is good enough only to part figures.
            parts = cut(piece, _spaces_in(crossed, guessed_spaces(piece), piece.size))
            is_sure = len(self.places[piece]) == len(parts) > 1 and all(has_values([part]) for part in parts[1:])
            return parts if is_sure else [piece]
        spaces = _spaces_in(crossed, piece.spaces, 1)
        parts = cut(piece, spaces)
        if len(spaces) == len(crossed) and (all(map(is_figure, parts)) or all(map(self._lines_up, parts))):
            return parts
        wide = [space for space in wide_spaces(piece) if space in spaces]
        return cut(piece, wide) if wide else [piece]

    def _lines_up(self, part: Piece) -> bool:
        return any(lines_up(part, other) for other in self._own[bisect_right(self.edges, middle_x(part))][:_SAMPLE])


def _spaces_in(gutters: Sequence[Gap], spaces: Sequence[Space], slack: float) -> list[Space]:
    """Returns the space that fits each gutter best, if one is within `slack` of it."""
    found = set()
    for x0, x1 in gutters:
        overlaps = {space: min(space.end, x1) - max(space.start, x0) for space in spaces}
        near = [space for space in spaces if overlaps[space] >= -slack]
        found.update(sorted(near, key=overlaps.__getitem__)[-1:])
    return sorted(found)


def _gutters(lines: Sequence[PieceRow], ruled: Sequence[float]) -> list[Gap]:
    """Returns the gaps that part columns, besides the ruled ones.

    Each gap in a line asks for an edge. The place that most ask for and fewest lines cross is taken, and so on.
    Then the wide spaces ask, since MuPDF may have joined two columns in every row.
    """
    gaps = [gap for line in lines for gap in gaps_in(line)]
    spaces = [space[1:] for line in lines for piece in line for space in spaces_between_cells(piece)]
    ink = [(*run, 1 if len(line) > 1 else _LONE_WEIGHT) for line in lines for piece in line for run in inked(piece)]
    narrowest = _NARROWEST_GAP * min(line[0].size for line in lines)
    found: list[Gap] = []
    for candidates, least in ((gaps, 0.01), (spaces, _FEWEST_SPACES - 0.5)):
        edges = [*ruled, *(sum(gutter) / 2 for gutter in found)]
        asking = [gap for gap in candidates if not any(gap[0] - 2 < x < gap[1] + 2 for x in edges)]
        for _ in range(_MOST_COLUMNS):
            if not asking or not (gutter := _best_gutter(asking, ink, narrowest, least)):
                break
            x = sum(gutter) / 2
            rest = [gap for gap in asking if not gap[0] <= x <= gap[1]]
            if not ruled or _parts_a_ruled_column(x, len(asking) - len(rest), lines, ruled):
                found.append(gutter)
            asking = rest
    return found


def _best_gutter(
    asking: Sequence[Gap], ink: Sequence[tuple[float, float, float]], narrowest: float, least: float
) -> Gap | None:
    """Returns the stretch with the most gaps over it less text across it, if that is at least `least`."""
    runs = [*((x0, x1, 1.0) for x0, x1 in asking), *((x0, x1, -weight) for x0, x1, weight in ink)]
    events = sorted(event for x0, x1, weight in runs for event in ((x0, weight), (x1, -weight)))
    best, most, score = None, (least, 0.0), 0.0
    for (x0, change), (x1, _) in pairwise(events):
        score += change
        if x1 - x0 >= narrowest and (round(score, 2), x1 - x0) > most:
            best, most = (x0, x1), (round(score, 2), x1 - x0)
    return best


def _parts_a_ruled_column(x: float, support: int, lines: Sequence[PieceRow], ruled: Sequence[float]) -> bool:
    """Whether most lines between two upright rules have the gap, as they do not for a tab in a cell or two."""
    column = bisect_right(ruled, x)
    filled = sum(any(bisect_right(ruled, middle_x(piece)) == column for piece in line) for line in lines)
    return support >= max(_FEWEST_BETWEEN_RULES, _SHARE_BETWEEN_RULES * filled)
