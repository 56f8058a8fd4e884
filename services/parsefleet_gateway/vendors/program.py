"""Runs a team's own program: no shell, a time limit, and only the variables that the operator lists."""

import asyncio
import contextlib
import math
import os
import re
import signal
import subprocess
import time
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

from parsefleet import limits
from parsefleet.errors import InputError, OwnFaultError
from parsefleet.formats import userfiles
from parsefleet.processes import cleanup, cpu_time, janitor, own_faults
from parsefleet.v1.records_pb2 import FAILURE_KIND_BAD_REPLY, FAILURE_KIND_REFUSED, FAILURE_KIND_TRANSIENT
from parsefleet_gateway.adapter import SEE_EXCHANGE, Call, Fault, Vendor, unusable
from parsefleet_gateway.vendors.arm import COMMAND
from parsefleet_gateway.vendors.call import VendorCall
from parsefleet_gateway.vendors.faults import JOB_FAILED

# One at a time, unless the operator allows more: programs that share the cores would spoil each other's times.
PROGRAM = Vendor(COMMAND, concurrency=1, self_hosted=True)
STDOUT = "stdout"

_STDERR = "stderr"
_LOG_BYTES = 20_000
_WATCH_SECONDS = 0.2
_NOT_FOUND_STATUSES = (126, 127)  # Those of a shell, `env` and the dynamic linker.


@dataclass(frozen=True)
class Launch:
    """Where and how to run the program once."""

    folder: Path
    names: Mapping[str, str]
    """What in the folder each placeholder of the command stands for. `input` is also on standard input."""
    variables: Mapping[str, str] = field(default_factory=dict)
    """Beside the operator's."""
    timeout_seconds: float = math.inf
    """The operator's holds if it is lower."""


async def run_program(call: Call, launch: Launch) -> None:
    """Runs the arm's program. Raises Fault if it fails, or OwnFaultError if the machine or its set-up is to blame."""
    assert isinstance(call, VendorCall)  # A program is started with the operator's settings, which `Call` hides.
    cleanup.require_room(launch.folder)
    await call.before_buying([])
    try:
        status = await _run(call, launch)
    finally:
        stderr = _tail(launch.folder / _STDERR)
        call.exchanges.note(program=call.arm.program, stderr=stderr)
        # However it ended: on a full disk, a program may hang, or end well with its output cut short.
        cleanup.require_room(launch.folder)
    if status == -signal.SIGKILL:
        raise Fault(FAILURE_KIND_TRANSIENT, JOB_FAILED, "The program was killed. If memory ran out, give it more.")
    if status and (own_fault := own_faults.from_stderr(stderr)):
        raise own_fault
    if status in _NOT_FOUND_STATUSES:
        raise OwnFaultError(own_faults.ARM_ERROR, f"The program could not run a command of its own (status {status}).")
    if status:
        message = f"The program ended with status {status}. {SEE_EXCHANGE}"
        raise Fault(FAILURE_KIND_BAD_REPLY, own_faults.EXIT_STATUS, message)


def names_output(call: Call) -> bool:
    """Whether the command has the placeholder {output}. If not, the result is on standard output."""
    assert isinstance(call, VendorCall)
    return any("{output}" in argument for argument in call.arm.variant.command)


def read_output(path: Path) -> str:
    try:
        return userfiles.decode(path.read_bytes(), "The program's output")
    except PermissionError as error:
        raise unusable("unreadable_output", "The program wrote a file that may not be read.") from error
    except InputError as error:
        raise unusable("not_utf8", "The program's output is not UTF-8. Have it write UTF-8.") from error


async def _run(call: VendorCall, launch: Launch) -> int:
    """Starts the program, and returns its exit status. Its process group is killed however it ends."""
    arm, variant, folder, names = call.arm, call.arm.variant, launch.folder, launch.names
    pattern = re.compile(rf"\{{({'|'.join(names)})\}}")
    arguments = [pattern.sub(lambda found: str(folder / names[found[1]]), word) for word in variant.command[1:]]
    environment = {name: os.environ[name] for name in variant.environment if name in os.environ}
    started = time.monotonic()
    with contextlib.ExitStack() as files:
        stdin = files.enter_context((folder / names["input"]).open("rb"))
        stdout = files.enter_context((folder / STDOUT).open("wb"))
        stderr = files.enter_context((folder / _STDERR).open("wb"))
        try:
            process = subprocess.Popen(  # noqa: ASYNC220  asyncio's own do not tell their CPU time.
                [arm.program or variant.command[0], *arguments],
                stdin=stdin,
                stdout=stdout,
                stderr=stderr,
                env={**environment, **launch.variables},
                cwd=arm.folder,
                start_new_session=True,
            )
        except OSError as error:
            message = f"{variant.command[0]} could not be started: {error.strerror}. Mend `command`."
            raise Fault(FAILURE_KIND_REFUSED, "not_started", message) from error
    call.bought = True
    ended = _wait_in_thread(process)
    seconds = min(variant.timeout_seconds, launch.timeout_seconds)
    try:
        with cleanup.killed_with_us(process.pid):
            await asyncio.wait_for(_wait_watching_size(ended, launch), seconds)
    except TimeoutError:
        whose = "the arm's" if seconds == variant.timeout_seconds else "the case's"
        message = f"The program took over {seconds:g} s. Raise {whose} `timeout_seconds`, and use --reuse."
        raise unusable("time_limit", message) from None
    finally:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)  # With whatever it started.
        if process.returncode is None:  # It was cut off. One that ends by itself may leave a server running.
            janitor.kill_writers(folder)
        call.cpu_seconds = await ended
    call.busy_seconds = time.monotonic() - started
    return process.returncode


def _wait_in_thread(process: subprocess.Popen[bytes]) -> asyncio.Future[float]:
    """The program's CPU time, once it ends. It gets a thread of its own, since the loop's few are the store's."""
    waiter = ThreadPoolExecutor(1)
    ended = asyncio.get_running_loop().run_in_executor(waiter, cpu_time.wait_for_program, process)
    waiter.shutdown(wait=False)
    return ended


async def _wait_watching_size(ended: asyncio.Future[float], launch: Launch) -> None:
    """Waits for the program to end, and raises at too large a file, which could fill the disk before time is up."""
    while True:
        await asyncio.wait([ended], timeout=_WATCH_SECONDS)
        if ended.done():
            return
        if await asyncio.to_thread(_largest_file, launch) > limits.MAX_FILE_BYTES:
            most = limits.MAX_FILE_BYTES // limits.MB
            raise unusable("too_large", f"The program wrote over {most} MB, which is the limit. Have it write less.")


def _largest_file(launch: Launch) -> int:
    output, largest = launch.folder / launch.names["output"], 0
    with contextlib.suppress(OSError):  # The program may remove files meanwhile.
        for path in chain([launch.folder / STDOUT, launch.folder / _STDERR, output], output.rglob("*")):
            largest = max(largest, path.lstat().st_size)
    return largest


def _tail(path: Path) -> str:
    """The end of a log file."""
    if not path.is_file():  # The program has removed or replaced it.
        return ""
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - _LOG_BYTES, 0))
        return file.read(_LOG_BYTES).decode(errors="replace")
