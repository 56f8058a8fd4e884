"""Gathers the labels of each chart or diagram, so that they are taken for no table, heading or column."""

from collections.abc import Sequence

from parsefleet.pdf.geometry import Box, holds_middle
from parsefleet.text.markup import Span, write_paragraph
from parsefleet_strike.layout.pieces import Cell, Piece, PieceRow
from parsefleet_strike.page import Line

_SAME_ROW, _SAME_TURNED_ROW = 0.5, 3  # In font sizes.


def take_figures(
    pieces: Sequence[tuple[Line, Piece]], rules: Sequence[Box], boxes: Sequence[Box]
) -> tuple[list[Piece], list[tuple[Line, Piece]], list[Box]]:
    """Returns one piece for each figure, and the pieces and rules that are in none. Each row of labels is a cell."""
    figures = []
    for box in boxes:
        inside = [(line, piece) for line, piece in pieces if not line.is_watermark and holds_middle(box, line.box)]
        if inside:
            taken = {piece for _, piece in inside}
            pieces = [(line, piece) for line, piece in pieces if piece not in taken]
            start, end = min(piece.start for piece in taken), max(piece.end for piece in taken)
            if start >= 0:  # Else the page is mirrored.
                start, end = box[0], box[2]
            first = min((piece for _, piece in inside), key=lambda piece: piece.baseline)
            rows = [[Cell(row, range(at, at + 1), range(1))] for at, row in enumerate(_rows(inside))]
            figures.append(
                Piece([], "", start, end, box[1] + first.size, first.size, False, cells=rows, is_figure=True)
            )
    return figures, list(pieces), [rule for rule in rules if not any(holds_middle(box, rule) for box in boxes)]


def write_figure(figure: Piece) -> str:
    """Returns a figure's labels as one paragraph, with a line break after each row."""
    return "  \n".join(write_paragraph(_spaced(row.pieces)) for (row,) in figure.cells)


def _rows(labels: Sequence[tuple[Line, Piece]]) -> list[PieceRow]:
    """Groups labels into rows, from the top down. Turned ones, such as an axis's title, have rows of their own."""
    level = [(piece.baseline, piece) for line, piece in labels if not line.is_turned]
    turned = [(piece.baseline - len(piece.text) * piece.size / 4, piece) for line, piece in labels if line.is_turned]
    rows: list[tuple[float, PieceRow]] = []
    for placed, slack in ((level, _SAME_ROW), (turned, _SAME_TURNED_ROW)):
        first = len(rows)
        for y, piece in sorted(placed, key=lambda pair: pair[0]):
            if len(rows) == first or y - rows[-1][0] > slack * piece.size:
                rows.append((y, []))
            rows[-1][1].append(piece)
    return [sorted(row, key=lambda piece: piece.start) for _, row in sorted(rows, key=lambda pair: pair[0])]


def _spaced(row: PieceRow) -> list[Span]:
    return [span for piece in row for span in (Span(" ", False), *piece.spans)][1:]
