"""Turns a dataset's sheets into each document's label."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from parsefleet.datasets import DatasetFiles
from parsefleet.formats.json_values import Json
from parsefleet.formats.sheets.cells import Cell, Row, Sheet
from parsefleet.text.phrases import count, listed
from parsefleet_suites.extraction.graders.grade import FieldPath
from parsefleet_suites.extraction.sheets.columns import Columns
from parsefleet_suites.extraction.sheets.commas import CommaCheck
from parsefleet_suites.extraction.sheets.fields import Field, Fields, dotted
from parsefleet_suites.extraction.sheets.rows import Rows
from parsefleet_suites.extraction.sheets.settings import SETTINGS_FILE
from parsefleet_suites.extraction.sheets.tables import Table
from parsefleet_suites.extraction.sheets.values import ColumnReader, Values
from parsefleet_suites.extraction.sheets.workbook import Workbook
from parsefleet_suites.suite import ColumnReading

_NAMED = 5


@dataclass
class Answers:
    """What a dataset's sheets say."""

    labels: dict[str, Json] = field(default_factory=dict)
    """By the document's path. A document with no row has none. An empty cell is null, and no column is no key."""
    absent: dict[str, tuple[Json, str]] = field(default_factory=dict)
    """The rows whose document is not there, by the name as written: the label, and a message that names the cell."""
    unlabelled: list[FieldPath] = field(default_factory=list)
    """The schema's fields that have no column, and so must count neither for nor against an arm."""
    sheets: list[str] = field(default_factory=list)
    """The paths of the files that were read, which are no documents."""
    notices: list[str] = field(default_factory=list)
    columns: list[ColumnReading] = field(default_factory=list)


@dataclass
class _Part:
    """A table that is read."""

    table: Table
    array: FieldPath
    """The array whose rows it holds. It is empty for a table of documents."""
    key_column: int
    fields: dict[int, Field]
    rows: Rows
    values: Values = field(default_factory=dict)


def read_answers(files: DatasetFiles, schema: Json, documents: Sequence[str]) -> Answers:
    """Reads each document's label, as the schema types it. Raises one InputError with all that is wrong."""
    fields = Fields(schema)

    def is_field(header: str) -> bool:
        return any(fields.match(header, array)[1] for array in [(), *fields.arrays])

    book = Workbook(files, documents, is_field, lambda name: fields.array_named(name) is not None)
    columns = Columns(fields, book.settings, book.findings)
    book.check_settings()
    parts = _find_parts(book, fields, columns)
    answers = Answers(sheets=list(dict.fromkeys([*book.paths, *(part.table.sheet.file for part in parts)])))
    answers.unlabelled = fields.unlabelled(one.path for part in parts for one in part.fields.values())
    for part in parts:
        columns.check_unused(part.table, {part.key_column, *part.fields}, answers.unlabelled)
        answers.columns += _read_values(part, book)
    labels = _Labels(parts, book).build()
    absent = {name: message for part in reversed(parts) for name, message in part.rows.absent.items()}
    if book.findings.problems:
        book.findings.problems += absent.values()
    book.findings.raise_problems(book.location)
    answers.labels = {document: label for document, label in labels.items() if document not in absent}
    answers.absent = {name: (labels.get(name), message) for name, message in absent.items()}
    if answers.unlabelled:
        names = listed([f"`{dotted(path)}`" for path in answers.unlabelled], 2 * _NAMED)
        book.findings.notices.append(
            f"These fields have no column, and so count neither for nor against an arm: {names}."
        )
    answers.notices = list(dict.fromkeys(book.findings.notices))
    return answers


