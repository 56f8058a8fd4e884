"""Finds a value that was typed into a CSV file with a comma and without quotes, in a row that is not too long for it.

`1,200.50` may be one amount, or a quantity and a price. Only the table's other rows and its header can tell.
"""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence

from parsefleet.formats.sheets.cells import Cell, Row
from parsefleet.text.phrases import listed
from parsefleet_suites.extraction.sheets.fields import Field, key_of
from parsefleet_suites.extraction.sheets.findings import Findings
from parsefleet_suites.extraction.sheets.kinds import ABOUT_LABELLING, MONEY
from parsefleet_suites.extraction.sheets.numbers import read_amount
from parsefleet_suites.extraction.sheets.tables import Table

_NAMED = 3
_THOUSANDS = re.compile(r"\D*[1-9]\d{0,2},\d{3}(?P<cents>\.\d+)?\D*")
_LAKHS = re.compile(r"\D*[1-9]\d?,\d\d,\d{3}(?P<cents>\.\d+)?\D*")
_DECIMALS = re.compile(r"\D*\d[\d.' ]*,(\d\d?|-)\D*")
_HAS_CENTS = re.compile(r"\d\.\d\d?(?![\d.,])")
_EMPTY, _FIGURE, _WORDS = "empty", "figure", "words"

Split = tuple[Cell, Cell, str]
"""Two neighbouring cells, and the one value that they may be."""


class CommaCheck:
    """Checks the rows of one table. `fields` has the columns that are read."""

    def __init__(self, table: Table, key_column: int, fields: Mapping[int, Field], rows: Sequence[Row]) -> None:
        self._table, self._key_column, self._fields = table, key_column, fields
        self._last_read = max(fields, default=0)
        self._splits = [(row, self._possible_splits(row)) for row in rows if row.line]
        self._narrowest = min([table.header_row.width, *(row.width for row in rows)])
        self._is_ragged = len({row.width for row in rows}) > 1
        """Whether rows leave out their last cells, as people do and programs do not."""
        self._kinds: dict[int, set[str]] = defaultdict(set)
        """What each column holds in the rows that are beyond doubt."""
        self._all_kinds: dict[int, set[str]] = defaultdict(set)
        self._with_cents: set[int] = set()
        if not any(splits for _, splits in self._splits):
            return
        self._narrowest = min((row.width for row, splits in self._splits if not splits), default=self._narrowest)
        filled = {column for row in rows for column in row.cells}
        for row, splits in self._splits:
            for column in filled:
                self._all_kinds[column].add(kind := _kind(row.cells.get(column)))
                if not splits:
                    self._kinds[column].add(kind)
            seconds = {second for _, second, _ in splits}
            self._with_cents.update(
                cell.column for cell in row.cells.values() if cell not in seconds and _HAS_CENTS.search(cell.text)
            )

    def report(self, findings: Findings) -> None:
        found = [split for row, splits in self._splits for split in splits if self._is_likely(row, split)]
        if found:
            (first, second, value), *others = found
            more = f" The same goes for {listed([cell.address for cell, _, _ in others], _NAMED)}." if others else ""
            findings.problems.append(
                f"{self._table.sheet.at(first)}: {first._replace(text=value).quoted} has a comma outside quotes, which "
                f"puts {second.quoted} in {second.address}. If it is one value, put quotes around it. If it is two, "
                f"put quotes around {second.quoted}.{more}"
            )

    def _possible_splits(self, row: Row) -> list[Split]:
        splits = []
        for column, first in row.cells.items():
            second = row.cells.get(column + 1)
            if second is None or column == self._key_column or column > self._last_read:
                continue
            value = self._as_amount(row, first, second) or self._as_text(row, first, second)
            if value and value in row.line:
                splits.append((first, second, value))
        return splits

    def _as_amount(self, row: Row, first: Cell, second: Cell) -> str | None:
        types = self._types(first.column)
        value = f"{first.text},{second.text}"
        if (third := row.cells.get(second.column + 1)) and _LAKHS.fullmatch(f"{value},{third.text}"):
            value = f"{value},{third.text}"
        if grouped := _THOUSANDS.fullmatch(value) or _LAKHS.fullmatch(value):
            is_possible = not (grouped["cents"] and types == {"integer"})
        else:
            is_possible = "number" in types and _DECIMALS.fullmatch(value) is not None
        return value if is_possible and read_amount(value) else None

    def _as_text(self, row: Row, first: Cell, second: Cell) -> str | None:
        """Returns a text such as `Acme, Inc.`, in a row that does not have a space after every comma."""
        is_text = "string" in self._types(first.column) and _kind(first) == _kind(second) == _WORDS
        return f"{first.text}, {second.text}" if is_text and re.search(r",\S", row.line.rstrip(",\n")) else None

    def _is_likely(self, row: Row, split: Split) -> bool:
        """Whether something stands where it does not belong, or the row would be more like the others if joined."""
        first, second, value = split
        is_read, is_longer = second.column in self._fields, row.width > self._narrowest
        if _kind(second) == _WORDS:
            return not is_read or (is_longer and self._fits_if_joined(row, second.column))
        last = max(row.cells)
        is_shifted = is_longer or (last not in self._fields and self._is_stray(row.cells[last]))
        if _HAS_CENTS.search(value):
            has_no_place = "." in second.text and not self._takes_amounts(second.column)
            return has_no_place or (
                (is_shifted or self._is_ragged) and not self._would_lose_numbers(row, second.column)
            )
        # Two whole numbers side by side are common, so they need more against them.
        if first.column in self._fields and not is_read and self._is_stray(second):
            return True
        is_foreign = _DECIMALS.fullmatch(value) and first.column in self._with_cents
        return is_shifted and not is_foreign and self._fits_if_joined(row, second.column)

    def _header(self, column: int) -> str:
        return key_of(self._table.headers[column].text) if column in self._table.headers else ""

    def _takes_amounts(self, column: int) -> bool:
        return "number" in self._types(column) or column in self._with_cents or bool(MONEY.search(self._header(column)))

    def _is_stray(self, cell: Cell) -> bool:
        """Whether a figure stands in a column that is for notes, or that other rows use for no figures."""
        header = self._header(cell.column)
        if _kind(cell) != _FIGURE or MONEY.search(header):
            return False
        if not header or ABOUT_LABELLING.fullmatch(header):
            return True
        return _FIGURE not in self._kinds[cell.column] and self._all_kinds[cell.column] != {_FIGURE}

    def _would_lose_numbers(self, row: Row, start: int) -> bool:
        """Whether moving the cells after a column one to the left would put words where a number must be."""
        numeric = (column for column in self._fields if column >= start and self._types(column) & {"number", "integer"})
        return any(_kind(row.cells.get(column + 1)) == _WORDS for column in numeric)

    def _fits_if_joined(self, row: Row, start: int) -> bool:
        """Whether the cells after a column, moved one to the left, are of the kinds that the other rows have there."""
        known = (column for column in self._fields if column >= start and self._kinds[column])
        fits = all(_kind(row.cells.get(column + 1)) in self._kinds[column] for column in known)
        return fits and not self._would_lose_numbers(row, start)

    def _types(self, column: int) -> set[str]:
        return set(self._fields[column].shape.types) - {"null"} if column in self._fields else set()


def _kind(cell: Cell | None) -> str:
    if cell is None:
        return _EMPTY
    return _WORDS if re.search(r"[^\W\d_]", cell.text) and not read_amount(cell.text) else _FIGURE
