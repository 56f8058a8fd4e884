"""Runs a command, and writes its seconds, CPU seconds and peak megabytes to a file: meter.py FILE COMMAND...

A process's peak starts at its parent's size, so that parent must be small.
"""

import os
import signal
import sys
import time
from pathlib import Path

started = time.monotonic()
child = os.posix_spawnp(sys.argv[2], sys.argv[2:], os.environ)
signal.signal(signal.SIGTERM, lambda *_: os.kill(child, signal.SIGTERM))
_, status, usage = os.wait4(child, 0)
Path(sys.argv[1]).write_text(f"{time.monotonic() - started} {usage.ru_utime + usage.ru_stime} {usage.ru_maxrss / 1024}")
sys.exit(os.waitstatus_to_exitcode(status))
