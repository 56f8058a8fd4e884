"""Turns a picture on an ordinary page into lines of struck and live text."""

import re
from collections.abc import Sequence
from dataclasses import replace
from statistics import median
from typing import NamedTuple

import cv2
import numpy as np

from parsefleet.pdf.geometry import Box
from parsefleet.pdf.pictures import Rendering
from parsefleet.text.markup import Span
from parsefleet_strike.page import WIDE, Line
from parsefleet_strike.pictures import cells, kinds
from parsefleet_strike.pictures.cutting import HEIGHT, Cutting, cut_out
from parsefleet_strike.pictures.detector import Place, find_places
from parsefleet_strike.pictures.letters import may_be_text, printed_words
from parsefleet_strike.pictures.placing import PictureText
from parsefleet_strike.pictures.ruling import find_rules
from parsefleet_strike.scan.pixels import Boxes, Pixels

# An engine's confidence.
_LEGIBLE, _CLEAR, _CRISP = 0.6, 0.85, 0.95
_LEAST_CLEAR, _MOSTLY_CLEAR = 0.5, 0.8  # Of a picture's lines, by their length.
_DOUBTFUL, _SHORTEST_LOSS = 0.3, 20  # Of the print, and in font sizes.
_FEWEST_CHARACTERS = 4
_SIDEWAYS = 0.85  # Of its lines, by their length.
_LONGEST_BLUR = 2  # In letters.
_SAME_SIZE = 0.22
_TALLEST_WORD, _TALLEST_INLINE = 16, 24  # In points.
_SLANTED = 10  # In degrees.
_SYMBOL = re.compile(r"^[)'’,;:] (?=\w)|(?<=[\d%]) ?[-–—一]$")


class _Found(NamedTuple):
    """A line as it was read. Its positions are those in its cutting."""

    cutting: Cutting
    line: Line
    confidence: float


def read_part(part: Rendering, others: Sequence[Box] = ()) -> PictureText:
    """Returns the text of part of a page, but for that in the other boxes."""
    cv2.setNumThreads(0)
    part = part._replace(pixels=_without(part, others))
    words, found = _find(part)
    if quarters := _quarters_to_upright(_believed(found)):
        height, width = part.pixels.shape[:2]
        shrink = max(height / width, width / height)  # So that its lines stay within its box.
        part = part._replace(pixels=np.ascontiguousarray(np.rot90(part.pixels, quarters)))
        words, found = _find(part)
        part = part._replace(per_point=part.per_point * shrink)
    kept = _believed(found)
    printed = _length([one for one in found if one.cutting.is_on_plain_ground])
    is_doubtful = printed - _length(kept) > max(_DOUBTFUL * printed, _SHORTEST_LOSS)
    text = _arranged(part, words, found, kept) if kept else PictureText()
    return text._replace(lines=_without_stray_strikes(text.lines), is_doubtful=is_doubtful)


def _find(part: Rendering) -> tuple[Boxes, list[_Found]]:
    """Returns what looks like words, and all that the models read. They are run only if there may be text."""
    grey = cv2.cvtColor(part.pixels, cv2.COLOR_RGB2GRAY) if part.pixels.size else np.zeros((1, 1), np.uint8)
    words = printed_words(grey, part.per_point)
    if not may_be_text(grey, words):
        return words, []
    height = min(_usual_height(words), _TALLEST_WORD * part.per_point)
    return words, _read(part.pixels, find_places(part.pixels, height))


def _quarters_to_upright(found: Sequence[_Found]) -> int:
    """Returns the turn anticlockwise that a picture needs if it lies on its side, as a wide table may, or else 0."""
    for quarters in (1, -1):
        turned = [one for one in found if quarters * one.cutting.degrees > 90 - _SLANTED]
        if _length(turned) > max(_SIDEWAYS * _length(found), _SHORTEST_LOSS):
            return quarters
    return 0


def _arranged(part: Rendering, words: Boxes, found: list[_Found], kept: Sequence[_Found]) -> PictureText:
    """Returns the kept lines on the page: as a table with its rules, as running text, or as a figure's labels."""
    lines = _with_even_sizes([_in_picture(one) for one in kept])
    labels = [_without_symbols(line) for line in lines]
    texts = [_in_picture(one).box for one in found if one.line.text]
    rules, drawing = find_rules(part.pixels, texts, median(line.size for line in lines))
    if kinds.is_table(labels, rules, drawing):  # A lost cell would go unnoticed.
        found = found + _read(part.pixels, list(cells.missed_places(words, lines, rules)))
        readings = [(_in_picture(one), one.confidence) for one in found]
        lines = _with_even_sizes(cells.completed(lines, readings, cv2.cvtColor(part.pixels, cv2.COLOR_RGB2GRAY)))
        is_figure = False
    else:
        is_figure = not (kinds.is_prose(lines) or len(part.pixels) < _TALLEST_INLINE * part.per_point)
        lines, rules = labels if is_figure else lines, []
    lines = [_line_on_page(line, part) for row in kinds.rows_of(lines) for line in row]
    return PictureText(lines, [_on_page(rule, part) for rule in rules], is_figure)


def _without_stray_strikes(lines: Sequence[Line]) -> Sequence[Line]:
    """Returns the lines all live if the only strikes are a few letters within words. Blurred letters run together."""
    for line in lines:
        texts = [" ", *(span.text for span in line.spans), " "]
        for before, span, after in zip(texts, line.spans, texts[2:], strict=False):
            is_within_word = span.text.isalpha() and (before[-1].isalpha() or after[0].isalpha())
            if span.struck and not (is_within_word and len(span.text) <= _LONGEST_BLUR):
                return lines
    return [replace(line, spans=[Span(line.text, False)]) for line in lines]


