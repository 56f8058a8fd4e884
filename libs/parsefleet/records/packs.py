"""A copy of a log's chunks in one object, since thousands of small requests take longer than all the scoring.

The log's listing still says which chunks there are. So a pack that is out of date neither adds a record nor hides one.
"""

import io
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from parsefleet.records import cache
from parsefleet.store import Store, layout


def fetch_chunks(store: Store, run_id: str, log_name: str, keys: list[str], repack: bool) -> Iterator[bytes]:
    """In the order of the keys. With `repack`, a new pack is stored at the end, if many had to be fetched alone."""
    name = f"{log_name}.pack"
    chunks = dict(_unpacked(cache.read(store, run_id, name) or b"")) if len(keys) >= cache.MANY_CHUNKS else {}
    loose = [key for key in keys if key not in chunks]
    with ThreadPoolExecutor(16) as pool:
        fetched = pool.map(store.get, loose)
        for key in keys:
            if key not in chunks:
                chunks[key] = next(fetched)
            yield chunks[key]
    # In a pack, a damaged chunk would outlast its repair.
    if repack and len(loose) >= cache.MANY_CHUNKS and all(cache.unzipped(chunks[key]) for key in loose):
        entries = (b"%d %s\n%s" % (len(chunks[key]), key.encode(), chunks[key]) for key in keys)
        cache.write(store, run_id, name, b"".join(entries))


def update_pack(store: Store, run_id: str, log_name: str, packed_count: int) -> int:
    """If many chunks have come since the log had that many. Returns the count for the next call."""
    keys = store.keys(layout.log(run_id, log_name))
    if len(keys) - packed_count < cache.MANY_CHUNKS:
        return packed_count
    return sum(1 for _ in fetch_chunks(store, run_id, log_name, keys, repack=True))


def _unpacked(pack: bytes) -> Iterator[tuple[str, bytes]]:
    file = io.BytesIO(pack)
    while line := file.readline():
        size, key = line.rstrip(b"\n").split(b" ", 1)
        yield key.decode(), file.read(int(size))
