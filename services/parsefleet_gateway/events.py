"""Counts and logs each attempt at a parse. A line has a failure's short reason, and never its message."""

import logging

from parsefleet import telemetry
from parsefleet.logs import log_event
from parsefleet.money.cost import counted_usd
from parsefleet.records.kinds import is_result, succeeded
from parsefleet.v1.records_pb2 import Failure, ParseRecord


def note_attempt(record: ParseRecord) -> None:
    """Its outcome is `ok`; `failed`, which is the document's result; or `unfinished`, which may be tried again."""
    telemetry.count_parse(record)
    attempt = record.attempt
    log_event(
        "parse",
        level=logging.INFO if succeeded(record) else logging.WARNING,
        outcome="ok" if succeeded(record) else "failed" if is_result(record) else "unfinished",
        reason=attempt.failure.reason,
        http_status=attempt.failure.http_status or None,
        pages=record.page_count or None,
        seconds=attempt.duration_seconds,
        cost_usd=counted_usd(attempt.charge),
    )


def note_free_retry(arm: str, failure: Failure, wait_seconds: float) -> None:
    """For the retry of an upload, a poll or a download, within one attempt."""
    telemetry.count_free_retry(arm, failure)
    log_event(
        "request_retried",
        level=logging.WARNING,
        reason=failure.reason,
        http_status=failure.http_status or None,
        wait_seconds=round(wait_seconds, 3),
    )
