"""Reads and writes a month's ledger, in which drivers reserve money.

A driver keeps its own run's entry. Any other entry is counted from the run's records, by whoever finds it out of date.
Every change is a compare-and-swap of the whole ledger, so no two runs are given the same dollar.
"""

import contextlib
import math
import time
import uuid
from collections import defaultdict
from collections.abc import Collection, Iterable
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

from google.protobuf.timestamp_pb2 import Timestamp

from parsefleet.errors import DamagedError, InputError, NotFoundError, ParsefleetError
from parsefleet.records.journal import revoke
from parsefleet.records.kinds import now
from parsefleet.records.runs import RunRecords, read_manifest, read_state
from parsefleet.store import Store, codec, layout
from parsefleet.store.marker import store_id_of
from parsefleet.v1.ledger_pb2 import Cost, Ledger, LedgerEntry
from parsefleet.v1.records_pb2 import Allowance
from parsefleet.v1.run_pb2 import RUN_STATUS_RUNNING, RunState

LATE_CHARGE_SECONDS = 3_600
"""By then, the last charges of a run that was cut short have come in."""

_DAY_SECONDS = 86_400
_RECOUNT_SECONDS = 10
_READERS = 8


def month_of(time: Timestamp) -> str:
    """Returns the month in UTC, as YYYY-MM."""
    return f"{time.ToDatetime():%Y-%m}"


def this_month() -> str:
    return month_of(now())


def stopped_before(state: RunState, month: str) -> bool:
    """Whether a run last held its lease before the month. Nothing is bought without it, so it need not be read."""
    start = datetime.fromisoformat(f"{month}-01T00:00:00+00:00").timestamp()
    return state.status != RUN_STATUS_RUNNING and 0 < state.update_time.seconds < start - _DAY_SECONDS


def set_spend(entry: LedgerEntry, charges: Iterable[tuple[Allowance | Cost, float]]) -> None:
    """Makes these amounts the entry's spend. Each comes with what names its vendor and its stage."""
    amounts = defaultdict(list)
    for purpose, usd in charges:
        if usd:
            amounts[purpose.vendor, purpose.stage].append(usd)
    del entry.costs[:]
    for (vendor, stage), of_one in sorted(amounts.items()):
        entry.costs.add(vendor=vendor, stage=stage, usd=math.fsum(of_one))
    entry.spent_usd = math.fsum(cost.usd for cost in entry.costs)


def read_ledger(store: Store, month: str) -> tuple[Ledger, str | None]:
    """Returns the ledger, and its version for `write_ledger`.

    If it is missing or damaged, it is made from all runs' records, and has no revision.
    """
    key, version = layout.ledger(month), None
    with contextlib.suppress(NotFoundError, DamagedError):
        data, version = store.get_versioned(key)
        return codec.decode(data, Ledger, key), version

    def count(run_id: str) -> LedgerEntry | None:
        state = _readable_state(store, run_id)
        never_paid = state.driver_id and not (state.max_cost_usd or state.spent_usd)
        return None if never_paid or stopped_before(state, month) else _counted(store, month, run_id, state, False)

    try:
        run_ids = list(filter(layout.is_name, store.folders(layout.RUNS)))
    except NotFoundError:  # A plan does not make the bucket.
        run_ids = []
    with ThreadPoolExecutor(_READERS) as readers:
        return Ledger(entries=filter(None, readers.map(count, run_ids))), version


def write_ledger(store: Store, month: str, ledger: Ledger, version: str | None) -> bool:
    """Stores the ledger, unless another has changed it since it was read."""
    ledger.revision = uuid.uuid4().hex
    return store.put_if(layout.ledger(month), codec.encode(ledger), version) is not None


def recount(store: Store, month: str, ledger: Ledger, *, also: Collection[str] = (), may_write: bool = True) -> bool:
    """Counts afresh the runs whose drivers have died, those that are due, and `also`. Returns whether any changed."""
    known = {entry.run_id: entry for entry in ledger.entries}
    due = [
        run_id
        for run_id, entry in known.items()
        if entry.driver_id or (entry.HasField("recount_time") and entry.recount_time.seconds <= time.time())
    ]
    changed = False
    for run_id in dict.fromkeys([*due, *also]):
        state, entry = _readable_state(store, run_id), known.get(run_id)
        if state.status == RUN_STATUS_RUNNING and state.reserves:
            continue
        if (counted := _counted(store, month, run_id, state, may_write)) != entry:
            changed = True
            if entry is not None:
                ledger.entries.remove(entry)
            if counted is not None:
                ledger.entries.append(counted)
    return changed


def current_ledger(store: Store, *, also: Collection[str] = (), may_write: bool = True) -> Ledger:
    """Returns this month's ledger, with dead runs' reservations freed. It stores that, if the store lets it."""
    month = this_month()
    while True:
        ledger, version = read_ledger(store, month)
        changed = recount(store, month, ledger, also=also, may_write=may_write)
        with contextlib.suppress(ParsefleetError):
            is_due = may_write and (changed or not ledger.revision) and store_id_of(store)  # It makes no store.
            if is_due and not write_ledger(store, month, ledger, version):
                continue
        return ledger


def _readable_state(store: Store, run_id: str) -> RunState:
    try:
        return read_state(store, run_id)
    except InputError:  # A later release wrote it.
        return RunState()


def _counted(store: Store, month: str, run_id: str, state: RunState, may_write: bool) -> LedgerEntry | None:
    """Makes a run's entry from its records. None if it has no part in the month."""
    is_running = state.status == RUN_STATUS_RUNNING
    try:
        manifest = read_manifest(store, run_id)
    except InputError:
        return None
    if manifest.imported:
        return None
    entry = LedgerEntry(run_id=run_id, team=manifest.team)
    try:
        records = RunRecords(store, run_id)
        # A reader could go on with a dead driver's batch. The state is read again, since a resume's batches are live.
        if records.unsettled_batches and may_write and not is_running and read_state(store, run_id) == state:
            records = RunRecords(store, run_id) if revoke(store, run_id, records.unsettled_batches) else records
    except InputError:  # One damaged run must not stop all others.
        set_spend(entry, [(Cost(), state.spent_usd)])
        return entry if entry.spent_usd else None
    ours = [item for item in records.spend.entries if month_of(item.allowance.create_time) == month]
    in_flight = {item.allowance.id: item.assumed_usd for item in ours if item.open and is_running}
    set_spend(entry, ((it.allowance, it.known_usd + it.assumed_usd - in_flight.get(it.allowance.id, 0)) for it in ours))
    if is_running:
        rest_of_cap_usd = 0 if state.reserves else max(state.max_cost_usd - records.spend.total_usd, 0)
        entry.reserved_usd = math.fsum([*in_flight.values(), rest_of_cap_usd])
    silent_seconds = int(time.time()) - state.update_time.seconds
    if is_running or (records.unsettled_batches and not may_write):
        entry.recount_time.seconds = int(time.time()) + _RECOUNT_SECONDS
    elif any(item.open for item in ours) and silent_seconds < LATE_CHARGE_SECONDS:
        entry.recount_time.seconds = int(time.time()) + max(silent_seconds, _RECOUNT_SECONDS)
    return entry if entry.spent_usd or entry.reserved_usd or entry.HasField("recount_time") else None
