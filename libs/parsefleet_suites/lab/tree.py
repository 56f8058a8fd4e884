"""Finds the suite file, and what its paths lead to."""

import re
from dataclasses import dataclass
from pathlib import Path

from parsefleet.datasets import DatasetFiles
from parsefleet.datasets.files import FolderFiles
from parsefleet.errors import InputError

_BENCH = re.compile(r"(|.*/)(bench/(?:cases/(?:.+/)?)?[^/]+)")
_YAML = re.compile(r"(?!destinations\.)[^/]+\.ya?ml", re.IGNORECASE)


@dataclass(frozen=True)
class Found:
    path: str
    """From the tree's root."""
    members: tuple[str, ...] = ()
    """Of a folder: its files, from the folder. A file has none."""


@dataclass(frozen=True)
class Tree:
    files: DatasetFiles
    suite_path: str

    def find(self, path: str) -> Found | None:
        """From the folder that holds bench/, or else from the suite file's own."""
        within = _BENCH.fullmatch(self.suite_path)
        own = self.suite_path[: self.suite_path.rfind("/") + 1]
        for start in [within[1], own] if within else [own]:
            if members := self.files.paths_under(start + path):
                return Found(start + path, tuple(members))
            if self.files.has(start + path):
                return Found(start + path)
        return None


def open_tree(files: DatasetFiles) -> Tree:
    path = files.entry or _only_suite_file(files)
    if isinstance(files, FolderFiles) and (within := _BENCH.fullmatch(Path(files.name(path)).as_posix())):
        return Tree(FolderFiles(within[1]), within[2])
    return Tree(files, path)


def _only_suite_file(files: DatasetFiles) -> str:
    paths = files.paths()
    for folder in ("bench/cases/", "", "cases/"):
        found = [path for path in paths if path.startswith(folder) and _YAML.fullmatch(path.removeprefix(folder))]
        if len(found) > 1:  # An operator's file or a spec may lie beside it.
            found = [path for path in found if b"schema_version" in files.read(path)] or found
        if len(found) > 1:
            raise InputError(
                f"{files.location} has several suite files: {', '.join(found[:5])}. Name one, or keep one."
            )
        if found:
            return found[0]
    raise InputError(f"{files.location} has no .yaml suite file, at its top or in bench/cases. Name the file.")
