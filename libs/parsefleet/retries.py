"""When to try again, for models and vendors alike."""

import contextlib
import email.utils
import math
import random
import time
from collections.abc import Mapping

from parsefleet import settings

_MAX_OWN_WAIT_SECONDS = 60
_MAX_WAIT_SECONDS = 900


def is_passing(status: int) -> bool:
    return status in (408, 409, 425, 429) or status >= 500


def retry_after(headers: Mapping[str, str]) -> float:
    """The wait that a reply asks for. Zero if it names none."""
    seconds = 0.0
    with contextlib.suppress(KeyError, ValueError, OverflowError):
        seconds = email.utils.parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time()
    with contextlib.suppress(KeyError, ValueError):
        seconds = float(headers["retry-after"])
    with contextlib.suppress(KeyError, ValueError):
        seconds = float(headers["retry-after-ms"]) / 1000
    return min(max(seconds, 0), _MAX_WAIT_SECONDS) if math.isfinite(seconds) else 0.0


def first_wait_seconds() -> float:
    return settings.positive_number("PARSEFLEET_RETRY_SECONDS", 1)


def wait_seconds(failures_in_a_row: int, asked_for: float = 0.0) -> float:
    own = first_wait_seconds() * 2 ** max(failures_in_a_row - 1, 0)
    return max(min(own, _MAX_OWN_WAIT_SECONDS) * random.uniform(1, 1.5), asked_for)
