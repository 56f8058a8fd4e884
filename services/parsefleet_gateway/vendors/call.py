"""The gateway's side of `adapter.Call`: requests that are paced and retried, and the loop that polls a job."""

import asyncio
import json
import time
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import httpx

from parsefleet import settings
from parsefleet.formats.filetypes import MEDIA_TYPES
from parsefleet.network import retries
from parsefleet.v1.records_pb2 import (
    FAILURE_KIND_BAD_REPLY,
    FAILURE_KIND_PERMANENT,
    FAILURE_KIND_TRANSIENT,
    Failure,
)
from parsefleet_gateway.adapter import Bill, Fault, Given, Job, Output, PartBill, RequestFault
from parsefleet_gateway.events import note_free_retry
from parsefleet_gateway.exchanges import Exchanges
from parsefleet_gateway.parser import Tools
from parsefleet_gateway.results import AttemptFiles
from parsefleet_gateway.vendors import faults
from parsefleet_gateway.vendors.account import SharedAccount
from parsefleet_gateway.vendors.arm import VendorArm
from parsefleet_gateway.vendors.claims import Hold
from parsefleet_gateway.vendors.transport import Transport

_FREE_TRIES = 8
_NOT_FOUND_TRIES = 3  # A job can take a moment to become visible.
_FREE_REQUEST_SECONDS = 300
_MAX_REDIRECTS = 3
_LONGEST_WAIT_SECONDS = 5
_WAIT_SHARE = 0.1  # Of the time that a job has run so far.


