"""Finds the table in a sheet: its header, below any title, and the column that names the documents."""

import re
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from pathlib import PurePosixPath

from parsefleet.formats import filetypes
from parsefleet.formats.sheets.cells import Cell, Row, Sheet, column_letters
from parsefleet.text.phrases import listed
from parsefleet_suites.extraction.sheets.documents import Documents
from parsefleet_suites.extraction.sheets.fields import key_of
from parsefleet_suites.extraction.sheets.findings import Findings
from parsefleet_suites.extraction.sheets.settings import SETTINGS_FILE, same_header

_ROWS_SEARCHED = 100
_FILE_HEADER = re.compile(
    r"(source|input|invoice|original)?(file|document|doc|pdf|scan|image|attachment){1,2}(name|path|id)?"
    r"|path|source|datei(name)?|dokument|(nomdu)?fichier|archivo|arquivo|bestand(snaam)?"
)


@dataclass
class Table:
    """A sheet's header, and the rows below it."""

    sheet: Sheet
    header_row: Row
    headers: dict[int, Cell]
    """By column. Under a header of two rows, the text joins both."""
    rows: list[Row]

    @property
    def name(self) -> str:
        """What people called it: its sheet's title, or else its file's name."""
        return self.sheet.title or PurePosixPath(self.sheet.file).stem

    def cells(self, column: int) -> list[Cell]:
        return [row.cells[column] for row in self.rows if column in row.cells]


def is_file_header(header: str) -> bool:
    return _FILE_HEADER.fullmatch(key_of(header)) is not None


def find_table(sheet: Sheet, is_known: Callable[[str], bool], documents: Documents) -> Table | None:
    """Takes for the header the row with the most known names. With few, it is the one that best covers the data."""
    rows = sheet.rows[:_ROWS_SEARCHED]
    if not rows:
        return None
    known = [_count_known(row.cells.values(), is_known) for row in rows]
    words = [sum(not _is_figure(cell) for cell in row.cells.values()) for row in rows]
    is_data = [count < 2 and _names_document(row, documents) for row, count in zip(rows, known, strict=True)]
    place = max(range(len(rows)), key=lambda place: (0 if is_data[place] else known[place], words[place]))
    first_data = next((below for below in range(1, len(rows)) if is_data[below]), None)
    if first_data and known[place] < 2:  # One known name may be in a note, such as `File: | the shared drive`.
        width = len(rows[first_data].cells)
        place = max(range(first_data), key=lambda place: (min(words[place], width), known[place], place))
    table = Table(sheet, rows[place], dict(rows[place].cells), sheet.rows[place + 1 :])
    return _with_second_row(table, is_known, documents)


def _count_known(cells: Iterable[Cell], is_known: Callable[[str], bool]) -> int:
    return len({cell.text for cell in cells if isinstance(cell.value, str) and is_known(cell.text)})


def _names_document(row: Row, documents: Documents) -> bool:
    return any(documents.find(cell.text) for cell in row.cells.values())


def _is_figure(cell: Cell) -> bool:
    return not isinstance(cell.value, str) or not re.search(r"[^\W\d_]|#", cell.text)


def _with_second_row(table: Table, is_known: Callable[[str], bool], documents: Documents) -> Table:
    """Joins a header of two rows, in which `Vendor` stands over `Name` and `City`, if more names are then known."""
    rows = table.sheet.rows
    place = len(rows) - len(table.rows) - 1
    best, known = table, _count_known(table.headers.values(), is_known)
    for top in (place - 1, place):
        if top < 0 or top + 1 >= len(rows) or rows[top].number + 1 != rows[top + 1].number:
            continue
        upper, lower = rows[top], rows[top + 1]
        if _names_document(lower, documents) or any(map(_is_figure, lower.cells.values())):
            continue
        headers, group = {}, ""
        for column in sorted(upper.cells | lower.cells):
            above, below = upper.cells.get(column), lower.cells.get(column)
            group = above.text if above else group
            headers[column] = below or upper.cells[column]
            if below and below != above and is_known(joined := f"{group}.{below.text}"):
                headers[column] = below._replace(text=joined)
        if _count_known(headers.values(), is_known) > known:
            best = Table(table.sheet, lower._replace(width=max(upper.width, lower.width)), headers, rows[top + 2 :])
            known = _count_known(headers.values(), is_known)
    return best


def named_file_column(table: Table, documents: Documents, given: str | None) -> int | None:
    """Returns the column that the settings name, or else one with a header such as `File` that names documents."""
    for column, header in table.headers.items():
        if given and same_header(header.text, given):
            return column
    named = [column for column, header in table.headers.items() if is_file_header(header.text)]
    found = {column: _documents_named(table, column, documents) for column in named}
    best = max(named, key=lambda column: len(found[column]), default=None)
    return best if best and found[best] else None


def has_file_endings(cells: Iterable[Cell]) -> bool:
    return any(filetypes.file_type_of(cell.text) for cell in cells if "." in cell.text)


def file_column_by_content(
    table: Table, documents: Documents, findings: Findings, excluded: Collection[int]
) -> int | None:
    """Returns the column of which most cells name documents. With none, a header such as `File` is enough."""
    columns = sorted({column for row in table.rows for column in row.cells} - set(excluded))
    found = {column: _documents_named(table, column, documents) for column in columns}
    counts = {column: len(set(named.values())) for column, named in found.items()}
    likely = [column for column in columns if found[column] and 2 * len(found[column]) >= len(table.cells(column))]
    if not likely:
        return next((column for column, header in table.headers.items() if is_file_header(header.text)), None)
    best = max(likely, key=counts.__getitem__)
    rivals = [column for column in likely if counts[column] == counts[best] and found[column] != found[best]]
    if rivals:
        letters = listed([column_letters(column) for column in (best, *rivals)], last="or")
        findings.problems.append(
            f"{table.sheet.name}: column {letters} could name the documents. Give the right one the header `file`, "
            f"or write `file_column: ITS HEADER` in {SETTINGS_FILE}."
        )
    elif not has_file_endings(table.cells(best)):
        findings.notices.append(f"{table.sheet.name}: column {column_letters(best)} is taken to name the documents.")
    return best


def _documents_named(table: Table, column: int, documents: Documents) -> dict[int, str]:
    """Returns the document that each row names in a column."""
    named = ((row.number, documents.find(row.cells[column].text)) for row in table.rows if column in row.cells)
    return {number: paths[0] for number, paths in named if paths}
