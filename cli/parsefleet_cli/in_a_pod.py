"""How a command speaks as a service or as a Job: in JSON lines, which name no document."""

import contextlib
import json
import logging
import os
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from parsefleet.errors import InputError, ParsefleetError
from parsefleet.logs import log_event, start_logging
from parsefleet.progress import Silent

if TYPE_CHECKING:
    from parsefleet_api.runs import Ending

_TERMINATION_LOG = Path("/dev/termination-log")
_TERMINATION_BYTES = 4096
_PROGRESS_SECONDS = 30
_JOB_COMMANDS = ("run", "demo", "review", "purge")


def is_job() -> bool:
    """Whether this is a Job's own command, and not one that someone types in its pod."""
    return "PARSEFLEET_LAUNCH_ID" in os.environ and any(word in _JOB_COMMANDS for word in sys.argv[1:2])


def _is_purge() -> bool:
    return sys.argv[1:2] == ["purge"]


def start_job_log() -> None:
    """Starts the log, and drops what is printed for people: tables and notices can name documents.

    A result that was asked for with --json is still printed.
    """
    start_logging("retention" if _is_purge() else "driver")
    sys.stderr = Path(os.devnull).open("w", errors="ignore")  # noqa: SIM115
    if "--json" not in sys.argv:
        sys.stdout = sys.stderr


def report_failure(error: ParsefleetError) -> None:
    """Logs why the command ends, and puts that in its pod's status, where `watch` reads it with no right to logs."""
    from parsefleet.rpc.client import RefusedError

    # Bad input can be a document, which the message then names. A service's or a purge's can only be a setting.
    may_name_a_file = (
        is_job() and not _is_purge() and isinstance(error, InputError) and not isinstance(error, RefusedError)
    )
    message = "Bad input. `parsefleet watch RUN` and the pod's status say which." if may_name_a_file else str(error)
    log_event("command_failed", message, level=logging.ERROR, error=type(error).__name__, exit_code=error.exit_code)
    if _TERMINATION_LOG.is_file():
        with contextlib.suppress(OSError):
            _TERMINATION_LOG.write_bytes(str(error).encode(errors="replace")[:_TERMINATION_BYTES])


def log_ending(run_id: str, ending: "Ending", how_to_open: str) -> None:
    """Logs a run's scores, its gate and its link. The reports of `ending` are in JSON."""
    report = json.loads(ending.report or "{}")
    for row in report.get("ranking", []):
        figures = {name: row.get(name) for name in ("arm", "lane", "score", "ci95", "tier", "completion")}
        log_event("arm_scored", run_id=run_id, **figures)
    if ending.gate_report is not None:
        outcome = "passed" if not ending.gate_error else "tripped" if ending.gate_report else "unusable"
        log_event("gate", level=logging.WARNING if ending.gate_error else logging.INFO, run_id=run_id, outcome=outcome)
    if report:
        log_event("report_ready", how_to_open, run_id=run_id)


class LoggedProgress(Silent):
    """Logs each stage's count, now and then and at its end."""

    def __init__(self) -> None:
        self._logged: dict[str, tuple[tuple[int, int, int, str], float]] = {}

    def update(self, stage: str, done: int, total: int, failed: int = 0, waiting_for: Sequence[str] = ()) -> None:
        counts = done, total, failed, ",".join(waiting_for)
        last, logged_at = self._logged.setdefault(stage, ((0, 0, 0, ""), time.monotonic()))
        if counts != last and (done + failed >= total or time.monotonic() - logged_at >= _PROGRESS_SECONDS):
            self._logged[stage] = counts, time.monotonic()
            log_event("progress", stage=stage, done=done, total=total, failed=failed, waiting_for=counts[3] or None)
