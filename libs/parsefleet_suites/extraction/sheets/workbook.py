"""Gathers the tables of all a dataset's sheets, and finds whose their rows are."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from functools import cache
from pathlib import PurePosixPath

from parsefleet.datasets import DatasetFiles
from parsefleet.errors import InputError
from parsefleet.formats.sheets.cells import Sheet
from parsefleet.text.phrases import listed
from parsefleet_suites.extraction.sheets import sources
from parsefleet_suites.extraction.sheets.documents import Documents
from parsefleet_suites.extraction.sheets.fields import key_of
from parsefleet_suites.extraction.sheets.findings import Findings
from parsefleet_suites.extraction.sheets.rows import Rows, RowSorter
from parsefleet_suites.extraction.sheets.settings import (
    SETTINGS_FILE,
    Settings,
    find_settings,
    read_settings,
    same_header,
)
from parsefleet_suites.extraction.sheets.tables import (
    Table,
    file_column_by_content,
    find_table,
    is_file_header,
    named_file_column,
)

Finder = Callable[[str], list[str]]

_COUNTER = re.compile(r"(line|row|item|pos|position)?(number)?")


class Workbook:
    """All the sheets of a dataset, with their settings, as if they were one workbook.

    `is_field` tells a header that the schema knows, and `is_array` a name that it has for line items.
    """

    def __init__(
        self,
        files: DatasetFiles,
        documents: Sequence[str],
        is_field: Callable[[str], bool],
        is_array: Callable[[str], bool],
    ) -> None:
        self.findings, self.location = Findings(), files.location
        self._files, self._is_field, self._is_array = files, is_field, is_array
        self.main_file = sources.main_file(files, self.findings)
        settings = find_settings(files.paths())
        if len(settings) > 1:
            raise InputError(f"{files.location} has {listed(settings)}. Keep one.")
        self.settings = read_settings(files, settings[0]) if settings else Settings()
        self.paths = [*sources.find_sheets(files.paths()), *settings]
        """The files that are labels or their settings, and so no documents."""
        self.documents = Documents([path for path in documents if path not in self.paths])
        self.tables = self._tables_of(self.main_file, self.findings)
        self._add_other_files()
        self._choose_sheets()
        self._keys: dict[str, Finder] = {}
        """The columns by which the first table identifies its documents, by their headers' keys."""

    def _tables_of(self, path: str, findings: Findings) -> list[Table]:
        @cache
        def is_known(text: str) -> bool:
            given = [*self.settings.columns, self.settings.file_column or ""]
            return is_file_header(text) or self._is_field(text) or any(same_header(text, one) for one in given)

        sheets = sources.open_sheets(
            self._files, path, lambda text: is_known(text) or bool(self.documents.find(text)), findings
        )
        tables = [table for sheet in sheets if (table := find_table(sheet, is_known, self.documents))]
        if not tables:
            raise InputError(f"{self._files.name(path)} is empty. Write a header, and the rows below it.")
        return tables

    def _add_other_files(self) -> None:
        """Adds the spreadsheets beside the labels. One that a row names is a document, and is left alone."""
        others = [path for path in sources.spreadsheets(self._files.paths()) if path not in self.paths]
        texts = {cell.text for table in self.tables for row in table.rows for cell in row.cells.values() if others}
        named = {path for text in texts for path in self.documents.find(text)}
        for path in others:
            is_expected = self._is_array(PurePosixPath(path).stem)
            if path in named and not is_expected:
                continue
            findings = Findings()
            try:
                self.tables += self._tables_of(path, findings)
            except InputError as error:
                if is_expected:
                    raise
                findings.notices.append(f"{path} is not read for labels: {error}")
            self.findings.notices += findings.notices

    def _choose_sheets(self) -> None:
        """Keeps the sheets that the settings name, or else those that are not hidden."""
        wanted = self.settings.sheets
        if wanted is None:
            for table in self.tables:
                if table.sheet.is_hidden and table.sheet.file == self.main_file:
                    self.leave_out(table.sheet, "it is hidden")
            self.tables = [table for table in self.tables if not table.sheet.is_hidden]
        else:
            for name in wanted:
                if not any(_is_called(table, name) for table in self.tables):
                    known = listed([table.sheet.title or table.sheet.file for table in self.tables])
                    raise InputError(f"{SETTINGS_FILE}: `sheets` has {name!r}, but there are only {known}. Correct it.")
            self.tables = [table for table in self.tables if any(_is_called(table, name) for name in wanted)]
        if not any(table.sheet.file == self.main_file for table in self.tables):
            raise InputError(f"No sheet of {self.main_file} is read. Name one under `sheets`, in {SETTINGS_FILE}.")

    def leave_out(self, sheet: Sheet, reason: str) -> None:
        self.findings.notices.append(f"{sheet.name} is not read, since {reason}.")

    def check_settings(self) -> None:
        """Refuses a setting for a column that no sheet has. It is most likely misspelt."""
        headers = [header.text for table in self.tables for header in table.headers.values()]
        for name in filter(None, [*self.settings.columns, self.settings.file_column]):
            if not any(same_header(name, header) for header in headers):
                known = listed([repr(header) for header in dict.fromkeys(headers)], 30)
                self.findings.problems.append(f"{SETTINGS_FILE}: no column is called {name!r}. There are {known}.")

    def key_column(self, table: Table, item_columns: Collection[int] = ()) -> tuple[int, Finder] | None:
        """Finds the column that says whose a row is: by a file's name, or by a key of the first table."""
        if column := named_file_column(table, self.documents, self.settings.file_column):
            return column, self.documents.find
        for column, header in table.headers.items():
            if find := self._keys.get(key_of(header.text)):
                cells = table.cells(column)
                if 2 * sum(len(find(cell.text)) == 1 for cell in cells) > len(cells):
                    return column, find
        # If files are called 1.pdf and 2.pdf, a line's quantity or position would seem to name them.
        counters = [column for column, header in table.headers.items() if _COUNTER.fullmatch(key_of(header.text))]
        excluded = [*item_columns, *counters] if self._keys else []
        by_content = file_column_by_content(table, self.documents, self.findings, excluded)
        return (by_content, self.documents.find) if by_content else None

    def no_key_column(self, table: Table) -> str:
        for row in table.sheet.rows[:1]:
            if len({path for cell in row.cells.values() for path in self.documents.find(cell.text)}) > 1:
                return (
                    f"{table.sheet.name}: row {row.number} names the documents, so each has a column. Give each a row: "
                    "copy the table, and paste it with Transpose."
                )
        example = f", such as {self.documents.paths[0].rpartition('/')[2]}" if self.documents.paths else ""
        headers = listed([header.quoted for header in table.headers.values()], 8)
        return (
            f"{table.sheet.name}: no column names the documents. Its header seems to be row {table.header_row.number}, "
            f"with {headers}. Add a column `file`, with each document's name{example}."
        )

    def sort(
        self, table: Table, key: tuple[int, Finder], columns: Collection[int], item_columns: Collection[int]
    ) -> Rows:
        """Sorts a table's rows by document. Later tables may then name a document by a key of this one."""
        names = [path.rpartition("/")[2] for path in self.documents.paths]
        rows = RowSorter(table, *key, names, columns, item_columns, self.findings).sort()
        if not self._keys:
            if not rows.by_document and not self.findings.problems:
                raise InputError(f"{table.sheet.name} has a header, but no labels. Add a row for each document.")
            for column, header in table.headers.items():
                owners: dict[str, set[str]] = defaultdict(set)
                for document, own in rows.by_document.items():
                    for cell in (row.cells[column] for row in own if column in row.cells):
                        owners[cell.text.casefold()].add(document)
                if column == key[0]:
                    self._keys[key_of(header.text)] = key[1]
                elif _looks_like_a_key(header.text):
                    self._keys[key_of(header.text)] = _finder(owners)
        return rows


def _finder(owners: dict[str, set[str]]) -> Finder:
    return lambda text: sorted(owners.get(text.casefold(), ()))


def _looks_like_a_key(header: str) -> bool:
    """Whether a column may identify a document. A bare `No.` counts rows, and means something else on each sheet."""
    key = key_of(header)
    return key != "number" and key.endswith(("number", "nummer", "id", "ref", "reference", "invoice", "key"))


def _is_called(table: Table, name: str) -> bool:
    return same_header(name, table.name) or same_header(name, table.sheet.file)
