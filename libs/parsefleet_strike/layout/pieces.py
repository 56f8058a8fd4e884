"""A page's lines as rows of pieces, and the labels that begin clauses."""

import re
from bisect import bisect
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate, pairwise
from typing import Literal

from parsefleet.text.markup import Span, merged
from parsefleet.text.words import LEFT_TO_RIGHT, RIGHT_TO_LEFT
from parsefleet_strike.page import CHECK_BOXES, UNTICKED, WIDE, WIDEST_PADDING, Font, Line, Space

BULLETS = "•◦▪▫■□●○‣⁃∙·➢➤✓✔❖❑❒❍◆♦⬧⧫⬥➔➡➲↳⇨▸▶\ue000-\uf8ff"
_NUMBER = r"(?:\d{1,3}|[A-Za-zА-яא-ي]|[a-z]{2}(?=\))|[ivxl]{1,6}|[IVXL]{1,6})"
_ONE_LABEL = rf"\[?(?:[{BULLETS}]|\({_NUMBER}\)|(?:\d{{1,3}}\.)+\d{{1,3}}\.?|{_NUMBER}[.)])\]?"
_WHOLE_LABEL = re.compile(rf"(?:{_ONE_LABEL} ?){{1,2}}|[-–—*o§]")
_CHINESE_NUMBER = r"(?:[一二三四五六七八九十]{1,3}|\d{1,2})"
_CHINESE_LABEL = rf"第.{{1,5}}[条章节條]|[（(]{_CHINESE_NUMBER}[）)](?![ -~])|{_CHINESE_NUMBER}[、．](?!\d)"
_LEADING_LABEL = re.compile(rf"(?:{_ONE_LABEL}){{1,2}}[\s\u200b]|[{BULLETS}]|[-–−] |{_CHINESE_LABEL}")
_NOTE_MARK = re.compile(r"[0-9]+|[*∗†‡]+")
_LEADING_NOTE_MARK = re.compile(r"[⁰¹²³⁴-⁹*†‡]|\d{1,3} ?(?:[^\W\d]|[“\"])")
_RAISED = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
_CHECK_BOX = re.compile(f"[{CHECK_BOXES}]")
WRITTEN_BOX = re.compile(r"\[[x ]\]")
_SHORT_LINE = 15  # In characters. In a longer one, a place cannot be told from the width.
_TAB = 1.5  # In font sizes.
CURRENCIES = {"$", "€", "£", "¥"}
_LABEL_GAP = 6  # In font sizes.


@dataclass(slots=True, eq=False)
class Piece:
    """Text that stands together. On a page that reads right to left, places are negated, so `start` comes first."""

    spans: list[Span]
    text: str
    start: float
    end: float
    baseline: float
    size: float
    bold: bool
    drawn_at: int = 0
    """Its place in the order of drawing. A scan has none."""
    ends_in_space: bool = False
    has_label: bool = False
    """It begins with a number or a bullet that stands apart."""
    cells: list[list["Cell"]] = field(default_factory=list)
    """By row and column, if it stands for a whole table. A merged cell is in each slot that it covers."""
    is_figure: bool = False
    """It stands for a chart or a diagram, and each row of `cells` is one row of its labels."""
    fonts: tuple[Font, ...] = ()
    """Those of its words, each once, from the first."""
    role: Literal["", "entry", "formula"] = ""
    """What it is known to be: an entry in a table of contents, or a numbered formula."""
    spaces: tuple[Space, ...] = ()
    """Those whose places are known, at which it can be cut into a table's cells."""
    has_box: bool = False
    """It holds a check box, which is written `[x]` or `[ ]`."""
    ends_a_field: bool = False
    is_cut: bool = False


@dataclass(slots=True, eq=False)
class Cell:
    """A table's cell, with the rows and columns that it covers."""

    pieces: list[Piece]
    rows: range
    columns: range


PieceRow = list[Piece]
"""Pieces on one baseline, in order."""


def piece_of(line: Line, mirrored: bool, drawn_at: int) -> Piece:
    """Makes a piece of a line, without the spaces at its ends."""
    spans = list(line.spans)
    ends_in_space = spans[-1].text[-1].isspace()
    # Producers differ on whether a strike covers the spaces at the ends of a line.
    while spans[0].text.isspace():
        del spans[0]
    while spans[-1].text.isspace():
        del spans[-1]
    spans[0] = Span(spans[0].text.lstrip(), spans[0].struck)
    spans[-1] = Span(spans[-1].text.rstrip(), spans[-1].struck)
    start, end = (-line.end, -line.start) if mirrored else (line.start, line.end)
    text = "".join([span.text for span in spans])
    piece = Piece(spans, text, start, end, line.baseline, line.size, line.bold, drawn_at, ends_in_space)
    piece.fonts, piece.spaces = line.fonts, () if mirrored else line.spaces
    piece.ends_a_field, piece.is_cut = line.ends_a_field, line.is_cut
    if not text.isascii() and _CHECK_BOX.search(text):
        _write_boxes(piece)
    return piece


