"""Finds strikes that are typed: dashes, slashes or Xs that are set over text, as by a typewriter or by LibreOffice."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from parsefleet.pdf.contents import Json, TextPage
from parsefleet.pdf.geometry import Box, Direction, Point, corners, turned
from parsefleet_strike.text_layer.lines import advance, extent

_MARKS = "-‐‑‒–—−/\\Xx"
_LONE_MARKS = "-/X"  # One of these over a digit is a strike. Over a letter it makes another letter, such as Ø.
_ANY_MARK = f"[{re.escape(_MARKS)}]"
_STARTS_WITH_MARK = re.compile(rf"\s*{_ANY_MARK}")
# A short step back does not start a new line, so each mark may follow its letter, or a few may follow one digit.
_ALTERNATING = re.compile(r"([-/X])(?:.?\1|(?<=\d.)(?<!\d\d.))")
# In font sizes.
_SAME_ROW = 0.3
_WIDEST_GAP = 0.7  # A typewriter's space, which need not be typed over.
_HEIGHT = 0.7
_LEAST_COVER = 0.4  # Of a character's width.
_FURTHEST_POINTS = 10


class Overstrike(NamedTuple):
    """A row of marks that strike the text under them."""

    marks: list[tuple[str, Point]]
    """Each with its origin."""
    area: list[Point]


class _Character(NamedTuple):
    text: str
    start: float
    end: float
    origin: Point
    level: float
    size: float
    line: int


_Mark = tuple[_Character, list[_Character]]
"""A mark, and the earlier characters that it touches."""


def find_overstrikes(text: TextPage) -> Iterator[Overstrike]:
    """Yields a page's typed strikes. Marks that were there first are a form's blank, and strike nothing."""
    for direction, lines in _suspect_rows(text.lines):
        if len(lines) == 1 and not _steps_back(text.characters(lines[0]), direction):
            continue  # A date or a web address.
        row = [
            _Character(
                each["c"],
                *advance(each, direction),
                each["origin"],
                turned(each["origin"], direction)[1],
                span["size"],
                number,
            )
            for number, line in enumerate(lines)
            for span, characters in zip(line["spans"], text.characters(line), strict=True)
            for each in characters
            if not each["synthetic"]
        ]
        for chain in _chains(_marks_over_text(row)):
            marks = [mark for mark, _ in chain]
            under = [below for below in {below for _, belows in chain for below in belows} if _is_covered(below, marks)]
            letters = [below.text for below in under if below.text.isalnum() and below.text not in _MARKS]
            is_lone = len(marks) == 1 and marks[0].text in _LONE_MARKS and "".join(letters).strip("0").isdigit()
            if is_lone or (len(marks) > 1 and letters):
                start, end = min(below.start for below in under), max(below.end for below in under)
                box = start, under[0].level - _HEIGHT * under[0].size, end, under[0].level
                yield Overstrike([(mark.text, mark.origin) for mark in marks], _on_page(box, direction))


def _suspect_rows(lines: Sequence[Json]) -> Iterator[tuple[Direction, list[Json]]]:
    """Yields the rows in which marks may lie over text, each with its direction."""
    rows: dict[tuple[Direction, int], list[Json]] = defaultdict(list)
    for line in lines:
        direction, first = line["dir"], line["spans"][0]
        level = turned(first["origin"], direction)[1]
        text = "".join([span["text"] for span in line["spans"]])
        alternates = _ALTERNATING.search(text)
        if _STARTS_WITH_MARK.match(text) or alternates:
            start, end = extent(line["bbox"], direction)
            reach = min(_SAME_ROW * first["size"], _FURTHEST_POINTS)
            earlier = [
                other
                for near in range(int(level - reach), int(level + reach) + 1)
                for other in rows[direction, near]
                if extent(other["bbox"], direction)[0] < end and start < extent(other["bbox"], direction)[1]
            ]
            if earlier or alternates:
                yield direction, [*earlier, line]
        rows[direction, int(level)].append(line)


def _steps_back(spans: Sequence[Sequence[Json]], direction: Direction) -> bool:
    """Whether the middle of some character of a line is short of the end of an earlier one."""
    furthest = -math.inf
    for character in (character for span in spans for character in span if not character["synthetic"]):
        start, end = advance(character, direction)
        if (start + end) / 2 < furthest:
            return True
        if end > furthest:
            furthest = end
    return False


def _marks_over_text(row: Sequence[_Character]) -> list[_Mark]:
    """Returns each mark that lies over earlier characters, with those."""
    found, jumbled = [], set()
    earlier: dict[int, list[_Character]] = defaultdict(list)  # By the points that they span.
    for character in row:
        middle = (character.start + character.end) / 2
        points = range(int(character.start), int(min(character.end, character.start + 2 * character.size)) + 1)
        under = [other for other in earlier[int(middle)] if other.start < middle < other.end]
        if under and character.text not in _MARKS and character.text.isalnum():
            jumbled.add(character.line)  # Whole words lie over others, or are drawn twice.
        elif under and character.text in _MARKS:
            found.append((character, [other for point in points for other in earlier[point]]))
        for point in points:
            earlier[point].append(character)
    return [pair for pair in found if pair[0].line not in jumbled]


def _chains(
    marks: Sequence[_Mark],
) -> list[list[_Mark]]:
    """Groups marks that follow one another."""
    chains: list[list[_Mark]] = []
    for pair in sorted(marks, key=lambda pair: pair[0].start):
        if not chains or pair[0].start - chains[-1][-1][0].end > _WIDEST_GAP * pair[0].size:
            chains.append([])
        chains[-1].append(pair)
    return chains


def _is_covered(character: _Character, marks: Sequence[_Character]) -> bool:
    covered = min(character.end, marks[-1].end) - max(character.start, marks[0].start)
    is_level = abs(character.level - marks[0].level) < _SAME_ROW * character.size  # An exponent lies over an index.
    return is_level and character not in marks and covered > _LEAST_COVER * (character.end - character.start)


def _on_page(box: Box, direction: Direction) -> list[Point]:
    return [turned(corner, (direction[0], -direction[1])) for corner in corners(box)]