def _find_parts(book: Workbook, fields: Fields, columns: Columns) -> list[_Part]:
    """Decides what each table holds, and sorts its rows. The tables of documents come first."""
    own = [table for table in book.tables if table.sheet.file == book.main_file]
    main = max(own, key=lambda table: (not fields.array_named(table.name), len(columns.matched(table, ()))))
    roles = [(table, columns.array_of(table, main)) for table in book.tables if table is not main]
    # Another file with a table of documents is a copy or an older version, and so are its line items.
    copies = {
        table.sheet.file
        for table, array in roles
        if not array and table.sheet.file != book.main_file and columns.matched(table, ())
    }
    book.findings.notices += (
        f"{file} is not read, since the labels are in {book.main_file}." for file in sorted(copies)
    )
    book.paths += sorted(copies)
    roles = [(table, array) for table, array in roles if table.sheet.file not in copies]
    free_arrays = [array for array in fields.arrays if all(array != taken for _, taken in roles)]
    parts: list[_Part] = []
    for table, array in sorted([(main, ()), *roles], key=lambda role: bool(role[1])):
        is_optional = table is not main and not fields.array_named(table.name)
        if table.sheet.file != book.main_file and not array:
            continue
        matched = columns.matched(table, array)
        key = book.key_column(table, matched if array else ())
        if table is not main and not table.rows:
            book.leave_out(table.sheet, "it has no rows")
            book.paths.append(table.sheet.file)
        elif is_optional and (not matched - {key[0] if key else 0} or (key is None and len(matched) < 3)):
            book.leave_out(table.sheet, "it names no documents" if matched else "no header of it is a field")
        elif key is None:
            book.findings.problems.append(book.no_key_column(table))
            if table is main:  # Without it, every line item would seem to lack its document.
                book.findings.raise_problems(book.location)
        else:
            paired = columns.pair(table, key[0], array, () if array else free_arrays)
            if not paired:
                headers = listed([header.quoted for header in table.headers.values()], _NAMED)
                known = listed(
                    [f"`{dotted(path)}`" for path in fields.all if path[:-1] == ((*array, None) if array else ())],
                    _NAMED,
                )
                book.findings.problems.append(
                    f"{table.sheet.name}: none of {headers} is a field. The schema has {known or 'none'}. Use its "
                    f"names as headers, or pair them under `columns`, in {SETTINGS_FILE}."
                )
            items = [column for column, one in paired.items() if one.array and one.position is None]
            parts.append(_Part(table, array, key[0], paired, book.sort(table, key, paired, items)))
    return parts


def _read_values(part: _Part, book: Workbook) -> list[ColumnReading]:
    """Reads a table's cells, column by column, and says how."""
    sheet, readings, empty = part.table.sheet, [], []
    rows = sorted((row for own in part.rows.by_document.values() for row in own), key=lambda row: row.number)
    CommaCheck(part.table, part.key_column, part.fields, rows).report(book.findings)
    for column, target in part.fields.items():
        header = " ".join(part.table.headers[column].text.split())
        cells = [row.cells[column] for row in rows if column in row.cells]
        reader = ColumnReader(sheet, header, target, book.settings.of_column(header), book.findings)
        values = reader.read(cells)
        part.values |= values
        readings.append(ColumnReading(sheet.name, header, dotted(target.path), reader.read_as, reader.example(values)))
        if rows and not cells and target.position is None:
            empty.append(repr(header))
    if empty:
        book.findings.notices.append(
            f"{sheet.name}: nothing stands under {listed(empty, _NAMED)}, so an arm that gives a value there is wrong. "
            "Delete a column that is not labelled yet."
        )
    return readings


