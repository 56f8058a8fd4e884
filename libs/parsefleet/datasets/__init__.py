"""A dataset's files, from a folder, a store or the Hugging Face Hub."""

from parsefleet.datasets.files import DatasetFiles, FolderFiles, StoreFiles
from parsefleet.datasets.hub import HubFiles
from parsefleet.datasets.pushed import is_pushed
from parsefleet.errors import InputError
from parsefleet.store import open_store

__all__ = ["DatasetFiles", "open_dataset"]


def open_dataset(location: str, noun: str = "") -> DatasetFiles:
    """Opens a folder, s3://BUCKET/PREFIX or hf://REPO@REVISION.

    `noun` says what the files are, if they are no dataset.
    """
    if location.startswith("hf://"):
        return HubFiles(location)
    if location.startswith("s3://"):
        return StoreFiles(open_store(location))
    if is_pushed(location):
        raise InputError(f"{location} was checked when it was pushed, and only runs can use it. Give its source.")
    if "://" in location:
        raise InputError(f"{location} is not a dataset. Give a folder, s3://BUCKET/PREFIX or hf://REPO@REVISION.")
    return FolderFiles(location, noun)
