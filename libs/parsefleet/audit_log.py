"""Writes the audit log: a lasting record, in the store, of who did what.

Each record is an object of its own, which nothing changes or deletes. It is stored before its act, so an act that
cannot be recorded does not happen. `_may_go_ahead` has the exceptions, whose record goes to the process's log.
"""

import contextlib
import logging
import threading
import time
import uuid
from collections.abc import Iterator, Sequence
from typing import Any, Literal, get_args

from parsefleet.errors import InputError, ParsefleetError
from parsefleet.logs import log_event, log_problem
from parsefleet.records.kinds import now
from parsefleet.records.runs import read_manifest
from parsefleet.rpc.callers import current_caller
from parsefleet.store import Store, codec, layout
from parsefleet.v1.audit_log_pb2 import AuditRecord

Act = Literal[
    "submitted",
    "resumed",
    "exported",
    "published",
    "reviewed",
    "cancelled",
    "pushed",
    "imported",
    "moved-baseline",
    "purged",
    "refused",
]
ACTS: tuple[Act, ...] = get_args(Act)
STARTED = "started"

_READING = ("exported", "published")
_NEVER_HELD_UP = ("cancelled", "purged", "refused")
_VISIT_SECONDS = 600
_MOST_OWED = 1_000

_lock = threading.Lock()
_visits: dict[tuple[object, ...], float] = {}
"""When each visit was last recorded."""
_owed: dict[str, list[AuditRecord]] = {}
"""By store: the records that it did not take, and is offered again after the next that it does take."""


def record_act(store: Store, act: Act, run_ids: Sequence[str] = (), *, per_visit: bool = False, **fields: Any) -> None:
    """Records an act of the current caller as done. Call it last before content is handed out or a run is let start.

    `fields` are those of an AuditRecord. `teams` are read from the runs, unless they are given. `per_visit` is for what
    a page does again and again: the same act within ten minutes gets no new record. It blocks, and raises if the act
    may not go ahead.
    """
    with _visit(store, act, run_ids, fields, per_visit) as is_new:
        if is_new:
            _write(store, _new_record(store, act, run_ids, fields), "refused" if act == "refused" else "done")


@contextlib.contextmanager
def recording(
    store: Store, act: Act, run_ids: Sequence[str] = (), *, per_visit: bool = False, **fields: Any
) -> Iterator[AuditRecord]:
    """Records an act that changes the store: as started before the block, and then as done or failed.

    The block may add to the record, and set its outcome. The arguments are those of `record_act`.
    """
    with _visit(store, act, run_ids, fields, per_visit) as is_new:
        if not is_new:
            yield AuditRecord()
            return
        record = _new_record(store, act, run_ids, fields)
        _write(store, record, STARTED)
        try:
            yield record
        except BaseException:
            _write(store, record, "failed", has_happened=True)
            raise
        _write(store, record, "done" if record.outcome == STARTED else record.outcome, has_happened=True)


def record_refusal(store: Store, what: str, run_ids: Sequence[str], why: str) -> None:
    """Records what the current caller's role does not allow."""
    record_act(store, "refused", run_ids, object=what, detail=why.partition(". ")[0].removesuffix("."))


def key_of(record: AuditRecord) -> str:
    """A record's key. Both records of an act are in the folder of the day on which it began."""
    began = record.time.ToDatetime()
    return f"{layout.audit_day(f'{began:%Y-%m-%d}')}{began:%H%M%S.%f}-{record.id}-{record.outcome}.json"


@contextlib.contextmanager
def _visit(store: Store, act: Act, run_ids: Sequence[str], fields: dict[str, Any], per_visit: bool) -> Iterator[bool]:
    """Yields whether the act needs a record. Only one that succeeds can stand for those that follow it."""
    if not per_visit:
        yield True
        return
    caller, started = current_caller(), time.monotonic()
    visit = (store.location, caller.name, caller.role, caller.credential, act, fields.get("object"), *run_ids)
    with _lock:
        while _visits and next(iter(_visits.values())) < started - _VISIT_SECONDS:
            del _visits[next(iter(_visits))]
        is_new = visit not in _visits
    yield is_new
    if is_new:
        with _lock:
            _visits.setdefault(visit, time.monotonic())


def _new_record(store: Store, act: Act, run_ids: Sequence[str], fields: dict[str, Any]) -> AuditRecord:
    caller = current_caller()
    teams = fields["teams"] if "teams" in fields else [_team_of(store, run_id) for run_id in run_ids]
    fields = fields | {"teams": sorted(set(filter(None, teams)))}
    return AuditRecord(
        id=uuid.uuid4().hex[:16],
        time=now(),
        act=act,
        who=caller.name,
        role=caller.person_role or caller.role.value,
        member_of=filter(None, caller.teams),
        identified_by=caller.credential.value,
        token_id=caller.token_id,
        run_ids=run_ids,
        **fields,
    )


def _team_of(store: Store, run_id: str) -> str:
    try:
        return read_manifest(store, run_id).team
    except ParsefleetError:  # A refusal can name a run that does not exist.
        return ""


def _write(store: Store, record: AuditRecord, outcome: str, *, has_happened: bool = False) -> None:
    record.outcome = outcome
    try:
        # One more file in a bundle would keep it from verifying.
        if record.act not in _READING or store.size(layout.BUNDLE_INDEX) is None:
            store.put(key_of(record), codec.encode(record))
    except ParsefleetError as error:
        if not (has_happened or _may_go_ahead(record, error)):
            error.args = (f"Nothing was {record.act}, since the audit log could not be written. {error}",)
            raise
        _owe(store, record, error)
    else:
        _write_owed(store)
    if outcome != STARTED:
        _log(record)


def _may_go_ahead(record: AuditRecord, error: ParsefleetError) -> bool:
    """Whether an act may happen though the store did not take its record.

    A cancel stops spending and a purge makes room, so a full disk must hinder neither. And a store that forbids
    writing (an InputError, unlike a full disk or an outage) is there to be read.
    """
    return record.act in _NEVER_HELD_UP or (record.act in _READING and isinstance(error, InputError))


def _owe(store: Store, record: AuditRecord, error: ParsefleetError) -> None:
    """Keeps a record for later, and logs all of it in case there is no later."""
    message = f"The audit log lacks this act ({record.act}, {record.outcome}). {error}"
    if record.act in _READING:  # A laptop that reads a read-only store would say so at every command.
        log_event("audit_log_unwritten", message, level=logging.WARNING, record=codec.to_dict(record))
    else:
        log_problem("audit_log_unwritten", message, record=codec.to_dict(record))
    kept = AuditRecord()
    kept.CopyFrom(record)
    with _lock:
        owed = _owed.setdefault(store.location, [])
        if len(owed) < _MOST_OWED:
            owed.append(kept)


def _write_owed(store: Store) -> None:
    with _lock:
        owed = _owed.pop(store.location, [])
    try:
        while owed:
            store.put(key_of(owed[-1]), codec.encode(owed[-1]))
            day = owed.pop().time.ToDatetime().date()
            if store.size(pack := layout.audit_pack(f"{day}")) is not None:  # It would hide a record that is this late.
                store.delete(pack)
    except ParsefleetError:
        with _lock:
            _owed.setdefault(store.location, []).extend(owed)


def _log(record: AuditRecord) -> None:
    log_event(
        "act",
        act=record.act,
        outcome=record.outcome,
        caller=record.who,
        role=record.role,
        run_id=",".join(record.run_ids),
        team=",".join(record.teams),
        object=record.object,
        detail=record.detail,
        audit_id=record.id,
    )
