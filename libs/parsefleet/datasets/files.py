"""Reads a dataset's files by their paths from its root. No path can leave that root."""

import contextlib
import os
import re
import unicodedata
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cached_property
from pathlib import Path, PurePosixPath

from parsefleet import limits, settings
from parsefleet.errors import InputError, NotFoundError
from parsefleet.formats import userfiles
from parsefleet.store import Store
from parsefleet.text.phrases import listed

FIRST_BYTES = 1024


def inner_path(path: str) -> str:
    """Normalises a path. Raises ValueError if it does not lie within the dataset."""
    slashed = path.strip().replace("\\", "/")
    parts = [part for part in slashed.split("/") if part not in ("", ".")]
    if not parts or ".." in parts or re.match(r"/|[A-Za-z]:/|\w+://", slashed) or "\0" in slashed:
        raise ValueError(f"{path!r} is not a path within the dataset. Give one from its root, with no `..`")
    return "/".join(parts)


def by_lower_ending(paths: Iterable[str]) -> dict[str, str]:
    """Maps each path, with its ending in lower case, to the path itself.

    Some programs save a.json as a.JSON. If both are there, the one in lower case counts.
    """
    return {re.sub(r"\.\w+$", lambda ending: ending[0].lower(), path): path for path in sorted(paths)}


def by_name(paths: Iterable[str], folder: str, endings: Collection[str]) -> dict[str, str]:
    """Maps the name of each file below a folder, without the folder and the ending, to its path."""
    found: dict[str, str] = {}
    for path in paths:
        ending = PurePosixPath(path).suffix
        if path.lower().startswith(folder.lower()) and ending.lower() in endings:
            name = path[len(folder) : -len(ending)]
            if found.setdefault(name, path) != path:
                raise InputError(f"{found[name]} and {path} are both for {name}. Keep one.")
    return found


def stem_of(name: str) -> str:
    return name.rpartition("/")[2]


def match_names(wanted: Iterable[str], present: Iterable[str]) -> dict[str, str]:
    """Maps each wanted name to the present one that matches it, though perhaps in another Unicode form or letter case.

    The closest spelling wins, and no name is used twice. Raises InputError where two are equally close.
    """
    matches: dict[str, str] = {}
    names, free = list(dict.fromkeys(wanted)), set(present)
    for spelling in (str, _composed, _caseless):
        candidates, seekers = defaultdict(list), defaultdict(list)
        for name in sorted(free):
            candidates[spelling(name)].append(name)
        for name in names:
            if name not in matches and spelling(name) in candidates:
                seekers[spelling(name)].append(name)
        for key, alike in seekers.items():
            found = candidates[key]
            if len(alike) > 1 or len(found) > 1:
                raise InputError(
                    f"{listed(found)} could stand for {listed(alike, last='or')}: the names differ only in letter case "
                    "or Unicode form. Give each file its exact name."
                )
            matches[alike[0]] = found[0]
            free.remove(found[0])
    return matches


def _composed(name: str) -> str:
    """Returns the name in NFC. macOS often stores an accented letter as two characters."""
    return unicodedata.normalize("NFC", name)


def _caseless(name: str) -> str:
    return _composed(_composed(name).casefold())


def not_a_folder(location: str) -> InputError:
    return InputError(
        f"The dataset {location} is not a folder. Check the path. Give the dataset's root folder, "
        "s3://BUCKET/PREFIX or hf://REPO@REVISION. `parsefleet forge` makes a redline dataset from Word files."
    )


def _is_ignored(name: str) -> bool:
    """Whether it is a hidden file, or one that an editor or an archiver leaves behind."""
    return name.startswith((".", "~$")) or name == "__MACOSX"


