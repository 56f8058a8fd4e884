"""Writes a table: with pipes, or in HTML if it has merged cells."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from parsefleet.text.markup import Span, write_html_spans, write_spans
from parsefleet_strike.layout.joiner import Joiner
from parsefleet_strike.layout.paragraphs import paragraphs_of
from parsefleet_strike.layout.pieces import Cell, Piece, joined, rows_of
from parsefleet_strike.layout.tables.merging import Slots

_MOST_HEADER_ROWS = 4


def write_table(parts: Sequence[Slots], joiner: Joiner, leading: float) -> str:
    """Returns one table, joined across the pages that it runs over."""
    header = _header_rows(parts[0])
    rows = _joined_parts(parts, header)

    def text(cell: Cell, write: Callable[[Sequence[Span]], str]) -> str:
        if len(cell.pieces) < 2:
            return write(cell.pieces[0].spans) if cell.pieces else ""
        paragraphs = paragraphs_of(list(map(joined, rows_of(cell.pieces))), leading)
        return "<br>".join(write(joiner.spans(paragraph.lines)) for paragraph in paragraphs)

    if all(len(cell.rows) == len(cell.columns) == 1 for row in rows for cell in row):
        texts = [[text(cell, write_spans) for cell in row] for row in rows]
        texts.insert(1, ["---"] * len(rows[0]))
        return "\n".join(f"| {' | '.join(row)} |" for row in texts)
    lines, written = [], set[Cell]()
    for at, row in enumerate(rows):
        cells = [cell for cell in dict.fromkeys(row) if cell not in written]
        written.update(cells)
        elements = (_element("th" if at < header else "td", cell, text(cell, write_html_spans)) for cell in cells)
        lines.append(f"<tr>{''.join(elements)}</tr>")
    return "\n".join(["<table>", *lines, "</table>"])


def _element(tag: str, cell: Cell, text: str) -> str:
    spans = {"rowspan": len(cell.rows), "colspan": len(cell.columns)}
    attributes = "".join(f' {name}="{count}"' for name, count in spans.items() if count > 1)
    return f"<{tag}{attributes}>{text}</{tag}>"


def _header_rows(rows: Slots) -> int:
    """Returns how many rows head the table: the first, and those that divide its headings among their columns."""
    count = 1
    while count < min(len(rows) - 1, _MOST_HEADER_ROWS):
        pairs = list(zip(rows[count - 1], rows[count], strict=True))
        is_nested = all(set(below.columns) <= set(above.columns) for above, below in pairs)
        if not (is_nested and any(len(below.columns) < len(above.columns) < len(pairs) for above, below in pairs)):
            break
        count += 1
    return count


def _joined_parts(parts: Sequence[Slots], header: int) -> Slots:
    """Returns the rows of all parts, with a repeated header once, and a row that a page's end has cut as one."""
    rows = list(parts[0])
    for more in parts[1:]:
        repeated = 0
        while repeated < min(header + 1, len(more), len(parts[0])) and _words(more[repeated]) == _words(rows[repeated]):
            repeated += 1
        repeated = min(repeated, header + (len(rows[0][0].columns) == len(rows[0])))  # A title may stand over it.
        if repeated and all(cell.rows.stop <= repeated for cell in more[repeated - 1]):
            more = more[repeated:]
        if more and _is_rest_of(rows[-1], more[0]):
            whole = {cell: _continued(cell, rest) for cell, rest in zip(rows[-1], more[0], strict=True)}
            rows, more = [[whole.get(cell, cell) for cell in row] for row in rows], more[1:]
        rows += more
    return rows


def _words(row: Sequence[Cell]) -> list[list[Span]]:
    return [[span for piece in cell.pieces for span in piece.spans] for cell in row]


def _is_rest_of(above: Sequence[Cell], row: Sequence[Cell]) -> bool:
    """Whether a page's first row is the end of one that the page before began."""
    firsts = [cell.pieces[0].text[0] if cell.pieces else "" for cell in row]
    fits = all(rest.columns == cell.columns and len(rest.rows) == 1 for cell, rest in zip(above, row, strict=True))
    return fits and not all(firsts) and any(map(str.islower, firsts)) and not firsts[0].isupper()


def _continued(cell: Cell, rest: Cell) -> Cell:
    """Joins the two halves of a cell, as if the page had not ended."""
    more: list[Piece] = rest.pieces
    if cell.pieces and more:
        shift = (
            max(piece.baseline for piece in cell.pieces) + 1.2 * more[0].size - min(piece.baseline for piece in more)
        )
        more = [replace(piece, baseline=piece.baseline + shift) for piece in more]
    return replace(cell, pieces=cell.pieces + more)
