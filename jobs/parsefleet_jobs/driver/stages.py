"""A run's stages: one for each arm's parses, one for answers and one for verdicts."""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterable
from contextlib import AsyncExitStack
from functools import cached_property, partial
from typing import Any

from parsefleet.money.cost import is_paid
from parsefleet.money.spend import vendor_at
from parsefleet.records.kinds import ANSWERS, PARSES, VERDICTS, AnyRecord, is_result, succeeded
from parsefleet.records.runs import RunRecords
from parsefleet.rpc.client import Fleet
from parsefleet.slots.shared import SharedSlots
from parsefleet.slots.table import job_limit
from parsefleet.store import Store
from parsefleet.units import working_arms
from parsefleet.v1.catalog_pb2 import Arm, Model
from parsefleet.v1.gateway_pb2 import FreeSlotsRequest
from parsefleet.v1.gateway_pb2_grpc import GatewayServiceStub
from parsefleet.v1.records_pb2 import AnswerRecord, VerdictRecord
from parsefleet.v1.run_pb2 import Manifest
from parsefleet_jobs.driver.parse_stage import ParseStage
from parsefleet_jobs.driver.shares import Sharing
from parsefleet_jobs.driver.stage import Controls, Source, Stage
from parsefleet_jobs.driver.throttles import Slots
from parsefleet_jobs.planning.estimate import slots_for
from parsefleet_jobs.reuse import Reuse


