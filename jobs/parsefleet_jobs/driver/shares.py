"""A run's share of a vendor's or a model's limit, beside the other runs of its store."""

import asyncio
import uuid
from collections.abc import Callable
from dataclasses import dataclass

from parsefleet.slots.shared import SharedSlots, Ticket
from parsefleet.v1.slots_pb2 import Slot

_IDLE_SECONDS = 1


@dataclass(frozen=True)
class Sharing:
    """A run at one account."""

    slots: SharedSlots
    run_id: str
    team: str


class Share:
    """The slot that one RPC needs. With no `sharing`, as for a built-in arm, it never waits."""

    def __init__(self, sharing: Sharing | None, work_id: str, most: int, give_up: Callable[[], bool]) -> None:
        self.count = most
        """The calls that the RPC may make at once."""
        self._sharing = sharing
        self._work_id = work_id
        self._give_up = give_up
        self._ticket: Ticket | None = None
        self._timer: asyncio.TimerHandle | None = None

    async def take(self) -> None:
        """Returns once it is this run's turn, or the work is given up. Raises if the store keeps failing."""
        if self._timer:
            self._timer.cancel()
        sharing = self._sharing
        if sharing and not self._ticket:
            work_id = self._work_id or uuid.uuid4().hex
            slot = Slot(run_id=sharing.run_id, team=sharing.team, work_id=work_id, count=self.count)
            self._ticket = sharing.slots.request(slot)
            await sharing.slots.wait_for(self._ticket, self._give_up, sharing.slots.lease_seconds)
            self.count = self._ticket.count

    def release_unless_used(self) -> None:
        """Gives the slot to the others unless `take` is called again soon, as when the cap has no room for the work."""
        if self._ticket:
            self._timer = asyncio.get_running_loop().call_later(_IDLE_SECONDS, self.release)

    def release(self) -> None:
        if self._sharing and self._ticket:
            self._sharing.slots.release(self._ticket)
            self._ticket = None
