"""The accounts that a gateway uses, and the freeing of the slots that dead gateways have left in them."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping

from parsefleet.errors import ParsefleetError, UnavailableError
from parsefleet.slots.table import Key, key_of
from parsefleet.store import Store, codec, layout
from parsefleet.v1.gateway_pb2 import ExtractRequest
from parsefleet.v1.records_pb2 import Claim
from parsefleet_gateway.vendors.account import JobSlot, SharedAccount, outlives_its_caller
from parsefleet_gateway.vendors.arm import VendorArm
from parsefleet_gateway.vendors.claims import LEASES_FOR_A_PURCHASE, has_open_job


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
        slots = self.of(arm).slots
        await slots.refresh()
        self._checks = {key: check for key, check in self._checks.items() if not check.done()}
        for key in (key_of(slot) for slot in slots.table.slots if slot.unchecked):
            if key not in self._checks:
                self._checks[key] = asyncio.create_task(self._check(arm, key))

    def stop_checks(self) -> None:
        for check in self._checks.values():
            check.cancel()

    async def close(self) -> None:
        await asyncio.gather(*(account.slots.close() for account in self._accounts.values()))

    async def _check(self, any_arm: VendorArm, key: Key) -> None:
        """Frees one slot as soon as its claim, or else its vendor, shows that the job is over."""
        account = self.of(any_arm)
        slot = JobSlot(account, key)
        try:
            name = layout.claim(*key)
            claim = codec.decode(await asyncio.to_thread(self._store.get, name), Claim, name)
            if claim.HasField("record") or not claim.buying:
                slot.release_abandoned()
                return
            request = codec.decode(claim.request.encode(), ExtractRequest, name)
            arm = self._arms.get(request.work.arm)
            if arm and has_open_job(claim):
                request.work.allowance.CopyFrom(claim.allowance)
                await self._collect(arm, request)
                return
            if arm and not outlives_its_caller(arm):
                slot.release_abandoned()
                return
            job_is_known = has_open_job(claim)
        except UnavailableError:
            return  # It is still unchecked, so this is tried again.
        except ParsefleetError:  # Such as a run that was purged, or an arm that has other settings here.
            job_is_known = True
        unmeasured_seconds = LEASES_FOR_A_PURCHASE * account.slots.lease_seconds
        slot.expire_earlier(job_is_known, only_if_abandoned=True, unmeasured_seconds=unmeasured_seconds)
