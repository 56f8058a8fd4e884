"""Finds what is no part of the running text: headers, footers, page numbers, and the line numbers of a pleading."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from rapidfuzz import fuzz

from parsefleet_strike.layout.pieces import Piece, PieceRow, begins_with_note_mark, joined, rows_of

_NUMBER = re.compile(r"\d+")
_BAND = 0.14  # Of the page's height, at its top and its bottom.
_EDGE_BAND = 0.08  # Of its height too. Running text seldom comes so near the edge.
_LONE_BAND = 0.1
_MOST_ROWS = 4
_SAME_LEVEL = 12  # In points. A scanner shifts the page.
_PAGES_COMPARED = 4
_BLANK_LINE = 2.2  # In font sizes.
_FEWEST_PIECES = 6  # On a label or a ticket, a lone number may be the whole point.
_PAGE_WORD = r"\b(?i:page|pg\.?|p\.|seite|página|pagina|side|sida|strona|стр\.?|страница)"
_BARE_NUMBER = re.compile(
    rf"[-–— ]*(?:{_PAGE_WORD} ?)?(?:\d{{1,4}}|[ivx]{{1,5}})(?: ?(?:/|of) ?\d{{1,4}})?[-–— ]*"
    r"|第 ?\d{1,4} ?[页頁](?:[ ,，/]*共 ?\d{1,4} ?[页頁])?"
)
_FOLIO = re.compile(r"[-–— ]*[1-9]\d{0,2}[-–— ]*")  # Four digits are more likely a year.
# Only in these places may a number count pages. "Schedule 2" can follow "Schedule 1" too.
_COUNTER = re.compile(
    rf"(?:{_PAGE_WORD} ?|第 ?|^[-–— ]*(?=\d+[-–— ]*$)|[|•·–—-] (?=\d+$)|^(?=\d+ [|•·–—])"
    r"|\b(?=\d+ ?(?:/|of) ?\d+$))(\d{1,4})\b"
)

_FEWEST_LINES = 15
_SAME_EDGE = 8  # In points.


class Margins(NamedTuple):
    """One page, divided."""

    header: list[PieceRow]
    body: list[Piece]
    footer: list[PieceRow]


def split_margins(pages: Sequence[list[Piece]], sizes: Sequence[tuple[float, float]]) -> list[Margins]:
    """Divides each page into header, body and footer.

    A header or a footer is set apart at the edge, and comes again on a page nearby, but for its page number.
    """
    tops, bottoms = [], []
    for pieces, (_, height) in zip(pages, sizes, strict=True):
        top_rows = rows_of(piece for piece in pieces if piece.baseline < _BAND * height and not piece.cells)
        bottom_rows = rows_of(piece for piece in pieces if piece.baseline > (1 - _BAND) * height and not piece.cells)
        tops.append(top_rows[:_MOST_ROWS])
        bottoms.append(bottom_rows[::-1][:_MOST_ROWS])  # From the edge inward, as the tops are.
    split = []
    for number, pieces in enumerate(pages):
        header, footer = _running_rows(tops, number, pieces), _running_rows(bottoms, number, pieces)[::-1]
        if len(pages) == 1:
            header = header or _lone_header(tops[0], pieces, sizes[0])
            header = header or _lone_margin(tops[0], pieces, sizes[0], is_top=True)
            footer = _lone_margin(bottoms[0], pieces, sizes[0], is_top=False)[::-1] or footer
            last_rows = bottoms[0][:1] or _after_last_sentence(pieces, sizes[0][1])
            footer = footer or [row for row in last_rows if _is_lone_number(row, pieces, sizes[0])]
        top = max((piece.baseline for row in header for piece in row), default=float("-inf"))
        bottom = min((piece.baseline for row in footer for piece in row), default=float("inf"))
        body = [piece for piece in pieces if piece.cells or top < piece.baseline < bottom]
        # Text that is printed over them is in a row of its own, and goes with them.
        header = rows_of(piece for piece in pieces if piece.baseline <= top and not piece.cells)
        footer = rows_of(piece for piece in pieces if piece.baseline >= bottom and not piece.cells)
        if len(pages) == 1:  # With nothing to compare it with, a number beside words is kept with them.
            header, footer = ([[joined(row)] for row in rows] for rows in (header, footer))
        split.append(Margins(header, body, footer))
    return split


def is_page_number(piece: Piece) -> bool:
    return bool(_BARE_NUMBER.fullmatch(piece.text)) and not any(span.struck for span in piece.spans)


@lru_cache(maxsize=256)
def without_page_number(text: str) -> str:
    return _COUNTER.sub("", text) if _NUMBER.search(text) else text


def _running_rows(edges: Sequence[list[PieceRow]], number: int, pieces: list[Piece]) -> list[PieceRow]:
    """Returns the rows at one edge of a page that number it, or that repeat on a page nearby."""
    nearby = range(max(number - _PAGES_COMPARED, 0), min(number + _PAGES_COMPARED + 1, len(edges)))
    found: list[PieceRow] = []
    for row in edges[number]:
        others = ((other, at - number) for at in nearby if at != number for other in edges[at])
        if not (_numbers_the_page(row, number + 1) or any(_repeats(row, *other) for other in others)):
            break
        found.append(row)
    # Clauses that repeat can begin two pages alike, but they run on into the text.
    while found and not _is_set_apart(found, pieces):
        found.pop()
    return found


def _lone_header(rows: list[PieceRow], pieces: list[Piece], size: tuple[float, float]) -> list[PieceRow]:
    """Returns the header of a page cut from a longer document: down to a row with the page's number at one end."""
    if rows and _is_lone_number(rows[0], pieces, size):
        return rows[:1]
    for count, row in enumerate(rows, 1):
        is_numbered = 1 < len(row) <= 3 and sum(bool(_FOLIO.fullmatch(piece.text)) for piece in (row[0], row[-1])) == 1
        if is_numbered and row[0].baseline < _EDGE_BAND * size[1] and _is_set_apart(rows[:count], pieces, _BLANK_LINE):
            return rows[:count]
    return []


