"""The order in which a run starts its work. The slowest vendor sets the run's time, so that one must not end on a long
document with its other slots idle.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence

from parsefleet.records.kinds import succeeded
from parsefleet.units import ParseUnit, Unit
from parsefleet.v1.records_pb2 import ParseRecord

Rank = tuple[float, ...]
"""Of the work that waits for a slot, the highest goes first."""

LAST: Rank = (0,)
_TIMED, _UNTIMED, _FIRST = 1, 2, 3


class Schedule:
    """Puts two kinds of parse first, and then each vendor's longest.

    Jobs that are already bought go first, and so get the slots that they still fill at their vendor. Then comes each
    arm's cheapest and shortest parse, since the first is bought alone, before the arm's real price is known.
    """

    def __init__(
        self,
        units: Sequence[Unit],
        is_bought: Callable[[str], bool],
        is_done: Callable[[ParseUnit], bool],
        longest_first: bool,
    ) -> None:
        """Without `longest_first`, the dataset's order is kept. That suits a run which its cap will cut short."""
        self._longest_first = longest_first
        self._seconds: dict[str, dict[str, float]] = defaultdict(dict)
        """By arm and document."""
        self._furthest: dict[str, float] = {}
        """Those of the arm that has parsed the most documents."""
        parses = [unit for unit in units if isinstance(unit, ParseUnit)]
        # Open-source parsers go last, one arm after another, so that the gateway need not keep them all in memory.
        local = sorted((unit for unit in parses if unit.arm.HasField("open_source")), key=lambda unit: unit.arm.name)
        parses = [unit for unit in parses if not unit.arm.HasField("open_source")]
        cheapest: dict[str, ParseUnit] = {}
        for unit in sorted(parses, key=lambda unit: (unit.worst_usd(), _size(unit))):
            if not is_done(unit):
                cheapest.setdefault(unit.arm.name, unit)
        first = [*(unit for unit in parses if is_bought(unit.id)), *cheapest.values()]
        self._first = {unit.id for unit in first}
        parses.sort(key=self.rank, reverse=True)
        self.starting_order = list(dict.fromkeys([*first, *parses, *local, *units]))

    def rank(self, unit: ParseUnit) -> Rank:
        """Ranks a parse by how long its document took the arm that is furthest ahead, or until then by its size."""
        if unit.id in self._first:
            return (_FIRST,)
        if not (self._longest_first and unit.arm.account.vendor):
            return (_UNTIMED,)
        seconds = self._furthest.get(unit.document.sha256)
        return (_UNTIMED, *_size(unit)) if seconds is None else (_TIMED, seconds)

    def note_parsed(self, unit: ParseUnit, record: ParseRecord) -> None:
        if unit.arm.account.vendor and succeeded(record) and not record.untimed:
            seconds = self._seconds[unit.arm.name]
            seconds[unit.document.sha256] = record.attempt.duration_seconds
            if len(seconds) > len(self._furthest):
                self._furthest = seconds


def _size(unit: ParseUnit) -> tuple[int, int]:
    return unit.document.page_count, unit.document.size_bytes
