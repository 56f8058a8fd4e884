"""The four things, besides the cap, that hold a run's calls back: slots, a probe, a circuit breaker and a halt."""

import asyncio
import contextlib
import time
from collections import Counter, deque
from collections.abc import AsyncIterator, Callable, Hashable
from contextlib import asynccontextmanager
from dataclasses import dataclass

from parsefleet.errors import ParsefleetError
from parsefleet_jobs.driver.schedule import LAST, Rank

_BATCHES_TO_TRIP = 3
_BAD_REPLIES_TO_TRIP = 12
_FAULTS_BEFORE_PAUSING = 6
_MAX_PAUSES = 6
_SORTINGS = 8  # Ranks change as a run learns, so a queue is sorted again each time that this part of it has gone.


@dataclass
class Turn:
    """The slots that one RPC holds."""

    slots: int = 1
    used: bool = False
    """Whether the RPC was sent. Unused slots are free again at once."""


class Slots:
    """Limits one run's calls in flight to one endpoint or vendor account, and their rate."""

    def __init__(self, count: int, requests_per_minute: float = 0) -> None:
        self._count = self._free = count
        self._requests_per_minute = requests_per_minute
        self._waiting: deque[tuple[asyncio.Future[None], Callable[[], Rank] | None]] = deque()
        self._turns_until_sorting = 0
        self._paused_until = 0.0

    @property
    def request_interval_seconds(self) -> float:
        """Each slot's share of the rate. Gateways slow that further while other runs use the account."""
        return 60 * self._count / self._requests_per_minute if self._requests_per_minute else 0.0

    def grow_to(self, count: int) -> None:
        while self._count < count:
            self._count += 1
            self._release()

    @property
    def pause_seconds(self) -> float:
        """What is left of the current pause."""
        return max(self._paused_until - time.monotonic(), 0)

    def pause(self, seconds: float) -> None:
        """Pauses every slot, since a rate limit is the whole account's."""
        self._paused_until = max(self._paused_until, time.monotonic() + seconds)

    @asynccontextmanager
    async def take(self, most: int, rank: Callable[[], Rank] | None = None) -> AsyncIterator[Turn]:
        """Waits for one slot, and takes up to `most` if no other batch waits for them."""
        await self._acquire(rank)
        turn = Turn(1 + min(most - 1, self._free))
        self._free -= turn.slots - 1
        try:
            yield turn
        finally:
            for _ in range(turn.slots):
                if turn.used and self.request_interval_seconds:
                    asyncio.get_running_loop().call_later(self.request_interval_seconds, self._release)
                else:
                    self._release()

    async def _acquire(self, rank: Callable[[], Rank] | None) -> None:
        if self._free:
            self._free -= 1
            return
        given: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._waiting.append((given, rank))
        try:
            await given
        except asyncio.CancelledError:
            if not given.cancelled():
                self._release()
            raise

    def _release(self) -> None:
        """Hands a slot to the work that is next: by rank if it has one, and else by its arrival."""
        self._turns_until_sorting -= 1
        if self._waiting and self._waiting[0][1] and self._turns_until_sorting < 0:
            self._waiting = deque(sorted(self._waiting, key=lambda one: one[1]() if one[1] else LAST, reverse=True))
            self._turns_until_sorting = len(self._waiting) // _SORTINGS
        while self._waiting:
            given, _ = self._waiting.popleft()
            if not given.cancelled():
                given.set_result(None)
                return
        self._free += 1


class ProbeGate:
    """Lets one call go alone while it is in doubt what a vendor charges, or whether it works."""

    def __init__(self, in_doubt: Callable[[], bool]) -> None:
        self._in_doubt = in_doubt
        self._in_flight = 0
        self._queue = asyncio.Lock()
        self._call_ended = asyncio.Event()

    @asynccontextmanager
    async def enter(self, already_bought: bool) -> AsyncIterator[None]:
        """Waits until the doubt is over, or no other call is in flight. A job that is already bought never waits."""
        if not already_bought:
            async with self._queue:
                while self._in_flight and self._in_doubt():
                    self._call_ended.clear()
                    await self._call_ended.wait()
        self._in_flight += 1
        try:
            yield
        finally:
            self._in_flight -= 1
            self._call_ended.set()


class Breaker:
    """A circuit breaker, so that a run does not go on paying an endpoint that is broken.

    One bad batch does not trip it. Several different batches must fail, or faults must outlast several pauses, with no
    success in between.
    """

    def __init__(self) -> None:
        self.pauses = 0
        self._faults = 0
        self._paused_at = 0.0
        self._out_of_attempts = 0
        self._bad_replies: Counter[Hashable] = Counter()

    @property
    def tripped(self) -> bool:
        replies = self._bad_replies
        replies_are_bad = len(replies) >= _BATCHES_TO_TRIP and replies.total() >= _BAD_REPLIES_TO_TRIP
        return self.pauses > _MAX_PAUSES or self._out_of_attempts >= _BATCHES_TO_TRIP or replies_are_bad

    def note_success(self) -> None:
        self.pauses = self._faults = self._out_of_attempts = 0
        self._bad_replies.clear()

    def note_fault(self, sent_at: float) -> bool:
        """Counts a transient fault, and returns whether all calls should pause.

        Retries queue behind new work, so without a pause every piece of work would run into an outage.
        """
        self._faults += 1
        if self._faults < _FAULTS_BEFORE_PAUSING or sent_at < self._paused_at:
            return False
        self.pauses += 1
        self._paused_at = time.monotonic()
        return True

    def note_out_of_attempts(self) -> None:
        self._out_of_attempts += 1

    def note_bad_replies(self, batch: Hashable, calls: int) -> None:
        if calls:
            self._bad_replies[batch] += calls


class Halt:
    """Stops a whole run from calling models and vendors. Calls in flight still end, and free work goes on."""

    def __init__(self) -> None:
        self.cause: ParsefleetError | None = None
        self._event = asyncio.Event()

    def stop(self, cause: ParsefleetError) -> None:
        """Halts the run. Only the first cause is kept."""
        self.cause = self.cause or cause
        self._event.set()

    async def sleep(self, seconds: float) -> None:
        """Sleeps, but wakes at a halt."""
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(self._event.wait(), seconds)
