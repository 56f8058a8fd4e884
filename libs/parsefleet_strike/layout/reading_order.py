"""Puts a page in reading order. Where a gap runs down through several rows, they are columns, or a table."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import accumulate, groupby, pairwise

from parsefleet_strike.layout.captions import is_caption
from parsefleet_strike.layout.formulas import is_formula
from parsefleet_strike.layout.pieces import Piece, PieceRow, joined, rows_of
from parsefleet_strike.layout.sections import breaks_in_drawing, is_blank_between, section_starts
from parsefleet_strike.layout.tables.lookalikes import is_drawn_by_rows
from parsefleet_strike.layout.tables.unruled import table_along

# In font sizes.
_NARROWEST_GUTTER = 0.7
_WIDE_GUTTER = 2
_NARROWEST_PROSE = 10
_NEXT_LINE = 1.6

_TITLE_SIZE = 1.12  # Times that of the text under it.
_INSET_SIZE = 0.92  # Times that of the text beside it.
_BULLETS = "•◦▪■●○‣➢➤❖✓"
_MOST_GAPS = 80
_DEEPEST = 12
_ITEM_NUMBER = re.compile(r"(\d{1,3})[.)、](?!\d)")


Flow = list[Piece]
"""Lines that follow one another down a column. A table is one of them."""


def flows_of(pieces: Sequence[Piece]) -> list[Flow]:
    """Returns a page's columns in reading order."""
    return [flow for flow in _flows(rows_of(pieces), 0) if flow]


def _flows(rows: list[PieceRow], depth: int) -> list[Flow]:
    """Cuts at the longest gutter, and then each part again: a recursive X-Y cut."""
    gutter = _longest_gutter(rows) if depth < _DEEPEST else None
    if gutter is None:
        return [list(map(joined, rows))]
    x, first, last = gutter
    left, right = _sides(rows[first:last], x)
    if _are_columns(left, right):
        if cuts := [first + at for at in section_starts(rows[first:last])]:
            return [flow for top, end in pairwise([0, *cuts, len(rows)]) for flow in _flows(rows[top:end], depth + 1)]
        first, last = _without_strays(rows, first, last, x)
        if wrapped := _around_inset(rows, first, last, x):
            first, last, sides = wrapped
        else:
            sides = [side for band in _bands(rows[first:last], x) for side in _sides(band, x)]
        middle = [flow for side in sides for flow in _flows(rows_of(side), depth + 1)]
        return [*_flows(rows[:first], depth + 1), *middle, *_flows(rows[last:], depth + 1)]
    first, last, table = table_along(rows, first, last, x)
    above, below = _flows(rows[:first], depth + 1), _flows(rows[last:], depth + 1)
    return [*above[:-1], [*above[-1], *table, *below[0]], *below[1:]]


def _longest_gutter(rows: list[PieceRow]) -> tuple[float, int, int] | None:
    """Returns the gutter's x and the range of rows through which it runs, or None if there is none."""
    best, most = None, 1
    for x in sorted(set(_gaps(rows)))[:_MOST_GAPS]:
        first = 0
        for crossed, group in groupby(rows, key=lambda row: any(piece.start < x < piece.end for piece in row)):
            run = list(group)
            if not crossed and len(run) > most:
                left, right = _sides(run, x)
                count = min(len({piece.baseline for piece in side}) for side in (left, right))
                if count > most and _is_gutter(left, right, count):
                    best, most = (x, first, first + len(run)), count
            first += len(run)
    return best


def _gaps(rows: list[PieceRow]) -> Iterator[float]:
    """Yields an x just before each piece that has another beside it. Two columns need not share baselines."""
    for row in rows:
        yield from (round(after.start - 0.3 * after.size) for after in row[1:])
    for above, below in pairwise(rows):
        if below[0].baseline - above[0].baseline < below[0].size or above[0].cells or below[0].cells:
            for left, right in ((above[-1], below[0]), (below[-1], above[0])):
                if left.end < right.start:
                    yield round(right.start - 0.3 * right.size)


def _sides(rows: Sequence[PieceRow], x: float) -> tuple[list[Piece], list[Piece]]:
    pieces = [piece for row in rows for piece in row]
    return [piece for piece in pieces if piece.end <= x], [piece for piece in pieces if piece.end > x]


def _is_gutter(left: list[Piece], right: list[Piece], rows: int) -> bool:
    """Whether the gap between two sides is wide enough.

    The stretched spaces of justified lines can line up by chance, but not for long, and are not drawn by side.
    """
    width = (min(piece.start for piece in right) - max(piece.end for piece in left)) / min(left[0].size, right[0].size)
    if not _NARROWEST_GUTTER <= width < _WIDE_GUTTER:
        return width >= _WIDE_GUTTER
    return rows > 3 or (len(_turns(left, right)) == 2 and _are_columns(left, right))


