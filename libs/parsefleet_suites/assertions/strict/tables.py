"""Pipe tables and HTML tables as the same thing: a full grid of cells."""

import re
from dataclasses import dataclass, replace
from functools import lru_cache

from parsefleet import limits
from parsefleet_suites.assertions.checks import Verdict
from parsefleet_suites.assertions.strict.html_tables import html_tables
from parsefleet_suites.assertions.strict.pipe_tables import pipe_tables
from parsefleet_suites.assertions.strict.written import WrittenRow, WrittenTable

_LINE_BREAK = re.compile(r"<br\s*/?>", re.IGNORECASE)


@dataclass(frozen=True, eq=False, slots=True)
class Cell:
    text: str
    """On one line, with its inline markup and entities. Compare it through `fold`."""
    is_heading: bool = False
    """It is a `th`, or in a `thead`, or above a pipe table's rule."""
    row_source: str = ""


@dataclass(frozen=True, eq=False)
class Table:
    grid: list[list[Cell]]
    """Never empty, and its rows are equally long. A spanning cell is the same object in each of its slots."""
    source: str


def read_tables(markdown: str) -> list[Table]:
    """In the order in which they start. Rows and columns beyond the limits are left out."""
    return _read(markdown)[0]


def naming_limits(verdict: Verdict, markdown: str) -> Verdict:
    """What a failed check looked for may be in the part of a table that was left out."""
    if verdict.passed is not False or not _is_cut(markdown):
        return verdict
    most = f"{limits.MAX_TABLE_COLUMNS} columns and {limits.MAX_TABLE_SLOTS:,} slots"
    return replace(verdict, message=f"{verdict.message} Its tables were read only up to the limit of {most}.")


@lru_cache(maxsize=1)  # A page's checks come one after another.
def _is_cut(markdown: str) -> bool:
    return _read(markdown)[1]


def _read(markdown: str) -> tuple[list[Table], bool]:
    """With whether they reach a limit."""
    written = html_tables(markdown)
    start = 0
    for gap_end, next_start in [*((table.start, table.end) for table in written), (len(markdown), 0)]:
        written += pipe_tables(markdown, start, gap_end)
        start = max(start, next_start)

    tables, is_cut = [], False
    slots_left = limits.MAX_TABLE_SLOTS
    for table in sorted(written, key=lambda table: table.start):
        grid, lacks_rows = _grid(table, markdown, slots_left)
        is_cut |= lacks_rows or any(len(row) == limits.MAX_TABLE_COLUMNS for row in grid[:1])
        if grid:
            tables.append(Table(grid, markdown[table.start : table.end]))
            slots_left -= len(grid) * len(grid[0])
    return tables, is_cut


def _grid(table: WrittenTable, markdown: str, max_slots: int) -> tuple[list[list[Cell]], bool]:
    rows: list[dict[int, Cell]] = []
    hanging: dict[int, tuple[Cell, int]] = {}
    width, lacks_rows = 0, False
    for index, row in enumerate(table.rows):
        hanging = {column: (cell, end) for column, (cell, end) in hanging.items() if end > index}
        slots = {column: cell for column, (cell, _) in hanging.items()}
        for column, cell, row_span in _placed(row, markdown[row.start : row.end], set(slots)):
            slots[column] = cell
            hanging[column] = cell, index + row_span if row_span else len(table.rows)
        if not slots:
            continue
        wider = max(width, max(slots) + 1)
        if lacks_rows := wider * (len(rows) + 1) > max_slots:
            break
        width = wider
        rows.append(slots)
    return [[slots.get(column) or Cell("") for column in range(width)] for slots in rows], lacks_rows


def _placed(row: WrittenRow, source: str, taken: set[int]) -> list[tuple[int, Cell, int]]:
    """Each column that the row's own cells fill, with the cell and its row span."""
    placed = []
    column = 0
    for written in row.cells[: limits.MAX_TABLE_COLUMNS]:
        while column in taken:
            column += 1
        cell = Cell(" ".join(_LINE_BREAK.sub(" ", written.text).split()), written.is_heading, source)
        end = min(column + written.column_span, limits.MAX_TABLE_COLUMNS)
        placed += [(slot, cell, written.row_span) for slot in range(column, end) if slot not in taken]
        column = end
    return placed
