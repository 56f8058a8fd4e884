"""Submits a run to a cluster as a Job. Follows or cancels a run, whether a Job or a command drives it."""

import asyncio
import contextlib
import math
import shlex
import time
from collections.abc import Sequence
from dataclasses import dataclass

from parsefleet import identity
from parsefleet.datasets import open_dataset
from parsefleet.errors import CapReachedError, InputError, NotFoundError, ParsefleetError, UnavailableError
from parsefleet.kube.api import ForbiddenError, Json
from parsefleet.kube.job import Job, find_job, job_manifest, require_no_job, start_job
from parsefleet.kube.release import Release
from parsefleet.money.turns import describe_wait, rooms_for
from parsefleet.progress import Progress
from parsefleet.records.baseline_file import is_baseline_file
from parsefleet.records.runs import UNLABELLED, WITHOUT_BOARD, status_name
from parsefleet.rpc.callers import Caller, Role
from parsefleet.rpc.client import Peer
from parsefleet.rpc.permissions import denied, require_team
from parsefleet.store import layout
from parsefleet.v1.ledger_pb2 import LedgerEntry
from parsefleet.v1.run_pb2 import RUN_STATUS_CAPPED, RUN_STATUS_COMPLETE, RUN_STATUS_PURGED, RUN_STATUS_RUNNING
from parsefleet.v1.scorer_pb2 import GateRequest, LaunchRunRequest, ReportRequest, RunSummary
from parsefleet.v1.scorer_pb2_grpc import ScorerServiceStub
from parsefleet_api import upload
from parsefleet_api.gating import gate_of
from parsefleet_api.locations import Place, Where, ask_scorer, place_of_runs, release_of, resume_command
from parsefleet_api.runs import Ending, fetch_ending
from parsefleet_api.scorer import (
    cancel_run,
    fetch_baselines,
    fetch_caller,
    fetch_datasets,
    fetch_run,
    fetch_spend,
    find_run,
)
from parsefleet_jobs.kube import diagnosis
from parsefleet_jobs.planning.offer import describe_scorer, limits_of
from parsefleet_jobs.planning.resume import new_run_id
from parsefleet_jobs.planning.rivals import require_rivals
from parsefleet_jobs.planning.select_arms import ALL_ARMS
from parsefleet_jobs.planning.spec import Spec, as_flags, missing_baseline
from parsefleet_suites import find_suite
from parsefleet_suites.dataset import require_sampling

_NAMING_FIELDS = {"suite", "dataset", "split", "arms", "repeats", "asks", "reader", "judge", "smoke", "run_id", "reuse"}
_POLL_SECONDS = 1
_DIAGNOSIS_SECONDS = 5
_STARTING_SECONDS = 10  # A new run exists for a moment before its driver takes it up.
_ADMISSION_SECONDS = 120
_OUTAGE_SECONDS = 300
_CANCEL_POLL_SECONDS = 0.5
_CANCEL_SECONDS = 90


@dataclass(frozen=True)
class Stopped:
    run: RunSummary | None
    """None if its Job failed before it began."""
    incomplete: ParsefleetError | None
    """Why the run is not complete."""


@dataclass(frozen=True)
class Cancelled:
    run: RunSummary | None
    """None if it had not begun."""
    place: Place
    had_job: bool
    """Whether a Job was deleted. One can be active before its run begins or resumes, and after it has stopped."""


def prepare_submission(spec: Spec, where: Where) -> Release:
    """Checks the spec, gives it a run id if it has none, and returns the release to submit it to."""
    _check(spec)
    spec.run_id = spec.run_id or new_run_id(UNLABELLED if spec.pages else spec.suite)
    release = release_of(where)
    with contextlib.suppress(ForbiddenError):  # The scorer will say which role it takes.
        require_no_job(release, spec.run_id)
    return release


async def submit(scorer: Peer, spec: Spec, release: Release, progress: Progress) -> str:
    """Starts the run's Job, and returns its name. A local dataset is uploaded first, and the spec then names that."""
    await _require_known_team(spec, scorer)
    if release.accounts:
        await _require_runner(spec, scorer)
    await _require_baseline(spec, scorer)
    if spec.reuse and spec.pages and spec.dataset is None:
        await _go_back_to_the_folder(spec, await fetch_run(scorer, spec.reuse), scorer)
    if local := _local_dataset(spec):
        spec.dataset = await _upload(local, spec, scorer, progress)
    elif spec.dataset is None:
        await fetch_run(scorer, spec.reuse or spec.run_id or "")  # So that a wrong id is refused here and now.
    progress.notice(f"Starting {spec.run_id} in {release}.")  # First: the Job may be made even if no reply comes.
    return await launch(scorer, release, spec.run_id or "", ["run", *as_flags(spec)])


