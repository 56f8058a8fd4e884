"""A store in a folder, for one machine."""

import contextlib
import errno
import fcntl
import os
import time
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from parsefleet.errors import InputError, NotFoundError, UnavailableError
from parsefleet.identity import sha256

_LONGEST_WRITE_SECONDS = 20
_WRONG_PLACE = {errno.EACCES, errno.EEXIST, errno.ENOENT, errno.ENOTDIR, errno.EPERM, errno.EROFS}


class FolderStore:
    """A `Store` of files. A write is a rename, and a conditional one holds a lock on its folder."""

    def __init__(self, root: Path) -> None:
        self._root = root.absolute()
        self.location = str(root)

    def create(self) -> None:
        with self._translating_errors():
            self._root.mkdir(mode=0o700, parents=True, exist_ok=True)  # It will hold confidential documents.

    def get(self, key: str) -> bytes:
        with self._translating_errors():
            try:
                return (self._root / key).read_bytes()
            except (FileNotFoundError, NotADirectoryError) as error:
                raise NotFoundError(f"The store {self.location} has no {key}.") from error

    def get_versioned(self, key: str) -> tuple[bytes, str]:
        data = self.get(key)
        return data, sha256(data)

    def size(self, key: str) -> int | None:
        path = self._root / key
        with self._translating_errors():
            return path.stat().st_size if path.is_file() else None

    def put(self, key: str, data: bytes) -> None:
        path = self._root / key
        partial = path.with_name(f".{uuid.uuid4().hex}.partial")
        with self._translating_errors():
            path.parent.mkdir(parents=True, exist_ok=True)
            try:
                with partial.open("wb") as file:
                    file.write(data)
                    file.flush()
                    os.fsync(file.fileno())
                partial.replace(path)
            finally:
                partial.unlink(missing_ok=True)

    def put_if(self, key: str, data: bytes, version: str | None) -> str | None:
        path = self._root / key
        with self._translating_errors():
            path.parent.mkdir(parents=True, exist_ok=True)
            with (path.parent / ".lock").open("a") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX)
                if (sha256(path.read_bytes()) if path.exists() else None) != version:
                    return None
                self.put(key, data)
        return sha256(data)

    def delete(self, key: str) -> None:
        path = self._root / key
        with self._translating_errors():
            path.unlink(missing_ok=True)

    def sweep(self, prefix: str) -> None:
        with self._translating_errors():
            for partial in (self._root / prefix).rglob(".*.partial"):
                with contextlib.suppress(FileNotFoundError):
                    # A live writer soon renames its file. One that is still there after the wait has no writer.
                    deadline = min(partial.stat().st_mtime, time.time()) + _LONGEST_WRITE_SECONDS
                    while partial.exists() and time.time() < deadline:
                        time.sleep(0.05)
                    partial.unlink()

    def erase_old_versions(self, prefixes: Sequence[str]) -> list[str]:
        """Does nothing, since a folder keeps no old versions."""
        return []

    def keys(self, prefix: str, after: str = "") -> list[str]:
        with self._translating_errors():
            return sorted(key for key, _ in self._walk(prefix) if key > after)

    def versions(self, prefix: str) -> dict[str, str]:
        found = {}
        with self._translating_errors():
            for key, entry in self._walk(prefix):
                with contextlib.suppress(FileNotFoundError):  # It was deleted just now.
                    found[key] = f"{entry.stat().st_size}-{entry.stat().st_mtime_ns}"
        return dict(sorted(found.items()))

    def folders(self, prefix: str) -> list[str]:
        with self._translating_errors():
            return sorted(entry.name for entry in self._entries(prefix) if entry.is_dir())

    def _walk(self, prefix: str) -> Iterator[tuple[str, os.DirEntry[str]]]:
        for entry in self._entries(prefix):
            if entry.is_dir():
                yield from self._walk(f"{prefix}{entry.name}/")
            else:
                yield prefix + entry.name, entry

    def _entries(self, prefix: str) -> list[os.DirEntry[str]]:
        """Lists a folder, without locks, half-written files and what file managers leave behind."""
        try:
            with os.scandir(self._root / prefix) as entries:
                return [entry for entry in entries if not entry.name.startswith(".")]
        except FileNotFoundError:
            return []

    @contextmanager
    def _translating_errors(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            kind = InputError if error.errno in _WRONG_PLACE else UnavailableError
            raise kind(
                f"The store {self.location} cannot be used: {error.strerror}. "
                "Check that it is a folder that you may write to, on a disk with room; --store names another."
            ) from error