class _Labels:
    """Puts the cells' values together. What two rows say of one field must agree."""

    def __init__(self, parts: list[_Part], book: Workbook) -> None:
        self._parts, self._findings = parts, book.findings
        self._labels: dict[str, Json] = {}
        self._sources: dict[tuple[str, FieldPath], tuple[Json, str]] = {}
        """For each document's field, its value and where that stands."""

    def build(self) -> dict[str, Json]:
        started = {
            document
            for part in self._parts
            for document, rows in part.rows.by_document.items()
            if any(column in row.cells for row in rows for column in part.fields.keys() - {part.key_column})
            or part.fields.keys() == {part.key_column}
        }
        for part in self._parts:
            blank = []
            for document, rows in part.rows.by_document.items():
                if document not in started:
                    blank.append(rows[0].number)
                elif part.array and document not in self._labels and document not in part.rows.absent:
                    self._findings.problems.append(
                        f"{part.table.sheet.name}, row {rows[0].number}: {document} has line items, but no row in "
                        f"{self._parts[0].table.sheet.name}. Add one."
                    )
                else:
                    self._add(part, document, rows)
            if blank and not part.array:
                self._findings.notices.append(
                    f"{part.table.sheet.name}: {count(len(blank), 'row')} with only a name, from row {blank[0]}, "
                    "taken as not labelled yet. For a document that has none of the fields, write N/A."
                )
        self._complete()
        return self._labels

    def _add(self, part: _Part, document: str, rows: list[Row]) -> None:
        self._labels.setdefault(document, {})
        has_items = any(one.array and one.position is None for one in part.fields.values())
        arrays: dict[FieldPath, dict[tuple[int, int], Json]] = defaultdict(dict)
        for column, target in part.fields.items():
            is_per_row = bool(target.array) and target.position is None
            # Among rows of line items, what is the document's own need stand only once.
            filled = [row for row in rows if column in row.cells] or rows[:1]
            for row in rows if is_per_row or not has_items else filled:
                cell = row.cells.get(column)
                if cell and cell not in part.values:  # It has been reported.
                    continue
                value, where = part.values[cell] if cell else None, (part.table.sheet, row.number, column, cell)
                if not target.array:
                    self._set(document, target.path, value, _where(*where))
                    continue
                if target.position is not None:
                    self._agree(document, (*target.path, str(target.position)), value, _where(*where))
                place = (row.number, 0) if target.position is None else (0, target.position)
                _put(arrays[target.array].setdefault(place, {}), target.path[len(target.array) :], value)
        for array, items in arrays.items():
            kept = [item[None] for _, item in sorted(items.items()) if not _is_blank(item)]
            self._set(document, array, kept, f"{part.table.sheet.name}, from row {rows[0].number}")

    def _set(self, document: str, path: FieldPath, value: Json, where: str) -> None:
        self._agree(document, path, value, where)
        _put(self._labels[document], path, value)

    def _agree(self, document: str, path: FieldPath, value: Json, where: str) -> None:
        earlier, source = self._sources.setdefault((document, path), (value, where))
        if earlier != value:
            hint = f" To leave out a whole sheet, list the others under `sheets`, in {SETTINGS_FILE}."
            self._findings.problems.append(
                f"{where}: `{dotted(path)}` of {document} differs from that in {source}. Keep one."
                + (hint if len(self._parts) > 1 else "")
            )

    def _complete(self) -> None:
        """Gives a document without line items an empty list. Any other field that only some have is refused."""
        wanted = {one.array or one.path: (part, one) for part in self._parts for one in part.fields.values()}
        absent = {name for part in self._parts for name in part.rows.absent}
        present = [document for document in self._labels if document not in absent]
        for path, (part, target) in wanted.items():
            lacking = [document for document in present if (document, path) not in self._sources]
            if lacking and target.array:
                for document in lacking:
                    _put(self._labels[document], path, [])
                self._findings.notices.append(
                    f"{part.table.sheet.name} has no rows for {count(len(lacking), 'document')}, so an arm that gives "
                    f"them any `{dotted(path)}` is wrong: {listed(lacking, _NAMED)}."
                )
            elif lacking and not self._findings.problems:
                self._findings.problems.append(
                    f"{part.table.sheet.name} has `{dotted(path)}`, but no sheet has it for {listed(lacking, _NAMED)}. "
                    "Add the column or the rows, with an empty cell where a document has no value."
                )


def _where(sheet: Sheet, row: int, column: int, cell: Cell | None) -> str:
    return f"{sheet.at(cell or Cell(row, column, '', ''))} ({cell.quoted if cell else 'empty'})"


def _put(target: dict[str | None, Json], path: FieldPath, value: Json) -> None:
    for step in path[:-1]:
        if not isinstance(target.get(step), dict):
            target[step] = {}
        target = target[step]
    if value is not None or path[-1] not in target:
        target[path[-1]] = value


def _is_blank(value: Json) -> bool:
    return all(map(_is_blank, value.values())) if isinstance(value, dict) else value in (None, [])
