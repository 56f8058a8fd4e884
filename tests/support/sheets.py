"""Small datasets whose labels are in a spreadsheet."""

import csv
import io
import json

import openpyxl


def as_csv(rows, separator=",", encoding="utf-8"):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(rows)
    return text.getvalue().encode(encoding)


def as_workbook(sheets, change=lambda book: None):
    """`sheets` has rows by title. A cell is a value, or a value and its number format."""
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row, cells in enumerate(rows, 1):
            for column, cell in enumerate(cells, 1):
                value, number_format = cell if isinstance(cell, tuple) else (cell, None)
                written = sheet.cell(row, column, value)
                written.number_format = number_format or written.number_format
    change(book)
    data = io.BytesIO()
    book.save(data)
    return data.getvalue()


def write_folder(folder, schema, files, documents):
    """Writes a dataset. `files` has texts or bytes by name, and each document is a line of text."""
    documents = {name: f"The document {name}\n" for name in documents}
    for name, content in {"schema.json": json.dumps(schema), **documents, **files}.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def object_of(**properties):
    """A schema. A field is a schema, a type's name, or a format's."""
    return {"type": "object", "properties": {name: field_of(one) for name, one in properties.items()}}


def field_of(kind):
    if kind in ("date", "date-time", "time"):
        return {"type": "string", "format": kind}
    return kind if isinstance(kind, dict) else {"type": kind}


def array_of(kind):
    return {"type": "array", "items": field_of(kind)}
