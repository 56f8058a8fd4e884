"""Reads the audit log, and writes to it for the web app, which has no store.

A year has too many records to fetch one by one, so a day that is long over is copied into one object, its *pack*.
Packs only save time: one that is missing or damaged is made again.
"""

import contextlib
import gzip
import json
import zlib
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import islice

from parsefleet.audit_log import ACTS, STARTED, record_act
from parsefleet.errors import InputError, NotFoundError, ParsefleetError
from parsefleet.store import Store, codec, layout
from parsefleet.text.phrases import suggest
from parsefleet.v1.audit_log_pb2 import AuditRecord
from parsefleet.v1.scorer_pb2 import ListAuditRecordsRequest, RecordRefusalRequest

_READERS = 8
_OPEN_DAYS = 2  # An act that began yesterday can end today, and a record that a full disk held up comes late.


def find_records(store: Store, request: ListAuditRecordsRequest) -> list[AuditRecord]:
    """Returns the latest records that match, oldest first. Each act is there once, with its last outcome."""
    if request.act and request.act not in ACTS:
        raise InputError(f"There is no act {request.act!r}. {suggest(request.act, ACTS)}")
    since = f"{request.since_time.ToDatetime().date()}"
    days = [day for day in reversed(_days(store)) if day >= since]
    # Most lines are ruled out by their bytes, which is many times faster than decoding them.
    filters = filter(None, (request.run_id, request.team, request.who, request.act))
    words = [json.dumps(word, ensure_ascii=False).encode() for word in filters]
    records = (
        codec.decode(line, AuditRecord, layout.audit_day(day))
        for day, lines in _read_days(store, days)
        for line in reversed(lines)
        if all(word in line for word in words)
    )
    return list(islice(filter(partial(_matches, request), records), request.limit or None))[::-1]


def record_refused_page(store: Store, request: RecordRefusalRequest) -> None:
    if request.page not in ("explorer", "review") or (request.run_id and not layout.is_name(request.run_id)):
        raise InputError("`page` must be explorer or review, and `run_id` a run's id or empty.")
    run_ids = [request.run_id] if request.run_id else []
    record_act(store, "refused", run_ids, object=f"the web app's {request.page}", per_visit=True)


def pack_days(store: Store) -> None:
    """Makes the packs that are missing, so that no reader has to wait for that."""
    packed = set(store.keys(layout.AUDIT_PACKS))
    for day in _days(store):
        if _is_over(day) and layout.audit_pack(day) not in packed:
            _read_day(store, day)


def _matches(request: ListAuditRecordsRequest, record: AuditRecord) -> bool:
    return (
        request.run_id in ("", *record.run_ids)
        and request.team in ("", *record.teams, *record.member_of)
        and request.who in ("", record.who)
        and request.act in ("", record.act)
        and record.time.ToNanoseconds() >= request.since_time.ToNanoseconds()
    )


def _days(store: Store) -> list[str]:
    return [day for day in store.folders(layout.AUDIT_LOG) if day != layout.CACHE]


def _is_over(day: str) -> bool:
    return day <= f"{datetime.now(UTC).date() - timedelta(days=_OPEN_DAYS)}"


def _read_days(store: Store, days: list[str]) -> Iterator[tuple[str, list[bytes]]]:
    """Yields each day with its lines. It reads only a few ahead, since the caller may soon have enough."""
    with ThreadPoolExecutor(_READERS) as readers:
        for start in range(0, len(days), _READERS):
            some = days[start : start + _READERS]
            yield from zip(some, readers.map(partial(_read_day, store), some), strict=True)


def _read_day(store: Store, day: str) -> list[bytes]:
    """Returns a line of JSON for each act that began on that day, oldest first."""
    is_over = _is_over(day)
    if is_over:
        with contextlib.suppress(NotFoundError, OSError, EOFError, zlib.error):
            if lines := gzip.decompress(store.get(layout.audit_pack(day))).splitlines():
                return lines
    last_keys: dict[str, str] = {}
    for key in store.keys(layout.audit_day(day)):
        act, _, outcome = key.removesuffix(".json").rpartition("-")
        if outcome != STARTED or act not in last_keys:
            last_keys[act] = key
    with ThreadPoolExecutor(_READERS) as readers:
        lines = list(readers.map(partial(_read_line, store), last_keys.values()))
    if is_over:
        with contextlib.suppress(ParsefleetError):  # The store may be read-only, or full.
            store.put(layout.audit_pack(day), gzip.compress(b"\n".join([*lines, b""]), mtime=0))
    return lines


def _read_line(store: Store, key: str) -> bytes:
    """Returns a record as one line. One that is damaged is named here, and so never enters a pack."""
    data = store.get(key).strip()
    record = codec.decode(data, AuditRecord, key)
    return codec.encode(record).strip() if b"\n" in data else data
