"""The object store, which holds all state: a folder, or an S3 bucket."""

from collections.abc import Sequence
from typing import Protocol

from parsefleet.errors import InputError
from parsefleet.settings import user_path
from parsefleet.store.folder import FolderStore


class Store(Protocol):
    """An object store whose keys are paths with `/`.

    A write is atomic: readers get the old object or the new one, never a part. Calls block, and are safe from several
    threads and processes.
    """

    location: str

    def create(self) -> None:
        """Makes the folder or the bucket, if it is missing."""

    def get(self, key: str) -> bytes:
        """Returns the object. Raises NotFoundError."""

    def get_versioned(self, key: str) -> tuple[bytes, str]:
        """Returns the object, and the version to give `put_if`. Raises NotFoundError."""

    def size(self, key: str) -> int | None:
        """Returns the object's size in bytes, or None if there is no such object."""

    def put(self, key: str, data: bytes) -> None:
        """Writes the object, over any that is there."""

    def put_if(self, key: str, data: bytes, version: str | None) -> str | None:
        """Writes only over that version, or with None only if the key is new. Returns the new version.

        None means that the object is seen to have another version, so a caller that reads it again and retries ends.
        No two writers may send the same bytes: they are how a writer knows its own write after a lost reply.
        """

    def delete(self, key: str) -> None:
        """Removes the object, if there is one.

        Never use it on a key that `put_if` updates: MinIO takes any version for a missing key.
        """

    def sweep(self, prefix: str) -> None:
        """Removes what writers that were killed left half-written below a prefix."""

    def erase_old_versions(self, prefixes: Sequence[str]) -> list[str]:
        """Removes what the store keeps of deleted and overwritten objects whose keys start with one of these.

        Returns the keys of which it could not, or a prefix and `*` where it could not even look.
        """

    def keys(self, prefix: str, after: str = "") -> list[str]:
        """Returns every key below a prefix that ends in `/`, and that sorts after `after`, in order."""

    def versions(self, prefix: str) -> dict[str, str]:
        """Returns the same keys, each with a mark that changes when its object does. It is not for `put_if`."""

    def folders(self, prefix: str) -> list[str]:
        """Returns the names directly below a prefix that ends in `/` which have keys below them, in order."""


def open_store(location: str) -> Store:
    """Returns the store at a folder or at s3://BUCKET/PREFIX. It creates nothing."""
    if location.startswith("s3://"):
        from parsefleet.store.s3 import S3Store  # The SDK is slow to import.

        return S3Store(location)
    if "://" in location:
        raise InputError(f"{location} is not a store. Give a folder or s3://BUCKET/PREFIX.")
    return FolderStore(user_path(location))