def _write_boxes(piece: Piece) -> None:
    """Writes a piece's check boxes as Markdown's, apart from their labels: `[x](a)` would be a link."""
    text = piece.text
    written = list(text)
    for box in _CHECK_BOX.finditer(text):
        at = box.start()
        before = " " if text[at - 1 : at].strip(" ([" + CHECK_BOXES) else ""
        after = " " if text[at + 1 : at + 2].strip(" .,;)]") else ""
        written[at] = f"{before}[{' ' if box[0] == UNTICKED else 'x'}]{after}"
    offsets = list(accumulate(map(len, written), initial=0))
    ends = list(accumulate((len(span.text) for span in piece.spans), initial=0))
    piece.spans = [
        Span("".join(written[start:end]), span.struck)
        for span, (start, end) in zip(piece.spans, pairwise(ends), strict=True)
    ]
    piece.text, piece.has_box = "".join(written), True
    piece.spaces = tuple(space._replace(offset=offsets[space.offset]) for space in piece.spaces)
    piece.ends_a_field = piece.ends_a_field or text[-1] in CHECK_BOXES


def lines_in(piece: Piece) -> list[Piece]:
    """Returns the text of a table or a figure, or else the piece itself."""
    return [line for row in piece.cells for cell in row for line in cell.pieces] or [piece]


def begins_with_box(piece: Piece) -> bool:
    return piece.has_box and bool(WRITTEN_BOX.match(piece.text))


def begins_with_label(piece: Piece) -> bool:
    return bool(_LEADING_LABEL.match(piece.text))


def begins_with_note_mark(piece: Piece) -> bool:
    return bool(_LEADING_NOTE_MARK.match(piece.text))


def rows_of(pieces: Iterable[Piece]) -> list[PieceRow]:
    """Groups pieces by baseline, from the top down."""
    rows: list[PieceRow] = []
    level = size = 0.0
    for piece in sorted(pieces, key=lambda piece: piece.baseline):
        if rows and piece.baseline - level < 0.5 * max(size, piece.size) and not _clashes(piece, rows[-1]):
            rows[-1].append(piece)
            if piece.size > size:  # What came first was a superscript.
                level, size = piece.baseline, piece.size
        else:
            rows.append([piece])
            level, size = piece.baseline, piece.size
    return [_tidied(row) if len(row) > 1 else row for row in rows]


def joined(row: Sequence[Piece]) -> Piece:
    """Joins neighbours on a line into one piece."""
    if len(row) == 1:
        return row[0]
    first, main = row[0], max(row, key=lambda piece: len(piece.text))
    has_label = first.has_label or bool(_WHOLE_LABEL.fullmatch(first.text))
    # Words in the page's other direction, such as English on an Arabic page, keep their own, up to a tab.
    words = "".join(piece.text for piece in row)
    other_way, page_way = (LEFT_TO_RIGHT, RIGHT_TO_LEFT) if first.end <= 0 else (RIGHT_TO_LEFT, LEFT_TO_RIGHT)
    is_one_run = all(after.start - before.end < _TAB * main.size for before, after in pairwise(row))
    ordered = row[::-1] if is_one_run and other_way.search(words) and not page_way.search(words) else row
    spans, spaces, length = list(ordered[0].spans), list(ordered[0].spaces), len(ordered[0].text)
    for before, piece in pairwise(ordered):
        no_space = WIDEST_PADDING if WIDE.search(before.text[-1] + piece.text[0]) else 0.15
        if before.ends_in_space or max(piece.start - before.end, before.start - piece.end) > no_space * main.size:
            spans.append(Span(" ", spans[-1].struck and piece.spans[0].struck))
            spaces.append(Space(length, before.end, piece.start))
            length += 1
        spans += piece.spans
        spaces += [space._replace(offset=length + space.offset) for space in piece.spaces]
        length += len(piece.text)
    after_label = row[1:] if has_label else row
    worded = [piece for piece in after_label if any(map(str.isalpha, piece.text))] or after_label
    return replace(
        main,
        spans=spans,
        text="".join([span.text for span in spans]),
        start=first.start,
        end=max(piece.end for piece in row),
        bold=all(piece.bold for piece in worded),
        fonts=tuple(dict.fromkeys(font for piece in worded for font in piece.fonts)),
        ends_in_space=ordered[-1].ends_in_space,
        has_label=first.has_label,
        has_box=any(piece.has_box for piece in row),
        ends_a_field=ordered[-1].ends_a_field,
        is_cut=ordered[-1].is_cut,
        spaces=tuple(spaces) if ordered is row else (),
    )


def with_drop_caps_joined(pieces: list[Piece]) -> list[Piece]:
    """Moves each large initial into the first of the lines beside it."""
    for cap in [piece for piece in pieces if len(piece.text) == 1 and piece.text.isupper() and piece.size > 20]:
        beside = [
            line
            for line in pieces
            if 2 * line.size < cap.size
            and abs(line.start - cap.end) < line.size
            and -1 < cap.baseline - line.baseline < cap.size
        ]
        if len(beside) > 1:
            first = min(beside, key=lambda line: line.baseline)
            first.spans, first.text = cap.spans + first.spans, cap.text + first.text
            pieces = [piece for piece in pieces if piece is not cap]
    return pieces


