"""Turns a picture of a page into lines of struck and live text."""

import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import cv2

from parsefleet.text.markup import Span, merged
from parsefleet_strike.page import WIDE, Line, Page
from parsefleet_strike.scan import pp_ocr, tesseract
from parsefleet_strike.scan.cleaning import ink_of, mask_of, skew_degrees, straightened, turned
from parsefleet_strike.scan.engine import tesseract_languages
from parsefleet_strike.scan.fours import find_fours, with_fours_restored
from parsefleet_strike.scan.lines import body_size, find_rows, find_ruling, table_rules
from parsefleet_strike.scan.marks import Marks, find_marks
from parsefleet_strike.scan.pixels import ASCENT, Boxes, Piece, Pixels, Reading, TextRow, connected_boxes

# An engine's confidence. Drawings read below the first, upright print above the second, and most above the third.
_LEGIBLE, _CLEAR, _CRISP = 0.6, 0.85, 0.93
_LIKELY, _SURE = 1.8, 5  # Log-odds of a strike.
_FOUR_IN_REDLINE, _FOUR_ALONE = 3, 6  # The same for a 4, with other strikes on its page and with none.
_DOUBTFUL = 0.3  # Of a page's lines, by their width.
_SAMPLE_ROWS = 3
_ENOUGH_CHARACTERS = 20


class _Oriented(NamedTuple):
    """A page that has been turned and straightened, with its rows found."""

    ink: Pixels
    rows: list[TextRow]
    """The widest first."""
    rules: Boxes
    to_picture: Pixels


class _Text(NamedTuple):
    """One row, with a reading for each of its pieces."""

    row: TextRow
    marks: Marks
    readings: list[Reading]
    struck_fours: frozenset[tuple[int, int]] = frozenset()
    """The struck 4s of live pieces, by the index of the piece and of the character."""

    @property
    def length(self) -> int:
        return sum(len(reading.text) for reading in self.readings)

    @property
    def confidence(self) -> float:
        return sum(len(reading.text) * reading.confidence for reading in self.readings) / max(self.length, 1)


def read_picture(grey: Pixels, per_point: float) -> Page:
    """Returns the page that a grey picture shows. `per_point` is the picture's resolution, in pixels to a point."""
    cv2.setNumThreads(0)
    page, sample = _upright(ink_of(grey, per_point), per_point)
    texts = sample + _read(page.ink, page.rows[_SAMPLE_ROWS:])
    texts = [_as_bullet(text, page.ink) or text for text in texts]
    is_doubtful = _unread_share(texts) > _DOUBTFUL
    texts = _without_unlikely_strikes([text for text in texts if text.confidence > _LEGIBLE])
    texts = _with_struck_fours(texts, page.ink)
    (a, c, e), (b, d, f) = page.to_picture[:2].tolist()
    height, width = page.ink.shape
    lines = [_line(text, per_point) for text in texts]
    return Page(
        _in_order(without_stray_ideographs(lines) if is_doubtful else lines),
        width / per_point,
        height / per_point,
        rules=[(left, top, right, bottom) for left, top, right, bottom in (page.rules / per_point).tolist()],
        to_shown=(a, b, c, d, e / per_point, f / per_point),
        is_scan=True,
        is_doubtful=is_doubtful,
    )


def read_rows(ink: Pixels, rows: Sequence[TextRow]) -> list[tuple[Line, float]]:
    """Returns a line, in pixels, and a confidence for each of the rows that a caller has found by other means."""
    # Such rows are labels in coarse pictures, which the draft's network has never seen.
    texts = {id(text.row): text for text in _without_unlikely_strikes(_read(ink, rows, may_draft=False))}
    found = (texts.get(id(row), _Text(row, Marks([], [], False), [])) for row in rows)
    return [(_line(text, 1), text.confidence) for text in found]


def _upright(ink: Pixels, per_point: float) -> tuple[_Oriented, list[_Text]]:
    """Returns the page, turned so that its widest lines can be read, and those lines."""
    tried = []
    for quarters in (0, 2, 1, 3):
        page = _oriented(ink, quarters, per_point)
        sample = _read(page.ink, page.rows[:_SAMPLE_ROWS])
        clear = sum(text.length for text in sample if text.confidence > _CLEAR)
        sure = clear >= max(_ENOUGH_CHARACTERS, 0.6 * sum(text.length for text in sample))
        if not quarters and (sure or not page.rows):
            return page, sample
        merit = sum(text.length * text.confidence**8 for text in sample if text.length > 2)
        if sure or not quarters:  # What cannot be read any way up stays as it came.
            tried.append((merit if quarters else 2 * merit, page, sample))
    return max(tried, key=lambda attempt: attempt[0])[1:]


def _oriented(ink: Pixels, quarters: int, per_point: float) -> _Oriented:
    ink, unturn = turned(ink, quarters)
    mask = mask_of(ink, per_point)
    skew = skew_degrees(mask)
    ink, unstraighten = straightened(ink, skew)
    if skew:
        mask = mask_of(ink, per_point)
    shapes = connected_boxes(mask)
    size = body_size(shapes, per_point)
    ruling = find_ruling(mask, shapes, size)
    rows = sorted(find_rows(ruling, size, per_point), key=lambda row: (row.start - row.end) / max(row.size, size))
    return _Oriented(ink * (1 - ruling.upright_mask), rows, table_rules(ruling, rows, size), unturn @ unstraighten)


