"""Tells a folder's documents from its schema, its labels and whatever else lies beside them."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from parsefleet.datasets.destinations import DESTINATIONS_NAMES
from parsefleet.formats.filetypes import file_type_of
from parsefleet.text.phrases import listed
from parsefleet_suites.extraction.sheets import find_sheets

SCHEMA_FILE, LABELS_FILE, LABELS_FOLDER, DOCUMENTS_FOLDER = "schema.json", "labels.json", "labels/", "documents/"

_GUIDELINES = ("guidelines.txt", "guidelines.md")
_OTHER_FOLDERS = re.compile(r"(labels|guidelines|schemas|out|results|node_modules|venv)/", re.I)
_NO_DOCUMENTS = re.compile(
    r"(^|/)readme\.[^/]*$"
    r"|(^|[-_ /])outputs?/"
    r"|^(labels|guidelines|schema)\.[^/]*$"
    r"|^(licen[cs]e|requirements[^/]*)\.txt$",
    re.I,
)


@dataclass(frozen=True)
class Layout:
    """A folder's files, by what they are for."""

    schema: str | None
    guidelines: list[str]
    sheets: list[str]
    json_labels: list[str]
    """`labels.json`, and the files of `labels/`."""
    documents: list[str]
    """All that may be documents. A sheet of line items is among them, until the labels have been read."""


def find_layout(paths: Sequence[str]) -> Layout:
    """Sorts a folder's files. If it has `documents/`, no file outside that is a document."""
    sheets = find_sheets(paths)
    readable = [path for path in paths if file_type_of(path) and path not in (*sheets, *DESTINATIONS_NAMES)]
    candidates = [path for path in readable if not _NO_DOCUMENTS.search(path)]
    in_their_folder = [path for path in candidates if path.lower().startswith(DOCUMENTS_FOLDER)]
    return Layout(
        schema=next((path for path in paths if path.lower() == SCHEMA_FILE), None),
        guidelines=[path for path in paths if path.lower() in _GUIDELINES],
        sheets=sheets,
        json_labels=[path for path in paths if _is_json_label(path.lower())],
        documents=in_their_folder or [path for path in candidates if not _OTHER_FOLDERS.match(path)],
    )


def is_extraction_folder(paths: Sequence[str]) -> bool:
    """Whether a folder has this suite's layout, and so is no benchmark's."""
    layout = find_layout(paths)
    return bool(layout.sheets or LABELS_FILE in layout.json_labels or (layout.schema and layout.json_labels))


def id_of(path: str) -> str:
    """Returns a document's id: its file's stem, in one Unicode form whichever system wrote the name."""
    return unicodedata.normalize("NFC", PurePosixPath(path).stem)


def shared_stems(documents: Iterable[str]) -> list[str]:
    """Returns a problem for each set of documents that one label, or one output, could be for."""
    by_id = defaultdict(list)
    for path in documents:
        by_id[id_of(path).casefold()].append(path)
    return [
        f"{listed(paths, 4)} have one name, {id_of(paths[0])}, by which labels and outputs find a document. Rename "
        f"or remove all but one, or keep the documents apart in {DOCUMENTS_FOLDER}."
        for paths in by_id.values()
        if len(paths) > 1
    ]


def _is_json_label(path: str) -> bool:
    return path == LABELS_FILE or (path.startswith(LABELS_FOLDER) and path.endswith(".json"))
