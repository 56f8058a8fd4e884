"""Finds a table of contents, and makes one line of each title and its page number."""

import re
from collections.abc import Iterator
from itertools import pairwise

from parsefleet_strike.layout.pieces import Piece, PieceRow, joined, rows_of

_PAGE = r"(?:[A-Z]-)?\d{1,4}|[ivxl]{1,6}|[IVX]{1,5}"
_PAGE_NUMBER = re.compile(_PAGE)
_ENDS_IN_LEADER = re.compile(rf"(?:(?:[.·…_-] ?){{4}}|…… ?)(?:{_PAGE})$")
_FEWEST_LED, _FEWEST_PLAIN = 2, 5  # Entries, with leaders and without.
_MOST_STEPS_BACK = 0.1  # Of the steps. A list of figures may follow that of the chapters.
_SAME_EDGE = 1.2  # In font sizes.
_COLUMN_HEADING_WITHIN = 3.5  # In font sizes.

_Entry = list[Piece]
"""A title, any leader, and a page number."""


def with_contents_joined(pieces: list[Piece]) -> list[Piece]:
    """Returns the pieces with each entry of a table of contents as one."""
    if sum(map(_may_end_entry, pieces)) < _FEWEST_LED:
        return pieces
    rows = rows_of(piece for piece in pieces if not piece.cells)
    found = [entry for row in rows for entry in _entries(row)]
    entries = [entry for entry in found if _has_leader(entry)]
    if len(entries) < _FEWEST_LED:
        entries = []
    for column in _by_right_edge([entry for entry in found if not _has_leader(entry)]):
        if _counts_pages(column, rows):
            entries += column
    if not entries:
        return pieces
    used = {piece for entry in entries for piece in entry}
    rest = [piece for row in rows for piece in row if piece not in used]
    return [*rest, *map(_line_of, entries), *(piece for piece in pieces if piece.cells)]


def _may_end_entry(piece: Piece) -> bool:
    text = piece.text[-16:]
    if text[-1:] not in "0123456789ivxlIVX":
        return False
    return bool(_PAGE_NUMBER.fullmatch(text) or _ENDS_IN_LEADER.search(text))


def _entries(row: PieceRow) -> Iterator[_Entry]:
    """Yields what may be entries in a row: one for each column of the page. A row of figures has none."""
    first = 0
    for at, piece in enumerate(row):
        if at == 0 and _PAGE_NUMBER.fullmatch(piece.text):  # A chapter's number.
            continue
        if _may_end_entry(piece):
            if at + 1 < len(row) and not _has_words(row[at + 1]):
                return
            entry, first = row[first : at + 1], at + 1
            titles = [part for part in entry if _has_words(part)]
            # Only a label, such as "Chapter 2", may stand apart from its title.
            if len(titles) == 1 or (
                len(titles) == 2 and len(titles[0].text) < 14 and titles[0].text[-1] in "0123456789IVX.:"
            ):
                yield entry


def _has_words(piece: Piece) -> bool:
    return any(map(str.isalpha, piece.text)) and not _PAGE_NUMBER.fullmatch(piece.text.lstrip(". "))


def _has_leader(entry: _Entry) -> bool:
    return bool(_ENDS_IN_LEADER.search(" ".join(piece.text for piece in entry)[-16:]))


def _by_right_edge(entries: list[_Entry]) -> list[list[_Entry]]:
    """Groups entries whose numbers stand under one another, each group from the top down."""
    columns: list[list[_Entry]] = []
    for entry in sorted(entries, key=lambda entry: entry[-1].end):
        if not columns or entry[-1].end - columns[-1][-1][-1].end > _SAME_EDGE * entry[-1].size:
            columns.append([])
        columns[-1].append(entry)
    return [sorted(column, key=lambda entry: entry[-1].baseline) for column in columns]


def _counts_pages(column: list[_Entry], rows: list[PieceRow]) -> bool:
    """Whether a column's numbers are those of pages. They go up, and unlike a table's they need no heading."""
    numbers = [int(entry[-1].text) for entry in column if entry[-1].text.isdecimal()]
    if len(column) < _FEWEST_PLAIN or len(set(numbers)) < 3:
        return False
    if sum(after < before for before, after in pairwise(numbers)) > _MOST_STEPS_BACK * len(numbers):
        return False
    top = column[0][-1]
    return not any(
        len(row) > 1
        and 0 < top.baseline - row[0].baseline < _COLUMN_HEADING_WITHIN * top.size
        and any(piece.start < top.end and top.start < piece.end and _names_a_quantity(piece) for piece in row)
        for row in rows
    )


def _names_a_quantity(heading: Piece) -> bool:
    return _has_words(heading) and not heading.text.lower().startswith(("pag", "pág", "seite", "页"))


def _line_of(entry: _Entry) -> Piece:
    line = joined(entry)
    line.role = "entry"
    return line
