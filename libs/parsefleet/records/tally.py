"""Sums up a run's model calls for the log, which would be flooded by a line for each."""

import asyncio
import logging
from collections import Counter
from collections.abc import Sequence

from parsefleet.logs import log_event
from parsefleet.money.cost import counted_usd
from parsefleet.records.kinds import AnyRecord

_SECONDS = 10


class Tally:
    """Counts the records that a service makes for one run, and logs the sums ten seconds after the first."""

    def __init__(self, run_id: str, log_name: str) -> None:
        self._run_id, self._event = run_id, f"{log_name}_made"
        self._reasons: Counter[str] = Counter()
        self._usd = 0.0
        self._timer: asyncio.TimerHandle | None = None

    def add(self, records: Sequence[AnyRecord]) -> None:
        for record in records:
            self._reasons[record.attempt.failure.reason] += 1
            self._usd += counted_usd(record.attempt.charge)
        if records and not self._timer:
            self._timer = asyncio.get_running_loop().call_later(_SECONDS, self.flush)

    def flush(self) -> None:
        if self._timer:
            self._timer.cancel()
            succeeded = self._reasons.pop("", 0)
            log_event(
                self._event,
                level=logging.WARNING if self._reasons else logging.INFO,
                run_id=self._run_id,
                succeeded=succeeded,
                failed=dict(self._reasons),
                cost_usd=self._usd,
            )
        self._reasons, self._usd, self._timer = Counter(), 0.0, None