@dataclass
class VendorCall:
    """What an adapter is handed. `adapter.Call` documents the members that it may use."""

    arm: VendorArm
    given: Given
    page_count: int
    tools: Tools
    exchanges: Exchanges
    files: AttemptFiles
    transport: Transport
    account: SharedAccount
    request_interval_seconds: float
    before_buying: Callable[[list[PartBill]], Awaitable[None]]
    """Stores in the claim that a purchase is about to be sent, and any part that it is for."""
    note_bill: Callable[[], Awaitable[None]]
    """Stores in the claim what the parts have cost so far, if there are any."""
    not_bought: Callable[[], Awaitable[None]]
    """Stores that it was refused at no cost, so that a later poll may try it again."""
    bill: Bill = field(default_factory=Bill)
    bought: bool = False
    busy_seconds: float = 0.0
    cpu_seconds: float | None = None
    """Of a program that ran on this machine."""
    job_id: str = ""
    repeats_uploads: bool = True
    """If false, a request that fails before anything is bought ends the attempt."""
    longest_purchase_seconds: float = 0.0
    """Of one billed request. Where a document is bought in parts, no more than one of them can be left running."""
    awaits_reply: bool = False
    """Whether the last purchase was sent and never answered, so that the vendor may be at work on it."""
    _last_request: float = float("-inf")
    _has_turn: bool = False

    def __post_init__(self) -> None:
        self.settings: Mapping[str, str] = self.arm.settings
        self.adapter = self.arm.adapter
        self.arm_name = self.arm.name
        self.base_url = self.arm.base_url
        self.host = self.arm.host
        self.file_name = _file_name(self.given.file_type)
        self.zero_retention = self.arm.limits.zero_retention
        self.secrets = self.exchanges.secrets

    async def ask(self, method: str, path: str, **options: Any) -> Any:
        response = await self._send_with_retries(method, self.transport.own_url(path), **options)
        return None if response.status_code == 204 else response.json()

    async def buy(self, method: str, path: str, **options: Any) -> httpx.Response:
        return await self._buy([], method, path, **options)

    async def buy_part(self, pages: int, method: str, path: str, **options: Any) -> httpx.Response:
        tries = 0
        while True:
            tries += 1
            try:
                return await self._buy([PartBill(pages)], method, path, **options)
            except RequestFault as fault:
                # Else a long document would use up its attempts on rate limits, though each got further.
                passes = fault.failure.kind == FAILURE_KIND_TRANSIENT and not fault.may_be_billed
                if not (passes and self.bill.has_parts_delivered) or tries >= _FREE_TRIES:
                    raise
                await self._back_off(tries, fault.failure)

    async def download(self, url: str, is_extracted: bool = False) -> Any:
        kept = await self.files.kept(self.job_id)
        if kept is not None:
            return json.loads(kept)
        link = self.transport.link(url)
        for _ in range(_MAX_REDIRECTS + 1):
            response = await self._send_with_retries("GET", link, is_link=True)
            if response.is_success:
                keepable = self.exchanges.keepable_extraction if is_extracted else self.exchanges.keepable
                await self.files.keep(self.job_id, await asyncio.to_thread(keepable, response.content))
                return response.json()
            link = self.transport.link(response.headers["location"], link)
        raise faults.unreadable(self.arm)

    def upload(self, name: str = "file", instead: Given | None = None) -> dict[str, tuple[str, bytes, str]]:
        given = instead or self.given
        return {name: (_file_name(given.file_type), given.data, MEDIA_TYPES[given.file_type])}

    def path_of(self, url: str) -> str:
        return self.transport.own_path(url)

    async def keep(self, label: str, data: bytes) -> None:
        await self.files.keep(label, data)
        await self.note_bill()

    async def kept(self, label: str) -> bytes | None:
        return await self.files.kept(label)

    async def request(self, method: str, path: str, **options: Any) -> httpx.Response:
        return await self._send_with_retries(method, self.transport.own_url(path), **options)

    def failed(self, *words: object) -> Fault:
        fault = self.classify(*words)
        if not fault.may_be_billed:
            self.bill.note_turned_away()
        return fault

    def classify(self, *words: object) -> Fault:
        return faults.job_failed(self.arm, *words)

    def job_gone(self) -> Fault:
        return faults.job_gone(self.arm)

    def unreadable(self) -> RequestFault:
        return faults.unreadable(self.arm)

    async def collect(self, hold: Hold) -> tuple[Output | Job, float | None]:
        """Polls the claim's job until it ends, and returns the output or the next job.

        With it come its seconds without our own waits, if those are known. Only a RequestFault leaves the job open.
        """
        arm, claim = self.arm, hold.claim
        assert arm.adapter.poll
        shortest = settings.positive_number("PARSEFLEET_POLL_SECONDS", 1)
        submitted = claim.submit_time.ToNanoseconds() / 1e9
        deadline = time.monotonic() + arm.variant.timeout_seconds
        running_for = 0.0
        while time.monotonic() < deadline:
            wait = max(min(running_for * _WAIT_SHARE, _LONGEST_WAIT_SECONDS), shortest, self.request_interval_seconds)
            await asyncio.sleep(wait)
            wait += await self._pace()
            hold.require_held()
            self.busy_seconds = 0
            try:
                output = await arm.adapter.poll(self, claim.job_id)
            except RequestFault as fault:
                status = fault.failure.http_status
                if status == 410 or (fault.failure.reason == "not_served" and status == 404):
                    gone = faults.job_gone(arm)
                    gone.failure.http_status = status
                    raise gone from None
                raise
            if output is not None:
                # It ended at some point after it was last seen running. Back-off or a crash can make that gap long.
                seconds = claim.submit_seconds + running_for + wait / 2 + self.busy_seconds
                unseen = time.time() - submitted - running_for - wait - self.busy_seconds
                return output, None if unseen > max(_LONGEST_WAIT_SECONDS, seconds / 4) else seconds
            running_for = max(time.time() - submitted, 0)
        message = f"{arm.host} had not finished the job after {arm.variant.timeout_seconds:g} s."
        raise RequestFault(FAILURE_KIND_BAD_REPLY, "still_running", message)

    async def _buy(self, parts: list[PartBill], method: str, path: str, **options: Any) -> httpx.Response:
        """Sends a billed request once. Its `parts` stay on the bill unless it is known to have cost nothing."""
        await self._pace()
        await self.before_buying(parts)
        self.awaits_reply = True
        bought_before, self.bought = self.bought, True
        parts_before = len(self.bill.parts)
        self.bill.parts += parts
        try:
            url = self.transport.own_url(path)
            response = await self._send(method, url, self.arm.variant.timeout_seconds, **options)
        except RequestFault as fault:
            self.awaits_reply = fault.may_be_billed and not fault.failure.http_status
            if not fault.may_be_billed:
                self.bought = bought_before
                del self.bill.parts[parts_before:]
                await self.note_bill()
                if fault.failure.kind != FAILURE_KIND_PERMANENT:
                    await self.not_bought()
            raise
        self.awaits_reply = False
        self.longest_purchase_seconds = max(self.longest_purchase_seconds, response.elapsed.total_seconds())
        return response

    async def _send_with_retries(self, method: str, url: httpx.URL, **options: Any) -> httpx.Response:
        tries = 0
        while True:
            tries += 1
            await self._pace()
            try:
                return await self._send(method, url, _FREE_REQUEST_SECONDS, **options)
            except RequestFault as fault:
                if tries >= self._tries_allowed(fault.failure):
                    raise
                await self._back_off(tries, fault.failure)

    async def _back_off(self, tries: int, failure: Failure) -> None:
        seconds = retries.wait_seconds(tries, failure.retry_after_seconds)
        note_free_retry(self.arm.name, failure, seconds)
        await asyncio.sleep(seconds)

    def _tries_allowed(self, failure: Failure) -> int:
        if failure.http_status == 410:
            return 1
        if failure.http_status in (403, 404) and self.job_id:
            return _NOT_FOUND_TRIES
        if failure.kind == FAILURE_KIND_TRANSIENT and (self.bought or self.repeats_uploads):
            return _FREE_TRIES
        return 1

    async def _pace(self) -> float:
        """Waits until the next request keeps within the run's rate and the account's. Returns the seconds waited."""
        started = time.monotonic()
        if not self._has_turn:
            await asyncio.sleep(max(self._last_request + self.request_interval_seconds - started, 0))
            await self.account.pace()
            self._has_turn = True
        return time.monotonic() - started

    async def _send(self, method: str, url: httpx.URL, seconds: float, **options: Any) -> httpx.Response:
        self._last_request, self._has_turn = time.monotonic(), False
        try:
            response = await self.transport.request(method, url, seconds, **options)
        except RequestFault as fault:
            if fault.failure.reason == "rate_limited":  # Before the slot is free, so that the next job finds the pause.
                self.account.slots.pause(retries.wait_seconds(1, fault.failure.retry_after_seconds))
            raise
        self.busy_seconds += response.elapsed.total_seconds()
        return response


def _file_name(file_type: str) -> str:
    return f"document.{file_type}"
