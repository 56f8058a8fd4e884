"""Reads a moment in the past, which people give as a day or as an age."""

import contextlib
import re
from datetime import UTC, datetime, timedelta

from parsefleet.errors import InputError

_UNITS = {"h": timedelta(hours=1), "d": timedelta(days=1), "w": timedelta(weeks=1)}


def read_time(text: str, flag: str) -> datetime:
    """Reads `2026-07-01`, which is the start of that day in UTC, or an age such as `90d`. `flag` is for the error."""
    with contextlib.suppress(ValueError):
        if age := re.fullmatch(r"([0-9]{1,4})([hdw])", text.strip()):
            return datetime.now(UTC) - int(age[1]) * _UNITS[age[2]]
        return datetime.strptime(text.strip(), "%Y-%m-%d").replace(tzinfo=UTC)
    raise InputError(
        f"{flag} is {text!r}. Give a day as YYYY-MM-DD, or an age in hours, days or weeks, such as 12h, 90d or 4w."
    )
