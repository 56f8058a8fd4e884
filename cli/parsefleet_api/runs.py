"""Carries out a run in this process: plans it, drives it, and fetches its board and its gate."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from parsefleet import settings
from parsefleet.errors import (
    CapReachedError,
    DocumentError,
    InputError,
    MonthSpentError,
    ParsefleetError,
    UnavailableError,
)
from parsefleet.formats import userfiles
from parsefleet.money.cost import dollars
from parsefleet.processes.cleanup import temporary_folder
from parsefleet.progress import Progress
from parsefleet.records.baseline_file import is_baseline_file
from parsefleet.records.kinds import succeeded
from parsefleet.records.runs import RunRecords
from parsefleet.rpc.client import SERVICES, Peer
from parsefleet.store import Store, codec, layout, open_store
from parsefleet.store.folder import FolderStore
from parsefleet.store.marker import prepare_store
from parsefleet.v1.scorer_pb2 import GateRequest, ReportRequest
from parsefleet_api.fleet import connect
from parsefleet_api.gating import Rerun, drive_reruns, fetch_gate, gate_of
from parsefleet_api.locations import place_flags
from parsefleet_api.results import ParseResult
from parsefleet_api.scorer import fetch_report, save_baseline
from parsefleet_jobs.driver.lease import LeaseTakenError
from parsefleet_jobs.driver.run import drive
from parsefleet_jobs.planning.admission import admit
from parsefleet_jobs.planning.draft import draft_parse, draft_run
from parsefleet_jobs.planning.resume import resolve
from parsefleet_jobs.planning.spec import Spec

if TYPE_CHECKING:
    from parsefleet_api.function_arms import FunctionArms

_KINDS = (InputError, MonthSpentError, CapReachedError, UnavailableError)


@dataclass(frozen=True)
class Ending:
    """What there is to show once a run has stopped."""

    report: str
    """Its board. Empty if it is incomplete and no board could be made."""
    incomplete: ParsefleetError | None
    """Why the run is not complete."""
    gate_report: str | None = None
    """In the first report's format. None if it has no gate, and empty if it could not be gated."""
    gate_error: ParsefleetError | None = None
    """Why its gate was not passed."""
    gate_reports: Mapping[str, str] = field(default_factory=dict)
    """The gate's report in each format that was asked for. Empty if it gave no verdict."""


class Work:
    """Work that stores a run. It may be cancelled, and whoever stopped it can then say how to resume it."""

    def __init__(self, spec: Spec, location: str, progress: Progress, functions: "FunctionArms | None") -> None:
        self.spec = spec
        self.location = location
        self.run_id = ""
        """Set as soon as there is a stored run to resume."""
        self._progress = progress
        self._functions = functions

    def is_resumable_after(self, error: ParsefleetError) -> bool:
        return bool(self.run_id) and not isinstance(error, LeaseTakenError)


class SuiteRun(Work):
    """A run of a suite. `outputs` are the folders of arms whose work was done elsewhere, by name."""

    def __init__(
        self,
        spec: Spec,
        location: str,
        progress: Progress,
        outputs: Mapping[str, str],
        functions: "FunctionArms | None" = None,
    ) -> None:
        super().__init__(spec, location, progress, functions)
        self._outputs = outputs
        self.already_complete = ""
        """A sentence that says so, if there was nothing to do."""
        self.suite = ""
        """The run's own, which the spec of a resume does not name."""
        self.explorer_file = ""
        """The path of its stored explorer, if that is a file on this machine."""

    async def run(self, wanted: ReportRequest, gate_formats: Sequence[str] = ()) -> Ending:
        """Starts or resumes the run, and fetches this report of it, and its gate's report in these formats too."""
        store, progress = open_store(self.location), self._progress
        store_id = await asyncio.to_thread(prepare_store, store)
        resolved = await asyncio.to_thread(resolve, self.spec, store)
        if gate_formats and not gate_of(resolved.spec):
            raise InputError(
                "--format and --out write the gate's report, and this run has no gate. Give --baseline or --min-score. "
                "After a run, `parsefleet report RUN --out FILE` writes its board, and `baseline save` a baseline."
            )
        extra_arms = self._functions.for_gateway(resolved.suite.extracts) if self._functions else []
        async with connect(SERVICES, store, store_id, extra_arms=extra_arms) as fleet:
            draft = await draft_run(resolved, store, store_id, fleet, progress, outputs=self._outputs)
            plan = await admit(draft, store, fleet, progress)
            self.run_id, self.suite = resolved.run_id, resolved.suite.name
            progress.notice(f"Run {self.run_id}, in {store.location}")
            if plan.finished:
                incomplete = None
                self.already_complete = (
                    f"Nothing was run: {self.run_id} was already complete on "
                    f"{plan.finished.update_time.ToDatetime():%Y-%m-%d %H:%M} UTC, and these are its stored results. "
                    "To measure again, give a new --run-id."
                )
            else:
                incomplete = await drive(plan, store, fleet, progress)
            rerun = partial(drive_reruns, store, store_id, fleet, progress)
            gate = gate_of(draft.spec)
            wanted.place_flags[:] = place_flags(self.location)
            scorer = fleet["scorer"]
            if gate and not incomplete:
                await self._create_baseline_file(scorer, gate)
            ending = await fetch_ending(scorer, self.run_id, wanted, gate, incomplete, progress, rerun, gate_formats)
        if isinstance(store, FolderStore) and store.size(layout.explorer(self.run_id)):
            self.explorer_file = f"{store.location}/{layout.explorer(self.run_id)}"
        return ending

    async def _create_baseline_file(self, scorer: Peer, gate: GateRequest) -> None:
        """Saves the run as its own baseline file, if that was asked for and there is none."""
        path = settings.user_path(gate.baseline)
        if gate.create_baseline and is_baseline_file(gate.baseline) and not path.exists():
            await save_baseline(scorer, self.run_id, path)
            self._progress.notice(f"Wrote {path}, to which later runs are held. Commit it.")


