"""Finds a PDF's running headers, footers and page numbers, by where they stand on its pages."""

import re
import statistics
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import pairwise

from parsefleet.markdown.figures import states_a_value
from parsefleet.markdown.running import asks_for_a_value, ends_a_sentence, is_page_number
from parsefleet.pdf.document import PlacedLine, lines_of, opened, placed_lines

Row = list[PlacedLine]
"""The lines at one height, from the left."""

_MARGIN = 0.14  # Of the page's height.
_NUMBER_MARGIN = 0.2  # For a page number alone, which LaTeX sets this far in on A4.
_MOST_ROWS = 3
_LEAST_GAP = 0.7  # Between the margin and the body, in heights of the body's type.
_WIDER_GAP = 1.3  # Of the usual gap between the rows of that page.
_MOST_LOWER_CASE_WORDS = 6
_SMALL_TYPE = 0.9
_LARGEST_TYPE = 1.2  # Of the body's. Larger type makes a title.
_PAGES_TO_COMPARE = 3
_NEAREST_PAGES = 9
_MOST_PIECES = 3  # Left, middle and right. More make a table's row.
_SECTION = r"\d\d?(?:\.\d\d?)+\.? +[A-Z][^\d:]+"
_SECTION_AND_PAGE = re.compile(rf"\d+ +{_SECTION}|{_SECTION} \d+")
_CAPTION_OR_NOTE = re.compile(r"(?:figure|fig\.|table|source|note)s?\b|\d{1,3} ?https?:|[*†]|.* = ", re.IGNORECASE)


def margin_rows(pdf: bytes) -> list[list[str]] | None:
    """Returns each row of running text on each page, as its pieces from the left. It is meant for a worker process.

    Such a row stands apart at the top or the bottom. If there are several pages, it also recurs or has a page number.
    One that states a value must recur with that value. None means that most pages have no text layer.
    """
    every_page = list(placed_lines(pdf))
    pages = [lines for lines in every_page if lines]
    if 2 * len(pages) < len(every_page):
        return None
    found = [list(_set_apart(lines)) for lines in pages]
    return _running([item for items in found for item in items], found)


