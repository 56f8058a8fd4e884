"""A sheet, its rows and its cells, whichever kind of file they came from."""

import datetime
import re
from dataclasses import dataclass, field
from typing import NamedTuple

from parsefleet import limits
from parsefleet.errors import DocumentError

Value = str | int | float | bool | datetime.datetime | datetime.time

EPOCH = datetime.datetime(1899, 12, 30)
"""Day 0 of Excel's serial numbers, unless a workbook counts from 1904."""

_INVISIBLE = re.compile("[\u200b\u200e\u200f\u202a-\u202e\u2060\ufeff]")
_QUOTED_CHARACTERS = 60


class Cell(NamedTuple):
    """A cell that is not empty. Rows and columns count from 1."""

    row: int
    column: int
    value: Value
    text: str
    """The value as the sheet shows it, but for a date, which is in ISO 8601."""
    number_format: str = "General"
    is_formula: bool = False
    fault: str = ""
    """Why it has no value that can be used, and the fix. It reads on from the cell's address."""

    @property
    def address(self) -> str:
        return f"{column_letters(self.column)}{self.row}"

    @property
    def quoted(self) -> str:
        """Its text for a message: short, on one line, and without control characters."""
        return repr(self.text if len(self.text) <= _QUOTED_CHARACTERS else f"{self.text[:_QUOTED_CHARACTERS]}…")


class Row(NamedTuple):
    """A row that is not empty, with its cells by column."""

    number: int
    cells: dict[int, Cell]
    width: int = 0
    """In a CSV file, how many fields its line has, empty ones too."""
    line: str = ""
    """In a file that commas separate, the row as it is written, with its quotes."""


@dataclass
class Sheet:
    """A CSV file, or one sheet of a workbook, which then has a `title`."""

    file: str
    title: str = ""
    rows: list[Row] = field(default_factory=list)
    epoch: datetime.datetime = EPOCH
    is_hidden: bool = False

    @property
    def name(self) -> str:
        return f"{self.file}, sheet {self.title!r}" if self.title else self.file

    def at(self, cell: Cell) -> str:
        """Says where a cell is, for a message."""
        return f"{self.name}, cell {cell.address}"


def column_letters(column: int) -> str:
    """Returns A for 1, and AA for 27."""
    before, last = divmod(column - 1, 26)
    return (column_letters(before) if before else "") + chr(ord("A") + last)


def text_cell(row: int, column: int, written: str) -> Cell | None:
    """Makes a cell of a text, without the spaces around it or the invisible marks that pasting brings."""
    if len(written) > limits.MAX_CELL_CHARACTERS:
        fault = f"has over {limits.MAX_CELL_CHARACTERS:,} characters, which is the limit. Shorten it."
        return Cell(row, column, "…", "…", fault=fault)
    text = (written if written.isascii() else _INVISIBLE.sub("", written)).strip()
    return Cell(row, column, text, text) if text else None


def check_cell_count(count: int) -> None:
    if count > limits.MAX_SHEET_CELLS:
        raise DocumentError(
            "too_large", f"It has over {limits.MAX_SHEET_CELLS:,} filled cells, which is the limit. Split the dataset."
        )