def with_labels_raised(pieces: list[Piece]) -> list[Piece]:
    """Moves each clause's number that is centred beside its lines up to the first, out of the middle of a sentence."""
    drawn = {piece.drawn_at: piece for piece in pieces}
    for label in pieces:
        first = line = drawn.get(label.drawn_at + 1)
        if not (first and label.baseline - first.baseline > 0.4 * first.size and _is_label(label, first)):
            continue
        if not 0 < first.start - label.end < _LABEL_GAP * first.size:
            continue
        lowest = 2 * label.baseline - first.baseline
        while line and line.start > label.end and line.baseline < lowest - line.size / 3:
            line = drawn.get(line.drawn_at + 1)
        if line and line.start > label.end and line.baseline < lowest + line.size / 3:
            label.baseline = first.baseline
    return pieces


def with_marks_joined(pieces: list[Piece]) -> list[Piece]:
    """Moves each note's mark that was drawn apart into the line at whose start or end it is raised."""
    marks = [piece for piece in pieces if len(piece.text) <= 3 and _NOTE_MARK.fullmatch(piece.text)]
    if not marks:
        return pieces
    by_level = sorted(pieces, key=lambda piece: piece.baseline)
    levels = [piece.baseline for piece in by_level]
    moved = set()
    for mark in marks:
        first, last = (bisect(levels, mark.baseline + drop * mark.size) for drop in (0.2, 1.7))
        below = by_level[first:last]
        if any(other.size < 1.1 * mark.size and abs(other.start - mark.start) < mark.size / 2 for other in below):
            continue  # A fraction's numerator.
        above = by_level[bisect(levels, mark.baseline - 0.6 * mark.size) : bisect(levels, mark.baseline - 0.1)]
        if any(other.size > mark.size and other.start < mark.start < other.end + 1 for other in above):
            continue  # A subscript.
        hosts = [line for line in below if line not in moved and _is_raised_beside(mark, line)]
        if hosts:
            host = min(hosts, key=lambda line: line.start)  # A mark between two lines follows the first.
            raised = [Span(span.text.translate(_RAISED), span.struck) for span in mark.spans]
            host.spans = _inserted(raised, host, mark.start)
            host.text = "".join(span.text for span in host.spans)
            host.start, host.end = min(host.start, mark.start), max(host.end, mark.end)
            moved.add(mark)
    return [piece for piece in pieces if piece not in moved]


def _is_raised_beside(mark: Piece, line: Piece) -> bool:
    rise = (line.baseline - mark.baseline) / line.size
    if mark.size > 0.87 * line.size or not 0.2 < rise < 0.9 or not any(map(str.isalpha, line.text)):
        return False
    if len(line.text) < _SHORT_LINE and line.start < mark.start < line.end:
        return True
    indent = 0.6 if len(line.text) < _SHORT_LINE else 2.5  # A footnote's number can hang in the margin.
    return -0.4 < (mark.start - line.end) / line.size < 0.6 or -0.2 < (line.start - mark.end) / line.size < indent


def _inserted(mark: list[Span], line: Piece, x: float) -> list[Span]:
    """Returns a line's spans with a mark at the start, or at the end of the word that is nearest to `x`."""
    if x <= line.start:
        return mark + line.spans
    guess = len(line.text) * (x - line.start) / max(line.end - line.start, 1)
    at = min((word.end() for word in re.finditer(r"\S+", line.text)), key=lambda end: abs(end - guess))
    characters = [(character, span.struck) for span in line.spans for character in span.text]
    return merged([*characters[:at], *mark, *characters[at:]])


def _clashes(piece: Piece, row: PieceRow) -> bool:
    """Whether a piece cannot join a row: it overlaps it, or either is a table."""
    return any(
        min(piece.end, other.end) - max(piece.start, other.start) > 2 * piece.size or other.cells or piece.cells
        for other in row
    )


def _tidied(row: PieceRow) -> PieceRow:
    """Returns the row in order, with what touches joined, and each label joined to its text."""
    tidy: PieceRow = []
    for piece in sorted(row, key=lambda piece: piece.start):
        gap = (piece.start - tidy[-1].end) / piece.size if tidy else 0
        if tidy and gap < _LABEL_GAP and _is_label(tidy[-1], piece, is_first=len(tidy) == 1):
            tidy[-1] = joined([tidy[-1], piece])
            tidy[-1].has_label = True
        elif tidy and (gap < 0.5 or (tidy[-1].text in CURRENCIES and not any(map(str.isalpha, piece.text)))):
            tidy[-1] = joined([tidy[-1], piece])
        else:
            tidy.append(piece)
    return tidy


def _is_label(piece: Piece, following: Piece, is_first: bool = True) -> bool:
    """Whether a piece is the number or bullet of what follows. Further along a row, 2.5 is more likely a figure."""
    if not (_WHOLE_LABEL.fullmatch(piece.text) and any(map(str.isalpha, following.text))):
        return False
    return is_first or not piece.text[-1].isdigit() or len(following.text) > 12
