"""Finds the headings that span columns where no upright line shows it."""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise, product, takewhile

from parsefleet_strike.layout.pieces import Piece, PieceRow
from parsefleet_strike.layout.tables.columns import Columns
from parsefleet_strike.layout.tables.drawing import Drawing, between, middle_x, middle_y
from parsefleet_strike.layout.tables.text import OVERLAPPING, WIDEST_LEADING, has_values, has_year, lines_up, step

_MOST_HEADER_LINES = 6
_WIDEST_HEADING = 16  # In columns.

# In font sizes.
_OFF_CENTRE = 1.5
_ABOUT_AS_CENTRED = 0.7


def widen_headings(columns: Columns, drawing: Drawing) -> None:
    """Widens the `places` of headings to all the columns that they head."""
    for line, following in pairwise(columns.lines[:_MOST_HEADER_LINES]):
        if has_values(line[1:]) or len(line) == columns.count or any(piece.has_label for piece in line[1:]):
            break
        ranges = {}
        for heading in line:
            free = _free_columns(heading, line, columns, drawing)
            if len(free) < 2:
                continue
            if not has_values(following[1:]) and (ruled := _over_a_rule(heading, line, free, columns, drawing)):
                columns.places[heading] = ruled
            else:
                ranges[heading] = _centred_over(heading, free, columns) or _up_to_next(heading, free, columns)
        _widen_unruled(ranges, len(line), columns)


def _widen_unruled(ranges: dict[Piece, range], headings: int, columns: Columns) -> None:
    """Gives a line's headings the columns that they may span, if more than their place shows that they do.

    The first line of a wrapped heading is centred over its neighbours too. So one must line up with none of them, or
    they must be of a kind: dates, or the same as under another heading.
    """
    below = {heading: _first_below(heading, place, columns) for heading, place in ranges.items()}
    texts = [[piece.text for piece in pieces] for pieces in below.values()]
    centred = [heading for heading, place in ranges.items() if _offset(heading, place, columns) <= _OFF_CENTRE]
    are_apart = any(len(ranges[heading]) > 1 and _is_apart(heading, below[heading], columns) for heading in centred)
    taken = 0
    for (heading, place), words in zip(ranges.items(), texts, strict=True):
        are_dates = headings < columns.count - 1 and all(map(has_year, below[heading]))
        if place.start >= taken and (are_dates or texts.count(words) > 1 or (are_apart and heading in centred)):
            columns.places[heading], taken = place, place.stop


def _free_columns(heading: Piece, line: PieceRow, columns: Columns, drawing: Drawing) -> range:
    """Returns the columns around a heading that have no text beside it, some below it, and no upright line between."""
    own = columns.places[heading]
    others = {column for piece in line if piece is not heading for column in columns.places[piece]}

    def is_free(column: int) -> bool:
        steps = [step(heading, piece) for piece in columns.own(column)[: 2 * _MOST_HEADER_LINES]]
        is_parted = drawing.upright_at(columns.edges[column - (column > own.start)], middle_y(heading))
        return not (column in others or is_parted) and min(steps, default=math.inf) > OVERLAPPING

    left = takewhile(is_free, range(own.start - 1, max(own.start - _WIDEST_HEADING, 0), -1))  # Not the rows' labels.
    right = takewhile(is_free, range(own.stop, min(own.stop + _WIDEST_HEADING, columns.count)))
    return range(min(left, default=own.start), max(right, default=own.stop - 1) + 1)


def _over_a_rule(heading: Piece, line: PieceRow, free: range, columns: Columns, drawing: Drawing) -> range | None:
    """Returns the columns of a rule that underscores a heading within the header.

    Where one rule is under several headings, each has the columns on which it is centred, or else the nearest.
    """
    own = columns.places[heading]
    for rule in between(drawing.levels, heading.baseline, heading.baseline + 1.2 * heading.size):
        over = [piece for piece in line if rule.start < middle_x(piece) < rule.end]
        middles = {column: sum(columns.extent(column)) / 2 for column in range(columns.count)}
        covered = [column for column, x in middles.items() if rule.start < x < rule.end]
        if heading not in over or own.start not in covered or (covered[0] == 0 and 0 not in free):
            continue
        if len(over) > 1 and (centred := _centred_over(heading, free, columns)):
            return centred
        nearest = [
            column
            for column in covered
            if column in free and min(over, key=lambda piece: abs(middle_x(piece) - middles[column])) is heading
        ]
        if len(covered) > 1:
            return range(min([own.start, *nearest]), max([own[-1], *nearest]) + 1)
    return None


def _centred_over(heading: Piece, free: range, columns: Columns) -> range | None:
    """Returns the widest range of columns over which a heading is centred."""
    offsets = {place: _offset(heading, place, columns) for place in _ranges(columns.places[heading], free)}
    limit = min(_OFF_CENTRE, min(offsets.values()) + _ABOUT_AS_CENTRED)
    return max((place for place, offset in offsets.items() if offset <= limit), key=len, default=None)


def _up_to_next(heading: Piece, free: range, columns: Columns) -> range:
    """Returns the columns that a heading would span if it is set flush left."""
    return range(columns.places[heading].start, free.stop)


def _ranges(own: range, free: range) -> Iterator[range]:
    ends = product(range(free.start, own.start + 1), range(own.stop, free.stop + 1))
    return (range(start, stop) for start, stop in ends if stop - start > 1)


def _offset(heading: Piece, place: range, columns: Columns) -> float:
    """Returns how far a heading is from the middle of these columns, or of their text, in font sizes."""
    start = min((piece.start for piece in columns.own(place[0]) if piece is not heading), default=heading.start)
    end = max((piece.end for piece in columns.own(place[-1]) if piece is not heading), default=heading.end)
    middles = (start + end) / 2, (columns.extent(place[0])[0] + columns.extent(place[-1])[1]) / 2
    return min(abs(x - middle_x(heading)) for x in middles) / heading.size


def _is_apart(heading: Piece, below: Sequence[Piece], columns: Columns) -> bool:
    """Whether a heading is no first line of one under it: it is too wide, too far up, or in line with none."""
    return len(columns.places[heading]) > 1 or not any(
        lines_up(heading, piece) and step(heading, piece) < WIDEST_LEADING for piece in below
    )


def _first_below(heading: Piece, place: range, columns: Columns) -> Sequence[Piece]:
    """Returns the first piece under a heading in each of these columns."""
    found = (next((piece for piece in columns.own(at) if step(heading, piece) > OVERLAPPING), None) for at in place)
    return [piece for piece in found if piece]
