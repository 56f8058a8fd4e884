"""Finds the headings that stand over several columns of a table without rules."""

import re
from itertools import combinations

from parsefleet_gateway.arms.strike.rows import Piece, Row

_OFF_CENTRE = 1.5  # In font sizes.
_YEAR = re.compile(r"(?<![\d.])(?:19|20)\d\d(?!\d)")


def first_columns(headings: Row, below: Row) -> dict[Piece, int]:
    """For each that spans, the place in `below` of the first heading under it.

    The first line of a wrapped heading is centred over its neighbours too. So those under it must also be of a kind:
    dates, or the same as under another heading.
    """
    runs = {heading: run for heading in headings if (run := _centred_under(heading, headings, below))}
    texts = [[one.text for one in run] for run in runs.values()]
    return {
        heading: below.index(run[0])
        for (heading, run), own in zip(runs.items(), texts, strict=True)
        if texts.count(own) > 1 or (len(headings) < len(below) and all(map(_YEAR.search, own)))
    }


def _centred_under(heading: Piece, headings: Row, below: Row) -> Row:
    """The longest such run, of two or more."""
    own = [one for one in below if min(headings, key=lambda other: abs(_centre(other) - _centre(one))) is heading]
    runs = (
        own[first : last + 1]
        for first, last in combinations(range(len(own)), 2)
        if abs((own[first].start + own[last].end) / 2 - _centre(heading)) < _OFF_CENTRE * heading.size
    )
    return max(runs, key=len, default=[])


def _centre(piece: Piece) -> float:
    return (piece.start + piece.end) / 2
