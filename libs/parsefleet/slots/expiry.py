"""Tells what in a table of slots has run out, though the clocks of its writers differ.

Time is counted on this process's own clock, from when it first saw a thing.
"""

import time

from google.protobuf.timestamp_pb2 import Timestamp

from parsefleet.slots.table import remove, remove_slots
from parsefleet.v1.slots_pb2 import SlotTable

_MAX_SKEW_SECONDS = 900  # S3 refuses a request from a clock that is further off.


class Expiry:
    """Watches one table, as it is read again and again."""

    def __init__(self, own_id: str, read_seconds: float) -> None:
        """`read_seconds` is the longest usual time between two reads."""
        self.paused_until = 0.0
        """On the monotonic clock."""
        self._own_id = own_id
        self._read_seconds = read_seconds
        self._read_at = float("-inf")
        self._holders_seen: dict[tuple[str, int], float] = {}
        self._slots_seen: dict[tuple[str, int], float] = {}
        self._pause_time = Timestamp()

    def apply(self, table: SlotTable) -> None:
        """Takes the dead and the expired out of a table that has just been read, and notes its pause."""
        unseen_seconds = time.monotonic() - self._read_at
        self._read_at = time.monotonic()
        # A long gap between reads is no silence of the others: if the store was down, nobody could renew.
        excused = max(unseen_seconds - self._read_seconds, 0)
        self._holders_seen = {key: seen_at + excused for key, seen_at in self._holders_seen.items()}
        self._remove_dead_holders(table)
        self._remove_expired_slots(table)
        if table.pause_time != self._pause_time:
            self._pause_time.CopyFrom(table.pause_time)
            # Whatever its writer's clock says, it began after the last read.
            age = min(max(_stated_age(table.pause_time), 0), unseen_seconds)
            self.paused_until = max(self.paused_until, time.monotonic() + table.pause_seconds - age)

    def _remove_dead_holders(self, table: SlotTable) -> None:
        """Frees what a dead driver had. What a dead gateway had is abandoned, since its jobs may still be open."""
        before, self._holders_seen = self._holders_seen, {}
        dead = {
            holder.id: holder.update_time
            for holder in table.holders
            if holder.id != self._own_id
            and _age(holder.id, holder.update_time, before, self._holders_seen) > holder.lease_seconds
        }
        if not dead:
            return
        for slot in table.slots:
            if slot.holder in dead and slot.keep_seconds:
                slot.abandon_time.CopyFrom(dead[slot.holder])
                slot.holder, slot.unchecked = "", True
        remove_slots(table, lambda slot: slot.holder in dead)
        remove(table.holders, lambda holder: holder.id in dead)

    def _remove_expired_slots(self, table: SlotTable) -> None:
        before, self._slots_seen = self._slots_seen, {}
        remove(
            table.slots,
            lambda slot: (
                not slot.holder and _age(slot.work_id, slot.abandon_time, before, self._slots_seen) >= slot.keep_seconds
            ),
        )


def _age(
    name: str, stamp: Timestamp, before: dict[tuple[str, int], float], seen: dict[tuple[str, int], float]
) -> float:
    """The least time that can have passed since a stamp was made. `seen` gets when it was first seen."""
    key = name, stamp.ToNanoseconds()
    seen[key] = before.get(key, time.monotonic())
    return max(time.monotonic() - seen[key], _stated_age(stamp) - _MAX_SKEW_SECONDS)


def _stated_age(stamp: Timestamp) -> float:
    return time.time() - stamp.ToNanoseconds() / 1e9
