"""Finds and opens the files that hold a dataset's labels."""

from collections.abc import Callable, Sequence
from pathlib import PurePosixPath

from parsefleet import limits
from parsefleet.datasets import DatasetFiles
from parsefleet.errors import DocumentError, InputError
from parsefleet.formats import userfiles
from parsefleet.formats.sheets.cells import Sheet
from parsefleet.formats.sheets.delimited import read_csv
from parsefleet.text.phrases import listed
from parsefleet_suites.extraction.sheets.findings import Findings

_DELIMITED, _WORKBOOKS, _UNREADABLE = (".csv", ".tsv"), (".xlsx", ".xlsm"), (".xls", ".xlsb", ".ods", ".numbers")
_ZIP_SIGNATURE, _OLE_SIGNATURE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"


def find_sheets(paths: Sequence[str]) -> list[str]:
    """Returns labels.csv, labels.xlsx and their like, those that can be read first. It is empty if there is none."""
    # Windows hides endings, so that people save labels.csv.csv.
    found = [path for path in spreadsheets(paths) if path.lower().partition(".")[0] == "labels" and _is_plain(path)]
    return sorted(found, key=lambda path: _ending(path) in _UNREADABLE)


def spreadsheets(paths: Sequence[str]) -> list[str]:
    """Returns the spreadsheets in the dataset's root."""
    return [path for path in paths if "/" not in path and _ending(path) in (*_DELIMITED, *_WORKBOOKS, *_UNREADABLE)]


def main_file(files: DatasetFiles, findings: Findings) -> str:
    """Returns the one file that has a row for each document."""
    found = find_sheets(files.paths())
    if not found:
        raise InputError(f"{files.location} has no labels.csv or labels.xlsx. Save the answers under that name.")
    if len(readable := [path for path in found if _ending(path) not in _UNREADABLE]) > 1:
        raise InputError(f"{files.location} has {listed(readable)}, which could disagree. Keep one.")
    if len(found) > 1:
        findings.notices.append(f"The labels are read from {found[0]}, and not from {listed(found[1:])}.")
    return found[0]


def open_sheets(files: DatasetFiles, path: str, is_expected: Callable[[str], bool], findings: Findings) -> list[Sheet]:
    """Reads a file's sheets. `is_expected` knows headers and documents, by which a CSV file's separator is found."""
    if _ending(path) in _UNREADABLE:
        raise InputError(f"{files.name(path)} is in a format that we do not read. Save it as .xlsx or .csv.")
    data = files.read(path)
    try:
        if _ending(path) in _WORKBOOKS or data.startswith((_ZIP_SIGNATURE, _OLE_SIGNATURE)):
            from parsefleet.formats.sheets.workbook import read_workbook  # openpyxl is slow to import.

            return read_workbook(data, path)
        limits.check_size("It", len(data), limits.MAX_CASES_BYTES)
        encoding = userfiles.encoding_of(data)
        findings.notices += userfiles.guessed_encodings({path: encoding})
        return [read_csv(userfiles.decode(data, files.name(path), encoding=encoding), path, is_expected)]
    except DocumentError as error:
        raise InputError(f"{files.name(path)}: {error}") from error


def _ending(path: str) -> str:
    return PurePosixPath(path).suffix.lower()


def _is_plain(path: str) -> bool:
    """Whether a name has nothing but endings after its first word, unlike labels.lines.csv."""
    return all(ending.lower() in (*_DELIMITED, *_WORKBOOKS, *_UNREADABLE) for ending in PurePosixPath(path).suffixes)
