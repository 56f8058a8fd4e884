"""Reads outputs that were made elsewhere."""

from collections.abc import Sequence

from parsefleet.datasets import DatasetFiles
from parsefleet.datasets.files import by_name, stem_of
from parsefleet.errors import InputError
from parsefleet_suites.outputs import MARKDOWN, read_markdown_outputs, require_folder
from parsefleet_suites.suite import Output
from parsefleet_suites.unlabelled.folder.names import PAGE_ID


def read_outputs(files: DatasetFiles, name: str, ids: Sequence[str]) -> dict[str, list[Output]]:
    """Reads ID.md for each case. Outputs of whole documents and of single pages cannot stand for each other."""
    require_folder(files)
    present = {stem_of(path).casefold() for path in by_name(files.paths(), "", MARKDOWN)}
    wanted = {stem_of(id_).casefold() for id_ in ids}
    lacking, others = wanted - present, present - wanted
    if _documents_of(lacking) & others:
        raise InputError(
            f"{files.location} has outputs for whole documents, and this run takes single pages. Give the folder of "
            "documents itself as --dataset, with no --pages."
        )
    if _documents_of(others) & lacking:
        raise InputError(
            f"{files.location} has outputs for single pages, and this run takes whole documents. Give the --pages of "
            "the run that made them."
        )
    return read_markdown_outputs(files, name, ids)


def _documents_of(ids: set[str]) -> set[str]:
    """Returns the documents' names, for those ids that are a page's."""
    return {page["name"] for id_ in ids if (page := PAGE_ID.fullmatch(id_))}
