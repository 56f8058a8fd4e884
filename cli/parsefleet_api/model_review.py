"""Has a vision model answer a run's review items: in this process, or as a Job in a cluster."""

import asyncio
import contextlib
import shlex
from dataclasses import replace

from parsefleet import limits
from parsefleet.errors import CapReachedError, InputError, ParsefleetError
from parsefleet.kube.release import Release
from parsefleet.logs import log_event
from parsefleet.money.cost import dollars
from parsefleet.progress import Progress, Silent
from parsefleet.records.model_reviews import review_run_id
from parsefleet.rpc.client import Peer
from parsefleet.store import layout, open_store
from parsefleet.store.marker import prepare_store
from parsefleet.text.phrases import count
from parsefleet.v1.scorer_pb2 import ChooseModelItemsRequest, ChooseModelItemsResponse, ReportRequest
from parsefleet.v1.scorer_pb2_grpc import ScorerServiceStub
from parsefleet_api.cluster import follow, launch
from parsefleet_api.fleet import connect
from parsefleet_api.locations import Place, place_flags, scorer_of
from parsefleet_api.results import Review
from parsefleet_api.reviewing import Round, fetch_status, review_round
from parsefleet_api.runs import Work, same_kind
from parsefleet_api.scorer import fetch_report, fetch_run
from parsefleet_jobs.driver.lease import LeaseTakenError
from parsefleet_jobs.driver.run import drive
from parsefleet_jobs.planning.admission import admit
from parsefleet_jobs.planning.model_review import draft_review
from parsefleet_jobs.planning.plan import Plan, make_plan
from parsefleet_jobs.planning.spec import Spec, as_flags

DEFAULT_COUNT = 300


class ModelReview(Work):
    """Work after which a model has answered `size` of a run's items. `spec` has the cap, approval and concurrency.

    It has no `run_id` to resume by: the same command goes on with it.
    """

    def __init__(
        self, reviewed: str, reviewer: str, size: int | None, spec: Spec, place: Place, progress: Progress
    ) -> None:
        super().__init__(spec, str(place), progress, None)
        layout.run(reviewed)
        if not reviewer.strip():
            raise InputError("The reviewer's name is empty. Name a vision model.")
        if size is None or size > limits.MAX_MODEL_ANSWERS:
            raise InputError(
                f"A model may answer up to {limits.MAX_MODEL_ANSWERS} items, since the scores use no more. "
                "Give a lower count."
            )
        self._reviewed, self._reviewer, self._size, self._place = reviewed, reviewer.strip(), size, place

    @property
    def job_command(self) -> list[str]:
        """What a Job runs to do this work."""
        return ["review", self._reviewed, f"--reviewer={self._reviewer}", f"--count={self._size}", *as_flags(self.spec)]

    async def run(self) -> tuple[Review, ParsefleetError | None]:
        """Returns where the review then stands, and why the model has items left, if it has."""
        if isinstance(self._place, Release):
            return await self._run_as_job(self._place)
        store, progress = open_store(self._place), self._progress
        store_id = await asyncio.to_thread(prepare_store, store)
        async with connect(["judge", "scorer"], store, store_id) as fleet:
            spec = self.spec.model_copy(update={"judge": self._reviewer})
            draft = await draft_review(self._reviewed, self._size, spec, store, store_id, fleet)
            forecast = self._forecast(await asyncio.to_thread(make_plan, draft, store))
            progress.notice(forecast)
            log_event("review_forecast", forecast, run_id=draft.run.manifest.run_id)
            plan = await admit(draft, store, fleet, progress)
            try:
                incomplete = None if plan.finished else await drive(plan, store, fleet, progress)
            except LeaseTakenError as error:
                watch = shlex.join(["parsefleet", "watch", review_run_id(self._reviewed), *place_flags(self._place)])
                raise InputError(f"A model is already reviewing {self._reviewed}. To follow it: {watch}") from error
            except BaseException:
                with contextlib.suppress(ParsefleetError):  # Else they count only after the next such command.
                    await self._store_answers(fleet["scorer"])
                raise
            return await self._outcome(fleet["scorer"]), self._with_advice(incomplete)

    async def _run_as_job(self, release: Release) -> tuple[Review, ParsefleetError | None]:
        run_id = review_run_id(self._reviewed)
        async with scorer_of(release) as scorer:
            await fetch_status(scorer, self._reviewed, [])  # So that a wrong run is refused here and now.
            job = await launch(scorer, release, run_id, self.job_command)
            cancel = shlex.join(["parsefleet", "cancel", run_id, *release.flags])
            self._progress.notice(f"The Job {job} goes on if you leave. To stop it: {cancel}")
            stopped = await follow(scorer, run_id, release, self._progress)
            if stopped.run is None and stopped.incomplete:
                raise stopped.incomplete
            return await self._outcome(scorer), stopped.incomplete

    def _forecast(self, plan: Plan) -> str:
        """Says what is about to be bought, and where it goes."""
        reviewer, left = plan.draft.run.manifest.judge, plan.left
        if not (calls := sum(line.calls for line in left.lines)):
            return (
                f"Nothing is bought: no item of {self._reviewed} is left for a model within a count of {self._size}. "
                "The count includes earlier answers."
            )
        said = f"{count(calls, 'item')}, each with its picture, would go to {reviewer.name} at {reviewer.host}."
        if not reviewer.HasField("price"):
            return f"{said} Their cost is unknown."
        earlier = f" The cap also covers {dollars(left.spent_usd)} of earlier calls." if left.spent_usd else ""
        return (
            f"{said} That is expected to cost {dollars(left.expected_usd)}, and {dollars(left.worst_usd)} at worst."
            f"{earlier}"
        )

    async def _store_answers(self, scorer: Peer) -> ChooseModelItemsResponse:
        async with scorer.call() as channel:
            return await ScorerServiceStub(channel).ChooseModelItems(ChooseModelItemsRequest(run_id=self._reviewed))

    async def _outcome(self, scorer: Peer) -> Review:
        stored, own = await self._store_answers(scorer), await fetch_run(scorer, review_run_id(self._reviewed))
        if not isinstance(self._place, Release):  # Else its Job has.
            await fetch_report(scorer, ReportRequest(run_id=self._reviewed, format="json", save=True))
        by_model = {
            "run_id": own.run_id,
            "answered": stored.answered,
            "unsure": stored.unsure,
            "spent_usd": own.state.spent_usd,
            "max_cost_usd": own.state.max_cost_usd if own.state.HasField("max_cost_usd") else None,
        }
        review = await review_round(scorer, Round(self._reviewed), place_flags(self._place), Silent())
        return replace(review, by_model=by_model)

    def _with_advice(self, incomplete: ParsefleetError | None) -> ParsefleetError | None:
        if incomplete is None:
            return None
        how = "again with a higher cap" if type(incomplete) is CapReachedError else "again"
        return same_kind(incomplete, f"{incomplete}\nAll answers are kept. For the rest, ask {how}.")
