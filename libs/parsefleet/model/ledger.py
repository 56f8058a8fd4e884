"""Model calls under a cap, for work that is no run and has no store. A file keeps each call's cost and reply."""

import asyncio
import fcntl
import math
import os
import uuid
from pathlib import Path

import pydantic

from parsefleet import identity
from parsefleet.errors import CapReachedError, InputError, ParsefleetError, UnavailableError
from parsefleet.model.models import Models, Reply, worst_usd
from parsefleet.model.wire import Prompt
from parsefleet.money.cost import dollars
from parsefleet.network.retries import wait_seconds
from parsefleet.v1.catalog_pb2 import Model
from parsefleet.v1.records_pb2 import FAILURE_KIND_REFUSED, FAILURE_KIND_TRANSIENT, FAILURE_KIND_UNFIT

_MAX_ATTEMPTS = 6
_MAX_FAILURES_IN_A_ROW = 3  # Then the fault is the endpoint's, and not a prompt's.
_FINAL_FAILURES = ("cut_off", "empty_reply")  # The model did the work, so asking again would pay for it twice.


class Entry(pydantic.BaseModel):
    """A line of the ledger. An attempt has one before it is sent, at its worst case, and one after, which stands."""

    attempt: str
    prompt: str
    model: str
    max_output_tokens: int
    worst_usd: float
    usd: float = 0.0
    assumed_usd: float = 0.0
    reply: str | None = None
    """Empty if the model gave no text that can be used, and None if the call has no result."""


