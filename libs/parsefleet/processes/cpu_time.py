"""Measures the CPU time of a parser's work, which is what a parser that sends no bill costs."""

import os
import resource
import subprocess
import threading
import time
from collections.abc import Callable
from typing import TypeVar

import psutil

Argument = TypeVar("Argument")
Result = TypeVar("Result")

_OUR_THREADS = ("parsefleet", "asyncio_")  # How the names of our loops' threads, and of their pools', begin.

_reaping = threading.Lock()
_programs_seconds = 0.0
"""The CPU time of all the programs that `wait_for_program` has seen end."""


def with_cpu_seconds(function: Callable[[Argument], Result], data: Argument) -> tuple[Result, float]:
    """For a worker process to run: returns a function's result, and its CPU time with that of the programs it ran."""
    before = time.process_time() + _children_seconds()
    return function(data), time.process_time() + _children_seconds() - before


def with_own_cpu_seconds(function: Callable[[], Result]) -> tuple[Result, float]:
    """As `with_cpu_seconds`, in a process where a run goes on meanwhile. It leaves out what the run takes."""
    ours, children = _our_threads_seconds(), _children_seconds()
    process, thread = time.process_time(), time.thread_time()
    result = function()
    thread, process = time.thread_time() - thread, time.process_time() - process
    process -= sum(seconds - ours.get(id_, 0) for id_, seconds in _our_threads_seconds().items())
    # Other threads' times come in ticks of 10 ms, so the difference can fall short of what this thread alone took.
    return result, max(process, thread) + max(_children_seconds() - children, 0)


def wait_for_program(process: subprocess.Popen[bytes]) -> float:
    """Waits for a program, as `process.wait()` does. Returns its CPU time, with that of the children it waited for."""
    global _programs_seconds
    while True:
        with _reaping:  # So that `_children_seconds` never sees the program's time before it is added here.
            ended, status, usage = os.wait4(process.pid, os.WNOHANG)
            if ended:
                _programs_seconds += usage.ru_utime + usage.ru_stime
                break
        if hasattr(os, "waitid"):
            os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
        else:  # macOS, before Python 3.13.
            time.sleep(0.002)
    process.returncode = os.waitstatus_to_exitcode(status)
    return usage.ru_utime + usage.ru_stime


def _children_seconds() -> float:
    """The CPU time of this process's children that have ended, but for other arms' programs."""
    with _reaping:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime - _programs_seconds


def _our_threads_seconds() -> dict[int, float]:
    others = [thread for thread in threading.enumerate() if thread is not threading.current_thread()]
    ids = {thread.native_id for thread in others if thread.name.startswith(_OUR_THREADS)}
    return {one.id: one.user_time + one.system_time for one in psutil.Process().threads() if one.id in ids}