async def launch(scorer: Peer, release: Release, run_id: str, command: Sequence[str]) -> str:
    """Has the scorer start a Job that runs `parsefleet COMMAND`, and returns its name."""
    if not release.accounts:  # A release that is yet to be upgraded from 0.1.0.
        return (await asyncio.to_thread(start_job, release, run_id, job_manifest(release, run_id, command, {}))).name
    async with scorer.call() as channel:
        return (await ScorerServiceStub(channel).LaunchRun(LaunchRunRequest(command=command))).job_name


async def await_admission(scorer: Peer, spec: Spec, release: Release, progress: Progress) -> None:
    """Raises a submitted run's refusal, if a budget or the ceiling may refuse it. Only its Job knows its cost."""
    if not spec.max_cost_usd or spec.max_cost_usd <= await _surely_left_usd(scorer, spec.team):
        return
    progress.notice("Waiting for the Job to work out whether the run fits this month's money.")
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(_ADMISSION_SECONDS):
            stopped = await follow(scorer, spec.run_id or "", release, progress, until_held=True)
            if isinstance(stopped.incomplete, InputError):
                raise stopped.incomplete
            if stopped.run and status_name(stopped.run.state) == "waiting":
                progress.notice(f"{describe_wait(stopped.run.state.wait)} It goes on by itself when its turn comes.")


async def _surely_left_usd(scorer: Peer, team: str | None) -> float:
    """What the ceiling and the team's budget leave. If there are budgets and the team is not known here, nothing."""
    limits = limits_of(await describe_scorer(scorer))
    if limits.ceiling_usd is None and not limits.has_budgets:
        return math.inf
    if limits.has_budgets and not team:
        return 0
    teams = (await fetch_spend(scorer, "", quick=True)).teams
    entries = [LedgerEntry(team=one.team, spent_usd=one.spent_usd) for one in teams]
    return min(room.left_usd for room in rooms_for(entries, limits, "", team or ""))


async def await_ending(scorer: Peer, spec: Spec, release: Release, wanted: ReportRequest, progress: Progress) -> Ending:
    """Follows a submitted run until it stops, and fetches its board and its gate."""
    stopped = await follow(scorer, spec.run_id or "", release, progress)
    if stopped.run is None:
        return Ending("", stopped.incomplete)
    gate = gate_of(spec)
    if stopped.run.gated:
        gate = gate or GateRequest()  # A resume has the gate that its run began with.
    wanted.place_flags[:] = release.flags
    return await fetch_ending(scorer, stopped.run.run_id, wanted, gate, stopped.incomplete, progress)


def render_job(spec: Spec, where: Where, progress: Progress) -> Json:
    """Returns the Job's manifest, for the user to apply. The same spec always gives the same one."""
    _check(spec)
    release = release_of(where)
    if local := _local_dataset(spec):
        whole = upload.whole_dataset(find_suite(spec.suite), open_dataset(local), None, None, progress)
        spec.dataset = whole.location
        push = shlex.join(["parsefleet", "dataset", "push", local, "--suite", spec.suite, *release.flags])
        progress.notice(f"The Job needs {spec.dataset}. Store it first: {push}")
    if spec.run_id is None:  # A new id at each rendering would buy the run again.
        # So would one that followed a new option or default. Only `--scoring strict` gives another id.
        work = spec.model_dump(include=_NAMING_FIELDS | {name for name in ("pages", "team") if getattr(spec, name)})
        work["scoring"] = spec.scoring if "scoring" in spec.model_fields_set else "compatible"
        spec.run_id = f"{spec.suite}-{identity.digest(work)[:10]}"
        progress.notice(f"The run is named {spec.run_id}, after its spec. To run it afresh, give a new --run-id.")
    manifest = job_manifest(release, spec.run_id, ["run", *as_flags(spec)], {})
    manifest["spec"].pop("ttlSecondsAfterFinished", None)  # GitOps would make the Job again each time it expired.
    return manifest


