"""How a command that drives a run stops, and what it says then."""

import asyncio
import shlex
import signal

from parsefleet import settings
from parsefleet.errors import CapReachedError, InputError, ParsefleetError, UnavailableError
from parsefleet_cli.flags import DEFAULT_STORE
from parsefleet_jobs.lease import launch_id
from parsefleet_jobs.spec import Spec


def cancel_on_signals() -> None:
    """Once. A second signal ends the process on the spot, which the store also survives."""
    loop, task = asyncio.get_running_loop(), asyncio.current_task()
    stops = (signal.SIGINT, signal.SIGTERM)

    def stop() -> None:
        for number in stops:
            signal.signal(number, signal.SIG_DFL)
        if task:
            task.cancel()

    for number in stops:
        loop.add_signal_handler(number, stop)


def with_resume_command(
    cause: ParsefleetError, words: list[str], run_id: str, spec: Spec, location: str
) -> ParsefleetError:
    command = ["parsefleet", *(["submit"] if launch_id() else words), "--run-id", run_id]
    if launch_id():
        namespace, _, release = (settings.text("PARSEFLEET_FLEET") or "").partition("/")
        command += ["-n", namespace, "--release", release] if release else []
    elif location != DEFAULT_STORE:
        command += ["--store", location]
    if "concurrency" in spec.model_fields_set:
        command += ["--concurrency", str(spec.concurrency)]
    if spec.allow_stale_gold:  # A manifest does not learn of it from a resume.
        command.append("--allow-stale-gold")
    if spec.max_cost_usd is not None:
        command += ["--max-cost-usd", "MORE" if isinstance(cause, CapReachedError) else str(spec.max_cost_usd)]
    if spec.approval_id:
        command += ["--approval-id", "APPROVAL" if isinstance(cause, CapReachedError) else spec.approval_id]
    kind = next(kind for kind in (InputError, CapReachedError, UnavailableError) if isinstance(cause, kind))
    return kind(f"{cause}\nAll finished work is kept. To resume: {shlex.join(command)}")
