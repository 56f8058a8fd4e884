"""Small pictures and workbooks, made on the spot."""

import io

import openpyxl
from PIL import Image


def picture(format_, *frames, **options):
    first, *others = frames or [Image.new("RGB", (40, 30), "red")]
    saved = io.BytesIO()
    first.save(saved, format_, **options, **({"save_all": True, "append_images": others} if others else {}))
    return saved.getvalue()


def workbook(**sheets):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(saved)
    return saved.getvalue()
