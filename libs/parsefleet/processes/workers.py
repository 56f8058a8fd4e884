"""Worker processes, for work that can crash, hang or fill a core. A file that brings its worker down fails alone."""

import contextlib
import multiprocessing
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
import time
import traceback
from collections.abc import Callable
from multiprocessing.connection import Connection
from typing import Generic, NamedTuple, TypeVar

from parsefleet import limits, pdf, settings
from parsefleet.errors import (
    MACHINE_ERRORS,
    CrashError,
    DocumentError,
    OwnFaultError,
    ParsefleetError,
    UnavailableError,
)
from parsefleet.processes import cleanup, own_faults

Argument = TypeVar("Argument")
Result = TypeVar("Result")

_START_SECONDS = 120
# A terminal signals the whole group, and the parent stops its workers, so the first thing is to ignore that.
_WORKER_PROGRAM = f"""
import signal, sys
signal.signal(signal.SIGINT, signal.SIG_IGN)
signal.signal(signal.SIGHUP, signal.SIG_IGN)
sys.path[:] = sys.argv[2:]
from {__name__} import Connection, _serve
_serve(Connection(int(sys.argv[1])))
"""
# These come from outside, for want of memory or at shutdown, and say nothing about the file.
OUTSIDE_SIGNALS = (signal.SIGKILL, signal.SIGTERM, signal.SIGQUIT)


class Timed(NamedTuple, Generic[Result]):
    """A function's result, and how long it took."""

    result: Result
    seconds: float
    """Of the work alone, without waiting for a worker or starting one."""


def _worker_count() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return settings.positive_integer("PARSEFLEET_PDF_WORKERS", min(cores or 1, 8))


class Workers:
    """A pool of worker processes, safe to call from many threads. Each starts when it is first needed."""

    def __init__(self, count: int | None = None, timeout_seconds: float | None = limits.MAX_PDF_SECONDS) -> None:
        self.count = count or _worker_count()
        self._timeout_seconds = timeout_seconds
        self._workers = [_Worker() for _ in range(self.count)]
        self._free: queue.LifoQueue[_Worker] = queue.LifoQueue()
        for worker in self._workers:
            self._free.put(worker)

    def run(self, function: Callable[[Argument], Result], data: Argument) -> Timed[Result]:
        """Calls a function in a free worker. It must be importable by name, and its argument and result are pickled."""
        worker = self._free.get()
        try:
            return worker.run(function, data, self._timeout_seconds)
        finally:
            self._free.put(worker)

    def close(self) -> None:
        for worker in self._workers:
            worker.close()


class _Worker:
    """One process, which is started again after it has died or timed out."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._watch = contextlib.ExitStack()
        self._closed = False
        self._lock = threading.Lock()

    def run(
        self, function: Callable[[Argument], Result], data: Argument, timeout_seconds: float | None
    ) -> Timed[Result]:
        if self._process is None or self._process.poll() is not None:
            self._stop()
            self._start()
        try:
            self._pipe.send((function, data))
            if not self._pipe.poll(timeout_seconds):
                self._stop()
                raise DocumentError("timeout", f"Reading the file took over {timeout_seconds:g} s. Export it again.")
            reply: Timed[Result] | ParsefleetError = self._pipe.recv()
        except (EOFError, OSError) as error:
            status = self._stop(wait_seconds=1)
            if status is None or -status in OUTSIDE_SIGNALS:
                raise UnavailableError("A worker was killed. If memory ran out, give it more.") from error
            if status >= 0:
                raise OwnFaultError(
                    own_faults.ARM_ERROR, f"The code ended its process with status {status}."
                ) from error
            raise DocumentError("crash", "The PDF crashed the program that read it. Export it again.") from error
        if isinstance(reply, ParsefleetError):
            raise reply
        return reply

    def close(self) -> None:
        with self._lock:
            self._closed = True
        self._stop()

    def _start(self) -> None:
        with self._lock:
            if self._closed:
                raise UnavailableError("The workers are shutting down. Try again.")
            self._pipe, far_end = multiprocessing.Pipe()
            self._process = _spawn(far_end)
            self._watch.enter_context(cleanup.killed_with_us(self._process.pid))
        far_end.close()
        with contextlib.suppress(EOFError, OSError):
            if self._pipe.poll(_START_SECONDS) and self._pipe.recv():
                return
        self._stop()
        raise UnavailableError("A worker did not start. Check that `python -c 'import pymupdf'` works.")

    def _stop(self, wait_seconds: float = 0) -> int | None:
        """Kills the process unless it ends within the wait, and returns its exit status."""
        with self._lock:
            process, self._process = self._process, None
        if process is None:
            return None
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(wait_seconds)
        process.kill()
        status = process.wait()
        self._watch.close()
        return status


def _spawn(pipe: Connection) -> subprocess.Popen[bytes]:
    """Starts a worker in a new interpreter.

    A fork can hang once gRPC has started, and multiprocessing's "spawn" would run the caller's script again.
    """
    options = ["-P", "-B"] if sys.dont_write_bytecode else ["-P"]
    return subprocess.Popen(
        [sys.executable, *options, "-c", _WORKER_PROGRAM, str(pipe.fileno()), *map(str, sys.path)],
        stdin=subprocess.DEVNULL,
        pass_fds=[pipe.fileno()],
        env={"OPENBLAS_NUM_THREADS": "1", **os.environ},  # Work is spread over processes. Idle threads only spin.
    )


def _serve(pipe: Connection) -> None:
    """Runs in the worker: answers requests until the pipe closes."""
    os.set_inheritable(pipe.fileno(), False)  # Else a program that it starts would hide its death from the parent.
    os.dup2(2, 1)  # Standard output belongs to the parent's report.
    pdf.load_library()  # Slow, and no part of any parse's time.
    with contextlib.suppress(EOFError, OSError):
        pipe.send(True)
        while True:
            pipe.send_bytes(_attempt(pipe.recv_bytes()))


def _attempt(request: bytes) -> bytes:
    """Returns the pickled result or error. Unpickling imports the function's module, which can fail too."""
    try:
        function, data = pickle.loads(request)
        started = time.perf_counter()
        return pickle.dumps(Timed(function(data), time.perf_counter() - started))
    except (DocumentError, OwnFaultError) as error:
        return pickle.dumps(error)
    except (Exception, SystemExit) as error:
        fault: ParsefleetError = own_faults.from_exception(error)
        if not isinstance(error, MACHINE_ERRORS):
            fault = CrashError("crash", f"Reading the file failed with {own_faults.describe(error)}.")
        fault.add_note(traceback.format_exc())
        return pickle.dumps(fault)
