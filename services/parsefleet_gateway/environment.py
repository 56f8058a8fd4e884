"""Names the place where this gateway runs. Times are ranked only within one place."""

import contextlib
import os
import platform
import re
from functools import cache
from pathlib import Path

from parsefleet import settings


def environment() -> str:
    return settings.text("PARSEFLEET_ENVIRONMENT") or _machine()


@cache
def _machine() -> str:
    """Not its host name, which would travel with every report."""
    processor = platform.machine()
    with contextlib.suppress(OSError):
        if named := re.search(r"^model name\s*: (.+)", Path("/proc/cpuinfo").read_text(), re.MULTILINE):
            processor = " ".join(named[1].split())
    return f"{os.cpu_count()} × {processor}"
