"""Cancels runs, and exports their outputs."""

from parsefleet.errors import DamagedError, InputError, NotFoundError
from parsefleet.records.kinds import now
from parsefleet.records.runs import WITHOUT_BOARD, RunRecords, read_manifest, read_run
from parsefleet.store import Store, codec, layout
from parsefleet.v1.run_pb2 import (
    RUN_STATUS_RUNNING,
    RUN_STATUS_UNFINISHED,
    RunState,
)
from parsefleet.v1.scorer_pb2 import ExportRequest
from parsefleet_suites import find_suite


def cancel(store: Store, run_id: str) -> None:
    """Marks a run as cancelled, which its driver finds when it next renews its lease. A complete or capped run stays
    so.
    """
    read_manifest(store, run_id)
    key = layout.state(run_id)
    while True:
        try:
            data, version = store.get_versioned(key)
            state = codec.decode(data, RunState, key)
        except (NotFoundError, DamagedError):  # No driver has taken it up.
            return
        if state.HasField("cancel_time") or state.status not in (RUN_STATUS_RUNNING, RUN_STATUS_UNFINISHED):
            return
        state.cancel_time.CopyFrom(now())
        if store.put_if(key, codec.encode(state), version):
            return


def export_files(store: Store, request: ExportRequest) -> list[tuple[str, bytes]]:
    """The path and content of each file of a run's export, in a layout of its suite's."""
    run = read_run(store, request.run_id)
    export = None if run.manifest.suite in WITHOUT_BOARD else find_suite(run.manifest.suite).export
    if export is None:
        raise InputError(f"{request.run_id} is of {run.manifest.suite}, which has no layout to export to.")
    files = export(run, RunRecords(store, request.run_id), request.layout)
    return [(path, content.encode() if isinstance(content, str) else content) for path, content in files]
