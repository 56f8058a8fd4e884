"""What a table's text shows by itself: its lines, the gaps in them, and which cells are figures."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import pairwise

from parsefleet.text.markup import Span
from parsefleet_strike.layout import captions
from parsefleet_strike.layout.pieces import Piece, PieceRow, rows_of
from parsefleet_strike.page import Space

# In font sizes.
_WIDE_SPACE = 0.45
_WIDEST_LABEL = 20
_ALIGNED = 0.15
_HEADING_SIZE = 1.06

_FIGURE = re.compile(
    r"[-–−+<>≤≥~(]? ?[$€£¥]? ?[-–−(]?\.?\d[\d.,:/ ±–-]*(?:[%kKMBx×]|bn|m)?\)?%?[*†‡⁰¹²³⁴-⁹]*|[-–—]|N/?A|n/a"
)
_YEAR = re.compile(r"(?<![\d.,])(?:19|20)\d\d(?!\d)")

_SAME_ADVANCE = 0.08  # A line's ends are known only roughly where it has a space.

# Steps between baselines, in font sizes.
OVERLAPPING = 0.8
WIDEST_LEADING = 1.55
BLANK_LINE = 2.2
WIDEST_STEP = 3.2

Gap = tuple[float, float]
"""Where a space between cells starts and ends."""


def is_figure(piece: Piece) -> bool:
    """Whether a piece is a number, an amount, or a sign that stands in for one."""
    return bool(_FIGURE.fullmatch(piece.text))


def has_year(piece: Piece) -> bool:
    return bool(_YEAR.search(piece.text))


def has_values(line: PieceRow) -> bool:
    """Whether a line has a figure that is no year, and so is unlikely to be of the header."""
    return any(is_figure(piece) and not has_year(piece) for piece in line)


def is_caption(line: PieceRow) -> bool:
    return len(line) <= 2 and captions.is_caption(line[0].text)


def headings_among(lines: Sequence[PieceRow]) -> list[int]:
    """Returns the indices of the lines that stand alone in larger type than the cells. A scan's sizes are too rough."""
    largest = max((min(piece.size for piece in line) for line in lines if len(line) > 1), default=math.inf)
    lone = ((at, line[0]) for at, line in enumerate(lines) if len(line) == 1 and line[0].fonts)
    return [at for at, piece in lone if piece.size > _HEADING_SIZE * largest and any(map(str.isalpha, piece.text))]


def begins_with_note(lines: list[PieceRow], gaps: Sequence[Gap]) -> bool:
    """Whether the first line is a sentence that stands apart from the next, as a note under a table does."""
    if not gaps or len(lines) < 2 or len(lines[0]) > 1:
        return False
    first = lines[0][0]
    is_sentence = first.text[-1] in ".。" and first.text.count(" ") > 1
    return is_sentence and first.start < gaps[0][0] and step(first, lines[1][0]) > BLANK_LINE


def lines_of(pieces: Iterable[Piece]) -> list[PieceRow]:
    """Groups pieces by baseline, from the top down, and joins none."""
    lines: list[PieceRow] = []
    for piece in sorted(pieces, key=lambda piece: piece.baseline):
        if lines and piece.baseline - lines[-1][0].baseline < 0.35 * min(piece.size, lines[-1][0].size):
            lines[-1].append(piece)
        else:
            lines.append([piece])
    return [sorted(line, key=lambda piece: piece.start) for line in lines]


def step(above: Piece, below: Piece) -> float:
    """Returns the distance between two baselines, in font sizes."""
    return (below.baseline - above.baseline) / max(above.size, below.size)


def lines_up(piece: Piece, other: Piece, slack: float = _ALIGNED) -> bool:
    """Whether two pieces start, end or are centred alike, to within `slack` font sizes."""
    starts, ends = piece.start - other.start, piece.end - other.end
    return min(abs(starts), abs(ends), abs(starts + ends) / 2) < slack * piece.size


def gaps_in(line: PieceRow) -> list[Gap]:
    return [(left.end, right.start) for left, right in pairwise(line) if left.end < right.start]


def are_same_gaps(gaps: Sequence[Gap], others: Sequence[Gap]) -> bool:
    pairs = zip(gaps, others, strict=False)
    return len(gaps) == len(others) and all(x0 < end and start < x1 for (x0, x1), (start, end) in pairs)


