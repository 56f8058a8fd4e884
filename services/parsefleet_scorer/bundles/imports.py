"""Copies the runs of a full bundle into a store."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from parsefleet.audit_log import recording
from parsefleet.errors import InputError
from parsefleet.records.runs import read_manifest, read_purge
from parsefleet.store import Store, codec, layout
from parsefleet.store.marker import prepare_store
from parsefleet.v1.bundle_pb2 import Bundle
from parsefleet.v1.run_pb2 import Manifest
from parsefleet_scorer.bundles.contents import stored_keys, without_owner
from parsefleet_scorer.bundles.folder import MALFORMED, failure, read_checked_run, why_malformed


def import_runs(bundle: Bundle, source: Store, store: Store, new_id: str | None) -> dict[str, bool]:
    """Imports a bundle's runs, and returns whether each id is new in the store.

    Nothing is written unless all of them can be.
    """
    if bundle.private:
        raise InputError(f"{source.location} is private, and has no records to import. Ask for a full bundle.")
    if new_id and len(bundle.runs) > 1:
        raise InputError(f"{source.location} has {len(bundle.runs)} runs, and --run-id can rename only one. Drop it.")
    runs = [_plan_copy(source, entry.run_id, new_id or entry.run_id) for entry in bundle.runs]
    prepare_store(store)
    is_new = {manifest.run_id: _is_new(store, manifest) for manifest, _ in runs}
    for manifest, keys in runs:
        if is_new[manifest.run_id]:
            with recording(store, "imported", [manifest.run_id], teams=[], object="bundle"):
                with ThreadPoolExecutor(8) as pool:
                    list(pool.map(lambda pair: store.put(pair[1], source.get(pair[0])), keys.items()))
                # Last, so that a run which exists has all that it needs.
                if store.put_if(layout.manifest(manifest.run_id), codec.encode(manifest), None) is None:
                    _is_new(store, manifest)  # Another import came first. This raises unless it was of the same run.
    return is_new


def _plan_copy(source: Store, run_id: str, new_id: str) -> tuple[Manifest, dict[str, str]]:
    """Checks a run, and returns its new manifest and the new key of each of its files."""
    try:
        run, records, problems = read_checked_run(source, run_id)
    except MALFORMED as error:
        raise failure(Path(source.location), [f"Run {run_id}: {why_malformed(error)}"]) from error
    if problems:
        raise failure(Path(source.location), [f"Run {run_id}: {problem}" for problem in problems])
    manifest = without_owner(run.manifest)
    manifest.run_id, manifest.imported, manifest.baseline = new_id, True, ""
    keys = stored_keys(source, run.manifest, records)
    # They stay with the run, and out of the store's own answers, since they are the publisher's word.
    keys += [key for key in [layout.bundled_answers(run_id)] if source.size(key) is not None]
    return manifest, {key: key.replace(layout.run(run_id), layout.run(new_id), 1) for key in keys}


def _is_new(store: Store, manifest: Manifest) -> bool:
    """Whether the store lacks this run. Raises InputError if it has another run with that id."""
    run_id = manifest.run_id
    if store.size(layout.manifest(run_id)) is None:
        return True
    there = without_owner(read_manifest(store, run_id))
    there.imported, there.baseline = True, ""
    if there != manifest or read_purge(store, run_id).document_ids:
        raise InputError(f"{store.location} has another run named {run_id}. Give --run-id, or another --store.")
    return False
