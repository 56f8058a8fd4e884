"""Tells which runs are of one dataset. Its name does not say: many folders are called `mine`."""

import re
from collections.abc import Iterable

from parsefleet.v1.run_pb2 import Dataset, Document


def without_revision(location: str) -> str:
    """A dataset's location, without the `@REVISION` that a remote one may have."""
    return re.sub(r"^((?:hf|store)://.*)@.*", r"\1", location)


def short_name(dataset: Dataset) -> str:
    """The last part of a dataset's location."""
    return without_revision(dataset.location).rstrip("/").rpartition("/")[2]


def source_of(dataset: Dataset) -> str:
    """What stays the same while a dataset grows: the place that it came from, and its name if that is another."""
    place, name = without_revision(dataset.first_origin or dataset.origin or dataset.location), short_name(dataset)
    return place if place.rstrip("/").rpartition("/")[2] == name else f"{place} as {name}"


def distinctive_files(files: Iterable[Document]) -> set[str]:
    """The hashes of the user's files. Schemas and labels count only if there are no others, as datasets share them."""
    files = list(files)
    own = [file for file in files if not file.common] or files
    return {file.whole_sha256 or file.sha256 for file in own}
