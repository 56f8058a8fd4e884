"""Pairs a table's columns with the schema's fields."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from parsefleet.formats.sheets.cells import Cell, column_letters
from parsefleet.text.phrases import listed
from parsefleet_suites.extraction.graders.grade import FieldPath
from parsefleet_suites.extraction.sheets.fields import Field, Fields, dotted, key_of
from parsefleet_suites.extraction.sheets.findings import Findings
from parsefleet_suites.extraction.sheets.settings import IGNORE, SETTINGS_FILE, Settings
from parsefleet_suites.extraction.sheets.tables import Table, has_file_endings, is_file_header

_NAMED = 8


class Columns:
    """Knows the schema's fields, and the settings that give a column to one."""

    def __init__(self, fields: Fields, settings: Settings, findings: Findings) -> None:
        self._fields, self._settings, self._findings = fields, settings, findings

    def _match(self, header: str, array: FieldPath) -> tuple[int, list[Field]]:
        """Returns how loosely a header fits, and its fields. A sheet of line items has no others than its array's."""
        given = self._settings.of_column(header).field
        if given == IGNORE:
            return 0, []
        looseness, found = self._fields.match(given or header, array)
        if (
            array
            and not self._fields.all[array].is_group
            and (header.lower() == "value" or self._fields.array_named(header) == array)
        ):
            return 0, [self._fields.all[*array, None]]  # A sheet of plain values, one to a row.
        return -1 if given else looseness, [field for field in found if not array or field.array == array]

    def matched(self, table: Table, array: FieldPath) -> set[int]:
        """Returns the columns that are fields of the documents, or with `array` of its rows."""
        return {column for column, header in table.headers.items() if self._match(header.text, array)[1]}

    def array_of(self, table: Table, main: Table) -> FieldPath:
        """Returns the array whose rows a table holds, by its name or else by its headers. It is empty for none."""
        if array := self._fields.array_named(table.name) or self._fields.array_named(
            table.sheet.file.rpartition(".")[0]
        ):
            return array
        own = {header.text for header in table.headers.values()}
        if own == {header.text for header in main.headers.values()}:  # As with a sheet for each month.
            return ()
        counts = {array: len(self.matched(table, array)) for array in self._fields.arrays}
        best = [array for array, count in counts.items() if count and count == max(counts.values())]
        of_documents = [field for header in own for field in self._match(header, ())[1] if not field.array]
        if not best or (
            len(of_documents) > counts[best[0]] and not self.matched(table, best[0]) - self.matched(table, ())
        ):
            return ()
        if len(best) > 1:
            names = listed([f"`{dotted(array)}`" for array in best], last="or")
            self._findings.problems.append(f"{table.sheet.name} could hold {names}. Give it that name.")
        return best[0]

    def pair(
        self, table: Table, key_column: int, array: FieldPath, free_arrays: Sequence[FieldPath]
    ) -> dict[int, Field]:
        """Returns each column's field. The rows of `free_arrays` have no sheet, and so may stand in this one."""
        matches = {column: self._match(header.text, array) for column, header in table.headers.items()}
        for free in free_arrays:
            own = [column for column in sorted(self.matched(table, free)) if not matches[column][1]]
            # One such header, as `Description`, is more likely a note on the document.
            if len(own) > 1 or any(field.array == free for _, found in matches.values() for field in found):
                matches |= {column: self._match(table.headers[column].text, free) for column in own}
        rivals: dict[tuple[FieldPath, int | None], list[tuple[int, int, Field]]] = defaultdict(list)
        for column, (looseness, found) in matches.items():
            header = table.headers[column]
            given = self._settings.of_column(header.text).field
            if column == key_column and not given:
                found = [field for field in found if _is_also_field(table, column, field)]
            if not array:  # Beside a sheet of line items, a column of that name counts or describes them.
                found = [field for field in found if field.path in free_arrays or field.path not in self._fields.arrays]
            if len(found) > 1:
                names = listed([f"`{dotted(field.path)}`" for field in found], _NAMED, "or")
                self._problem(table, header, f"could be {names}. Write the field's whole name.")
            elif found:
                rivals[found[0].path, found[0].position].append((looseness, column, found[0]))
            elif given not in (None, IGNORE) and not self._fields.match(given or "", array)[1]:
                self._problem(
                    table, header, f"is given to `{given}` in {SETTINGS_FILE}, but the schema has no such field."
                )
        paired = {}
        for (path, _), candidates in rivals.items():
            (looseness, column, field), *others = sorted(candidates, key=lambda one: one[:2])
            paired[column] = field
            for other in (table.headers[other] for its, other, _ in others if looseness >= 0 or its < 0):
                first = table.headers[column]
                fix = f"Delete one, or write `columns: {{{_yaml_key(other)}: {IGNORE}}}` in {SETTINGS_FILE}."
                fix = "Delete one, or rename it." if first.text == other.text else fix
                self._problem(table, other, f"and {first.quoted} in {first.address} are both `{dotted(path)}`. {fix}")
        return dict(sorted(paired.items()))

    def check_unused(self, table: Table, used: Collection[int], unlabelled: Sequence[FieldPath]) -> None:
        """Names the columns that are not read. One that resembles a field without a column is refused as a slip."""
        lacking = [path for path in self._fields.all if any(path[: len(one)] == one for one in unlabelled)]
        unused = []
        for column in sorted({column for row in table.rows for column in row.cells} | table.headers.keys()):
            header = table.headers.get(column)
            if column in used or (header and self._settings.of_column(header.text).field == IGNORE):
                continue
            unused.append(header.quoted if header else f"{column_letters(column)} (no header)")
            if header and (path := self._fields.resembling(header.text, lacking)):
                lines = [f"`columns: {{{_yaml_key(header)}: {name}}}`" for name in (dotted(path), IGNORE)]
                self._problem(
                    table,
                    header,
                    f"is no field of the schema, and `{dotted(path)}` has no column. If they are the same, correct the "
                    f"header, or write {lines[0]} in {SETTINGS_FILE}. If not, write {lines[1]}.",
                )
        if unused:
            fix = (
                f" If one is a field by another name, say so under `columns`, in {SETTINGS_FILE}." if unlabelled else ""
            )
            self._findings.notices.append(
                f"{table.sheet.name}: these columns are not read, since no field fits them: "
                f"{listed(unused, _NAMED)}.{fix}"
            )

    def _problem(self, table: Table, header: Cell, fault: str) -> None:
        self._findings.problems.append(f"{table.sheet.at(header)}: the header {header.quoted} {fault}")


def _is_also_field(table: Table, column: int, field: Field) -> bool:
    """Whether the column that names the files holds a field too, as `Invoice No` may. `Name` is not `vendor.name`."""
    if has_file_endings(table.cells(column)):
        return is_file_header(dotted(field.path))
    return len(field.path) == 1 or key_of(table.headers[column].text) not in ("name", "id", "number")


def _yaml_key(header: Cell) -> str:
    return "'" + " ".join(header.text.split()).replace("'", "''") + "'"