def gaps_of(lines: list[PieceRow]) -> list[Gap]:
    """Returns the gaps of the line that has most."""
    return max(map(gaps_in, lines), key=len, default=[])


def abreast(pieces: Iterable[Piece]) -> list[PieceRow]:
    """Returns the lines of text that may be a table's, so that the gaps between its cells show.

    A line is cut where it holds two cells, and has what stands beside it half a line higher or lower.
    """
    rows = [[part for piece in row for part in _parted(piece)] for row in rows_of(pieces)]
    lines: list[PieceRow] = []
    for row in rows:
        above = lines[-1] if lines else []
        is_level = bool(above) and step(max(above, key=lambda piece: piece.baseline), row[0]) < OVERLAPPING
        if is_level and all(piece.end < other.start or other.end < piece.start for piece in row for other in above):
            lines[-1] = sorted(above + row, key=lambda piece: piece.start)
        else:
            lines.append(row)
    return lines


def _parted(piece: Piece) -> list[Piece]:
    """Cuts a piece at its wide spaces, unless it is a line of prose that has one by chance."""
    spaces = spaces_between_cells(piece)
    parts = cut(piece, spaces) if spaces else [piece]
    return parts if parts[0].end - parts[0].start < _WIDEST_LABEL * piece.size else [piece]


def spaces_between_cells(piece: Piece) -> list[Space]:
    """Returns a piece's wide spaces, but for those after a label, a currency's sign or a sentence."""
    ends = ((space, piece.text[space.offset - 1]) for space in wide_spaces(piece)[piece.has_label :])
    return [space for space, last in ends if last.isalnum() or last in "%)"]


def wide_spaces(piece: Piece) -> list[Space]:
    """Returns the spaces that may part two cells. Those of a justified line are wide too, but all alike."""
    if not piece.spaces:
        return []
    narrowest = min(space.end - space.start for space in piece.spaces) if len(piece.spaces) > 2 else 0
    least = max(_WIDE_SPACE * piece.size, 1.3 * narrowest)
    wide = (space for space in piece.spaces if space.end - space.start > least)
    # In a monospaced font an ordinary space is wide too: just as wide as every other character.
    advance = (piece.end - piece.start) / len(piece.text)
    return [space for space in wide if not math.isclose(space.end - space.start, advance, rel_tol=_SAME_ADVANCE)]


def guessed_spaces(piece: Piece) -> list[Space]:
    """Returns a piece's spaces, placed as if all its characters were equally wide."""
    width = (piece.end - piece.start) / len(piece.text)
    offsets = (at for at, character in enumerate(piece.text) if character == " ")
    return [Space(at, piece.start + at * width, piece.start + (at + 1) * width) for at in offsets]


def inked(piece: Piece) -> list[tuple[float, float]]:
    """Returns the stretches of a piece between its wide spaces."""
    ends = [piece.start, *(x for space in wide_spaces(piece) for x in (space.start, space.end)), piece.end]
    return list(zip(ends[::2], ends[1::2], strict=True))


def bridges(line: PieceRow, gaps: Sequence[Gap]) -> bool:
    """Whether a line's text runs right across one of the gaps."""
    return any(start < x0 and x1 < end for piece in line for start, end in inked(piece) for x0, x1 in gaps)


def cut(piece: Piece, spaces: Sequence[Space]) -> list[Piece]:
    """Cuts a piece at some of its spaces. Each character keeps its strike."""
    parts = []
    for before, after in pairwise([Space(-1, 0, piece.start), *spaces, Space(len(piece.text), piece.end, 0)]):
        text = piece.text[before.offset + 1 : after.offset]
        first = before.offset + 1 + len(text) - len(text.lstrip())
        text = text.strip()
        inner = (space for space in piece.spaces if first < space.offset < first + len(text))
        part = replace(piece, text=text, spans=_slice(piece.spans, first, first + len(text)), has_label=False)
        part.start, part.end = before.end, after.start
        part.spaces = tuple(space._replace(offset=space.offset - first) for space in inner)
        parts += [part] if text else []
    return parts


def _slice(spans: Sequence[Span], first: int, last: int) -> list[Span]:
    kept, at = [], 0
    for span in spans:
        if text := span.text[max(first - at, 0) : max(last - at, 0)]:
            kept.append(Span(text, span.struck))
        at += len(span.text)
    return kept
