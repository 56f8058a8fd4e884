"""An Excel file as text: each sheet's name, and then a line for each row, with tabs between the cells."""

import datetime
import io
import warnings
from collections.abc import Iterator

import openpyxl

from parsefleet import limits
from parsefleet.errors import DocumentError
from parsefleet.filetypes.package import Package


def workbook_text(data: bytes) -> str:
    package = Package(data, "xlsx")
    lines, size = [], 0
    try:
        with warnings.catch_warnings(action="ignore"):  # Of styles and extensions, which no value needs.
            for line in _lines(data):
                size += len(line) + 1  # Cells can share one long string, so the file's own size sets no bound.
                limits.check_size("Its text, so far,", size, limits.MAX_XML_BYTES)
                lines.append(line)
    except DocumentError:
        raise
    except Exception as error:  # openpyxl fails in many ways on a file that is not as it should be.
        raise package.damaged() from error
    return "\n".join(lines)


def _lines(data: bytes) -> Iterator[str]:
    """A formula gives the value that it had when the file was saved."""
    for sheet in openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True, keep_links=False).worksheets:
        yield f"Sheet: {sheet.title}"
        sheet.reset_dimensions()  # Some programs declare too few rows, and the rest would be lost.
        rows = ("\t".join(map(_written, row)).rstrip() for row in sheet.iter_rows(values_only=True))
        yield from filter(None, rows)


def _written(value: object) -> str:
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return value.date().isoformat()
    if isinstance(value, float):
        return f"{value:.15g}"  # As many digits as Excel shows.
    return "" if value is None else " ".join(str(value).split())
