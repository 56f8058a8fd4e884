"""The entry point: settings in, exit code out."""

import contextlib
import ctypes
import errno
import io
import os
import re
import sys
import traceback
from collections.abc import Iterator
from pathlib import Path

from parsefleet.errors import InputError, ParsefleetError, UnavailableError
from parsefleet.logs import is_structured, log_crash
from parsefleet_cli import in_a_pod
from parsefleet_cli.app import app
from parsefleet_cli.mesh import with_sidecars
from parsefleet_cli.signals import unwind_on_signals
from parsefleet_cli.streams import guard_standard_streams

_M_ARENA_MAX = -8  # From glibc's malloc.h.


def main() -> None:
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")  # Its errors reach people through our own messages.
    os.environ.setdefault("GRPC_ENABLE_FORK_SUPPORT", "0")  # Workers are spawned, never forked.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Work is spread over processes. Idle threads only spin.
    _share_one_heap()
    unwind_on_signals()
    guard_standard_streams()
    try:
        _require_utf8(sys.argv[1:])
        _load_dotenv(Path(".env"))
        if in_a_pod.is_job():
            in_a_pod.start_job_log()
        with with_sidecars(), _reporting_a_full_disk():
            app(prog_name="parsefleet")
    except ParsefleetError as error:
        if is_structured():
            in_a_pod.report_failure(error)
        else:
            print(f"parsefleet: {error}", file=sys.stderr)
        sys.exit(error.exit_code)
    except Exception as error:
        if is_structured():
            log_crash(error)
        else:
            traceback.print_exc()
        sys.exit(os.EX_SOFTWARE)  # Python's own 1 would pass for a check that failed.


@contextlib.contextmanager
def _reporting_a_full_disk() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise
        place = error.filename or "A temporary file"
        raise UnavailableError(f"{place} cannot be written: {error.strerror}. Make room, and try again.") from error
    finally:
        if sys.stdout:
            sys.stdout.flush()  # Now, while a failure can still change the exit code.


def _share_one_heap() -> None:
    """Has all threads allocate from one heap. With glibc's one each, what a thread frees is of no use to the next."""
    if sys.platform == "linux" and "MALLOC_ARENA_MAX" not in os.environ:
        with contextlib.suppress(AttributeError):  # musl has no such call.
            ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)


def _require_utf8(arguments: list[str]) -> None:
    """Refuses other bytes. Python keeps them as lone surrogates, which no message or record can hold."""
    for argument in arguments:
        if argument.encode(errors="replace").decode() != argument:
            raise InputError(f"{argument!a} is not UTF-8. Rename it.")


def _load_dotenv(path: Path) -> None:
    """Adds the file's variables to the environment, which wins over the file."""
    if path.is_file():
        import dotenv.parser

        from parsefleet import limits
        from parsefleet.formats import userfiles

        text = userfiles.decode(userfiles.read_file(path, limits.MAX_SETTINGS_BYTES), str(path)).replace("\ufeff", "")
        for line in dotenv.parser.parse_stream(io.StringIO(text)):
            # It would be passed over, and with it a cap or an address. Other programs' lines are their own business.
            is_unread = line.error or (line.key and (line.value is None or not line.key.isidentifier()))
            if is_unread and (ours := re.search(r"\b(?:PARSEFLEET|OPENAI)_[A-Z0-9_]+", line.original.string)):
                raise InputError(f"{path}: the line for {ours[0]} cannot be read. Write it as {ours[0]}=VALUE.")
        dotenv.load_dotenv(stream=io.StringIO(text))
