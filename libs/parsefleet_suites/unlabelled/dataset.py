"""Reads a folder of documents that have no labels, and draws its pages.

A case is one page, or a whole document whose output was made elsewhere. Its source is a PDF, under the case's id.

    id               the file's stem, with the page's number if it has several
    document         the file's path in the folder
    document_sha256  of that file
    page             from 1, or 0 for all the pages of a document that has several
    pages            how many pages the case covers
    folder_pages     how many pages all the cases were drawn from
    margin_rows      its running headers and footers, or null without a text layer
"""

from pathlib import PurePosixPath

from parsefleet import identity
from parsefleet.datasets import DatasetFiles
from parsefleet.markdown.margins import margin_rows
from parsefleet.units import SOURCE
from parsefleet_suites.suite import Listing, WantedFile


def load(files: DatasetFiles, split: str, smoke: bool) -> Listing:
    paths = [path for path in files.paths() if path.endswith(".pdf")]
    cases, wanted = [], []
    for path in paths:
        data, id_ = files.read(path), PurePosixPath(path).stem
        about = {"document": path, "document_sha256": identity.sha256(data), "page": 1, "pages": 1}
        cases.append({"id": id_, **about, "folder_pages": len(paths), "margin_rows": margin_rows(data)})
        wanted.append(WantedFile(id_, SOURCE, path, "document", files.location))
    return Listing(cases, wanted)
