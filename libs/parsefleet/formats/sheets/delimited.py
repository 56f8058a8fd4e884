"""Reads a CSV file, with whichever separator it was saved."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable
from itertools import islice

from parsefleet.errors import InputError
from parsefleet.formats.sheets.cells import Row, Sheet, check_cell_count, text_cell

_SEPARATORS = ",;\t|"
_DECLARED_SEPARATOR = re.compile(r'"?sep=(.)"?[,;\t ]*\n', re.IGNORECASE)
_SAMPLE_ROWS, _SAMPLE_CHARACTERS = 100, 100_000
# Two ways in which exports keep Excel from changing a value: ="0071" and '0071.
_PROTECTED = re.compile(r"""="([^"]*)"|'([-+=@\d][^']*)""")


def read_csv(text: str, name: str, is_expected: Callable[[str], bool]) -> Sheet:
    """Reads the text of a CSV file. Its separator is the one that gives the most cells for which `is_expected`."""
    if declared := _DECLARED_SEPARATOR.match(text):
        separator, text = declared[1], text[declared.end() :]  # Excel gives that line no row.
    else:
        separator = max(_SEPARATORS, key=lambda one: _fit(text[:_SAMPLE_CHARACTERS], one, is_expected))
    sheet, number, count = Sheet(name), 0, 0
    source, start = io.StringIO(text), 0
    lines = csv.reader(source, delimiter=separator, skipinitialspace=True, strict=True)
    try:
        for number, fields in enumerate(lines, 1):
            line, start = text[start : source.tell()], source.tell()
            filled = (text_cell(number, column, _unprotected(one)) for column, one in enumerate(fields, 1) if one)
            if any(fields):
                check_cell_count(count + len(fields) - fields.count(""))
                if cells := {cell.column: cell for cell in filled if cell}:
                    count += len(cells)
                    sheet.rows.append(Row(number, cells, len(fields), line if separator == "," else ""))
    except csv.Error as error:
        raise InputError(
            f"{name}, row {number + 1}: a quotation mark opens a cell and does not close at its end, or the cell is "
            'far too long. Put the whole cell in quotes, and write a " inside it as "".'
        ) from error
    return sheet


def _fit(sample: str, separator: str, is_expected: Callable[[str], bool]) -> tuple[int, int]:
    """Rates a separator: by the expected cells that it gives, and then by the rows that it gives one width.

    `csv.Sniffer` is misled by a title and by decimal commas.
    """
    rows = list(islice(csv.reader(io.StringIO(sample), delimiter=separator, skipinitialspace=True), _SAMPLE_ROWS))
    split = [row for row in rows if len(row) > 1]
    expected = sum(is_expected(cell.strip()) for row in split for cell in row if cell)
    return expected, max(Counter(map(len, split)).values(), default=0)


def _unprotected(field: str) -> str:
    found = _PROTECTED.fullmatch(field)
    return (found[1] or found[2] or "") if found else field
