"""What the rest of a run can really cost, which is what it reserves.

The worst case of a model's calls is often a hundred times their cost. Reserved whole, it would keep other runs waiting
for money that is never spent.
"""

import math
from collections import defaultdict

from parsefleet.v1.records_pb2 import Allowance
from parsefleet_jobs.planning.estimate import Estimate

_MARGIN = 2


class Forecast:
    """Starts from the plan's estimate, and shrinks as calls are paid for."""

    def __init__(self, left: Estimate) -> None:
        self._lines = [line for line in left.lines if line.worst_usd]
        self._size: dict[str, float] = defaultdict(float)
        self._done: dict[str, float] = defaultdict(float)
        costliest: dict[str, float] = defaultdict(float)
        for line in self._lines:
            self._size[line.stage] += line.worst_usd if line.stage == "parse" else line.calls
            costliest[line.stage] = max(costliest[line.stage], line.costliest_call_usd)
        # Even the last call starts only if its worst case fits, and a read only if a verdict does too.
        self._call_usd = max(costliest["parse"], costliest["read"] + costliest["judge"])
        self.least_usd = min(left.expected_usd + self._call_usd, left.worst_usd)
        """With less than this, the run would be expected to stop before its end."""

    @property
    def worst_usd(self) -> float:
        return math.fsum(line.worst_usd * self._share_left(line.stage) for line in self._lines)

    @property
    def likely_usd(self) -> float:
        """The expected cost with a margin, and room for the costliest call."""
        usd = (min(line.expected_usd * _MARGIN, line.worst_usd) * self._share_left(line.stage) for line in self._lines)
        return min(math.fsum(usd) + self._call_usd, self.worst_usd)

    def note_paid(self, allowance: Allowance) -> None:
        """Counts an allowance's work as done: a parse by its size, a read by its answers, and a verdict as a call."""
        self._done[allowance.stage] += {"parse": allowance.usd, "read": allowance.record_count}.get(allowance.stage, 1)

    def _share_left(self, stage: str) -> float:
        return max(1 - self._done[stage] / self._size[stage], 0)
