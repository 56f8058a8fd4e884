"""Tables as upstream reads them: escapes are ignored, end tags are needed, and cells slide left after a span."""

import html
import re
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from parsefleet import limits
from parsefleet_suites.assertions.docfail.compatible.text import normalise
from parsefleet_suites.assertions.entities import without_huge_entities

_TABLE_START = re.compile(r"<table(?=[\s/>])", re.IGNORECASE)
_TAG = re.compile(r"<(/?)([a-zA-Z][^\s/>]*+)([^>]*+)>|<[!?][^>]*+>")
_SPAN = re.compile(r"""(?<![\w-])(row|col)span\s*=\s*(?:"([^"]*)"|'([^']*)'|(\S*))""", re.IGNORECASE)


class SpanError(Exception):
    """Upstream would fail on this output. The message says why."""


class Row(NamedTuple):
    cells: list[str]
    source: str


class Table(NamedTuple):
    rows: list[Row]
    column_count: int
    source: str


class _Cell(NamedTuple):
    text: str
    attributes: str


_WrittenRow = tuple[list[_Cell], str]


def pipe_tables(markdown: str) -> list[Table]:
    tables = []
    for is_table, group in groupby(markdown.splitlines(keepends=True), _is_pipe_row):
        lines = list(group) if is_table else []
        rows = [Row([normalise(cell) for cell in line.strip().strip("|").split("|")], line.strip()) for line in lines]
        if rows := [row for row in rows if any(cell.strip("-:") for cell in row.cells)]:
            tables.append(Table(rows, max(len(row.cells) for row in rows), "".join(lines).strip()))
    return tables


def _is_pipe_row(line: str) -> bool:
    return line.lstrip().startswith("|") and line.rstrip().endswith("|")


def html_tables(markdown: str) -> list[Table]:
    tables = []
    slots_left = limits.MAX_TABLE_SLOTS
    for written, source in _outermost_tables(markdown):
        rows: list[Row] = []
        covered: dict[tuple[int, int], str] = {}
        width = 0
        for index, (cells, row_source) in enumerate(written):
            texts: list[str] = []
            cursor = own_width = 0
            for cell in cells:
                while (index, cursor) in covered:
                    texts.append(covered[index, cursor])
                    cursor += 1
                texts.append(cell.text)
                row_span, column_span = _spans(cell.attributes)
                below = range(index + 1, min(index + row_span, len(written)))
                slots_left -= len(below) * column_span
                if slots_left < 0:
                    raise SpanError(
                        f"The tables' spans cover over {limits.MAX_TABLE_SLOTS:,} slots, which is the limit."
                    )
                covered.update({(row, cursor + step): cell.text for row in below for step in range(column_span)})
                cursor += column_span
                own_width += column_span
            rows.append(Row(texts, row_source))
            width = max(width, own_width, len(texts))
        tables.append(Table(rows, width, source))
    return tables


def _spans(attributes: str) -> tuple[int, int]:
    try:
        spans = {axis.lower(): max(1, int("".join(value))) for axis, *value in _SPAN.findall(attributes)}
    except ValueError as error:
        raise SpanError("A table has a span that is not a whole number.") from error
    return spans.get("row", 1), spans.get("col", 1)


def _outermost_tables(markdown: str) -> Iterator[tuple[list[_WrittenRow], str]]:
    markdown = markdown[: markdown.rfind(">") + 1]  # So that no search for a tag's end is in vain.
    position = 0
    while start := _TABLE_START.search(markdown, position):
        rows, position = _read_table(markdown, start.start())
        if rows:
            yield rows, markdown[start.start() : position]


def _read_table(markdown: str, start: int) -> tuple[list[_WrittenRow], int]:
    """Its rows, and where it ends. One that never ends has no rows."""
    rows: list[_WrittenRow] = []
    cells: list[_Cell] = []
    pieces: list[str] = []
    row_tag = cell_tag = None
    depth, position = 0, start
    for tag in _TAG.finditer(markdown, start):
        pieces.append(html.unescape(without_huge_entities(markdown[position : tag.start()])))
        position = tag.end()
        is_end, name = bool(tag[1]), (tag[2] or "").lower()
        if name == "table":
            depth += -1 if is_end else 1
            if not depth:
                return rows, position
        elif depth == 1 and name == "tr":
            if is_end and row_tag and cells:
                rows.append((cells, markdown[row_tag.start() : position]))
            row_tag, cell_tag, cells = None if is_end else tag, None, []
        elif depth == 1 and name in ("td", "th"):
            if is_end and cell_tag:
                cells.append(_Cell(normalise("".join(pieces)), cell_tag[3]))
            cell_tag, pieces = None if is_end else tag, []
    return [], len(markdown)
