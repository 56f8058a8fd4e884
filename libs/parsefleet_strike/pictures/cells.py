"""Finds the cells of a table that hold one character. The detector can miss them, and the recogniser doubts them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from statistics import median

from parsefleet.pdf.geometry import Box, gap
from parsefleet.text.markup import Span
from parsefleet_strike.page import WIDE, Line
from parsefleet_strike.pictures.detector import Place
from parsefleet_strike.pictures.letters import dashes
from parsefleet_strike.scan.pixels import Boxes, Pixels

_LEGIBLE, _LEGIBLE_RING = 0.6, 0.25  # An engine's confidence. That in a ring is shared among 0, O and o.
_RINGS = {"0", "O", "o", "。", "○"}
_MOST_MARKS = 300


def missed_places(words: Boxes, lines: Sequence[Line], rules: Sequence[Box]) -> Iterator[Place]:
    """Yields the places of print that no line covers. Where rules cross is no print."""
    size = median(line.size for line in lines)
    boxes = [*(line.box for line in lines), *rules]
    for left, top, right, bottom in words[: 10 * _MOST_MARKS].tolist():
        if 0.5 * size < bottom - top < 1.4 * size and all(gap((left, top, right, bottom), box) > 0 for box in boxes):
            yield Place((left + right) / 2, (top + bottom) / 2, max(right - left + 0.5 * size, size), 1.3 * size)


def completed(lines: Sequence[Line], readings: Sequence[tuple[Line, float]], grey: Pixels) -> list[Line]:
    """Returns a table's lines with its dashes, and with the less confident readings that stand clear of them."""
    size = median(line.size for line in lines)
    found = list(lines)
    more = []
    for left, top, right, bottom in dashes(grey, size)[:_MOST_MARKS].tolist():
        if row := next((line for line in lines if 0.1 < (line.baseline - (top + bottom) / 2) / size < 0.55), None):
            more.append(Line([Span("-", False)], left, right, row.baseline, size))
    for line, confidence in readings:
        is_legible = confidence > _LEGIBLE and line.text and not WIDE.fullmatch(line.text)
        if is_legible or (line.text in _RINGS and confidence > _LEGIBLE_RING):
            more.append(line)
    for line in more:
        if all(gap(line.box, other.box) > -0.2 * size for other in found):
            found.append(line)
    return [_as_zero(line, found) if line.text in _RINGS else line for line in found]


def _as_zero(ring: Line, lines: Sequence[Line]) -> Line:
    """Returns a lone ring as 0 if most of its column has digits."""
    column = [
        line.text for line in lines if line.start < ring.end and ring.start < line.end and line.text not in _RINGS
    ]
    is_number = sum(any(map(str.isdigit, text)) for text in column) >= len(column) / 2
    return replace(ring, spans=[Span("0", ring.spans[0].struck)]) if is_number else ring