def _are_columns(left: list[Piece], right: list[Piece]) -> bool:
    """Whether two sides are columns of text, and not parts of a table."""
    if any(piece.cells for piece in left + right):
        return True
    if all(any(piece.role == "entry" for piece in side) or is_caption(side[0].text) for side in (left, right)):
        return True
    prose = _is_prose(left), _is_prose(right)
    if is_drawn_by_rows(left, right) and (
        not all(prose) or any(_longest_gutter(rows_of(side)) for side in (left, right))
    ):
        return False
    # A table is drawn row by row, with each row's cells level at the top. Columns are drawn one after the other.
    turns = _turns(left, right)
    is_drawn_by_side = 0 < len(turns) <= 3
    if not any(prose):
        return _are_panels(left, right, is_drawn_by_side)
    if is_drawn_by_side and min(sum(len(piece.text) for piece in side) / len(side) for side in (left, right)) > 12:
        return True
    if all(prose) and _title_levels(left, right):
        return True
    if all(prose):
        level = sum(
            abs(piece.baseline - other.baseline) < 2 for piece, other in zip(turns[::2], turns[1::2], strict=False)
        )
        return not (2 <= level == len(turns) // 2 < len(left + right) / 4)
    sizes = sorted(map(_usual_size, (left, right)))
    return _share_aligned(left, right) < 0.3 or sizes[0] < 0.8 * sizes[1]


def _turns(left: list[Piece], right: list[Piece]) -> list[Piece]:
    """Returns the pieces at which the drawing goes over to the other side, with the first. A scan has none."""
    drawn = sorted(left + right, key=lambda piece: piece.drawn_at)
    on_left = set(left)
    return [next(run) for _, run in groupby(drawn, key=on_left.__contains__)] if drawn and drawn[-1].drawn_at else []


def _share_aligned(left: list[Piece], right: list[Piece]) -> float:
    """Returns the share of the shorter side's lines that are level with a line of the other side."""
    few, many = sorted((left, right), key=len)
    levels = {round(piece.baseline) + slack for piece in many for slack in (-1, 0, 1)}
    return sum(round(piece.baseline) in levels for piece in few) / len(few)


def _are_panels(left: list[Piece], right: list[Piece], is_drawn_by_side: bool) -> bool:
    """Whether two sides of short lines are each a text of its own, as on a slide.

    In doubt they are not, since that would part a form's labels from their entries.
    """
    sides = left, right
    if any(sum(any(map(str.isalpha, piece.text)) for piece in side) < 0.7 * len(side) for side in sides):
        return False
    if sum(piece.text[-1] in ":：" for piece in left) > len(left) / 3:
        return False
    bullets = [sum(piece.text[0] in _BULLETS for piece in side) for side in sides]
    wrapped = [sum(piece.text[0].islower() and " " in piece.text for piece in side) for side in sides]
    titles = _title_levels(left, right)
    if not is_drawn_by_side:
        return len(titles) > 1 and all(map(max, bullets, wrapped))
    if min(bullets) > 1 or (titles and min(map(len, sides)) > 2):
        return True
    if not all(map(max, bullets, wrapped)):
        return False
    sizes = sorted(map(_usual_size, sides))
    mostly_wrap = all(count >= len(side) / 3 and len(side) > 2 for count, side in zip(wrapped, sides, strict=True))
    return mostly_wrap or sizes[0] < _INSET_SIZE * sizes[1] or _share_aligned(left, right) < 0.5


def _title_levels(left: list[Piece], right: list[Piece]) -> set[int]:
    """Returns the baselines on which both sides have a large title, as panels do and a table's cells do not."""
    large = _TITLE_SIZE * _usual_size(left + right)
    on_left, on_right = (
        {
            round(piece.baseline)
            for piece in side
            if piece.size > large and sum(map(str.isalpha, piece.text)) > 2 and not is_formula(piece)
        }
        for side in (left, right)
    )
    return on_left & on_right


def _usual_size(pieces: list[Piece]) -> float:
    """Returns the median size of the characters."""
    by_size = sorted(pieces, key=lambda piece: piece.size)
    counts = list(accumulate(len(piece.text) for piece in by_size))
    return by_size[bisect_left(counts, counts[-1] / 2)].size


def _is_prose(pieces: list[Piece]) -> bool:
    """Whether most of it is in long lines, and many of those begin within a sentence."""
    long = [piece.text for piece in pieces if piece.end - piece.start > _NARROWEST_PROSE * piece.size]
    within = sum(not (text[0].isupper() or text[0].isdigit()) for text in long)
    return within >= max(len(long) / 5, 2) and sum(map(len, long)) > 0.55 * sum(len(piece.text) for piece in pieces)


def _without_strays(rows: list[PieceRow], first: int, last: int, x: float) -> tuple[int, int]:
    """Narrows a range of rows to the columns. A short line above or below both leaves the gutter open too."""
    with_left = [at for at in range(first, last) if rows[at][0].end <= x]
    with_right = [at for at in range(first, last) if rows[at][-1].end > x]
    breaks = [at for at in range(first + 1, last) if is_blank_between(rows[at - 1], rows[at])]
    top, bottom = max(with_left[0], with_right[0]), max(with_right[-1], with_left[0])
    first = max((at for at in breaks if at <= top and with_right[0] < with_left[0]), default=first)
    # The left column may simply be the longer one, so only its last line or two can be strays.
    strays = (at for at in breaks if at > bottom and last - at <= 2)
    return first, min(strays, default=last) if last < len(rows) else last


def _around_inset(rows: list[PieceRow], first: int, last: int, x: float) -> tuple[int, int, list[list[Piece]]] | None:
    """Returns the range and the two sides if text wraps around a caption or a sidebar, with its paragraphs whole."""
    left, right = _sides(rows[first:last], x)
    if not (left and right):
        return None
    inset, text = sorted((left, right), key=lambda side: max(one.end for one in side) - min(one.start for one in side))
    size = _usual_size(text)
    families = [{font.family for piece in side for font in piece.fonts} for side in (inset, text)]
    is_set_alike = abs(_usual_size(inset) - size) < (1 - _INSET_SIZE) * size and (
        families[0] & families[1] or not families[0]
    )
    runs_on_under = last < len(rows) and rows[last][0].text[:1].islower() and inset[-1].text.endswith(tuple(".?!"))
    if is_set_alike and not runs_on_under:
        return None

    def is_next_line(row: PieceRow, neighbour: Piece) -> bool:
        is_near = abs(row[0].baseline - neighbour.baseline) < _NEXT_LINE * size
        return len(row) == 1 and is_near and abs(row[0].size - size) < 0.5 and not row[0].cells

    count = len(text)
    while first > 0 and is_next_line(rows[first - 1], text[0]):
        first -= 1
        text.insert(0, rows[first][0])
    while last < len(rows) and is_next_line(rows[last], text[-1]):
        text.append(rows[last][0])
        last += 1
    return (first, last, [left, right]) if len(text) > count else None


def _bands(rows: list[PieceRow], x: float) -> list[list[PieceRow]]:
    """Cuts two columns into the bands that are read one after another, such as the rows of a grid of panels."""
    cuts = _cuts_by_numbers(rows, x)
    if cuts is None:
        cuts = _cuts_by_drawing(rows, x) or _cuts_by_titles(rows, x)
    return [rows[first:last] for first, last in pairwise([0, *cuts, len(rows)])]


def _cuts_by_numbers(rows: list[PieceRow], x: float) -> list[int] | None:
    """Returns the rows at which panels that are numbered across begin, 1 and 2 above 3 and 4. None if unnumbered."""
    pairs = {}
    for at, row in enumerate(rows):
        found = [_ITEM_NUMBER.match(side[0].text) for side in _sides([row], x) if side]
        numbers = [int(match[1]) for match in found if match]
        if len(numbers) == 2:
            pairs[at] = numbers
    if len(pairs) < 2:
        return None
    order = [number for pair in pairs.values() for number in pair]
    return list(pairs) if all(after == before + 1 for before, after in pairwise(order)) else []


def _cuts_by_drawing(rows: list[PieceRow], x: float) -> list[int]:
    """Returns the breaks in the drawing above which one column was drawn at a time."""
    cuts = [0]
    for at in (at for at in breaks_in_drawing(rows) if is_blank_between(rows[at - 1], rows[at])):
        left, right = _sides(rows[cuts[-1] : at], x)
        if max(len(left), len(right)) > 1 and 2 <= len(_turns(left, right)) <= 3:
            cuts.append(at)
    return cuts[1:]


def _cuts_by_titles(rows: list[PieceRow], x: float) -> list[int]:
    """Returns the rows with a title on both sides, if there are several and the sides were not each drawn whole."""
    left, right = _sides(rows, x)
    if not (left and right) or 0 < len(_turns(left, right)) <= 3:
        return []
    levels = _title_levels(left, right)
    titled = [at for at, row in enumerate(rows) if round(row[0].baseline) in levels]
    cuts = [at for at in titled if at == 0 or is_blank_between(rows[at - 1], rows[at])]
    return cuts if len(cuts) > 1 else []
