"""Stores and reads reviewers' answers. They belong to a document, so every run on it shares them.

Each writing is a new object under the document's hash, which never changes. So writers cannot collide, and a listing
of the keys identifies the answers.
"""

import contextlib
import uuid
from collections import defaultdict
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor

from parsefleet.errors import DamagedError, NotFoundError
from parsefleet.records.cache import fetch_chunks
from parsefleet.records.kinds import now
from parsefleet.store import Store, codec, layout
from parsefleet.v1.review_pb2 import RecentAnswers, ReviewAnswer

_THREADS = 16
_MOST_RECENT = 64


def store_answers(store: Store, answers: Iterable[ReviewAnswer]) -> dict[str, list[ReviewAnswer]]:
    """Stores answers, in one object for each document, and returns them by key. One without a time gets the present."""
    time, by_document = now(), defaultdict(list)
    for answer in answers:
        if not answer.HasField("create_time"):
            answer.create_time.CopyFrom(time)
        answer.item.document = answer.item.question = ""  # A file can be renamed, and a question reworded.
        by_document[answer.document_sha256].append(answer)
    name = f"{time.ToDatetime():%Y%m%dT%H%M%S}-{uuid.uuid4().hex[:16]}.jsonl.gz"
    chunks = {layout.reviews(sha256) + name: chunk for sha256, chunk in by_document.items()}
    try:
        with ThreadPoolExecutor(_THREADS) as pool:
            list(pool.map(store.put, chunks, map(codec.encode_chunk, chunks.values())))
    finally:  # Even a failure may have stored some. A follower that misses a key lists anew.
        if chunks:
            _announce(store, list(chunks))
    return chunks


def answer_keys(store: Store, document_sha256s: Iterable[str]) -> list[str]:
    """Lists the objects of answers on these documents, in order. Those of other documents cost nothing."""
    with ThreadPoolExecutor(_THREADS) as pool:
        listings = pool.map(store.keys, map(layout.reviews, sorted(set(document_sha256s))))
        return [key for keys in listings for key in keys]


def read_answers(store: Store, run_id: str, keys: Sequence[str], repack: bool) -> dict[str, list[ReviewAnswer]]:
    """Returns the answers by key. With `repack`, many small objects are copied into one, in the run's cache."""
    chunks = list(fetch_chunks(store, run_id, "reviews", dict.fromkeys(keys, ""), repack))
    return {key: codec.decode_chunk(data, ReviewAnswer, key) for key, data in zip(keys, chunks, strict=True)}


def read_bundled_answers(store: Store, run_id: str) -> list[ReviewAnswer]:
    """Returns the answers that came with a run from a bundle. They count in no other run."""
    key = layout.bundled_answers(run_id)
    try:
        return codec.decode_chunk(store.get(key), ReviewAnswer, key)
    except NotFoundError:
        return []


def read_recent(store: Store) -> RecentAnswers:
    """Returns the newest keys of the whole store. They only save listings: a writer can die before it adds its own."""
    return _read_recent(store)[0]


def delete_answers(store: Store, keys: Sequence[str]) -> None:
    """Deletes objects of answers, as only a purge may."""
    if keys:
        with ThreadPoolExecutor(_THREADS) as pool:
            list(pool.map(store.delete, keys))
        _announce(store, [uuid.uuid4().hex], forget=True)


def _announce(store: Store, keys: list[str], forget: bool = False) -> None:
    """Adds to the recent keys. `forget` drops the others, and leaves a gap that makes every follower list anew."""
    while True:
        recent, version = _read_recent(store)
        kept = keys if forget else [*recent.keys, *keys][-_MOST_RECENT:]
        longer = RecentAnswers(count=recent.count + len(keys) + forget, keys=kept)
        if store.put_if(layout.RECENT_ANSWERS, codec.encode(longer), version):
            return


def _read_recent(store: Store) -> tuple[RecentAnswers, str | None]:
    version = None
    with contextlib.suppress(NotFoundError, DamagedError):
        data, version = store.get_versioned(layout.RECENT_ANSWERS)
        return codec.decode(data, RecentAnswers, layout.RECENT_ANSWERS), version
    return RecentAnswers(), version
