"""Reads an Excel workbook, in a time that follows its filled cells and not the area that is formatted."""

import datetime
import io
import math
import warnings
from bisect import bisect_right
from collections.abc import Iterator
from typing import Any

import openpyxl
from openpyxl.cell.read_only import ReadOnlyCell
from openpyxl.utils.escape import unescape
from openpyxl.worksheet._reader import FORMULA_TAG, VALUE_TAG, WorkSheetParser

from parsefleet.errors import DocumentError
from parsefleet.formats.office_package import Package
from parsefleet.formats.sheets.cells import Cell, Row, Sheet, check_cell_count, text_cell
from parsefleet.formats.sheets.number_formats import shown

_NOT_CALCULATED = "is a formula that was saved without its result. Open the file in Excel or LibreOffice, and save it."


class _Parser(WorkSheetParser):
    """Adds what openpyxl's read-only mode hides: which cells are formulas, and which are merged."""

    def parse_cell(self, element: Any) -> Any:
        cell: Any = super().parse_cell(element)
        cell["is_formula"] = element.find(FORMULA_TAG) is not None
        gives_empty_text = element.get("t") == "str" and element.find(VALUE_TAG) is not None
        cell["lacks_result"] = cell["is_formula"] and cell["value"] is None and not gives_empty_text
        return cell


def read_workbook(data: bytes, name: str) -> list[Sheet]:
    """Reads every sheet. A formula gives the result that was saved with it. Raises DocumentError."""
    try:
        package = Package(data, "xlsx")
    except DocumentError as error:
        if error.reason != "too_large":
            raise
        advice = "If its sheets look small, delete the empty rows and columns that are formatted."
        raise DocumentError(error.reason, f"{error} {advice}") from error
    sheets, count = [], 0
    try:
        with warnings.catch_warnings(action="ignore"):  # Of styles and extensions, which no value needs.
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
            for source in book.worksheets:
                sheet = Sheet(name, source.title, epoch=book.epoch, is_hidden=source.sheet_state != "visible")
                for _ in _fill(sheet, source):
                    count += 1
                    check_cell_count(count)
                sheets.append(sheet)
    except DocumentError:
        raise
    except Exception as error:  # openpyxl fails in many ways on a file that is not as it should be.
        raise package.damaged() from error
    if not sheets:  # As with Strict Open XML, which openpyxl does not read.
        raise DocumentError("corrupt", "It has no sheet that we can read. Save it as an Excel Workbook (.xlsx).")
    return sheets


def _fill(sheet: Sheet, source: Any) -> Iterator[Cell]:
    """Adds the rows to a sheet, and yields each cell so that the caller can stop at its limit."""
    book = source.parent
    with source._get_source() as part:
        xml = io.BytesIO(_without_empty_end(part.read()))
    parser = _Parser(xml, source._shared_strings, True, book.epoch, book._date_formats)
    for number, parsed in parser.parse():
        if cells := {cell.column: cell for one in parsed if (cell := _cell(one, source))}:
            sheet.rows.append(Row(number, cells))
            yield from cells.values()
    # A cell that is merged downwards holds for each of its rows.
    numbers = [row.number for row in sheet.rows]
    for merged in parser.merged_cells.mergeCell if parser.merged_cells else ():
        column, top, _, bottom = merged.bounds
        first = bisect_right(numbers, top)
        if first and numbers[first - 1] == top and (cell := sheet.rows[first - 1].cells.get(column)):
            for place in range(first, bisect_right(numbers, bottom)):
                sheet.rows[place].cells[column] = cell
                yield cell


def _without_empty_end(xml: bytes) -> bytes:
    """Cuts out the rows below the last value or formula. Formatting alone can run to a million of them."""
    rows, end, rest = xml.partition(b"</sheetData>")
    last = rows.find(b"</row>", max(0, *(rows.rfind(tag) for tag in (b"<v", b"<is", b"<f"))))
    return rows[: last + len(b"</row>")] + end + rest if end and last >= 0 else xml


def _cell(parsed: dict[str, Any], source: Any) -> Cell | None:
    row, column, value = parsed["row"], parsed["column"], parsed["value"]
    if parsed["lacks_result"]:
        return Cell(row, column, "=", "=", is_formula=True, fault=_NOT_CALCULATED)
    if value is None:
        return None
    if isinstance(value, str):
        return text_cell(row, column, unescape(value) if "_x00" in value[:1000] else value)
    number_format = ReadOnlyCell(source, row, column, value, style_id=parsed["style_id"]).number_format or "General"
    if type(value) is datetime.date:
        value = datetime.datetime.combine(value, datetime.time())
    if isinstance(value, bool):
        text = str(value).upper()
    elif isinstance(value, datetime.datetime):
        text = value.isoformat(timespec="seconds").removesuffix("T00:00:00")
    elif isinstance(value, datetime.time):
        text = value.isoformat("seconds" if "ss" in number_format.lower() else "minutes")
    elif isinstance(value, int | float) and math.isfinite(value):
        text = shown(value, number_format)
    else:
        return text_cell(row, column, "#NUM!")
    return Cell(row, column, value, text, number_format, parsed["is_formula"])
