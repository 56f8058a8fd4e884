"""Reads struck 4s, whose bar lies where the strike does.

A strike may only thicken the bar, which `marks` cannot tell from a bolder font. So once a character has been read as a
4, a network that knows no other looks at it closely. training/train_fours.py makes it.
Where the strike is seen, erasing it can take the bar too, and leave what reads as a 1.
"""

from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from parsefleet_strike.scan.engine import FOURS_MODEL
from parsefleet_strike.scan.pixels import Frame, Piece, Pixels, Reading, TextRow, cut, network

CLOSE_UP = Frame(height=32, baseline=28, em=34)
CLOSE_UP_WIDTH = 40
_STRIKE_LEVELS = slice(11, 25)  # Of a close-up: from half the font size above the baseline to a tenth.
_SMALLEST_SIZE = 22  # In pixels. In smaller print, any 4 can be a blot.
_LONGER_EMS = 1.3
_STEM_COLUMNS = slice(13, 31)
_MIDDLE_TO_STEM_EMS = 0.09
_DIAGONAL_LEVELS = np.arange(8, 18)  # From just under the top of a figure to just over its strike.
_DIAGONAL_DARKNESS = 0.45  # As a share of the stem's.


class Four(NamedTuple):
    """A 4 in a row: the index of its piece, its index in that piece's text, and the log-odds that it is struck."""

    piece: int
    character: int
    odds: float


class _Stem(NamedTuple):
    column: int
    darkness: float


def close_up(ink: Pixels, row: TextRow, middle: float) -> Pixels:
    """Returns the picture around one character, from 0 to 1, as the network takes it."""
    half = CLOSE_UP_WIDTH / CLOSE_UP.em * row.size / 2
    picture = cut(ink, row, middle - half, middle + half, CLOSE_UP, CLOSE_UP_WIDTH)
    return np.asarray(picture[None] / np.float32(max(picture.max(), 1)))


def find_fours(ink: Pixels, row: TextRow, pieces: Sequence[Piece], readings: Sequence[Reading]) -> list[Four]:
    """Returns each 4 of a row that was read as live, and that may be struck."""
    if row.on_rule or row.size < _SMALLEST_SIZE:
        return []
    strikes = [piece for piece in pieces if piece.struck]
    fours = []
    for number, (piece, reading) in enumerate(zip(pieces, readings, strict=True)):
        for index, place in enumerate(reading.places):
            if reading.text[index] == "4" and not piece.struck:
                middle = _centred(ink, row, place)
                odds = float(_judge()(close_up(ink, row, middle))[0])
                if odds > 0 and not _is_on_longer_line(ink, row, middle, strikes):
                    fours.append(Four(number, index, odds))
    return fours


def _is_on_longer_line(ink: Pixels, row: TextRow, middle: float, strikes: Sequence[Piece]) -> bool:
    """Whether a level line runs on from a character and is no known strike, as a chart's gridline does."""
    for start in (middle - _LONGER_EMS * row.size, middle):
        end = start + _LONGER_EMS * row.size
        if not any(strike.start < end and start < strike.end for strike in strikes):
            band = cut(ink, row, start, end, CLOSE_UP)[_STRIKE_LEVELS]
            if band.min(1).max() > 0.2 * band.max():
                return True
    return False


def with_fours_restored(ink: Pixels, row: TextRow, piece: Piece, reading: Reading) -> Reading:
    """Returns a piece's reading with a 4 for each struck 1 that has the diagonal of a 4."""
    if not piece.struck or not reading.places or row.size < _SMALLEST_SIZE:
        return reading
    characters = (
        "4" if character in "1１" and _has_diagonal(close_up(ink, row, middle)[0]) else character
        for character, middle in zip(reading.text, reading.places, strict=True)
    )
    return reading._replace(text="".join(characters))


def _has_diagonal(picture: Pixels) -> bool:
    """Whether an unbroken stroke runs down and left from the top of the stem in a close-up. A 1's flag stops short."""
    if not (stem := _stem(picture)):
        return False
    down = _DIAGONAL_LEVELS - _DIAGONAL_LEVELS[0]
    darkest = max(
        picture[_DIAGONAL_LEVELS, np.rint(stem.column - left - slope * down).astype(int)].min()
        for left in range(5)
        for slope in (0.6, 0.7, 0.8, 0.9)
    )
    return bool(darkest > _DIAGONAL_DARKNESS * stem.darkness)


def _stem(picture: Pixels) -> _Stem | None:
    """Returns the upright stroke of the 1 or 4 in a close-up. In italics there is none."""
    upright = picture[_DIAGONAL_LEVELS[0] : int(CLOSE_UP.baseline) - 2, _STEM_COLUMNS].min(0)
    column = _STEM_COLUMNS.start + int(np.argmax(upright >= 0.8 * upright.max()))
    return _Stem(column, float(upright.max())) if upright.max() > 0.4 else None


def _centred(ink: Pixels, row: TextRow, place: float) -> float:
    """Returns the middle of a 4, by its stem. A recogniser can be a quarter of the font size out."""
    stem = _stem(close_up(ink, row, place)[0])
    return (
        place + ((stem.column - CLOSE_UP_WIDTH / 2) / CLOSE_UP.em - _MIDDLE_TO_STEM_EMS) * row.size if stem else place
    )


@cache
def _judge() -> Callable[[Pixels], Pixels]:
    return network(FOURS_MODEL.read_bytes())
