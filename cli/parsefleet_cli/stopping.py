"""How a command that drives a run stops, and what it says then."""

import asyncio
import contextlib
import os
import shlex
import signal
import threading
from collections.abc import Awaitable, Callable
from typing import TypeVar

from parsefleet import settings
from parsefleet.errors import CapReachedError, MonthSpentError, ParsefleetError, UnavailableError
from parsefleet.processes import cleanup
from parsefleet_api import DEFAULT_STORE
from parsefleet_api.runs import Work, same_kind
from parsefleet_cli import in_a_pod
from parsefleet_cli.signals import stop_signals
from parsefleet_jobs.driver.budget import settle_seconds
from parsefleet_jobs.driver.lease import launch_id

Value = TypeVar("Value")

_CLEAN_UP_SECONDS = 5
_EXIT_SECONDS = 1
_SHOW_CURSOR = "\x1b[?25h\n"


def run_until_signal(work: Work, start: Callable[[], Awaitable[Value]], command: list[str]) -> Value:
    """Carries out the work. If a signal or an error stops it, the error raised gives the command that resumes it."""

    def explained(error: BaseException | None) -> ParsefleetError:
        cause = error if isinstance(error, ParsefleetError) else UnavailableError(f"The {command[0]} was stopped.")
        return with_resume_command(cause, work, command) if work.is_resumable_after(cause) else cause

    return run_cancellably(start, explained)


def run_cancellably(
    start: Callable[[], Awaitable[Value]], explained: Callable[[BaseException | None], ParsefleetError]
) -> Value:
    """Runs async work that a signal cancels. `explained` makes the error to raise from what stopped it."""

    async def cancellable() -> Value:
        _cancel_on_signals(lambda: explained(None))
        return await start()

    try:
        return asyncio.run(cancellable())
    except (asyncio.CancelledError, ParsefleetError) as error:
        raise explained(error) from None


def _cancel_on_signals(stopped: Callable[[], ParsefleetError]) -> None:
    """Has a signal cancel the running task.

    A second signal, or a stop that drags on, ends the process on the spot with the error of `stopped`. The store
    survives that. A thread cannot be cancelled, so a stalled store would else hold the command for minutes.
    """
    loop, task = asyncio.get_running_loop(), asyncio.current_task()
    assert task
    stops, grace_seconds = stop_signals(), settle_seconds() + _CLEAN_UP_SECONDS

    def exit_now(*_: object) -> None:
        error = stopped()
        if in_a_pod.is_job():
            in_a_pod.report_failure(error)
        else:
            with contextlib.suppress(OSError):
                cursor = _SHOW_CURSOR if os.isatty(2) else ""
                os.write(2, f"{cursor}parsefleet: {error}\n".encode(errors="replace"))
        cleanup.clean_up_now()
        os._exit(error.exit_code)

    def exit_after(seconds: float) -> None:
        timer = threading.Timer(seconds, exit_now)
        timer.daemon = True
        timer.start()

    def stop() -> None:
        for number in stops:
            loop.remove_signal_handler(number)
            # A terminal that closes sends SIGHUP twice, which is no sign of impatience.
            signal.signal(number, signal.SIG_IGN if number == signal.SIGHUP else exit_now)
        exit_after(grace_seconds)
        task.add_done_callback(lambda _: exit_after(_EXIT_SECONDS))
        task.cancel()

    for number in stops:
        loop.add_signal_handler(number, stop)


def with_resume_command(cause: ParsefleetError, work: Work, words: list[str]) -> ParsefleetError:
    """Adds to an error the command that resumes its run. `words` are that command's first."""
    spec, location = work.spec, work.location
    command = ["parsefleet", *(["submit"] if launch_id() else words), "--run-id", work.run_id]
    if launch_id():
        namespace, _, release = (settings.text("PARSEFLEET_FLEET") or "").partition("/")
        command += ["-n", namespace, "--release", release] if release else []
    elif location != DEFAULT_STORE:
        command += ["--store", location]
    if "concurrency" in spec.model_fields_set:
        command += ["--concurrency", str(spec.concurrency)]
    if spec.allow_stale_gold:  # A manifest does not learn of it from a resume.
        command.append("--allow-stale-gold")
    needs_more = isinstance(cause, CapReachedError) and not isinstance(cause, MonthSpentError)
    if spec.max_cost_usd is not None:
        command += ["--max-cost-usd", "MORE" if needs_more else str(spec.max_cost_usd)]
    if spec.approval_id:
        command += ["--approval-id", "APPROVAL" if needs_more else spec.approval_id]
    return same_kind(cause, f"{cause}\nAll finished work is kept. To resume: {shlex.join(command)}")
