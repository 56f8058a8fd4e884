"""Reads pipe and HTML tables by upstream's rules."""

import re
from dataclasses import dataclass, field
from html.parser import HTMLParser
from itertools import groupby, product

from parsefleet import limits
from parsefleet.errors import DocumentError
from parsefleet_suites.assertions.checks import Transcript
from parsefleet_suites.assertions.entities import without_huge_entities
from parsefleet_suites.assertions.olmocr.grids import Node, link
from parsefleet_suites.assertions.olmocr.text import normalise, per_page

_MAX_COLSPAN = 1000
"""HTML's own limit."""


@per_page
def pipe_cells(transcript: Transcript) -> list[Node]:
    cells = []
    for has_pipe, run in groupby(transcript.markdown.split("\n"), lambda line: "|" in line):
        lines = list(run)
        if has_pipe and len(lines) >= 2:
            rows = [line.strip() for line in lines if line.strip().strip("|-: ")]
            cells += link(
                {
                    (row, column): Node(normalise(text.strip()), row == 0 or column == 0, line)
                    for row, line in enumerate(rows)
                    for column, text in enumerate(line.removeprefix("|").removesuffix("|").split("|"))
                }
            )
    return cells


@per_page
def html_cells(transcript: Transcript) -> list[Node]:
    """Raises DocumentError."""
    reader = _HtmlTables(transcript.markdown)
    extents = (
        _extent(cell, len(table.rows) - number)
        for table in reader.tables
        for number, row in enumerate(table.rows)
        for cell in row.cells
    )
    if sum(height * width - 1 for height, width in extents) > (most := limits.MAX_TABLE_SLOTS):
        raise DocumentError("too_large", f"The tables' spans cover over {most:,} slots, which is the limit.")
    return [node for table in reader.tables for node in _lay_out(table.rows, transcript.markdown)]


@dataclass
class _Cell:
    is_heading: bool
    rowspan: int
    colspan: int
    texts: list[str] = field(default_factory=list)


@dataclass
class _Row:
    start: int
    end: int
    cells: list[_Cell] = field(default_factory=list)


@dataclass
class _Table:
    rows: list[_Row] = field(default_factory=list)
    in_head: bool = False
    open_cell: _Cell | None = None


def _lay_out(rows: list[_Row], markdown: str) -> list[Node]:
    slots: dict[tuple[int, int], Node] = {}
    for number, row in enumerate(rows):
        column, source = 0, markdown[row.start : row.end]
        for cell in row.cells:
            while (number, column) in slots:
                column += 1
            node = Node(normalise("".join(cell.texts).strip()), cell.is_heading, source)
            height, width = _extent(cell, len(rows) - number)
            slots.update(dict.fromkeys(product(range(number, number + height), range(column, column + width)), node))
            column += width
    return link(slots)


def _extent(cell: _Cell, rows_left: int) -> tuple[int, int]:
    return min(cell.rowspan or rows_left, rows_left), min(cell.colspan or 1, _MAX_COLSPAN)


def _span(value: str | None) -> int:
    return int(value) if value and re.fullmatch(r"\s*\d{1,9}\s*", value) else 1


class _HtmlTables(HTMLParser):
    def __init__(self, markdown: str) -> None:
        super().__init__()
        self.tables: list[_Table] = []
        self._open: list[_Table] = []
        self._line_starts = [0, *(match.end() for match in re.finditer("\n", markdown))]
        # Python's parser raises on a `<![` that opens no section. The stand-in is as long, so offsets hold.
        self.feed(without_huge_entities(markdown).replace("<![", "< ["))
        self.close()

    def _offset(self) -> int:
        line, column = self.getpos()
        return self._line_starts[line - 1] + column

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag == "table":
            self.tables.append(_Table())
            self._open.append(self.tables[-1])
        if not self._open:
            return
        table = self._open[-1]
        if tag in ("thead", "tbody", "tfoot"):
            table.in_head = tag == "thead"
        elif tag == "tr":
            table.rows.append(_Row(self._offset(), self._offset()))
        elif tag in ("td", "th") and table.rows:
            rowspan, colspan = (_span(dict(attrs).get(name)) for name in ("rowspan", "colspan"))
            table.open_cell = _Cell(tag == "th" or table.in_head, rowspan, colspan)
            table.rows[-1].cells.append(table.open_cell)
        elif tag == "br":
            self.handle_data(" ")

    def handle_endtag(self, tag: str) -> None:
        if not self._open:
            return
        table = self._open[-1]
        if tag == "table":
            self._open.pop()
        elif tag == "thead":
            table.in_head = False
        elif tag in ("td", "th", "tr") and table.rows:
            table.open_cell = None
            table.rows[-1].end = self._offset() + len(f"</{tag}>")

    def handle_data(self, data: str) -> None:
        for table in self._open:
            if table.open_cell:
                table.open_cell.texts.append(data)
