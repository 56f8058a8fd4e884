"""The accounts that a gateway uses, and the freeing of the slots that dead gateways have left in them."""

import asyncio
import contextvars
from collections.abc import Awaitable, Callable, Mapping

from parsefleet.errors import ParsefleetError, UnavailableError
from parsefleet.slots.table import Key, key_of
from parsefleet.store import Store, codec, layout
from parsefleet.v1.gateway_pb2 import ExtractRequest
from parsefleet.v1.records_pb2 import Claim
from parsefleet_gateway.vendors.account import EarlierJob, JobSlot, SharedAccount, outlives_its_caller
from parsefleet_gateway.vendors.arm import VendorArm
from parsefleet_gateway.vendors.claims import has_open_job


class Accounts:
    """Each account that has been used, by its name."""

    def __init__(
        self,
        store: Store,
        arms: Mapping[str, VendorArm],
        collect: Callable[[VendorArm, ExtractRequest], Awaitable[None]],
    ) -> None:
        """`collect` polls the open job of a stored request. It raises if this gateway must not."""
        self._store = store
        self._arms = arms
        self._collect = collect
        self._accounts: dict[str, SharedAccount] = {}
        self._checks: dict[Key, asyncio.Task[None]] = {}

    def of(self, arm: VendorArm) -> SharedAccount:
        if arm.account_name not in self._accounts:
            self._accounts[arm.account_name] = SharedAccount(self._store, arm, lambda: self.check_abandoned(arm))
        return self._accounts[arm.account_name]

    async def check_abandoned(self, arm: VendorArm) -> None:
        """Starts to look into each abandoned slot of the arm's account."""
        account = self.of(arm)
        await account.slots.refresh()
        self._checks = {key: check for key, check in self._checks.items() if not check.done()}
        for key in (key_of(slot) for slot in account.slots.table.slots if slot.unchecked):
            if key not in self._checks:
                # In a context of its own, since it is no work of the caller's run.
                self._checks[key] = asyncio.create_task(self._check(account, key), context=contextvars.Context())

    def stop_checks(self) -> None:
        for check in self._checks.values():
            check.cancel()

    async def close(self) -> None:
        await asyncio.gather(*(account.slots.close() for account in self._accounts.values()))

    async def _check(self, account: SharedAccount, key: Key) -> None:
        """Frees one slot as soon as its claim, or else its vendor, shows that the job is over."""
        try:
            earlier = await self._look_into(key)
        except UnavailableError:
            return  # The slot is still unchecked, so this is tried again.
        except ParsefleetError:  # Such as a run that was purged, or an arm that has other settings here.
            earlier = EarlierJob.OUT_OF_REACH
        if earlier:
            JobSlot(account, key).clear_earlier(earlier, holds_claim=False)

    async def _look_into(self, key: Key) -> EarlierJob | None:
        """Returns what is left of a slot's job. None if it was polled, which sees to the slot."""
        name = layout.claim(*key)
        claim = codec.decode(await asyncio.to_thread(self._store.get, name), Claim, name)
        if claim.HasField("record") or not claim.buying:
            return EarlierJob.OVER
        request = codec.decode(claim.request.encode(), ExtractRequest, name)
        arm = self._arms.get(request.work.arm)
        if not has_open_job(claim):
            return EarlierJob.OVER if arm and not outlives_its_caller(arm) else EarlierJob.LOST
        if arm is None:
            return EarlierJob.OUT_OF_REACH
        request.work.allowance.CopyFrom(claim.allowance)
        await self._collect(arm, request)
        return None
