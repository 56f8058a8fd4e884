"""What the audit log and the driver's own log are told of a run: its submission, its start and its stop."""

import asyncio
import contextlib
import logging
from typing import Any

from parsefleet import settings
from parsefleet.audit_log import record_act, recording
from parsefleet.errors import CapReachedError, InputError, ParsefleetError
from parsefleet.logs import add_to_lines, log_event
from parsefleet.records.runs import CANCELLED
from parsefleet.rpc.callers import current_caller
from parsefleet.store import Store
from parsefleet_jobs.planning.plan import Plan

LAUNCH_RECORDED = "PARSEFLEET_LAUNCH_RECORDED"
"""Set on a Job whose launch the scorer has recorded. The driver of any other, such as a schedule's, does that."""


def recording_submission(store: Store, plan: Plan) -> contextlib.AbstractContextManager[object]:
    """Records the storing of a new run."""
    manifest = plan.draft.run.manifest
    if _is_recorded(plan):
        return contextlib.nullcontext()
    return recording(
        store,
        "submitted",
        [manifest.run_id],
        teams=[plan.draft.team],
        detail=", ".join(arm.name for arm in manifest.arms),
        max_cost_usd=plan.draft.spec.max_cost_usd,
    )


def note_run_started(store: Store, plan: Plan, previous_cap_usd: float | None) -> None:
    """Logs that a driver holds the run. A resume is recorded only now, since until now it could be refused."""
    manifest, cap_usd = plan.draft.run.manifest, plan.draft.spec.max_cost_usd
    if plan.draft.stored and not _is_recorded(plan):
        record_act(
            store,
            "resumed",
            [manifest.run_id],
            teams=[plan.draft.team],
            max_cost_usd=cap_usd,
            previous_max_cost_usd=previous_cap_usd,
        )
    log_event(
        "run_started",
        **_names(plan),
        resumed=bool(plan.draft.stored),
        suite=manifest.suite,
        arms=[arm.name for arm in manifest.arms],
        expected_usd=plan.left.expected_usd,
        max_cost_usd=cap_usd,
    )


def name_run_in_log(plan: Plan) -> None:
    """Has all further lines of this task name the run."""
    add_to_lines(**_names(plan))


def log_run_refused(plan: Plan, error: InputError) -> None:
    log_event("run_refused", str(error), level=logging.WARNING, **_names(plan), outcome="refused")


def log_run_stopped(plan: Plan, cause: BaseException | None, seconds: float, spent_usd: float | None) -> None:
    """`cause` is None if the run is complete. A driver's own errors name arms and services, and no document."""
    message = str(cause) if isinstance(cause, ParsefleetError) else ""
    if cause is None:
        outcome = "complete"
    elif isinstance(cause, CapReachedError):
        outcome = "capped"
    elif isinstance(cause, asyncio.CancelledError):
        outcome = "interrupted"
    else:
        outcome = "cancelled" if message == CANCELLED else "unfinished"
    level = logging.WARNING if cause else logging.INFO
    log_event("run_stopped", message, level=level, **_names(plan), outcome=outcome, seconds=seconds, cost_usd=spent_usd)


def _is_recorded(plan: Plan) -> bool:
    return bool(settings.text(LAUNCH_RECORDED)) and not plan.draft.run.manifest.rerun_of


def _names(plan: Plan) -> dict[str, Any]:
    return {"run_id": plan.draft.run.manifest.run_id, "team": plan.draft.team, "caller": current_caller().name}