def _lone_margin(rows: list[PieceRow], pieces: list[Piece], size: tuple[float, float], is_top: bool) -> list[PieceRow]:
    """Returns the row at one edge of a lone page if it looks like a running head or foot: modest, and well clear.

    A title can stand as high, so at the top it must also be small, or in parts that are spread across the page.
    """
    if not rows or len(pieces) < _FEWEST_PIECES:
        return []
    row, (width, height) = rows[0], size
    text = " ".join(piece.text for piece in row)
    if min(row[0].baseline, height - row[0].baseline) > _LONE_BAND * height or len(row) > 3:
        return []
    if not any(map(str.isalpha, text)) or _BARE_NUMBER.fullmatch(text) or not _is_set_apart([row], pieces, _BLANK_LINE):
        return []
    scale = max(piece.size for piece in row) / median(piece.size for piece in pieces)
    is_spread = any(after.start - before.end > width / 4 for before, after in pairwise(row))
    if is_top:
        return [row] if scale < (1.3 if is_spread else 0.95) and (is_spread or not row[0].bold) else []
    is_note = len(row) == 1 and begins_with_note_mark(row[0]) and text.endswith(".")
    return [row] if scale < 1.3 and not is_note else []


def _after_last_sentence(pieces: list[Piece], height: float) -> list[PieceRow]:
    """Returns the last row of a page whose text ends early. A filing that is printed from HTML has its number there."""
    rows = rows_of(piece for piece in pieces if piece.baseline > height / 2)
    return rows[-1:] if len(rows) > 1 and rows[-2][-1].text.endswith(".") else []


def _is_lone_number(row: PieceRow, pieces: list[Piece], size: tuple[float, float]) -> bool:
    """Whether a row is a page number: centred or at the very edge, clear of the text, and not a label's answer."""
    (width, height), number = size, row[0]
    if len(row) > 1 or len(pieces) < _FEWEST_PIECES or not (_FOLIO.fullmatch(number.text) and is_page_number(number)):
        return False
    nearest = min(
        (piece for piece in pieces if piece is not number), key=lambda piece: abs(piece.baseline - number.baseline)
    )
    is_clear = abs(nearest.baseline - number.baseline) > _BLANK_LINE * number.size and not nearest.cells
    is_centred = abs(abs(number.start + number.end) - width) < 0.06 * width
    is_at_edge = min(number.baseline, height - number.baseline) < _EDGE_BAND * height
    return is_clear and (is_centred or is_at_edge) and not nearest.text.endswith((":", "："))


