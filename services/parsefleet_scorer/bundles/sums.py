"""The list of a bundle's files with their hashes, as `sha256sum` writes it."""

import hashlib
import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path, PurePosixPath

from parsefleet import userfiles
from parsefleet_scorer.bundles.contents import SIGNATURE, SUMS, has_a_place


def write_sums(hashes: Mapping[str, str]) -> bytes:
    return "".join(f"{hashes[path]}  {path}\n" for path in sorted(hashes)).encode()


def differences(root: Path) -> list[str]:
    """Between the folder and its list. Only what the folder holds is opened, and no link is followed."""
    entries = dict(_entries(root, ""))
    if odd := [f"{path} is a link or a device, and no file." for path, kind in entries.items() if kind == "other"]:
        return odd
    if entries.get(SUMS) != "file":
        return [f"{SUMS} was removed."]
    content = userfiles.read_file(root / SUMS)
    listed = {
        path: hash_ for hash_, path in re.findall(r"(?m)^([0-9a-f]{64})  (.+)$", content.decode(errors="replace"))
    }
    if write_sums(listed) != content:
        return [f"{SUMS} was changed."]
    files = {path for path, kind in entries.items() if kind == "file"} - {SUMS, SIGNATURE}
    folders = {str(parent) for path in [*listed, *files] for parent in PurePosixPath(path).parents}
    added = (files - set(filter(has_a_place, listed))) | (
        {path for path, kind in entries.items() if kind == "folder"} - folders
    )
    return [
        *(f"{path!a} was added." for path in sorted(added)),
        *(f"{path!a} was removed." for path in sorted(listed.keys() - files)),
        *(f"{path!a} was changed." for path in sorted(files & listed.keys()) if _sha256(root / path) != listed[path]),
    ]


def _entries(root: Path, prefix: str) -> Iterator[tuple[str, str]]:
    with os.scandir(root / prefix) as found:
        for entry in found:
            if entry.is_dir(follow_symlinks=False):
                yield prefix + entry.name, "folder"
                yield from _entries(root, f"{prefix}{entry.name}/")
            else:
                yield prefix + entry.name, "file" if entry.is_file(follow_symlinks=False) else "other"


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