class Stages:
    """Builds the stages from the manifest, the run's stored records, and those of the `earlier` run that it reuses."""

    def __init__(
        self,
        manifest: Manifest,
        store: Store,
        fleet: Fleet,
        stored: RunRecords,
        earlier: RunRecords | None,
        controls: Controls,
    ) -> None:
        self._manifest = manifest
        self._store = store
        self._fleet = fleet
        self._stored = stored
        self._controls = controls
        self._accounts: dict[str, SharedSlots] = {}
        self._accounts_by_stage: dict[str, set[str]] = defaultdict(set)
        self._reused_parses = Reuse(store, manifest, PARSES, earlier.parses if earlier else None)
        # The built-in reader is free, and a later release of it may read better.
        earlier_answers = earlier.answers if earlier and manifest.reader.host else None
        self._reused_answers = Reuse(store, manifest, ANSWERS, earlier_answers)
        self._reused_verdicts = Reuse(store, manifest, VERDICTS, earlier.verdicts if earlier else None)
        self.slots = {
            arm.account.vendor: Slots(slots_for(arm, controls.concurrency), arm.account.requests_per_minute)
            for arm in working_arms(manifest)
        }
        """By vendor. The built-in arms share those of the empty name."""
        parses = {id_: record for id_, record in stored.parses.items() if not is_result(record)}
        parses |= stored.parse_results
        self.parses = {
            arm.name: ParseStage(
                self._source_of(arm),
                {id_: record for id_, record in parses.items() if record.arm == arm.name},
                self._reused_parses,
                controls,
            )
            for arm in working_arms(manifest)
        }

    @cached_property
    def answers(self) -> Stage[AnswerRecord, str | None]:
        """The reader's stage. It keeps each answer's text, or None for a failure."""
        vendor, slots = vendor_at(self._manifest.reader.host), Slots(self._controls.concurrency)
        markup = self._markup(self._stored.answers.every())
        sharing = self._model_sharing("read", self._manifest.reader)
        source = Source("read", "The reader", self._fleet["reader"], vendor, slots, sharing, markup=markup)
        return Stage(source, self._stored.answers, self._reused_answers, self._controls, _answer_of)

    @cached_property
    def verdicts(self) -> Stage[VerdictRecord, None]:
        """The judge's stage. It keeps only which verdicts there are."""
        vendor, slots = vendor_at(self._manifest.judge.host), Slots(self._controls.concurrency)
        markup = self._markup(self._stored.verdicts.every())
        sharing = self._model_sharing("judge", self._manifest.judge)
        source = Source(
            "judge", "The judge", self._fleet["judge"], vendor, slots, sharing, bad_replies_allowed=1, markup=markup
        )
        return Stage(source, self._stored.verdicts, self._reused_verdicts, self._controls, lambda _: None)

    @cached_property
    def reviews(self) -> Stage[VerdictRecord, str]:
        """The stage of a model that answers review items. It keeps which model answered.

        Its first call goes alone, which shows whether the model takes pictures and how it counts them.
        """
        vendor, slots = vendor_at(self._manifest.judge.host), Slots(self._controls.concurrency)
        name, verdicts = self._manifest.judge.name, self._stored.verdicts
        source = Source(
            "judge",
            "The review",
            self._fleet["judge"],
            vendor,
            slots,
            self._model_sharing("review", self._manifest.judge),
            learns_price_first=True,
            markup=self._markup(record for record in verdicts.every() if record.reviewer == name),
        )
        # What another model has charged, or has failed at, says nothing of this one.
        own = {id_: record for id_, record in verdicts.items() if record.reviewer == name}
        stage = Stage(source, own, self._reused_verdicts, self._controls, lambda record: record.reviewer)
        stage.results |= {id_: record.reviewer for id_, record in verdicts.items() if is_result(record)}
        return stage

    def _source_of(self, arm: Arm) -> Source:
        vendor = arm.account.vendor
        # A price by the page has been raised already, by `ParseUnit.note_charge`.
        records = self._stored.parse_attempts if arm.price.HasField("tokens") else []
        return Source(
            "parse",
            arm.name,
            self._fleet["gateway"],
            vendor,
            self.slots[vendor],
            self._vendor_sharing(arm),
            learns_price_first=arm.HasField("price") and is_paid(arm),
            markup=self._markup(record for record in records if record.arm == arm.name),
        )

    def _vendor_sharing(self, arm: Arm) -> Sharing | None:
        if not arm.account.vendor or arm.account.per_run:
            return None
        return self._sharing("parse", arm.account.vendor, job_limit(arm.account), partial(self._free_slots, arm))

    def _model_sharing(self, stage: str, model: Model) -> Sharing | None:
        """An endpoint's limits are for each model. If the reader and the judge call the same, the lower limit holds."""
        if not model.host:
            return None
        roles = (self._manifest.reader, self._manifest.judge)
        limits = [one.shared_concurrency for one in roles if (one.name, one.host) == (model.name, model.host)]
        return self._sharing(stage, f"{model.name}@{model.host}", min(filter(None, limits), default=0))

    def _sharing(
        self, stage: str, account: str, limit: int, check_abandoned: Callable[[], Awaitable[None]] | None = None
    ) -> Sharing:
        if account not in self._accounts:
            self._accounts[account] = SharedSlots(self._store, account, limit, check_abandoned=check_abandoned)
        self._accounts_by_stage[stage].add(account)
        return Sharing(self._accounts[account], self._manifest.run_id, self._controls.team)

    async def _free_slots(self, arm: Arm) -> None:
        async with self._fleet["gateway"].call() as channel:
            await GatewayServiceStub(channel).FreeSlots(FreeSlotsRequest(arm=arm.name))

    def waiting_for(self, stage: str) -> list[str]:
        """The vendors or models at which a stage, as its progress names it, waits for its turn."""
        return sorted(name for name in self._accounts_by_stage[stage] if self._accounts[name].is_waiting)

    def _markup(self, records: Iterable[AnyRecord]) -> float:
        """The most that a stored record cost, as a multiple of what was set aside for it. At least 1."""
        allowances = (entry.allowance for entry in self._stored.spend.entries)
        shares = {
            allowance.id: allowance.usd / allowance.record_count
            for allowance in allowances
            if allowance.usd and allowance.record_count
        }
        attempts = (record.attempt for record in records if record.attempt.allowance_id in shares)
        return max([1.0, *(attempt.charge.usd / shares[attempt.allowance_id] for attempt in attempts)])

    def by_noun(self) -> dict[str, Stage[Any, Any]]:
        """Every stage, by what messages call its results."""
        stages: dict[str, Stage[Any, Any]] = {f"parses of {name}": stage for name, stage in self.parses.items()}
        if "reader" in self._fleet:
            stages |= {"answers": self.answers, "verdicts": self.verdicts}
        if self._manifest.review_of:
            stages["model's answers"] = self.reviews
        return stages

    async def close(self) -> None:
        await asyncio.gather(*(account.close() for account in self._accounts.values()))
        async with AsyncExitStack() as stack:
            for close in (self._reused_verdicts.close, self._reused_answers.close, self._reused_parses.close):
                stack.push_async_callback(close)


def _answer_of(record: AnswerRecord) -> str | None:
    return record.answer if succeeded(record) else None