def margin_rows_by_page(numbers: Sequence[int], pdf: bytes) -> list[list[list[str]] | None]:
    """As `margin_rows`, for each page with these numbers, from 1. None means that the page has no text layer.

    A page is compared with those nearest to it, so its time does not depend on the document's length.
    """
    with opened(pdf) as document:

        @cache
        def set_apart(index: int) -> list[tuple[Row, bool]] | None:
            return list(_set_apart(lines)) if (lines := lines_of(document[index])) else None

        def rows_of(index: int) -> list[list[str]] | None:
            if (own := set_apart(index)) is None:
                return None
            first = max(min(index - _NEAREST_PAGES // 2, document.page_count - _NEAREST_PAGES), 0)
            nearest = map(set_apart, range(document.page_count)[first : first + _NEAREST_PAGES])
            return _running(own, [items for items in nearest if items is not None])

        return [rows_of(number - 1) for number in numbers]


def _running(found: list[tuple[Row, bool]], pages: list[list[tuple[Row, bool]]]) -> list[list[str]]:
    """Returns the pieces of those rows that are running text, given the rows that each page sets apart."""
    counts = Counter(_pattern(row) for items in pages for row, _ in items)

    def is_running(row: Row, is_label: bool) -> bool:
        count = counts[_pattern(row)]
        if is_page_number(_text(row)) or count >= max(len(pages) / 3, _PAGES_TO_COMPARE):
            return True
        if _states_a_value(row):
            return is_label and count > 1
        has_number = any(is_page_number(line.text) for line in (row[0], row[-1]))
        return is_label and (len(pages) == 1 or has_number or count > 1)

    def pieces(row: Row, is_label: bool) -> list[str]:
        if is_running(row, is_label):
            return [line.text for line in row]
        named = [line.text for line in row if line.text.lower().startswith("page") and is_page_number(line.text)]
        return named if is_label else []

    return [running for row, is_label in found if (running := pieces(row, is_label))]


def _states_a_value(row: Row) -> bool:
    if _SECTION_AND_PAGE.fullmatch(_text(row)):
        return False
    return states_a_value(_text(row)) or any(states_a_value(line.text) for line in row)


def _text(row: Row) -> str:
    return " ".join(line.text for line in row)


def _pattern(row: Row) -> str:
    """Returns a row's text without a number at either end, which may be the page's."""
    if _states_a_value(row):  # Then only a number that stands by itself, and after no label.
        return re.sub(r"^\d+ (?=\W*\w\w)|(?<=[\w|])[ |]+\d+(?: of \d+)?$", "", _text(row))
    return re.sub(r"^\d+|\d+(?: of \d+)?$", "", _text(row))


def _set_apart(lines: list[PlacedLine]) -> Iterator[tuple[Row, bool]]:
    """Yields the rows that a gap parts from the body, each with whether it looks like a label and not like prose."""
    body_size = statistics.median(line.font_size for line in lines for _ in range(0, len(line.text), 10))
    upside_down = [line._replace(top=1 - line.bottom, bottom=1 - line.top) for line in lines]
    has_number = False  # A page has one. Any other is a figure of the body's.
    for order, rows in ((-1, _rows(upside_down)), (1, _rows(lines))):
        gaps = [min(line.top for line in inner) - max(line.bottom for line in outer) for outer, inner in pairwise(rows)]
        usual_gap = statistics.median_low(gaps) if len(gaps) > 2 * _MOST_ROWS else 0
        group: list[Row] = []
        for row, inner, gap in zip(rows[:_MOST_ROWS], rows[1:], gaps, strict=False):
            is_number = not group and is_page_number(_text(row))
            is_alone = is_number and row is rows[0] and gap >= body_size
            if min(line.top for line in row) > (_NUMBER_MARGIN if is_alone else _MARGIN):
                break
            if is_number:
                if has_number or (order == -1 and gap < 2 * body_size and asks_for_a_value(_text(inner))):
                    break
                has_number = True
                yield row, True
                continue
            group.append(row)
            is_apart = gap >= max(_LEAST_GAP * body_size, _WIDER_GAP * usual_gap)
            if is_apart or (len(group) == 1 and _is_numbered_small_print(row, inner)):
                is_label = _is_label(group[::order], body_size)
                yield from ((row, is_label) for row in group)
                break


def _is_numbered_small_print(row: Row, inner: Row) -> bool:
    """Whether a row at the page's very edge has a number at one end, and smaller type than the row next to it."""
    words = _text(row).split()
    is_smaller = max(line.font_size for line in row) < _SMALL_TYPE * max(line.font_size for line in inner)
    return is_smaller and row[0].top < _MARGIN / 2 and (is_page_number(words[0]) or is_page_number(words[-1]))


def _is_label(rows: list[Row], body_size: float) -> bool:
    first, last = _text(rows[0]), _text(rows[-1])
    is_prose = ends_a_sentence(last) or (first[0].islower() and len(first.split()) > _MOST_LOWER_CASE_WORDS)
    sizes = (line.font_size for row in rows for line in row if not is_page_number(line.text))
    is_title = max(sizes, default=0) > _LARGEST_TYPE * body_size
    return not (is_prose or is_title or _CAPTION_OR_NOTE.match(first) or max(map(len, rows)) > _MOST_PIECES)


def _rows(lines: list[PlacedLine]) -> list[Row]:
    rows: list[Row] = []
    for line in sorted(lines, key=lambda line: line.top):
        if rows and (line.top + line.bottom) / 2 < rows[-1][0].bottom:
            rows[-1].append(line)
        else:
            rows.append([line])
    return [sorted(row, key=lambda line: line.left) for row in rows]
