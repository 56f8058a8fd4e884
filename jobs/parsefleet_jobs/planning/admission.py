"""Step 5: refuses a run that may not start, or stores it with its documents."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

from parsefleet import identity, settings
from parsefleet.errors import InputError, many_problems
from parsefleet.progress import Progress
from parsefleet.records import baseline_file
from parsefleet.records.runs import (
    Run,
    RunRecords,
    read_manifest,
)
from parsefleet.rpc.client import Fleet
from parsefleet.store import Store, codec, layout
from parsefleet.v1.run_pb2 import Dataset, Document
from parsefleet_jobs.planning.draft import Draft
from parsefleet_jobs.planning.model_review import require_no_rival
from parsefleet_jobs.planning.plan import Plan, plan_to_start, require_room
from parsefleet_jobs.planning.resume import require_same
from parsefleet_jobs.planning.run_events import log_run_refused, name_run_in_log, recording_submission
from parsefleet_jobs.planning.supplied import store_supplied
from parsefleet_suites import find_suite
from parsefleet_suites.dataset import Fetch
from parsefleet_suites.saved_cases import shared_cases


async def admit(draft: Draft, store: Store, fleet: Fleet, progress: Progress) -> Plan:
    """Stores the run, if it may start."""
    plan = await asyncio.to_thread(plan_to_start, draft, store)
    name_run_in_log(plan)
    try:
        if plan.problems:
            raise many_problems("The run", plan.problems)
        await asyncio.to_thread(require_room, plan, store)
    except InputError as error:
        log_run_refused(plan, error)
        raise
    if draft.run.manifest.review_of and not plan.finished:
        await asyncio.to_thread(require_no_rival, store, draft)
    if plan.warning:
        progress.notice(plan.warning)
    await asyncio.to_thread(_store_documents, store, draft.run.manifest.dataset, draft.fetch, progress)
    if not plan.finished:
        await asyncio.to_thread(_require_baselines_labels, store, draft)
    if not draft.stored:
        await asyncio.to_thread(_submit, store, plan)
    if draft.supplied:
        await store_supplied(store, draft.run.manifest.run_id, draft.supplied, draft.units)
    return plan


def _store_documents(store: Store, dataset: Dataset, fetch: Fetch, progress: Progress) -> None:
    def copy(document: Document) -> None:
        key = layout.document(document.sha256)
        if store.size(key) != document.size_bytes:
            data = fetch(document)
            if identity.sha256(data) != document.sha256:
                raise InputError(f"{document.path} of {dataset.location} changed while it was read. Run this again.")
            store.put(key, data)

    with ThreadPoolExecutor(4) as pool:
        for done, _ in enumerate(pool.map(copy, dataset.documents), 1):
            progress.update("store", done, len(dataset.documents))


def _require_baselines_labels(store: Store, draft: Draft) -> None:
    """Refuses a baseline file of other labels before anything is spent. A suite reads its labels from the store."""
    path, manifest = draft.spec.baseline, draft.run.manifest
    if path and baseline_file.is_baseline_file(path) and settings.user_path(path).exists():
        saved = baseline_file.decode(baseline_file.read_bytes(path), path)
        scores = find_suite(manifest.suite).score(draft.run, RunRecords(store, manifest.run_id), manifest.scoring)
        shared_cases(saved, path, manifest, scores)


def _submit(store: Store, plan: Plan) -> None:
    with recording_submission(store, plan):
        _store_run(store, plan.draft.run)


def _store_run(store: Store, run: Run) -> None:
    """Stores the cases and then the manifest, so that a run which exists has all that it needs."""
    manifest = run.manifest
    store.put(layout.cases(manifest.run_id, manifest.dataset.digest), codec.encode_cases(run.cases))
    if store.put_if(layout.manifest(manifest.run_id), codec.encode(manifest), None) is None:
        require_same(read_manifest(store, manifest.run_id), manifest)
