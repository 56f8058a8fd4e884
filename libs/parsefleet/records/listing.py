"""Keeps the list of a finished run's chunks, since listing tens of thousands takes longer than all else in a report.

A log only grows at each writer's end, and a purge removes the copy. So the list holds while the run's state, its
writers, and each writer's first and last chunk are as they were. It would miss a chunk that was lost from between
those. A report then still shows the whole run's figures; a gate, a bundle and a resume list every chunk.
"""

import json
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import groupby

from parsefleet.records import cache
from parsefleet.records.journal import read_journals
from parsefleet.records.runs import Snapshot, read_state, take_snapshot
from parsefleet.store import Store, codec, layout
from parsefleet.store.marker import store_id_of
from parsefleet.v1.run_pb2 import RUN_STATUS_COMPLETE

MANY_TO_LIST = 2_000
_NAME = "listing"


def recall_snapshot(store: Store, run_id: str) -> Snapshot:
    """Does what `take_snapshot` does, for a report that someone is waiting for."""
    if kept := cache.read(store, run_id, _NAME):
        state, journals = read_state(store, run_id), read_journals(store, run_id)
        kept_state, chunks = json.loads(kept)
        if kept_state == codec.to_dict(state):
            with ThreadPoolExecutor() as pool:
                if all(pool.map(partial(_has_same_ends, store, run_id), chunks, chunks.values())):
                    return Snapshot(state, journals, chunks)
    snapshot = take_snapshot(store, run_id)
    if snapshot.state.status == RUN_STATUS_COMPLETE and len(snapshot.keys) >= MANY_TO_LIST and store_id_of(store):
        cache.write(store, run_id, _NAME, json.dumps([codec.to_dict(snapshot.state), snapshot.chunks]).encode())
    return snapshot


def _has_same_ends(store: Store, run_id: str, log_name: str, versions: dict[str, str]) -> bool:
    log = layout.log(run_id, log_name)
    writers = {name: list(keys) for name, keys in groupby(versions, lambda key: key[len(log) :].partition("/")[0])}
    return set(store.folders(log)) == set(writers) and all(
        store.size(keys[0]) and store.keys(f"{log}{name}/", after=keys[-2] if keys[1:] else "") == keys[-1:]
        for name, keys in writers.items()
    )
