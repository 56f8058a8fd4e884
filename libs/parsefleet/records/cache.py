"""A run's `_cache/`: copies that save a large run time. Deleting them changes no figure.

A *pack* is a log's chunks in one object, since thousands of small requests take longer than all the scoring. The log's
listing still says which chunks there are, and in which versions, so a pack that is out of date changes no record.
A `Memo` is a computed result, and `listing.py` keeps a finished run's listing.
No bundle may hold a copy, and a run from which anything was purged has none.
"""

import contextlib
import gzip
import io
import sys
import zlib
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

from parsefleet import identity
from parsefleet.errors import NotFoundError, ParsefleetError
from parsefleet.records.kinds import LOGS
from parsefleet.store import Store, layout

MANY_CHUNKS = 256
"""Fewer are read quickly enough."""

_FINISHED = "complete"
"""Holds the digest of the chunks with which the run was last seen to be complete."""


def read(store: Store, run_id: str, name: str) -> bytes | None:
    """Returns a copy, or None if it is missing or damaged."""
    try:
        data = store.get(layout.cached(run_id, name))
    except NotFoundError:
        return None
    return None if _is_purged(store, run_id) else unzipped(data)


def unzipped(data: bytes) -> bytes | None:
    """Returns gzipped data's content, or None if it is damaged."""
    try:
        return gzip.decompress(data)
    except (gzip.BadGzipFile, EOFError, zlib.error):
        return None


def write(store: Store, run_id: str, name: str, content: bytes) -> None:
    """Stores a copy. A store that refuses it is no error."""
    if not _is_purged(store, run_id):
        with contextlib.suppress(ParsefleetError):  # Nothing needs it.
            store.put(layout.cached(run_id, name), gzip.compress(content, 0))  # For its checksum alone.
        if _is_purged(store, run_id):  # A purge came meanwhile, and may have missed it.
            store.delete(layout.cached(run_id, name))


def note_finished(store: Store, run_id: str, chunk_keys: Iterable[str]) -> None:
    """Notes that these chunks hold all of a run's work."""
    write(store, run_id, _FINISHED, identity.digest(sorted(chunk_keys)).encode())


def is_finished(store: Store, run_id: str, chunk_keys: Iterable[str] | None = None) -> bool:
    """Whether the run's chunks are still just those with which it was complete. Without keys, it lists them."""
    if (seen := read(store, run_id, _FINISHED)) is None:
        return False
    if chunk_keys is None:
        chunk_keys = (key for log in LOGS for key in store.keys(layout.log(run_id, log.name)))
    return identity.digest(sorted(chunk_keys)).encode() == seen


def _is_purged(store: Store, run_id: str) -> bool:
    return store.size(layout.purge(run_id)) is not None


def fetch_chunks(
    store: Store, run_id: str, log_name: str, versions: Mapping[str, str], repack: bool
) -> Iterator[bytes]:
    """Yields the chunks of a log's listing in order, from its pack where that has the same version.

    With `repack`, a new pack is stored at the end, if many had to be fetched alone.
    """
    name = f"{log_name}.chunks"
    labels = {key: f"{key} {version}" for key, version in versions.items()}
    chunks = dict(_unpacked(read(store, run_id, name) or b"")) if len(labels) >= MANY_CHUNKS else {}
    unpacked_keys = [key for key, label in labels.items() if label not in chunks]
    with ThreadPoolExecutor(16) as pool:
        fetched = pool.map(store.get, unpacked_keys)
        for label in labels.values():
            if label not in chunks:
                chunks[label] = next(fetched)
            yield chunks[label]
    # A chunk that was damaged on its way would keep its version, and so stay damaged in the pack.
    if repack and len(unpacked_keys) >= MANY_CHUNKS and all(unzipped(chunks[labels[key]]) for key in unpacked_keys):
        entries = (b"%d %s\n%s" % (len(chunks[label]), label.encode(), chunks[label]) for label in labels.values())
        write(store, run_id, name, b"".join(entries))


def update_pack(store: Store, run_id: str, log_name: str, packed_count: int) -> int:
    """Packs a log again if it has many more chunks than `packed_count`. Returns the count for the next call."""
    versions = store.versions(layout.log(run_id, log_name))
    if len(versions) - packed_count < MANY_CHUNKS:
        return packed_count
    return sum(1 for _ in fetch_chunks(store, run_id, log_name, versions, repack=True))


def _unpacked(pack: bytes) -> Iterator[tuple[str, bytes]]:
    file = io.BytesIO(pack)
    while line := file.readline():
        size, label = line.rstrip(b"\n").split(b" ", 1)
        yield label.decode(), file.read(int(size))


class Memo:
    """A result that is slow to compute, kept with a stamp of all the inputs and code that it follows from."""

    def __init__(self, store: Store, run_id: str, name: str, inputs: str, modules: Iterable[str]) -> None:
        """`inputs` is their digest. `modules` name the packages whose code computes the result, beside this one."""
        self._place = store, run_id, name
        self._inputs = inputs
        self._packages = frozenset(module.partition(".")[0] for module in [__name__, *modules])

    def recall(self) -> bytes | None:
        """Returns the kept result, or None unless the inputs and the code are as they were."""
        stamp, _, result = (read(*self._place) or b"").partition(b"\n")
        return result if stamp and stamp == self._stamp() else None

    def keep(self, result: bytes) -> None:
        write(*self._place, b"%s\n%s" % (self._stamp(), result))

    def _stamp(self) -> bytes:
        sources = [_source_digest(package) for package in sorted(self._packages)]
        return identity.digest(self._inputs, sources, _installed()).encode()


@cache
def _source_digest(package: str) -> str:
    """Hashes every Python file of a package that has been imported."""
    top = Path(sys.modules[package].__file__ or "")
    files = sorted(top.parent.rglob("*.py")) if top.stem == "__init__" else [top]
    return identity.digest([identity.sha256(file.read_bytes()) for file in files])


@cache
def _installed() -> list[str]:
    """The versions of Python and of all that is installed."""
    # These folders' names hold them, and reading their metadata would take a fifth of a second.
    return [sys.version, *sorted(found.name for entry in sys.path for found in Path(entry).glob("*.dist-info"))]