class Ledger:
    """The file of attempts. One process holds it at a time."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._attempts: dict[str, Entry] = {}
        self._results: dict[str, Entry] = {}
        self.overcharge = 1.0
        """The most that a call has cost, as a multiple of its worst case."""
        self._file = path.open("a+b", buffering=0)
        try:
            self._load()
        except BaseException:
            self.close()
            raise

    @property
    def spent_usd(self) -> float:
        """All that counts against the cap, including the worst case of each call in flight."""
        return math.fsum(entry.usd + entry.assumed_usd for entry in self._attempts.values())

    @property
    def assumed_usd(self) -> float:
        return math.fsum(entry.assumed_usd for entry in self._attempts.values())

    def reply_to(self, model: Model, prompt: Prompt) -> str | None:
        """Returns the reply that was bought for a prompt, unless it was cut off and the output cap is now higher."""
        entry = self._results.get(_prompt_id(model, prompt))
        return entry.reply if entry and (entry.reply or entry.max_output_tokens >= model.max_output_tokens) else None

    def add(self, entry: Entry) -> None:
        line = f"{entry.model_dump_json()}\n".encode()
        end = self._file.seek(0, os.SEEK_END)
        try:
            while line:
                line = line[self._file.write(line) :]
            os.fsync(self._file.fileno())
        except OSError:
            self._file.truncate(end)  # Else the next line would join this one's start.
            raise
        self._note(entry)

    def close(self) -> None:
        self._file.close()

    def _load(self) -> None:
        try:
            fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(f"Another command is making the calls of {self._path}. Wait for it to end.") from None
        *lines, torn = self._path.read_bytes().split(b"\n")
        self._file.truncate(self._file.seek(0, os.SEEK_END) - len(torn))  # What a crash left half-written.
        for number, line in enumerate(lines, 1):
            try:
                self._note(Entry.model_validate_json(line))
            except pydantic.ValidationError:  # Its message would quote the line.
                raise InputError(
                    f"{self._path}, line {number} is damaged, so what was spent is unknown. "
                    "Delete that line, or delete the file to buy every call again."
                ) from None

    def _note(self, entry: Entry) -> None:
        self._attempts[entry.attempt] = entry
        if entry.reply is not None:
            self._results[entry.prompt] = entry
        if entry.worst_usd:
            self.overcharge = max(self.overcharge, entry.usd / entry.worst_usd)


class CappedCalls:
    """Buys the replies that a ledger lacks. It sets aside the worst case of each attempt, and keeps within a cap."""

    def __init__(self, models: Models, ledger: Ledger, cap_usd: float) -> None:
        self._models = models
        self._ledger = ledger
        self._cap_usd = cap_usd
        self._in_flight: dict[str, asyncio.Task[Reply]] = {}
        self._priced: set[str] = set()
        self._failures_in_a_row = 0
        self._stopped = False
        self.problem: ParsefleetError | None = None
        """Why some prompt has no reply."""

    async def ask(self, model: Model, prompt: Prompt) -> str | None:
        """Returns the reply's text, which is empty if the model gave none. None means that a later try may get one."""
        for attempt in range(1, _MAX_ATTEMPTS + 1):
            await self._wait_for_turn(model, prompt)
            if (stored := self._ledger.reply_to(model, prompt)) is not None or not self._may_send(model, prompt):
                return stored
            # Shielded, so that a stop does not throw away a reply that is paid for.
            reply = await asyncio.shield(self._send(model, prompt))
            failure = reply.attempt.failure
            if failure.kind != FAILURE_KIND_TRANSIENT or attempt == _MAX_ATTEMPTS:
                break
            await asyncio.sleep(wait_seconds(attempt, failure.retry_after_seconds))
        if reply.text:
            self._failures_in_a_row = 0
            return reply.text
        if failure.kind == FAILURE_KIND_UNFIT:  # The prompt is too long for the model.
            return ""
        self._failures_in_a_row += 1
        if failure.kind == FAILURE_KIND_REFUSED:
            self._stop(InputError(failure.message))
        elif self._failures_in_a_row >= _MAX_FAILURES_IN_A_ROW:
            self._stop(UnavailableError(failure.message))
        self.problem = self.problem or UnavailableError(failure.message)
        return self._ledger.reply_to(model, prompt)

    async def close(self, grace_seconds: float) -> None:
        """Lets the calls in flight end. Any that takes longer stays at its worst case."""
        self._stopped = True
        if self._in_flight:
            _, late = await asyncio.wait(self._in_flight.values(), timeout=grace_seconds)
            for task in late:
                task.cancel()
            await asyncio.gather(*late, return_exceptions=True)

    async def _wait_for_turn(self, model: Model, prompt: Prompt) -> None:
        """Waits while a call in flight may show the model's real price, make room, or answer this very prompt."""
        id_ = _prompt_id(model, prompt)
        while self._in_flight and (
            model.name not in self._priced or id_ in self._in_flight or not self._fits(model, prompt)
        ):
            await asyncio.wait(self._in_flight.values(), return_when=asyncio.FIRST_COMPLETED)

    def _set_aside_usd(self, model: Model, prompt: Prompt) -> float:
        return worst_usd(model, prompt) * self._ledger.overcharge

    def _fits(self, model: Model, prompt: Prompt) -> bool:
        usd = self._set_aside_usd(model, prompt)
        return not usd or self._ledger.spent_usd + usd <= self._cap_usd

    def _may_send(self, model: Model, prompt: Prompt) -> bool:
        if not self._fits(model, prompt):
            self._stop(
                CapReachedError(
                    f"The calls stopped at the cap of {dollars(self._cap_usd)}: the next could cost up to "
                    f"{dollars(self._set_aside_usd(model, prompt))}, which is more than is left."
                )
            )
        return not self._stopped

    def _stop(self, problem: ParsefleetError) -> None:
        if not self._stopped:
            self._stopped, self.problem = True, problem

    def _send(self, model: Model, prompt: Prompt) -> asyncio.Task[Reply]:
        """Enters an attempt at its worst case, and starts it."""
        sent = Entry(
            attempt=uuid.uuid4().hex,
            prompt=_prompt_id(model, prompt),
            model=model.name,
            max_output_tokens=model.max_output_tokens,
            worst_usd=worst_usd(model, prompt),
            assumed_usd=self._set_aside_usd(model, prompt),
        )

        def settle(reply: Reply) -> None:
            charge = reply.attempt.charge
            is_result = reply.text or reply.attempt.failure.reason in _FINAL_FAILURES
            cost = {"usd": charge.usd, "assumed_usd": sent.assumed_usd if charge.assumed_usd else 0.0}
            self._ledger.add(sent.model_copy(update=cost | {"reply": reply.text if is_result else None}))
            if is_result or charge.usd:
                self._priced.add(model.name)

        async def call() -> Reply:
            try:
                async with self._models.slots:
                    return await self._models.call(model, prompt, settle)
            finally:
                del self._in_flight[sent.prompt]

        self._ledger.add(sent)
        task = self._in_flight[sent.prompt] = asyncio.create_task(call())
        return task


def _prompt_id(model: Model, prompt: Prompt) -> str:
    """Names a call. A shared text's cache key must be a hash of that text."""
    return identity.digest(model.name, prompt.system, prompt.shared.cache_key if prompt.shared else "", prompt.own)
