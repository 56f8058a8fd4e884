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
_THOUSANDS = re.compile(r"\D*[1-9]\d{0,2},\d{3}(?P<cents>\.\d+)?\D*|\D*[1-9]\d?,\d\d,\d{3}(\.\d+)?\D*")
_DECIMALS = re.compile(r"\D*\d[\d.' ]*,(\d\d?|-)\D*")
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
        self._kinds: dict[int, set[str]] = defaultdict(set)
        """What each column holds in the rows that are beyond doubt."""
        self._all_kinds: dict[int, set[str]] = defaultdict(set)
        if not any(splits for _, splits in self._splits):
            return
        self._narrowest = min((row.width for row, splits in self._splits if not splits), default=self._narrowest)
        filled = {column for row in rows for column in row.cells}
        for row, splits in self._splits:
            for column in filled:
                self._all_kinds[column].add(kind := _kind(row.cells.get(column)))
                if not splits:
                    self._kinds[column].add(kind)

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
        if grouped := _THOUSANDS.fullmatch(value):
            is_possible = not (grouped["cents"] and types == {"integer"})
        elif (third := row.cells.get(second.column + 1)) and _THOUSANDS.fullmatch(f"{value},{third.text}"):
            is_possible, value = True, f"{value},{third.text}"  # As in 1,20,000.
        else:
            is_possible = "number" in types and _DECIMALS.fullmatch(value) is not None
        return value if is_possible and read_amount(value) else None

    def _as_text(self, row: Row, first: Cell, second: Cell) -> str | None:
        """Returns a text such as `Acme, Inc.`, in a row that does not have a space after every comma."""
        is_text = "string" in self._types(first.column) and _kind(first) == _kind(second) == _WORDS
        return f"{first.text}, {second.text}" if is_text and re.search(r",\S", row.line.rstrip(",\n")) else None

    def _is_likely(self, row: Row, split: Split) -> bool:
        """Whether something stands where it does not belong, or the row would be more like the others if joined."""
        _, second, value = split
        if ", " in value:
            is_odd = second.column not in self._fields
        else:
            has_cents = re.search(r",\d{3}\.\d", value) is not None
            is_odd = self._takes_no_figures(second.column, has_cents)
        last = row.cells[max(row.cells)]
        ends_oddly = (
            last.column not in self._fields
            and _kind(last) == _FIGURE
            and _FIGURE not in self._kinds[last.column]
            and self._takes_no_figures(last.column)
        )
        return is_odd or ((row.width > self._narrowest or ends_oddly) and self._fits_if_joined(row, second.column))

    def _takes_no_figures(self, column: int, has_cents: bool = False) -> bool:
        header = key_of(self._table.headers[column].text) if column in self._table.headers else ""
        if self._types(column) & {"number", "integer"} or MONEY.search(header):
            return False
        if not header or ABOUT_LABELLING.fullmatch(header):
            return True
        return _FIGURE not in self._kinds[column] and (has_cents or self._all_kinds[column] != {_FIGURE})

    def _fits_if_joined(self, row: Row, start: int) -> bool:
        """Whether the cells after a column, moved one to the left, are of the kinds that the other rows have there."""
        moved = {column: _kind(row.cells.get(column + 1)) for column in self._fields if column >= start}
        return all(kind in self._expected_kinds(column) for column, kind in moved.items())

    def _expected_kinds(self, column: int) -> set[str]:
        is_number = self._types(column) & {"number", "integer"}
        return self._kinds[column] or ({_EMPTY, _FIGURE} if is_number else {_EMPTY, _FIGURE, _WORDS})

    def _types(self, column: int) -> set[str]:
        return set(self._fields[column].shape.types) - {"null"} if column in self._fields else set()


def _kind(cell: Cell | None) -> str:
    if cell is None:
        return _EMPTY
    return _WORDS if re.search(r"[^\W\d_]", cell.text) and not read_amount(cell.text) else _FIGURE
