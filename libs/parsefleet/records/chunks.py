"""Logs of records, stored in chunks because one object for each record is too slow.

Each writer numbers its chunks in a folder of its own, so writers never collide and readers can follow each one.
"""

import asyncio
import contextlib
import uuid
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Generic

from parsefleet.errors import ParsefleetError
from parsefleet.records.cache import fetch_chunks
from parsefleet.records.kinds import Log
from parsefleet.store import Store, codec, layout
from parsefleet.store.codec import Stored

FLUSH_SECONDS = 1.0


def read_chunks(store: Store, log: Log[Stored], keys: list[str]) -> Iterator[tuple[str, list[Stored]]]:
    """Yields each key with its records, fetching in parallel."""
    with ThreadPoolExecutor(16) as pool:
        for key, data in zip(keys, pool.map(store.get, keys), strict=True):
            yield key, codec.decode_chunk(data, log.shape, key)


def read_log(store: Store, run_id: str, log: Log[Stored]) -> list[Stored]:
    return list(read_listed(store, run_id, log, store.versions(layout.log(run_id, log.name))))


def read_listed(
    store: Store, run_id: str, log: Log[Stored], versions: Mapping[str, str], repack: bool = False
) -> Iterator[Stored]:
    """Yields a log's records, using its pack. `versions` is the log's whole listing."""
    for key, data in zip(versions, fetch_chunks(store, run_id, log.name, versions, repack), strict=True):
        yield from codec.decode_chunk(data, log.shape, key)


class LogFollower(Generic[Stored]):
    """Reads each chunk of a log once. Not for several threads at a time."""

    def __init__(self, store: Store, run_id: str, log: Log[Stored], skipped_writer: str = "") -> None:
        self._store = store
        self._log = log
        self._prefix = layout.log(run_id, log.name)
        self._skipped_writer = skipped_writer
        self._last_seen: dict[str, str] = {}

    def new_chunks(self) -> Iterator[tuple[str, list[Stored]]]:
        """Yields the chunks that have been stored since the last call."""
        for writer in self._store.folders(self._prefix):
            if writer != self._skipped_writer:
                unseen = self._store.keys(f"{self._prefix}{writer}/", self._last_seen.get(writer, ""))
                for key, records in read_chunks(self._store, self._log, unseen):
                    yield key, records
                    self._last_seen[writer] = key


class ChunkWriter(Generic[Stored]):
    """Stores what is added within a second, or at once on `flush`. What the store refuses is kept and sent again."""

    def __init__(
        self, store: Store, run_id: str, log: Log[Stored], on_stored: Callable[[str, list[Stored]], None] | None = None
    ) -> None:
        self.name = uuid.uuid4().hex[:16]
        self.failing = False
        self._store = store
        self._folder = f"{layout.log(run_id, log.name)}{self.name}/"
        self._on_stored = on_stored
        self._waiting: list[Stored] = []
        self._chunk: list[Stored] = []
        self._count = 0
        self._lock = asyncio.Lock()
        self._timer: asyncio.Task[None] | None = None

    @property
    def idle(self) -> bool:
        return not self._waiting and not self._chunk

    def add(self, *records: Stored) -> None:
        """Queues records. Records that are added together are stored together."""
        self._waiting.extend(records)
        if self._timer is None or self._timer.done():
            self._timer = asyncio.create_task(self._flush_each_second())

    async def flush(self) -> None:
        """Returns once everything added before the call is stored. Callers that overlap share a chunk."""
        async with self._lock:
            await self._store_chunk()  # One that failed is resent unchanged, since it may have arrived after all.
            self._chunk, self._waiting = self._waiting, []
            await self._store_chunk()

    async def close(self) -> None:
        try:
            await self.flush()
        finally:
            if self._timer:
                self._timer.cancel()

    async def _store_chunk(self) -> None:
        if not self._chunk:
            return
        key = f"{self._folder}{self._count:08d}.jsonl.gz"
        try:
            await asyncio.to_thread(self._store.put, key, codec.encode_chunk(self._chunk))
        except ParsefleetError:
            self.failing = True
            raise
        if self._on_stored:
            self._on_stored(key, self._chunk)
        self._chunk = []
        self._count += 1
        self.failing = False

    async def _flush_each_second(self) -> None:
        while not self.idle:
            await asyncio.sleep(FLUSH_SECONDS)
            with contextlib.suppress(ParsefleetError):  # The next caller of flush gets the error.
                await self.flush()
