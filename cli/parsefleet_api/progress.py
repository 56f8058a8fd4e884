"""Plain ways to show progress, on standard error. The command line adds bars."""

import re
import sys
import time
from collections.abc import Sequence

from parsefleet.progress import Silent

_LOG_SECONDS = 5
# Control characters but for tabs and line ends, and those that reverse the direction of the text after them.
_CONTROLS = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]|\r(?!\n)")


def escaped(text: str) -> str:
    """Spells out whatever could control a terminal. The spelling is JSON's, so JSON keeps its meaning."""
    return _CONTROLS.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def print_notice(message: str) -> None:
    print(escaped(message), file=sys.stderr, flush=True)


def counted(done: int, total: int, failed: int, waiting_for: Sequence[str] = ()) -> str:
    count = f"{done:,} of {total:,}" + (f", {failed:,} without a result" if failed else "")
    return count + (f", waiting for a slot at {', '.join(waiting_for)}" if waiting_for else "")


class Notices(Silent):
    """Shows notices alone, for work too short to need a count."""

    def notice(self, message: str) -> None:
        print_notice(message)


class Lines(Notices):
    """Also shows each stage's count, now and then and at its end."""

    def __init__(self) -> None:
        self._shown: dict[str, tuple[str, float]] = {}

    def update(self, stage: str, done: int, total: int, failed: int = 0, waiting_for: Sequence[str] = ()) -> None:
        line = f"{stage}: {counted(done, total, failed, waiting_for)}"
        last_line, shown_at = self._shown.setdefault(stage, ("", time.monotonic()))
        if line != last_line and (done + failed >= total or time.monotonic() - shown_at >= _LOG_SECONDS):
            self._shown[stage] = (line, time.monotonic())
            print_notice(line)
