"""The threads in which a process waits for its store."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

_THREADS = 24


def widen_threads() -> None:
    """Python sizes its pool by the cores. On two, six slow writes would hold up all else."""
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(_THREADS))
