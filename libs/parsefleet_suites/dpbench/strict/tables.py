"""Compares two documents' tables, cell by cell.

The rows of all tables are paired in order, and then the columns of each two tables that share rows. A cell earns
credit only where both its row and its column are paired. Empty cells earn none, and only hold the others in place.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import LCSseq
from rapidfuzz.process import cdist

from parsefleet.markdown.alignment import Pairs, Weights, best_pairs, weighted_pairs
from parsefleet.markdown.figures import qualifiers
from parsefleet.markdown.words import UNKNOWN, is_figure, words_of
from parsefleet.text import tables
from parsefleet.text.plain import fold
from parsefleet_suites.dpbench.strict.differences import Comparison, Difference, similarities, similarity

_SPACED_MINUS = re.compile(r"^- (?=\W?\d[\d.,]*\W*$)")
_MARKS = re.compile("[✓✔✗✘☐☑☒↑↓▲▼]")
_BOTH_FILLED = 0.001  # Lets two columns pair up though all their cells are wrong, so that the evidence says so.


class Content(NamedTuple):
    """What a cell says."""

    words: list[str]
    key: str
    """Its words without spaces. Empty if the cell is."""
    figures: str
    """Its numbers, signs and units. Two cells that differ in these have nothing in common."""


@dataclass(frozen=True, eq=False, slots=True)
class Cell:
    """A cell that is not empty, and the first of the slots that it fills."""

    table: int
    row: int
    column: int
    source: str
    content: Content

    @property
    def place(self) -> str:
        return f"Table {self.table + 1}, row {self.row + 1}, column {self.column + 1}"


class Row(NamedTuple):
    table: int
    slots: list[Cell | None]
    keys: list[str]
    """Of the slots that are not empty."""


@dataclass(frozen=True)
class TableComparison(Comparison):
    spanned_in_reference: list[list[str]]
    """The words of each cell that the output repeats, once for each repeat, where the reference has a span."""
    spanned_in_output: list[list[str]]


def rows_of(written: Sequence[tables.Table], is_running: Callable[[list[str]], bool] | None = None) -> list[Row]:
    """Returns the rows that are not empty. A table that holds only a running header is left out."""
    rows = []
    for number, table in enumerate(written):
        cells: dict[tables.Cell, Cell | None] = {}
        for row, slots in enumerate(table.grid):
            for column, cell in enumerate(slots):
                if cell not in cells:
                    content = _content(cell.text)
                    cells[cell] = Cell(number, row, column, cell.text, content) if content.key else None
        if is_running and is_running([word for cell in cells.values() if cell for word in cell.content.words]):
            continue
        for line in ([cells[cell] for cell in slots] for slots in table.grid):
            if keys := [f"{cell.content.key} {cell.content.figures}" for cell in line if cell]:
                rows.append(Row(number, line, keys))
    return rows


def cells_of(rows: Sequence[Row]) -> list[Cell]:
    return list(dict.fromkeys(cell for row in rows for cell in row.slots if cell))


@lru_cache(maxsize=4096)  # Each arm's output has much the same cells.
def _content(source: str) -> Content:
    text = fold(source)
    words = words_of(_SPACED_MINUS.sub("-", text) if _SPACED_MINUS.match(text) else source)
    figures = [*filter(is_figure, words), *_MARKS.findall(text), *qualifiers(source)]
    return Content(words, "".join(words) or re.sub(r"[\s*_]", "", text), " ".join(figures))


def compare_tables(wanted: Sequence[Row], found: Sequence[Row]) -> TableComparison:
    """Scores the cells. A span equals its text in one of its slots or in all, since a pipe table has no spans."""
    facing: dict[Cell, tuple[float, Cell]] = {}
    """For a cell of either side, the most alike of those in its slots."""
    linked: dict[tuple[int, int], None] = {}
    for one, other in _facing_cells(wanted, found):
        share = _share(one.content, other.content)
        for cell, opposite in ((one, other), (other, one)):
            if cell not in facing or share > facing[cell][0]:
                facing[cell] = share, opposite
        if share:
            linked[one.table, other.table] = None

    credit, differences = 0.0, []
    repeats: tuple[list[list[str]], list[list[str]]] = [], []
    for side, cell in ((side, cell) for side, rows in enumerate((wanted, found)) for cell in cells_of(rows)):
        share, partner = facing.get(cell, (0.0, None))
        is_mutual = partner is not None and facing[partner][1] is cell
        if side == 0:
            credit += share
        if share == 1:
            if not is_mutual:
                repeats[1 - side].append(cell.content.words)
        elif side == 0 and partner:
            loss = (1 - share) * (2 if is_mutual else 1)
            differences.append(Difference(cell.place, "wrong cell", cell.source, partner.source, loss))
        elif side == 0:
            differences.append(Difference(cell.place, "missing cell", cell.source, "", 1))
        elif not is_mutual:
            differences.append(Difference(f"{cell.place} of the output", "extra cell", "", cell.source, 1 - share))
    return TableComparison(credit, [*differences, *_breaks(list(linked))], *repeats)


def _share(wanted: Content, found: Content) -> float:
    """Returns the credit for a cell. A character that the reference does not know may be any letter."""
    if UNKNOWN in wanted.key and len(wanted.key) == len(found.key):
        pairs = zip(wanted.key, found.key, strict=True)
        is_same = all(one == other or (one == UNKNOWN and other.isalpha()) for one, other in pairs)
        if is_same and list(filter(is_figure, wanted.words)) == list(filter(is_figure, found.words)):
            return 1.0
    return similarity(wanted.key, found.key) if wanted.figures == found.figures else 0.0


def _breaks(linked: Pairs) -> Iterator[Difference]:
    """Yields a difference for each place where only one side starts a new table."""
    for (last, last_found), (table, found) in pairwise(linked):
        if table == last:
            yield Difference(f"Table {table + 1}", "split", "One table", f"Tables {last_found + 1} and {found + 1}", 1)
        elif found == last_found:
            yield Difference(f"Table {table + 1}", "joined", f"Tables {last + 1} and {table + 1}", "One table", 1)


def _facing_cells(wanted: Sequence[Row], found: Sequence[Row]) -> Iterator[tuple[Cell, Cell]]:
    """Yields the two cells of each slot that both sides fill."""
    by_tables = defaultdict(list)
    for row, column in _paired_rows(wanted, found):
        by_tables[wanted[row].table, found[column].table].append((wanted[row].slots, found[column].slots))
    for rows in by_tables.values():
        columns = best_pairs(sum((_slot_weights(*pair) for pair in rows), np.zeros((1, 1))))
        for slots, found_slots in rows:
            for left, right in columns:
                if (one := slots[left]) and (other := found_slots[right]):
                    yield one, other


def _paired_rows(wanted: Sequence[Row], found: Sequence[Row]) -> Pairs:
    """Pairs rows by how many equal cells they have, and then by how alike their text is."""
    numbers: dict[str, int] = {}
    sides = wanted, found
    cells = [[[numbers.setdefault(key, len(numbers)) for key in row.keys] for row in rows] for rows in sides]
    texts = [["".join(row.keys) for row in rows] for rows in sides]

    def weigh(rows: slice, columns: slice) -> Weights:
        equal: Weights = cdist(cells[0][rows], cells[1][columns], scorer=LCSseq.similarity, dtype=np.float64)
        fewer = np.minimum.outer(list(map(len, cells[0][rows])), list(map(len, cells[1][columns])))
        return equal + similarities(texts[0][rows], texts[1][columns]) * np.asarray(fewer, dtype=np.float64) / 2

    one, other = ([[tuple(keys), *keys] for keys in side] for side in cells)
    return weighted_pairs(one, other, weigh)


def _slot_weights(first: Sequence[Cell | None], second: Sequence[Cell | None]) -> Weights:
    one, other = ([cell.content if cell else Content([], "", "") for cell in slots] for slots in (first, second))
    alike = similarities([content.key for content in one], [content.key for content in other])
    same_figures = np.equal.outer([hash(cell.figures) for cell in one], [hash(cell.figures) for cell in other])
    filled = np.logical_and.outer([bool(cell) for cell in first], [bool(cell) for cell in second])
    weights: Weights = (alike * same_figures + _BOTH_FILLED) * filled
    return weights
