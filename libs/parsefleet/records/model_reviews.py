"""Finds the runs in which a model answers review items, and what they have bought and shown.

A run without labels has at most one such *review run*, whatever the model. It holds the lease, the cap and the spend,
so the reviewed run stays complete. Its verdicts have the ids of their items.
"""

import re
from collections.abc import Iterator

from parsefleet import identity
from parsefleet.records.kinds import succeeded
from parsefleet.records.runs import MODEL_REVIEW, RunRecords, read_manifest, read_purge, read_state
from parsefleet.store import Store, codec, layout
from parsefleet.v1.judge_pb2 import ShownItem
from parsefleet.v1.records_pb2 import VerdictRecord
from parsefleet.v1.run_pb2 import RUN_STATUS_COMPLETE, Manifest

_RUN_ID_PREFIX_CHARS = 40
_REVIEW_RUN_ID = re.compile(r".+-review-[0-9a-f]{8}")


def review_run_id(run_id: str) -> str:
    return f"{run_id[:_RUN_ID_PREFIX_CHARS].rstrip('.')}-review-{identity.digest(run_id)[:8]}"


def reviews_sharing_documents(store: Store, manifest: Manifest) -> Iterator[Manifest]:
    """Yields the review runs that have one of this run's documents, and so may have the same items."""
    files = _files(manifest)
    for run_id in filter(_REVIEW_RUN_ID.fullmatch, store.folders(layout.RUNS)):
        if layout.is_name(run_id) and store.size(layout.manifest(run_id)) and not read_purge(store, run_id).whole:
            other = read_manifest(store, run_id)
            if other.suite == MODEL_REVIEW and not files.isdisjoint(_files(other)):
                yield other


def review_spend(store: Store, run_id: str) -> dict[str, str | float | None] | None:
    """Returns what a model's review of this run has cost, as the JSON report has it. None if there was none."""
    own = review_run_id(run_id)
    if store.size(layout.manifest(own)) is None:
        return None
    state = read_state(store, own)
    # Any other state can be older than the last charges.
    usd = state.spent_usd if state.status == RUN_STATUS_COMPLETE else RunRecords(store, own).spend.total_usd
    cap = state.max_cost_usd if state.HasField("max_cost_usd") else None
    return {"run_id": own, "total_usd": usd, "max_cost_usd": cap}


def bought_answers(records: RunRecords) -> dict[str, VerdictRecord]:
    """Returns a review run's answers, by item."""
    return {id_: record for id_, record in records.verdicts.items() if succeeded(record) and not record.attempt.purged}


def shown_items(store: Store, run_id: str) -> Iterator[ShownItem]:
    """Yields each item that a review run may have sent, once for each host."""
    for key in store.keys(layout.log(run_id, layout.EXCHANGES)):
        if key.endswith(".json"):
            yield codec.decode(store.get(key), ShownItem, key)


def _files(manifest: Manifest) -> set[str]:
    return {document.whole_sha256 or document.sha256 for document in manifest.dataset.documents}
