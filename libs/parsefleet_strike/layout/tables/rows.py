"""Finds a table's rows: which of its lines begin one, and which carry on the cells above."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate, pairwise

from parsefleet.text.words import is_unspaced
from parsefleet_strike.layout.pieces import Piece, PieceRow, begins_with_label
from parsefleet_strike.layout.tables.columns import Columns
from parsefleet_strike.layout.tables.drawing import middle_y
from parsefleet_strike.layout.tables.text import OVERLAPPING, WIDEST_LEADING, has_values, is_figure, lines_of, step

_WIDEST_WRAP = 1.9  # In font sizes, where the words run on. Sizes on a scan are rough.
_LOOSER = 1.12  # Times the tightest step.

_MOST_HEADER_LINES = 7
_FEWEST_RECORDS = 3

Band = list[PieceRow]
"""The lines between two level rules."""


def row_edges(columns: Columns, ruled: Sequence[float], is_grid: bool) -> list[float]:
    """Returns the heights at which rows meet, besides the ruled ones. `is_grid` says that cells are boxed in."""
    pieces: list[list[Piece]] = [[] for _ in range(len(ruled) + 1)]
    for piece in columns.places:
        pieces[bisect_right(ruled, middle_y(piece))].append(piece)
    bands = [lines_of(band) for band in pieces if band]
    finder = _RowFinder(columns, bands)
    split = [finder.rows(band) for band in bands]
    body = split[1:] or split
    # Where there are many bands, or most hold one row, the rules are taken to part all the rows.
    is_ruled = len(body) > (1 if is_grid else 2) or 3 * sum(len(rows) == 1 for rows in body) >= 2 * len(body)
    edges = []
    for at, (band, rows) in enumerate(zip(bands, split, strict=True)):
        is_header = at == 0 and len(bands) > 1 and len(band) <= _MOST_HEADER_LINES
        is_sure = not (is_grid or is_header) and finder.has_drawn_rows(band)
        if (is_ruled or is_header or is_grid) and not (
            is_sure or finder.are_records(rows, is_grid and is_ruled, is_header)
        ):
            rows = [] if is_grid and not is_header else finder.header_rows(band)
        edges += [_edge(above, below) for above, below in pairwise(rows)]
    return edges


def _edge(above: Band, below: Band) -> float:
    return (max(map(middle_y, above[-1])) + min(map(middle_y, below[0]))) / 2


class _RowFinder:
    """Groups lines into rows, by the order in which they were drawn, their spacing and their words."""

    def __init__(self, columns: Columns, bands: Sequence[Band]) -> None:
        self._places, self._count, self._first = columns.places, columns.count, bands[0][0]
        self._widths = [
            max((piece.end for piece in own), default=0) - min((piece.start for piece in own), default=0)
            for own in map(columns.own, range(columns.count))
        ]
        self._has_capitals = [
            sum(piece.text[0].isupper() for piece in own[1:]) > max(len(own) / 6, 1)
            for own in map(columns.own, range(columns.count))
        ]
        """By column: its cells begin with capitals, so a line that does not is the rest of one."""
        stacked = [pair for at in range(columns.count) for pair in pairwise(columns.own(at))]
        steps = [step(*pair) for pair in stacked]
        tightest = min((one for one in steps if one > OVERLAPPING), default=0)
        self._leading = min(_LOOSER * tightest + 0.03, WIDEST_LEADING)
        loose = sum(step(above[0], below[0]) > self._leading for band in bands for above, below in pairwise(band))
        self._is_spaced = loose > max(sum(len(band) - 1 for band in bands) / 6, 1)
        """Rows are further apart than the lines of a cell."""
        wrapped = [pair for pair in stacked if step(*pair) < WIDEST_LEADING and self._runs_on(*pair)]
        in_turn = sum(piece.drawn_at - above.drawn_at in (1, 2) for above, piece in wrapped)
        self._is_drawn_by_cells = 2 * in_turn >= len(wrapped) and any(any(_woven(band)) for band in bands)
        """The lines of a cell were drawn one after the other, and not each with its neighbours in other cells."""

    def rows(self, band: Band) -> list[Band]:
        """Returns the rows that a band would have if no rule said otherwise."""
        starts, woven = self._drawn_rows(band)
        rows = [[band[0]]]
        latest = dict(self._by_column(band[0]))
        for line, is_woven in zip(band[1:], woven, strict=True):
            if starts.intersection(line) or not (is_woven or self._goes_on(rows[-1], latest, line)):
                rows.append([])
                latest = {}
            rows[-1].append(line)
            latest.update(self._by_column(line))
        return rows

    def header_rows(self, band: Band) -> list[Band]:
        """Returns a band as one row, but for the headings under one that spans them."""
        rows: list[Band] = [[]]
        for line in band:
            if any(self._stands_over(piece, line) for above in rows[-1] for piece in above):
                rows.append([])
            rows[-1].append(line)
        return rows

    def are_records(self, rows: Sequence[Band], is_boxed: bool, is_header: bool) -> bool:
        """Whether rows are so plainly rows that they need no rule between them."""
        full = [row for row in rows if len({self._places[piece].start for line in row for piece in line}) > 1]
        valued = sum(any(has_values(line[1:]) for line in row) for row in full)
        if is_boxed:
            return valued >= max(_FEWEST_RECORDS, len(rows) - 1)
        whole = sum(map(self._is_whole, full))
        return valued >= 2 or whole >= _FEWEST_RECORDS or (whole == len(rows) and not is_header)

    def _is_whole(self, row: Band) -> bool:
        """Whether a row begins afresh in all its cells, and lacks at most a label that it shares."""
        firsts = dict(reversed([pair for line in row for pair in self._by_column(line)]))
        is_mid_sentence = any(piece.text[0].islower() for piece in firsts.values())
        return len(firsts.keys() - {0}) == self._count - 1 and (0 in firsts or not is_mid_sentence)

    def has_drawn_rows(self, band: Band) -> bool:
        """Whether the order of drawing shows several rows in a band."""
        return bool(self._drawn_rows(band)[0])

    def _by_column(self, line: PieceRow) -> list[tuple[int, Piece]]:
        return [(column, piece) for piece in line for column in self._places[piece]]

    def _drawn_rows(self, band: Band) -> tuple[set[Piece], list[bool]]:
        """Returns the top piece of each row as it was drawn, and which lines are of the same row as the line above.

        A word processor finishes a cell before it begins the next, and a row ends where the drawing goes back left.
        """
        nothing: tuple[set[Piece], list[bool]] = set(), [False] * (len(band) - 1)
        if not self._is_drawn_by_cells:
            return nothing
        runs: list[list[Piece]] = []
        for piece in sorted(
            (piece for line in band for piece in line), key=lambda piece: (piece.drawn_at, piece.start)
        ):
            if not runs or self._places[piece].stop <= self._places[runs[-1][-1]].start:
                runs.append([])
            runs[-1].append(piece)
        tops = [min(run, key=middle_y) for run in runs]
        if any(step(*pair) < OVERLAPPING for pair in pairwise(tops)) or any(map(self._is_drawn_by_columns, runs)):
            return nothing
        return set(tops[1:]), _woven(band)

    def _is_drawn_by_columns(self, run: list[Piece]) -> bool:
        """Whether what was drawn as one row is several, each with its own figures."""
        if len(run) < 2 * _FEWEST_RECORDS:
            return False
        lines = lines_of(run)
        full = [line for line in lines if len(line) > 1]
        if sum(has_values(line[1:]) for line in full) >= _FEWEST_RECORDS:
            return True
        apart = sum(len(below) > 1 and step(above[0], below[0]) > self._leading for above, below in pairwise(lines))
        return len(run) == len(self._places) and (apart >= 2 or len(full) == len(lines))

    def _stands_over(self, heading: Piece, line: PieceRow) -> bool:
        """Whether a piece spans columns in which the line has cells of its own."""
        place = self._places[heading]
        under = [piece for piece in line if self._places[piece].start in place] if len(place) > 1 else []
        starts = {self._places[piece].start for piece in under}
        is_under_a_title = len(place) == self._count and bool(starts - {0})
        return (len(starts) > 1 or is_under_a_title) and step(heading, under[0]) > OVERLAPPING

    def _goes_on(self, row: Band, latest: dict[int, Piece], line: PieceRow) -> bool:
        """Whether a line carries on a row, whose last piece in each column is `latest`."""
        pairs = [(latest[at], piece) for piece in line if (at := self._places[piece].start) in latest]
        stacked = sum(is_figure(above) and is_figure(piece) for above, piece in pairs)
        if stacked and 2 * stacked >= len(pairs) - 1 and (len(line) > 1 or len(pairs) == len(latest)):
            are_errors = all(piece.text[0] in "(±" and above.text[0] != "(" for above, piece in pairs)
            return are_errors and len(line) < self._count
        is_header = row[0] is self._first and not any(map(has_values, row))
        if any(self._stands_over(above, line) for above, _ in pairs) or (is_header and pairs and has_values(line)):
            return False
        if step(row[-1][0], line[0]) < OVERLAPPING:  # A cell that is centred beside a taller one.
            return not pairs or min(step(*pair) for pair in pairs) <= self._leading
        distance = min(step(*pair) for pair in [*pairs, (row[-1][0], line[0])])
        if (
            len(line) == len(pairs) < self._count
            and distance < _WIDEST_WRAP
            and all(self._runs_on(*pair) for pair in pairs)
        ):
            return True
        if distance > self._leading:
            return len(line) == len(pairs) == 1 and self._is_further_paragraph(*pairs[0])
        if len(row[-1]) == 1 and row[-1][0].bold != line[0].bold and len(latest) < self._count:
            return False  # The title of a section.
        if is_header and len(latest) < self._count - (0 not in latest) and not has_values(line):
            # Headings that wrap, and stand on the same foot.
            wraps = any(self._may_wrap(*pair) and (len(latest) > 1 or self._is_mid_sentence(*pair)) for pair in pairs)
            return wraps or 0 not in latest
        if self._is_spaced:
            return not (len(line) == len(pairs) == self._count and has_values(line))
        return self._reads_on(row, line, pairs, is_header)

    def _reads_on(self, row: Band, line: PieceRow, pairs: list[tuple[Piece, Piece]], is_header: bool) -> bool:
        """Whether a line carries on a row by its words alone. `pairs` has its pieces, each after the one above it."""
        has_label = self._places[line[0]].start == 0
        if not has_label and (len(line) == 1 or any(map(begins_with_label, line))):
            return True
        if not all(self._may_wrap(*pair) or _is_bullet(pair[1]) for pair in pairs):
            return False
        is_mid_sentence = any(self._is_mid_sentence(*pair) for pair in pairs)
        if has_label:
            if (
                len(line) == self._count
                and not any(self._has_capitals)
                and all(piece.text[0].islower() for piece in row[0])
            ):
                return False  # The table is all in lower case.
            is_labelled = any(self._places[above[0]].start == 0 for above in row)
            is_late_label = not is_labelled and not is_header and any(_is_bullet(piece) for _, piece in pairs)
            return (is_mid_sentence or is_late_label) and not any(is_figure(piece) for _, piece in pairs)
        return not has_values(line) and (is_mid_sentence or is_header or len(line) < self._count - 1)

    def _runs_on(self, above: Piece, piece: Piece) -> bool:
        return self._is_mid_sentence(above, piece) and self._may_wrap(above, piece)

    def _is_mid_sentence(self, above: Piece, piece: Piece) -> bool:
        """Whether the words show that a piece carries on the one above. A column may be all in lower case."""
        if above.text[-1] in ",-/&" and len(above.text) > 1:
            return True
        is_begun = above.text[0].isupper() or above.text.count(" ") > 1 or self._has_capitals[self._places[piece].start]
        return is_begun and (piece.text[0].islower() or piece.text[0] == "(")

    def _may_wrap(self, above: Piece, piece: Piece) -> bool:
        """Whether the piece's first word would not have fitted on the line above."""
        word = 1 if is_unspaced(piece.text[0]) else len(piece.text.split(maxsplit=1)[0])
        needed = (piece.end - piece.start) * (word + 1) / len(piece.text)
        return above.end - above.start + 1.1 * needed > self._widths[self._places[piece].start]

    def _is_further_paragraph(self, above: Piece, piece: Piece) -> bool:
        """Whether a piece that stands well below another is still of its cell."""
        is_text = begins_with_label(piece) or len(above.text) > 25 or above.text.endswith(".")
        return is_text and len(self._places[piece]) == 1 and self._places[piece].start > 0


def _is_bullet(piece: Piece) -> bool:
    return begins_with_label(piece) and not piece.text[0].isalnum()


def _woven(band: Band) -> list[bool]:
    """Returns, for each line after the first, whether something above it was drawn after something in or below it."""
    latest = accumulate((max(piece.drawn_at for piece in line) for line in band), max)
    earliest = list(accumulate((min(piece.drawn_at for piece in line) for line in reversed(band)), min))[::-1]
    return [above > below for above, below in zip(latest, earliest[1:], strict=False)]