def _read(ink: Pixels, rows: Sequence[TextRow], may_draft: bool = True) -> list[_Text]:
    marked = [(row, marks) for row in rows if (marks := find_marks(ink, row)).pieces]
    read = tesseract.read_rows(ink, marked) if tesseract_languages() else pp_ocr.read_rows(ink, marked, may_draft)
    return [
        _Text(row, marks, [with_fours_restored(ink, row, *pair) for pair in zip(marks.pieces, readings, strict=True)])
        for (row, marks), readings in zip(marked, read, strict=True)
    ]


def _unread_share(texts: Sequence[_Text]) -> float:
    """Returns the share of the lines' width that was not read.

    An engine skips unknown letters, and is sure of the rest.
    """
    widths = [text.row.end - text.row.start for text in texts]
    pairs = zip(texts, widths, strict=True)
    unread = sum(width for text, width in pairs if text.confidence < _CLEAR or width > 2 * text.length * text.row.size)
    return unread / max(sum(widths), 1)


def _as_bullet(text: _Text, ink: Pixels) -> _Text | None:
    """Returns the text with a lone o, O or 0 settled by its height, or None for any other text.

    A word processor's hollow bullet is a small o. With no neighbours, an engine cannot tell it from O or 0.
    """
    if [reading.text for reading in text.readings] not in (["o"], ["O"], ["0"], ["。"]):
        return None
    row = text.row
    levels = ink[max(int(row.baseline - ASCENT * row.size), 0) : int(row.baseline), row.start : row.end].max(1)
    is_small = (levels > levels.max() / 2).sum() < 0.57 * row.size
    return text._replace(readings=[Reading("o", 1) if is_small else Reading(text.readings[0].text, 1)])


def _without_unlikely_strikes(texts: list[_Text]) -> list[_Text]:
    """Drops the strikes that are too faint to believe.

    In a logo, a formula or handwriting, a level stroke is seldom a strike, unless the page is plainly a redline.
    """
    pairs = [list(zip(text.marks.pieces, text.readings, strict=True)) for text in texts]
    is_redline = any(
        _is_clear_strike(text, *pair) for text, row_pairs in zip(texts, pairs, strict=True) for pair in row_pairs
    )
    believed = []
    for text, row_pairs in zip(texts, pairs, strict=True):
        # A strike can hide in the bar of a 4, so faint evidence counts for more in a number than in a word.
        pieces = [
            piece._replace(struck=piece.struck and is_redline and (piece.odds > _LIKELY or not reading.text.isalpha()))
            for piece, reading in row_pairs
        ]
        believed.append(text._replace(marks=text.marks._replace(pieces=pieces)))
    return believed


def _with_struck_fours(texts: list[_Text], ink: Pixels) -> list[_Text]:
    """Adds the strikes that hide in the bar of a 4. One that is sure makes the others on its page likelier."""
    fours = [
        find_fours(ink, text.row, text.marks.pieces, text.readings) if text.confidence > _CRISP else []
        for text in texts
    ]
    has_strikes = any(piece.struck for text in texts for piece in text.marks.pieces)
    if not has_strikes and not any(four.odds > _FOUR_ALONE for found in fours for four in found):
        return texts
    return [
        text._replace(struck_fours=frozenset(four[:2] for four in found if four.odds > _FOUR_IN_REDLINE))
        for text, found in zip(texts, fours, strict=True)
    ]


def _is_clear_strike(text: _Text, piece: Piece, reading: Reading) -> bool:
    if not piece.struck or text.confidence < _CLEAR or not any(map(str.isalnum, reading.text)):
        return False
    if len(reading.text) == 1 and unicodedata.east_asian_width(reading.text) == "W":  # Many have a bar of their own.
        return False
    return piece.odds > (_LIKELY if text.confidence > _CRISP else _SURE)


def _line(text: _Text, per_point: float) -> Line:
    """Makes a line of a row's readings, in points."""
    spans: list[Span] = []
    previous: Piece | None = None
    for number, (piece, reading) in enumerate(zip(text.marks.pieces, text.readings, strict=True)):
        if not reading.text:
            continue
        own = merged(
            [
                Span(character, piece.struck or (number, index) in text.struck_fours)
                for index, character in enumerate(reading.text)
            ]
        )
        if previous and any(first < piece.start + 1 and last > previous.end - 1 for first, last in text.marks.spaces):
            spans.append(Span(" ", own[0].struck and spans[-1].struck))
        spans += own
        previous = piece
    directions = [unicodedata.bidirectional(character) for span in spans for character in span.text]
    if directions.count("R") + directions.count("AL") > directions.count("L"):
        spans.reverse()
    row = text.row
    start, end = row.start / per_point, row.end / per_point
    return Line(merged(spans), start, end, row.baseline / per_point, row.size / per_point, text.marks.bold)


def without_stray_ideographs(lines: list[Line]) -> list[Line]:
    """Drops the Chinese characters of a page on which no two stand together. Any scribble can read as one."""
    if any(WIDE.match(first) and WIDE.match(second) for line in lines for first, second in pairwise(line.text)):
        return lines
    kept = (replace(line, spans=merged((WIDE.sub("", text), struck) for text, struck in line.spans)) for line in lines)
    return [line for line in kept if line.text.strip()]


def _in_order(lines: list[Line]) -> list[Line]:
    """Sorts lines down the page, and from the left where they share a baseline."""
    levels: list[list[Line]] = []
    for line in sorted(lines, key=lambda line: line.baseline):
        if not levels or line.baseline - levels[-1][0].baseline > 0.3 * line.size:
            levels.append([])
        levels[-1].append(line)
    return [line for level in levels for line in sorted(level, key=lambda line: line.start)]