class DatasetFiles(ABC):
    """The files of one dataset, wherever they are kept."""

    location: str
    entry: str = ""
    """If the location is a file: its name. The root is then its folder."""

    def read(self, path: str) -> bytes:
        """Returns a file's bytes, whichever Unicode form its name is in. Raises NotFoundError."""
        try:
            inner = inner_path(path)
        except ValueError as error:
            raise InputError(f"{error}.") from error
        try:
            return self._read(inner)
        except NotFoundError:
            if inner != path and path in self._listed:  # Its name has a backslash, or a space at one end.
                return self._read(path)
            if inner.isascii() or _composed(inner) not in self._by_composed_name:
                raise
            return self._read(self._by_composed_name[_composed(inner)])

    def read_if(self, path: str, is_wanted: Callable[[bytes], object]) -> bytes | None:
        """Reads a file that is listed, if `is_wanted` says so of its first bytes. Else a folder reads no more."""
        data = self.read(path)
        return data if is_wanted(data[:FIRST_BYTES]) else None

    def closed_folders(self) -> dict[str, str]:
        """Returns the folders whose files are not listed, each with the reason."""
        return {}

    def read_optional(self, path: str) -> bytes | None:
        try:
            return self.read(path)
        except NotFoundError:
            return None

    def name(self, path: str) -> str:
        """Returns a file's full name, for messages."""
        return f"{self.location}/{path}"

    def paths(self) -> list[str]:
        """Lists every file in order, but for hidden ones and those that an editor or an archiver leaves behind."""
        return sorted(path for path in self._paths() if not any(map(_is_ignored, path.split("/"))))

    def paths_under(self, folder: str) -> list[str]:
        """As `paths`, for one folder and relative to it."""
        within = (path.removeprefix(f"{folder}/") for path in self._listed if path.startswith(f"{folder}/"))
        return sorted(path for path in within if not any(map(_is_ignored, path.split("/"))))

    def has(self, path: str) -> bool:
        return path in self._listed

    def holding(self, path: str) -> "tuple[DatasetFiles, str] | None":
        """Finds a path that a case names. Returns the files that have it and its path among them, or None."""
        try:
            inner = inner_path(path)
            return (self, inner) if inner in self._listed else None
        except ValueError:
            return None

    @cached_property
    def _listed(self) -> frozenset[str]:
        return frozenset(self._paths())

    @cached_property
    def _by_composed_name(self) -> dict[str, str]:
        return {_composed(path): path for path in sorted(self._listed)}

    @abstractmethod
    def _paths(self) -> Iterable[str]: ...

    @abstractmethod
    def _read(self, path: str) -> bytes: ...


class FolderFiles(DatasetFiles):
    """A dataset in a local folder."""

    def __init__(self, location: str, noun: str = "") -> None:
        named = Path(os.path.realpath(settings.user_path(location)))
        self.location = str(named)
        self._root, self.entry = (named.parent, named.name) if named.is_file() else (named, "")
        if noun and not self._root.is_dir():
            raise InputError(f"{noun} {location} is not a folder. Check the path.")
        if not self._root.is_dir():
            raise not_a_folder(location)

    def name(self, path: str) -> str:
        return f"{self._root}/{path}"

    def read_if(self, path: str, is_wanted: Callable[[bytes], object]) -> bytes | None:
        with contextlib.suppress(OSError):  # `read` then says what is wrong.
            if (file := self._within(path)).is_file():
                with file.open("rb") as opened:
                    if not is_wanted(opened.read(FIRST_BYTES)):
                        return None
        return super().read_if(path, is_wanted)

    def closed_folders(self) -> dict[str, str]:
        closed = {}
        for folder, folders, _ in os.walk(self._root):
            folders[:] = [name for name in folders if not _is_ignored(name)]
            for inner in (Path(folder, name) for name in folders):
                path = f"{inner.relative_to(self._root).as_posix()}/"
                if not os.access(inner, os.R_OK | os.X_OK):
                    closed[path] = "It cannot be read. Check its permissions."
                elif inner.is_symlink():
                    closed[path] = "It is a link to a folder, which is not followed."
        return closed

    def paths_under(self, folder: str) -> list[str]:
        with contextlib.suppress(OSError):  # Such as a name that is too long.
            if (inner := self._within(folder)).is_dir():
                return FolderFiles(str(inner)).paths()
        return []

    def has(self, path: str) -> bool:
        with contextlib.suppress(OSError):
            return self._within(path).is_file()
        return False

    def holding(self, path: str) -> tuple[DatasetFiles, str] | None:
        """Also looks where benchmarks' paths start: at the top of their repository, or the working directory."""
        given = Path(path.strip().replace("\\", "/"))
        tops = [folder.parent for folder in (self._root, self._root.parent) if given.parts[:1] == (folder.name,)]
        for root in (self._root, *tops, Path.cwd()):
            with contextlib.suppress(OSError, ValueError):
                file = Path(os.path.realpath(root / given))
                if file.is_relative_to(root) and file.is_file():
                    files = self if root == self._root else FolderFiles(str(root))
                    return files, file.relative_to(root).as_posix()
        return None

    def _paths(self) -> Iterator[str]:
        for folder, folders, names in os.walk(self._root):
            folders[:] = [name for name in folders if not _is_ignored(name)]
            yield from (Path(folder, name).relative_to(self._root).as_posix() for name in names)

    def _read(self, path: str) -> bytes:
        return userfiles.read_file(self._within(path))

    def _within(self, path: str) -> Path:
        if not Path(os.path.realpath(self._root / path)).is_relative_to(self._root):
            raise InputError(f"{self.name(path)} is a link that leaves the dataset. Put the file itself there.")
        return self._root / path


class StoreFiles(DatasetFiles):
    """A dataset below a prefix of a bucket."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self.location = store.location

    def _paths(self) -> list[str]:
        return self._store.keys("")

    def _read(self, path: str) -> bytes:
        limits.check_size(self.name(path), self._store.size(path) or 0)
        return self._store.get(path)