async def _require_known_team(spec: Spec, scorer: Peer) -> None:
    """Refuses a misspelt team before the upload. A run that exists keeps its team, listed or not."""
    problem = spec.team and limits_of(await describe_scorer(scorer)).unknown_team(spec.team)
    if problem and not await find_run(scorer, spec.run_id or ""):
        raise InputError(problem)


async def _require_runner(spec: Spec, scorer: Peer) -> None:
    """Refuses before the upload a caller whom the scorer would refuse after it."""
    found = await fetch_caller(scorer)
    caller = Caller(found.name, Role(found.role), tuple(found.teams))
    if caller.role not in (Role.RUNNER, Role.ADMIN):
        raise denied(caller, "Submitting a run", Role.RUNNER)
    if spec.team:
        require_team(caller, spec.team, "submit")


async def _require_baseline(spec: Spec, scorer: Peer) -> None:
    """Refuses here and now what the Job would refuse: a new run whose baseline does not exist."""
    if not spec.baseline or spec.create_baseline or await find_run(scorer, spec.run_id or ""):
        return
    names = [baseline.name for baseline in await fetch_baselines(scorer)]
    if spec.baseline not in names and not await find_run(scorer, spec.baseline):
        raise InputError(missing_baseline(spec.baseline))


async def _go_back_to_the_folder(spec: Spec, reused: RunSummary, scorer: Peer) -> None:
    """Takes the folder and the arms from a run for which only its own sample was uploaded."""
    for pushed in (await fetch_datasets(scorer)).datasets:
        if pushed.location == reused.dataset and pushed.run_id:
            spec.suite, spec.dataset, spec.arms = reused.suite, pushed.origin, spec.arms or list(reused.arms)


async def _upload(location: str, spec: Spec, scorer: Peer, progress: Progress) -> str:
    suite, files = find_suite(spec.suite), open_dataset(location)
    ready = await asyncio.to_thread(upload.for_one_run, suite, files, spec, progress)
    await upload.push(scorer, ready, progress)
    return ready.location


def _check(spec: Spec) -> None:
    """Refuses what can be refused without a cluster."""
    suite = find_suite(spec.suite)
    if spec.dataset:  # Else the suite may be an earlier run's.
        require_sampling(suite, spec.pages)
    if suite.score_together and spec.arms and ALL_ARMS not in spec.arms:
        require_rivals(spec.arms)
    if not (spec.dataset or spec.run_id or spec.reuse):
        raise InputError("A new run needs a dataset. Give --dataset, or a spec file that names one.")
    if spec.run_id:
        layout.run(spec.run_id)
    if spec.baseline and is_baseline_file(spec.baseline):
        raise InputError(
            f"A Job cannot read the baseline file {spec.baseline}. Submit it with --watch and without --baseline, and "
            f"then run: parsefleet gate RUN --baseline {spec.baseline}"
        )


def _local_dataset(spec: Spec) -> str | None:
    """The spec's dataset, if it is on this machine. The Job fetches any other itself."""
    return spec.dataset if spec.dataset and "://" not in spec.dataset else None


async def follow(scorer: Peer, run_id: str, place: Place, progress: Progress, *, until_held: bool = False) -> Stopped:
    """Shows the progress of a run, and why its Job is stuck if it is, until both have stopped.

    With `until_held`, it also returns as soon as a driver has reported on the run's stages. The state with which it
    takes the run has none, and does not yet say whether the run must wait.
    """
    job: Job | None = None
    shown = ""
    diagnose_at = 0.0
    answered_at: float | None = None
    while True:
        problem = shown
        try:
            job = await asyncio.to_thread(_visible_job, place, run_id)  # First, so that the run is never the older.
            if job and job.is_active:
                answered_at = time.monotonic()
                if time.monotonic() >= diagnose_at:
                    problem = await asyncio.to_thread(diagnosis.why_stuck, job)
                    diagnose_at = time.monotonic() + _DIAGNOSIS_SECONDS
            run = await (find_run if job else fetch_run)(scorer, run_id)
            answered_at = time.monotonic()
            if not (job and job.is_active) and not (run and _is_running(run, job)):
                return Stopped(run, await asyncio.to_thread(_why_incomplete, run_id, run, job, place))
            if until_held and run and run.state.status == RUN_STATUS_RUNNING and run.state.stages:
                return Stopped(run, None)
            for stage in run.state.stages if run else []:
                progress.update(stage.stage, stage.done, stage.total, stage.failed, stage.waiting_for)
            if run and status_name(run.state) == "waiting":
                problem = describe_wait(run.state.wait)
        except UnavailableError as error:  # An upgrade or a lost network does not end the run.
            if answered_at is None or time.monotonic() - answered_at > _OUTAGE_SECONDS:
                raise
            problem = problem or str(error)
        if problem and problem != shown:
            progress.notice(problem)
        shown = problem
        await asyncio.sleep(_POLL_SECONDS)