def _numbers_the_page(row: PieceRow, number: int) -> bool:
    return (
        len(row) == 1 and is_page_number(row[0]) and (_page_counters(row) in ([], [number]) or row[0].text[0].isalpha())
    )


def _repeats(row: PieceRow, other: PieceRow, pages_on: int) -> bool:
    """Whether a row comes again, `pages_on` pages later, with any page number counted on."""
    if abs(row[0].baseline - other[0].baseline) > _SAME_LEVEL:
        return False
    text, other_text = _constant_text(row), _constant_text(other)
    if text != other_text:  # OCR reads the same words differently.
        is_scan = not any(piece.drawn_at for piece in row + other)
        is_misread = is_scan and _NUMBER.findall(text) == _NUMBER.findall(other_text)
        if not (is_misread and fuzz.ratio(text, other_text) >= 92):
            return False
    counters, later = _page_counters(row), _page_counters(other)
    steps = {there - here for here, there in zip(counters, later, strict=False)}
    # A number that stands alone and never changes is no page number, and must not be dropped as one.
    return (
        len(counters) == len(later) and steps <= {0, pages_on} and not (steps == {0} and any(map(is_page_number, row)))
    )


def _constant_text(row: PieceRow) -> str:
    """Returns a row's words without page numbers. They are sorted, since facing pages swap them."""
    return " ".join(sorted(without_page_number(piece.text) for piece in row))


def _page_counters(row: PieceRow) -> list[int]:
    return [int(found) for piece in row for found in _COUNTER.findall(piece.text)]


def _is_set_apart(rows: list[PieceRow], pieces: list[Piece], gap: float = 1.6) -> bool:
    """Whether the innermost of these rows is more than `gap` font sizes from all other text."""
    inner = rows[-1][0]
    if len(rows[-1]) == 1 and is_page_number(inner):
        return True
    levels = [row[0].baseline for row in rows]
    others = (piece for piece in pieces if all(abs(piece.baseline - level) > inner.size / 2 for level in levels))
    return all(abs(piece.baseline - inner.baseline) > gap * inner.size for piece in others)


def without_line_numbers(pages: Sequence[list[Piece]]) -> list[list[Piece]]:
    """Removes the count that runs down the margin of a bill or a pleading.

    A full page shows where the numbers stand, and a short one is then taken on trust.
    """
    counts = [_numbers_in_margin(pieces) for pieces in pages]
    edges = [numbers[-1].end for numbers, pieces in zip(counts, pages, strict=True) if _counts_lines(numbers, pieces)]
    return [
        [piece for piece in pieces if piece not in numbers]
        if numbers and any(abs(numbers[-1].end - edge) < _SAME_EDGE for edge in edges[:20])
        else pieces
        for numbers, pieces in zip(counts, pages, strict=True)
    ]


def _numbers_in_margin(pieces: list[Piece]) -> list[Piece]:
    """Returns the numbers that go up evenly, before all the text beside them."""
    margin = min((piece.start for piece in pieces if len(piece.text) > 12), default=float("-inf"))
    numbers = [piece for piece in pieces if piece.end < margin and piece.text.isdecimal() and len(piece.text) < 5]
    numbers.sort(key=lambda piece: piece.baseline)
    steps = {int(after.text) - int(before.text) for before, after in pairwise(numbers)}
    return numbers if steps in (set(), {1}, {5}, {10}) else []


def _counts_lines(numbers: list[Piece], pieces: list[Piece]) -> bool:
    """Whether these numbers count lines, and not the items of a list or the rows of a table."""
    if len(numbers) < 4 or (lines := int(numbers[-1].text) - int(numbers[0].text) + 1) < _FEWEST_LINES:
        return False
    top, bottom = numbers[0].baseline - 2, numbers[-1].baseline + 2
    beside = [piece for piece in pieces if top <= piece.baseline <= bottom and piece not in numbers]
    margin = max((piece.end for piece in beside), default=0)
    wrapped = sum(
        len(piece.text) > 30 and piece.end > margin - 6 * piece.size and piece.text[-1] not in ".?" for piece in beside
    )
    return len(beside) < 1.2 * lines and wrapped > lines / 3
