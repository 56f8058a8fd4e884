"""Cancels runs, and exports their outputs."""

import contextlib

from parsefleet.audit_log import recording
from parsefleet.errors import DamagedError, InputError, NotFoundError, UnavailableError
from parsefleet.kube.job import Job
from parsefleet.records.kinds import now
from parsefleet.records.runs import WITHOUT_BOARD, RunRecords, read_run
from parsefleet.store import Store, codec, layout
from parsefleet.v1.run_pb2 import (
    RUN_STATUS_RUNNING,
    RUN_STATUS_UNFINISHED,
    RunState,
)
from parsefleet.v1.scorer_pb2 import ExportRequest
from parsefleet_suites import find_suite


def cancel(store: Store, run_id: str, job: Job | None = None, job_deleted: bool = False) -> None:
    """Deletes a run's active Job, and marks the run as cancelled, which its driver finds when it next renews its lease.

    A complete or capped run stays so. `job_deleted` says that the caller has deleted the Job themselves.
    """
    had_job = bool(job or job_deleted)
    if not (had_job or _state_to_cancel(store, run_id)):
        return
    with recording(store, "cancelled", [run_id]) as record:
        if job:
            with contextlib.suppress(UnavailableError):  # The mark stops a driver without the cluster's API.
                job.delete()
        while found := _state_to_cancel(store, run_id):
            state, version = found
            state.cancel_time.CopyFrom(now())
            if store.put_if(layout.state(run_id), codec.encode(state), version):
                return
        if had_job:
            record.detail = "only its Job; no run was under way"
        else:
            record.outcome, record.detail = "failed", "it had just ended"


def _state_to_cancel(store: Store, run_id: str) -> tuple[RunState, str] | None:
    """A run's stored state and its version, or None if there is nothing to cancel."""
    key = layout.state(run_id)
    try:
        data, version = store.get_versioned(key)
        state = codec.decode(data, RunState, key)
    except (NotFoundError, DamagedError):  # No driver has taken it up.
        return None
    is_over = state.HasField("cancel_time") or state.status not in (RUN_STATUS_RUNNING, RUN_STATUS_UNFINISHED)
    return None if is_over else (state, version)


def export_files(store: Store, request: ExportRequest) -> list[tuple[str, bytes]]:
    """The path and content of each file of a run's export, in a layout of its suite's."""
    run = read_run(store, request.run_id)
    export = None if run.manifest.suite in WITHOUT_BOARD else find_suite(run.manifest.suite).export
    if export is None:
        raise InputError(f"{request.run_id} is of {run.manifest.suite}, which has no layout to export to.")
    files = export(run, RunRecords(store, request.run_id), request.layout)
    return [(path, content.encode() if isinstance(content, str) else content) for path, content in files]
