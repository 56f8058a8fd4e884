"""Drafts the run in which a model answers another run's review items."""

import asyncio

import parsefleet
from parsefleet.errors import InputError
from parsefleet.network.hosts import destinations_of, forbidden
from parsefleet.records.kinds import now
from parsefleet.records.model_reviews import bought_answers, review_run_id, reviews_sharing_documents
from parsefleet.records.runs import MODEL_REVIEW, Run, RunRecords, read_document, read_run, read_state
from parsefleet.rpc.callers import own_name
from parsefleet.rpc.client import Fleet
from parsefleet.store import Store
from parsefleet.units import ReviewUnit
from parsefleet.v1.run_pb2 import RUN_STATUS_RUNNING, Manifest
from parsefleet.v1.scorer_pb2 import ChooseModelItemsRequest
from parsefleet.v1.scorer_pb2_grpc import ScorerServiceStub
from parsefleet_jobs.planning.draft import Draft
from parsefleet_jobs.planning.offer import ask_fleet
from parsefleet_jobs.planning.resume import stored_run
from parsefleet_jobs.planning.spec import Spec


async def draft_review(run_id: str, count: int, spec: Spec, store: Store, store_id: str, fleet: Fleet) -> Draft:
    """Drafts the calls after which a model has answered `count` of a run's items. `spec.judge` names that model."""
    reviewed = (await asyncio.to_thread(read_run, store, run_id)).manifest
    dataset = reviewed.dataset
    offer = await ask_fleet(fleet, store, store_id, spec.model_copy(update={"suite": MODEL_REVIEW}))
    reviewer = offer.judge
    if problem := forbidden(f"The reviewer {reviewer.name}", reviewer.host, destinations_of(dataset)):
        raise InputError(f"{problem} Use a model at a host that it allows, or have people review.")
    async with fleet["scorer"].call() as channel:
        chosen = await ScorerServiceStub(channel).ChooseModelItems(ChooseModelItemsRequest(run_id=run_id, count=count))
    manifest = Manifest(
        run_id=review_run_id(run_id),
        create_time=now(),
        parsefleet_version=parsefleet.__version__,
        suite=MODEL_REVIEW,
        dataset=dataset,  # So that a purge of its documents finds this run too.
        judge=reviewer,
        approval_id=spec.approval_id or "",
        team=reviewed.team or spec.team or "",
        submitter=own_name(),
        review_of=run_id,
    )
    manifest.dataset.ClearField("case_ids")
    stored = await asyncio.to_thread(stored_run, store, manifest.run_id)
    if stored and stored.manifest.review_of != run_id:
        raise InputError(f"Another run has the id {manifest.run_id}, which a model's review of {run_id} needs.")
    units = [ReviewUnit(item) for item in chosen.items]
    return Draft(Run(manifest, []), units, spec, offer, stored, lambda file: read_document(store, file.sha256))


def require_no_rival(store: Store, draft: Draft) -> None:
    """Refuses to buy what the review of another run on the same documents is buying, or has just bought.

    Call it again with the lease held. Of two reviews that start at once, at least one then sees the other.
    """
    manifest = draft.run.manifest
    wanted = {unit.id for unit in draft.units if isinstance(unit, ReviewUnit)}
    for other in reviews_sharing_documents(store, manifest):
        if other.run_id != manifest.run_id and (
            read_state(store, other.run_id).status == RUN_STATUS_RUNNING
            or not wanted.isdisjoint(bought_answers(RunRecords(store, other.run_id)))
        ):
            raise InputError(
                f"A model is reviewing {other.review_of}, which has the same documents. Wait for its answers, so that "
                f"none is bought twice: parsefleet watch {other.run_id}"
            )
