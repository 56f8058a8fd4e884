"""Proposes a schema from the sheets' headers and cells."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

from parsefleet.datasets import DatasetFiles
from parsefleet.errors import InputError
from parsefleet.formats.json_values import Json
from parsefleet.formats.sheets.cells import Cell, Row
from parsefleet_suites.extraction.sheets.fields import key_of, without_hint
from parsefleet_suites.extraction.sheets.kinds import ABOUT_LABELLING, guess_kind, means_empty
from parsefleet_suites.extraction.sheets.settings import IGNORE
from parsefleet_suites.extraction.sheets.tables import Table, has_file_endings, is_file_header
from parsefleet_suites.extraction.sheets.workbook import Workbook

_ITEMS = "line_items"
_ITEMS_NAME = re.compile(r"(labels)?(invoice)?(lines?|(line)?items|rows|position(s|en))")
_UNNAMED_SHEET = re.compile(r"(sheet|tabelle|feuil|hoja|foglio|blad|planilha)\d*|")
_INDEX = re.compile(r"\[\d*\]|\.\d+(?=\.|$)")


def propose_schema(files: DatasetFiles, documents: Sequence[str]) -> Json:
    """Returns a JSON Schema with a field for each column, and an array for each further sheet."""
    book = Workbook(files, documents, lambda _: False, lambda name: bool(_ITEMS_NAME.fullmatch(key_of(name))))
    own = [table for table in book.tables if table.sheet.file == book.main_file]
    keyed = [(table, key[0]) for table in own if (key := book.key_column(table))]
    if not keyed:
        raise InputError(book.no_key_column(own[0]))
    main, _ = min(keyed, key=lambda pair: (bool(_ITEMS_NAME.fullmatch(key_of(pair[0].name))), _repeats(*pair)))
    schema = _object()
    for table in [main, *(table for table in book.tables if table is not main)]:
        is_like_main = table is not main and _headers(table) <= _headers(main)
        if not is_like_main and (key := book.key_column(table)):
            groups = list(book.sort(table, key, table.headers, table.headers).by_document.values())
            _add_table(schema, book, table, key[0], groups, None if table is main else main)
    book.findings.raise_problems(files.location)
    if not schema["properties"]:
        raise InputError(f"{main.sheet.name} has only the documents' names. Add a column for each field.")
    return schema


def _add_table(
    schema: Json, book: Workbook, table: Table, key_column: int, groups: list[list[Row]], main: Table | None
) -> None:
    """Adds a table's columns. `groups` has each document's rows, and `main` is None for the main table itself."""
    columns = {}
    for column, cell in table.headers.items():
        given = book.settings.of_column(cell.text).field
        is_key = column == key_column and (main or _names_files(table, column))
        if not (is_key or given == IGNORE or (not given and ABOUT_LABELLING.fullmatch(key_of(cell.text)))):
            columns[column] = given or cell.text
    short = Counter(key_of(without_hint(name)) for name in columns.values())
    columns = {
        column: without_hint(name) if short[key_of(without_hint(name))] == 1 else name
        for column, name in columns.items()
    }
    varying = {column for column in columns if any(len(set(_texts(rows, column))) > 1 for rows in groups)}
    # Line items' columns stand together, and one of them may happen not to vary.
    varying = {column for column in columns if varying and min(varying) <= column <= max(varying)}
    has_rows = main is not None and (bool(varying) or not _UNNAMED_SHEET.fullmatch(key_of(table.name)))
    arrays = {_steps(columns[column])[0] for column in varying if len(_steps(columns[column])) > 1}
    for column, header in columns.items():
        steps = _steps(header)
        cells = [row.cells[column] for rows in groups for row in rows if column in row.cells]
        if not steps or (
            main and column not in varying and key_of(header) in _headers(main) and _same_texts(cells, main, header)
        ):
            continue
        is_item = has_rows or column in varying or steps[0] in arrays
        if has_rows:
            name = _name(re.sub(r"(?i)^labels", "", table.name))
            name = _ITEMS if _UNNAMED_SHEET.fullmatch(name) else name
            steps = [name, None, *(steps[1:] if len(steps) > 1 and steps[0] == name else steps)]
        elif is_item and None not in steps:
            steps = [steps[0], None, *steps[1:]] if len(steps) > 1 else [_ITEMS, None, *steps]
        filled = sum(not means_empty(cell.text, True) for cell in cells)
        is_nullable = filled < (sum(map(len, groups)) if is_item else len(groups))
        if not _put(schema, steps, _leaf(header, cells, is_nullable)):
            clash = table.headers[column]
            book.findings.problems.append(
                f"{table.sheet.at(clash)}: {clash.quoted} is another column's name too. Rename one."
            )


def _leaf(header: str, cells: list[Cell], is_nullable: bool) -> Json:
    kind = guess_kind(header, cells)
    name = "string" if kind in ("date", "date-time") else kind
    leaf: Json = {"type": [name, "null"] if is_nullable else name}
    if name != kind:
        leaf["format"] = kind
    elif kind == "number" and any("%" in cell.text for cell in cells):
        leaf["description"] = "In percent: 19 for 19%."
    return leaf


def _put(node: Json, steps: Sequence[str | None], leaf: Json) -> bool:
    """Adds a field, with the objects and arrays above it. Returns False if something else has its place."""
    step, *rest = steps
    holder, key = (node, "items") if step is None else (node.get("properties"), step)
    if holder is None or (step is None and node["type"] != "array"):
        return False
    if not rest:
        return "type" in holder.setdefault(key, leaf) and not holder[key].keys() & {"properties", "items"}
    return _put(holder.setdefault(key, {"type": "array"} if rest[0] is None else _object()), rest, leaf)


def _object() -> Json:
    return {"type": "object", "properties": {}}


def _steps(header: str) -> list[str | None]:
    """Returns the path that a header spells. A point is a step only between words: `Inv. No.` is one name."""
    pieces = re.split(r"(?<=[\w\0])\.(?=\w)", _INDEX.sub("\0", header))
    if any(len(piece) < 2 for piece in pieces):  # As in P.O. Number.
        pieces = ["".join(pieces)]
    steps: list[str | None] = []
    for piece in pieces:
        steps += [_name(piece), None] if piece.endswith("\0") else [_name(piece)]
    return [] if "" in steps else steps


def _name(words: str) -> str:
    """Returns a field's name. One that is a name already, such as `invoiceNo`, is kept."""
    words = words.strip("\0 _-")
    if re.fullmatch(r"[a-z]\w*", words):
        return words
    spelt = words.replace("#", " number ").replace("%", " percent ").lower()
    return "_".join("".join(one if unicodedata.category(one)[0] in "LMN" else " " for one in spelt).split())


def _headers(table: Table) -> set[str]:
    return {key_of(header.text) for header in table.headers.values()}


def _texts(rows: list[Row], column: int) -> list[str]:
    return [row.cells[column].text for row in rows if column in row.cells]


def _same_texts(cells: list[Cell], main: Table, header: str) -> bool:
    """Whether a column only repeats the main table's of that name."""
    column = next(column for column, other in main.headers.items() if key_of(other.text) == key_of(header))
    return {cell.text for cell in cells} <= set(_texts(main.rows, column))


def _repeats(table: Table, key_column: int) -> bool:
    """Whether a document has several rows. A last row without a name may be the totals."""
    names = _texts(table.rows, key_column)
    return len(set(names)) < len(names) or any(key_column not in row.cells for row in table.rows[:-1])


def _names_files(table: Table, column: int) -> bool:
    """Whether the key column is no more than that. `Invoice No` is also a field, if files are named after it."""
    header = table.headers[column].text
    has_endings = has_file_endings(table.cells(column))
    return is_file_header(header) or has_endings or key_of(header) in ("id", "name", "stem", "key")
