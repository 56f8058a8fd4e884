"""Says whose each row of a table is, and sets aside those that are totals, notes or a repeated header."""

import difflib
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from parsefleet.formats import filetypes
from parsefleet.formats.sheets.cells import Cell, Row
from parsefleet.text.phrases import listed
from parsefleet_suites.extraction.sheets.findings import Findings
from parsefleet_suites.extraction.sheets.numbers import read_amount
from parsefleet_suites.extraction.sheets.tables import Table

_TOTAL = re.compile(
    r"(grand |sub[- ]?)?totals?( general| général)?|sum|summe|gesamt(summe|ergebnis)?|zwischensumme|totale|totaal"
    r"|somme|suma|average|count|合计|合計|итого",
    re.IGNORECASE,
)
_NAMED, _SUGGESTIONS = 5, 20


@dataclass
class Rows:
    """A table's rows by their document."""

    by_document: dict[str, list[Row]] = field(default_factory=lambda: defaultdict(list))
    absent: dict[str, str] = field(default_factory=dict)
    """A message for each name among those that is no document's."""


@dataclass
class RowSorter:
    """Sorts one table's rows."""

    table: Table
    key_column: int
    find: Callable[[str], list[str]]
    """Gives the documents for a text of the key column."""
    known_names: Sequence[str]
    columns: Collection[int]
    """Those that hold labels."""
    item_columns: Collection[int]
    """Those of line items. With any, a row that names no document belongs to the one above."""
    findings: Findings

    def sort(self) -> Rows:
        rows, skipped = Rows(), []
        kept: list[Row] = []
        owner = None
        candidates = [row for row in self.table.rows if self._is_used(row)]
        self._check_widths(candidates)
        names = [self._name(row) for row in candidates]
        repeats_names = any(name and name == after for name, after in pairwise(names))
        for row, name, after in zip(candidates, names, [*names[1:], None], strict=False):
            found = self.find(name) if name else []
            # Only the last of a document's rows, or of the table's, can be a sum.
            above = [rows.by_document[owner]] if owner and after != "" and after != name else []
            above += [kept] if kept and after is None else []
            is_set_apart = bool(kept) and row.number > kept[-1].number + 1
            heads_rows = bool(name and self.item_columns and after == "")
            if name and not found and name == self._name(self.table.header_row):
                self.findings.problems.append(
                    f"{self.table.sheet.name}, row {row.number}: another table starts here. Give it a sheet or a file "
                    "of its own."
                )
                break
            if found or (heads_rows and len(row.cells) == 1):
                is_skipped = self._is_subtotal(row, above)
            else:
                is_skipped = self._is_aside(row, name, above, is_set_apart)
            if is_skipped:
                skipped.append(row.number)
                continue
            if name:
                owner = self._owner(row.cells[self.key_column], found, rows)
            elif owner is None or not self._continues(row) or (repeats_names and self.find(after or "") != [owner]):
                first = min(row.cells.values())
                self.findings.problems.append(
                    f"{self.table.sheet.name}, row {row.number}: it has {first.quoted} in {first.address}, but names "
                    f"no document in {first._replace(row=row.number, column=self.key_column).address}. Name its file "
                    "there, or delete the row."
                )
                continue
            rows.by_document[owner].append(row)
            kept.append(row)
        if skipped:
            where = f"{self.table.sheet.name}, row{'s' if len(skipped) > 1 else ''} {listed(skipped, _NAMED)}"
            self.findings.notices.append(f"{where}: left out as totals or notes.")
        return rows

    def _name(self, row: Row) -> str:
        return row.cells[self.key_column].text if self.key_column in row.cells else ""

    def _is_used(self, row: Row) -> bool:
        """Whether a row has a name or a label, and is not the header again."""
        if row.cells.keys().isdisjoint({self.key_column, *self.columns}):
            return False
        header = self.table.header_row.cells
        return any(column not in header or cell.text != header[column].text for column, cell in row.cells.items())

    def _check_widths(self, rows: Sequence[Row]) -> None:
        """Refuses a CSV line with more fields than its header. A separator in a value has shifted the rest."""
        width = self.table.header_row.width
        all_end_in_separator = all(row.width > width for row in rows if self.find(self._name(row)))
        short = []
        for row in rows:
            if not self.find(self._name(row)) and len(row.cells) < width:
                continue
            if row.width > width and (max(row.cells) > width or not all_end_in_separator):
                self.findings.problems.append(
                    f"{self.table.sheet.name}, row {row.number}: it has {row.width} cells, and the header has {width}. "
                    'Put quotes around a value that holds the separator, as in "1,200.50", or name every column.'
                )
            elif 0 < row.width < max(self.columns, default=0):
                short.append(row.number)
        if short:
            self.findings.notices.append(
                f"{self.table.sheet.name}, row{'s' if len(short) > 1 else ''} {listed(short, _NAMED)}: fewer cells "
                "than the header has. The last ones are read as empty."
            )

    def _is_subtotal(self, row: Row, above: list[list[Row]]) -> bool:
        """Whether a row that names its document is no line item, but their `Total`."""
        cells = [cell for column, cell in row.cells.items() if column in self.columns]
        if not above or any(cell.column not in self.item_columns for cell in cells):
            return False
        is_called_total = any(_TOTAL.fullmatch(cell.text.rstrip(": ")) for cell in cells)
        return is_called_total and any(_adds_up(cell, above[0]) for cell in cells)

    def _is_aside(self, row: Row, name: str, above: list[list[Row]], is_set_apart: bool) -> bool:
        """Whether a row that names no document is a total or a note. `above` has the rows that it may add up."""
        if filetypes.file_type_of(name):
            return False
        words = [cell.text.rstrip(": ") for cell in row.cells.values() if _is_words(cell)]
        if name:
            has_total = len(words) == 1 and any(_TOTAL.fullmatch(word.strip(":()")) for word in name.split())
            return len(row.cells) == 1 or has_total or bool(_TOTAL.fullmatch(name.rstrip(": ")))
        if words and (len(words) == 1 or not self.item_columns) and any(map(_TOTAL.fullmatch, words)):
            return True
        if words:
            return len(row.cells) == 1 and " " in words[0] and (is_set_apart or not self._continues(row))
        figures = [cell for cell in row.cells.values() if cell.column in self.columns]
        has_words = (any(_is_words(cell) for cell in rows[-1].cells.values()) for rows in above if rows)
        return any(has_words) and any(_adds_up(cell, rows) for cell in figures for rows in above)

    def _continues(self, row: Row) -> bool:
        return not row.cells.keys().isdisjoint(self.item_columns)

    def _owner(self, cell: Cell, found: list[str], rows: Rows) -> str:
        where = f"{self.table.sheet.at(cell)}: {'it' if cell.fault else cell.quoted}"
        if cell.fault:
            self.findings.problems.append(f"{where} {cell.fault}")
        elif len(found) > 1:
            self.findings.problems.append(
                f"{where} could be {listed(found, _NAMED, 'or')}. Write the file's whole name."
            )
        elif not found and cell.text not in rows.absent:
            close = len(rows.absent) < _SUGGESTIONS and difflib.get_close_matches(cell.text, self.known_names, 1, 0.75)
            hint = f"Did you mean {close[0]}? " if close else ""
            fix = "Correct the name, add the document, or delete the row."
            rows.absent[cell.text] = f"{where} is none of the documents. {hint}{fix}"
        return found[0] if found else cell.text


def _is_words(cell: Cell) -> bool:
    return isinstance(cell.value, str) and read_amount(cell.text) is None


def _adds_up(total: Cell, rows: Sequence[Row]) -> bool:
    """Whether a cell is the sum of its column in these rows, with either decimal mark."""
    cells = [row.cells[total.column] for row in rows if total.column in row.cells]
    for mark in ("point", "comma"):
        whole, *parts = (_rough_value(cell, mark) for cell in (total, *cells))
        if whole and abs(whole - sum(parts)) < 0.011:
            return True
    return False


def _rough_value(cell: Cell, mark: str) -> float:
    if isinstance(cell.value, int | float):
        return cell.value
    amount = read_amount(cell.text)
    return float(amount.readings.get(mark, 0)) if amount else 0