def _without(part: Rendering, boxes: Sequence[Box]) -> Pixels:
    colours = part.pixels.copy()
    for box in boxes:
        left, top, right, bottom = np.maximum((np.array(box) - (part.left, part.top) * 2) * part.per_point, 0).astype(
            int
        )
        colours[top:bottom, left:right] = np.median(colours[::9, ::9], (0, 1))
    return colours


def _usual_height(words: Boxes) -> float:
    """Returns the height of a picture's smaller words, in pixels."""
    widths, heights = (words[:, 2:] - words[:, :2]).T
    return float(np.quantile(np.repeat(heights, np.ceil(widths / heights).astype(int)), 0.35)) - 1


def _read(colours: Pixels, places: Sequence[Place]) -> list[_Found]:
    """Reads each place. One that is taller than long is tried upright, upwards and downwards."""
    ways = [[list(cut_out(colours, way)) for way in _ways(place)] for place in places]
    cuttings = [cutting for place in ways for way in place for cutting in way]
    if not cuttings:
        return []
    from parsefleet_strike.scan.reader import read_rows  # Slow to import, and a photograph does not need it.

    ink = np.zeros((HEIGHT * len(cuttings), max(cutting.ink.shape[1] for cutting in cuttings)), np.uint8)
    for at, cutting in enumerate(cuttings):
        ink[at * HEIGHT : (at + 1) * HEIGHT, : cutting.ink.shape[1]] = cutting.ink
    rows = [replace(cutting.row, baseline=cutting.row.baseline + at * HEIGHT) for at, cutting in enumerate(cuttings)]
    readings = iter(read_rows(ink, rows))
    found: list[_Found] = []
    for place in ways:
        tried = [[_Found(cutting, *next(readings)) for cutting in way] for way in place]
        found += max(tried, key=lambda way: sum(len(one.line.text) * one.confidence**8 for one in way))
    return found


def _ways(place: Place) -> list[Place]:
    turned = [place._replace(length=place.height, height=place.length, degrees=degrees) for degrees in (-90, 90)]
    if place.height < 1.35 * place.length:
        return [place]
    return turned if place.height > 2.2 * place.length else [place, *turned]


def _length(found: Sequence[_Found]) -> float:
    """Returns the length of lines, in font sizes."""
    return sum((one.cutting.row.end - one.cutting.row.start) / one.cutting.row.size for one in found)


def _believed(found: Sequence[_Found]) -> list[_Found]:
    """Drops what may be invented: an engine finds letters in leaves, in icons and in handwriting too."""
    found = [one for one in found if any(map(str.isalnum, one.line.text))]
    if not any(len(WIDE.findall(one.line.text)) > 1 and one.confidence > _CRISP for one in found):
        found = [one for one in found if not WIDE.fullmatch(one.line.text)]  # A symbol looks like such a character.
    clear = [one for one in found if one.confidence > _CLEAR and one.cutting.is_on_plain_ground]
    crisp = sum(len(one.line.text) for one in clear if one.confidence > _CRISP and len(one.line.text) > 1)
    if crisp < _FEWEST_CHARACTERS or _length(clear) < _LEAST_CLEAR * _length(found):
        return []
    is_print = _length(clear) > _MOSTLY_CLEAR * _length(found)

    def least_confidence(one: _Found) -> float:
        if len(one.line.text) < 3:
            return _CLEAR if one.cutting.is_on_plain_ground else _CRISP
        return (
            (_LEGIBLE if is_print and len(one.line.text) > 12 else _CLEAR) if one.cutting.is_on_plain_ground else _CRISP
        )

    return [one for one in found if one.confidence > least_confidence(one)]


def _in_picture(found: _Found) -> Line:
    """Returns a line with its place in the picture's pixels. That of a turned one is its box's."""
    row, back = found.cutting.row, found.cutting.to_picture
    scale = float(np.hypot(*back[0, :2]))
    corners = [(x, y, 1) for x in (row.start, row.end) for y in (row.baseline, row.baseline - 0.7 * row.size)]
    xs, ys = back @ np.array(corners).T
    is_turned = abs(found.cutting.degrees) > _SLANTED
    baseline = float(ys.mean() if is_turned else ys[::2].mean())
    start, end = float(xs.min()), float(xs.max())
    return replace(
        found.line, start=start, end=end, baseline=baseline, size=row.size * scale, is_turned=bool(is_turned)
    )


def _with_even_sizes(lines: Sequence[Line]) -> list[Line]:
    """Gives the usual size to the lines that differ from it only by measurement, or by having no tall letter."""
    usual = median(line.size for line in lines for _ in line.text)
    return [replace(line, size=usual) if 0.65 < line.size / usual < 1 + _SAME_SIZE else line for line in lines]


def _without_symbols(line: Line) -> Line:
    """Returns a label without an axis's tick or a legend's key, which read as punctuation."""
    return (
        replace(line, spans=[Span(_SYMBOL.sub("", line.text), line.spans[0].struck)]) if len(line.spans) == 1 else line
    )


def _on_page(box: Box, part: Rendering) -> Box:
    left, top, right, bottom = (at / part.per_point for at in box)
    return left + part.left, top + part.top, right + part.left, bottom + part.top


def _line_on_page(line: Line, part: Rendering) -> Line:
    start, baseline, end, _ = _on_page((line.start, line.baseline, line.end, line.baseline), part)
    return replace(line, start=start, end=end, baseline=baseline, size=line.size / part.per_point)