async def fetch_ending(
    scorer: Peer,
    run_id: str,
    wanted: ReportRequest,
    gate: GateRequest | None,
    incomplete: ParsefleetError | None,
    progress: Progress,
    rerun: Rerun | None = None,
    gate_formats: Sequence[str] = (),
) -> Ending:
    """Fetches a stopped run's report and gates it. An incomplete run is gated too: an arm may have stopped working."""
    wanted.run_id = run_id
    try:
        report = await fetch_report(scorer, wanted)
    except ParsefleetError as error:
        if incomplete is None:
            raise
        progress.notice(f"No report could be made. {error}")
        return Ending("", incomplete)
    if gate is None:
        return Ending(report, incomplete)
    gate.MergeFrom(GateRequest(run_id=run_id, format=wanted.format, width=wanted.width, save=wanted.save))
    gate.for_log = bool(settings.text("PARSEFLEET_LAUNCH_ID"))  # What a Job prints goes to the cluster's logs.
    try:
        gated = await fetch_gate(scorer, gate, progress, rerun, gate_formats)
    except ParsefleetError as error:
        ungated = same_kind(error, f"The run could not be gated. {error}")
        if incomplete:
            progress.notice(str(ungated))
        return Ending(report, incomplete, "", ungated)
    return Ending(report, incomplete, gated.report, gated.tripped, gated.reports)


class SingleParse(Work):
    """One file through one arm. With a cap or a run id it is kept in the store; else it has a temporary one."""

    def __init__(
        self,
        file: Path,
        arm: str,
        spec: Spec,
        location: str,
        progress: Progress,
        functions: "FunctionArms | None" = None,
    ) -> None:
        super().__init__(spec, location, progress, functions)
        self._file = file
        self._arm = arm
        self._is_kept = spec.max_cost_usd is not None or spec.run_id is not None

    async def run(self) -> ParseResult:
        with temporary_folder() as folder:
            store = open_store(self.location) if self._is_kept else FolderStore(folder)
            run_id = await self._drive(store)
            self.run_id = ""  # A document's failure is its result, which no resume would change.
            return self._read_result(store, run_id)

    async def _drive(self, store: Store) -> str:
        """Returns the id of the complete run."""
        pdf, progress = userfiles.read_file(self._file), self._progress
        store_id = await asyncio.to_thread(prepare_store, store)
        services = ["gateway", "scorer"] if self._is_kept else ["gateway"]
        extra_arms = self._functions.for_gateway(extracts=False) if self._functions else []
        async with connect(services, store, store_id, local=not self._is_kept, extra_arms=extra_arms) as fleet:
            draft = await draft_parse(self._file, pdf, self._arm, self.spec, store, store_id, fleet, progress)
            plan = await admit(draft, store, fleet, progress)
            if self._is_kept:
                self.run_id = draft.run.manifest.run_id
            if incomplete := await drive(plan, store, fleet, progress):
                raise same_kind(incomplete, self._with_hint(str(incomplete)))
        return draft.run.manifest.run_id

    def _read_result(self, store: Store, run_id: str) -> ParseResult:
        records = RunRecords(store, run_id)
        (record,) = records.parses.values()
        if self._is_kept:
            self._progress.notice(f"Run {run_id}, in {store.location}: {dollars(records.spend.total_usd)}")
        cap = self.spec.max_cost_usd
        if cap is not None and records.spend.total_usd > cap + 1e-9:
            self._progress.notice(
                f"That is over the cap of {dollars(cap)}: the vendor charged more than its price allows."
            )
        if not succeeded(record):
            failure = record.attempt.failure
            raise DocumentError(failure.reason, f"{self._file}: {self._with_hint(failure.message)}")
        for warning in record.warnings:
            self._progress.notice(f"{self._file}: {warning}")
        blocks = records.blocks(record.blocks_sha256).blocks if record.blocks_sha256 else []
        return ParseResult(
            arm=self._arm,
            pages=record.page_count,
            seconds=None if record.untimed else record.attempt.duration_seconds,
            usd=records.spend.total_usd if record.attempt.charge.ListFields() else None,
            warnings=list(record.warnings),
            markdown=records.text(record.text_sha256),
            blocks=[codec.to_dict(block) for block in blocks],
        )

    def _with_hint(self, message: str) -> str:
        """A message may point to the stored exchanges, which a temporary store does not keep."""
        if "exchanges" in message and not self._is_kept:
            return f"{message} Add --run-id ID to keep them."
        return message


def same_kind(cause: ParsefleetError, message: str) -> ParsefleetError:
    """Makes an error with the cause's exit code, and another message."""
    kind = next(kind for kind in _KINDS if isinstance(cause, kind))
    return kind(message)
