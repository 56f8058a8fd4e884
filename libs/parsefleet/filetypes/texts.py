"""The text of a file that has no pages."""

import codecs

from parsefleet.errors import DocumentError

_OTHER_FILES = (b"%PDF-", b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"\x89PNG", b"\xff\xd8\xff", b"II*\x00", b"MM\x00*")


def as_text(file_type: str, data: bytes) -> str:
    """Raises DocumentError."""
    if file_type == "docx":
        from parsefleet.filetypes.word import word_text

        return word_text(data)
    if file_type == "xlsx":
        from parsefleet.filetypes.workbooks import workbook_text  # openpyxl is slow to import.

        return workbook_text(data)
    if data.startswith(_OTHER_FILES):
        raise DocumentError("corrupt", f"It is named .{file_type}, and is not text. Give it the ending of its type.")
    try:
        return data.decode("utf-16" if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig")
    except UnicodeDecodeError:
        return data.decode("cp1252", errors="replace")  # Latin-1, with the euro sign and the quotes of Windows.
