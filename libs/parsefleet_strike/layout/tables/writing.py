"""Writes a table as Markdown."""

from collections.abc import Sequence
from dataclasses import replace

from parsefleet.text.markup import Span, write_spans
from parsefleet_strike.layout.joiner import Joiner
from parsefleet_strike.layout.paragraphs import paragraphs_of
from parsefleet_strike.layout.pieces import Piece, joined, rows_of


def write_table(parts: Sequence[list[list[list[Piece]]]], joiner: Joiner, leading: float) -> str:
    """Returns one table, joined across the pages that it runs over."""
    cells = list(parts[0])
    for more in parts[1:]:
        if _words(more[0]) == _words(cells[0]):  # The header, again.
            more = more[1:]
        if more and _is_rest_of_a_row(more[0]):
            cells[-1] = [_continued(*halves) for halves in zip(cells[-1], more[0], strict=True)]
            more = more[1:]
        cells += more
    rows = [[_cell(cell, joiner, leading) for cell in row] for row in cells]
    rows.insert(1, ["---"] * len(rows[0]))
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _cell(pieces: list[Piece], joiner: Joiner, leading: float) -> str:
    if len(pieces) < 2:
        return write_spans(pieces[0].spans) if pieces else ""
    paragraphs = paragraphs_of(list(map(joined, rows_of(pieces))), leading)
    return "<br>".join(write_spans(joiner.spans(paragraph.lines)) for paragraph in paragraphs)


def _words(row: Sequence[list[Piece]]) -> list[list[Span]]:
    return [[span for piece in cell for span in piece.spans] for cell in row]


def _is_rest_of_a_row(row: Sequence[list[Piece]]) -> bool:
    """Whether a page's first row is the end of one that the page before began."""
    return (
        not all(row)
        and any(cell and cell[0].text[0].islower() for cell in row)
        and not (row[0] and row[0][0].text[0].isupper())
    )


def _continued(cell: list[Piece], rest: list[Piece]) -> list[Piece]:
    """Joins the two halves of a cell, as if the page had not ended."""
    if not (cell and rest):
        return cell + rest
    shift = max(piece.baseline for piece in cell) + 1.2 * rest[0].size - min(piece.baseline for piece in rest)
    return cell + [replace(piece, baseline=piece.baseline + shift) for piece in rest]