def _is_running(run: RunSummary, job: Job | None) -> bool:
    starting = not job and not run.state.driver_id and time.time() - run.create_time.seconds < _STARTING_SECONDS
    return starting or run.state.status == RUN_STATUS_RUNNING


def _why_incomplete(run_id: str, run: RunSummary | None, job: Job | None, place: Place) -> ParsefleetError | None:
    if run is None:
        return diagnosis.failure_of(job) if job and job.failure else NotFoundError(f"The store has no run {run_id}.")
    state = run.state
    if state.status == RUN_STATUS_PURGED:
        return NotFoundError(f"{run_id} has been purged. {state.message}")
    # Another driver may have resumed the run since its Job failed.
    if job and job.failure and (state.launch_id == job.uid or not job.failed_before(state.update_time.seconds)):
        return diagnosis.failure_of(job)
    if state.status == RUN_STATUS_CAPPED:
        return CapReachedError(state.message or f"{run_id} stopped at its cap.")
    if state.status != RUN_STATUS_COMPLETE:
        advice = "Its command resumes it." if run.suite in WITHOUT_BOARD else f"To resume: {resume_command(run, place)}"
        return UnavailableError(f"{state.message or f'{run_id} is {status_name(state)}.'} {advice}")
    return None


def cancel(run_id: str, where: Where, progress: Progress) -> Cancelled:
    """Stops a run and waits for that."""
    layout.run(run_id)
    place = place_of_runs(where, progress, run_id)
    job = _active_job(place, run_id)
    if isinstance(place, str) and where == Where() and (job := _job_in_usual_namespace(run_id)):
        with contextlib.suppress(NotFoundError):  # A run here may have the same id, and is meant as much.
            ask_scorer(place, _cancel_until_stopped, run_id, None)
        place = job.release
    is_deleted = False
    if job:
        with contextlib.suppress(ForbiddenError):  # An admin needs no scorer for this. It does it for a runner.
            job.delete()
            is_deleted = True
            progress.notice(f"Deleted the Job {job.name}.")
    try:
        run = ask_scorer(place, _cancel_until_stopped, run_id, job, is_deleted)
    except ParsefleetError as error:
        if not is_deleted:
            raise
        raise UnavailableError(f"The run is told to stop, but its stop could not be confirmed. {error}") from error
    if job and not is_deleted:
        progress.notice(f"Deleted the Job {job.name}.")
    return Cancelled(run, place, had_job=job is not None)


def _visible_job(place: Place, run_id: str) -> Job | None:
    """A run's Job, if it has one and the user may see it. A viewer may not, since it names the dataset."""
    try:
        return find_job(place, run_id) if isinstance(place, Release) else None
    except ForbiddenError:
        return None


def _active_job(place: Place, run_id: str) -> Job | None:
    job = _visible_job(place, run_id)
    return job if job and job.is_active else None


def _job_in_usual_namespace(run_id: str) -> Job | None:
    try:
        return _active_job(release_of(Where()), run_id)
    except ParsefleetError:
        return None


async def _cancel_until_stopped(
    scorer: Peer, run_id: str, job: Job | None, is_deleted: bool = False
) -> RunSummary | None:
    deadline = time.monotonic() + _CANCEL_SECONDS
    while time.monotonic() < deadline:
        pods_ended = job is None or all(map(diagnosis.is_over, await asyncio.to_thread(job.pods)))
        try:
            run = await cancel_run(scorer, run_id, is_deleted)
        except NotFoundError:
            if job is None:
                raise
            run = None
        is_deleted = False  # The scorer is told once.
        if pods_ended and not (run and run.state.status == RUN_STATUS_RUNNING):
            return run
        await asyncio.sleep(_CANCEL_POLL_SECONDS)
    raise UnavailableError(f"The driver of {run_id} has not ended in {_CANCEL_SECONDS} s. Check its machine.")
