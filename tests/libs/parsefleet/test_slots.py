"""The table of slots: whose turn it is, what runs out, and processes that share it through a store."""

import asyncio
import random
import time
import uuid
from collections import Counter

import pytest

from parsefleet.errors import UnavailableError
from parsefleet.slots.expiry import Expiry
from parsefleet.slots.shared import SharedSlots
from parsefleet.slots.table import share_out
from parsefleet.store.folder import FolderStore
from parsefleet.v1.slots_pb2 import Slot, SlotHolder, SlotTable


def slot(run, team="", **more):
    return Slot(run_id=run, team=team, work_id=uuid.uuid4().hex, count=1, **more)


def served(limit, wishes, turns=240):
    """How many jobs each (team, run) starts, if it always wants so many at once and the oldest job ends first."""
    table, starts = SlotTable(limit=limit), Counter()
    table.queue.extend(slot(run, team) for (team, run), wish in wishes.items() for _ in range(wish))
    for _ in range(turns):
        share_out(table)
        assert len(table.slots) == min(limit, sum(wishes.values()))
        ended = table.slots.pop(0)
        starts[ended.run_id] += 1
        table.queue.append(slot(ended.run_id, ended.team))
    return starts


@pytest.mark.parametrize("limit", [1, 2, 3, 8])
def test_ten_runs_of_one_team_get_no_more_than_anothers_one_and_take_turns(limit):
    starts = served(limit, {("big", f"big-{number}"): 8 for number in range(10)} | {("small", "small"): 8})
    assert starts.pop("small") == pytest.approx(120, abs=2)
    assert set(starts.values()) <= {11, 12, 13}


def test_a_share_that_is_not_wanted_goes_to_the_others():
    assert served(8, {("a", "modest"): 1, ("b", "eager"): 20}) == {"modest": 30, "eager": 210}


def test_a_newcomer_gets_the_next_slot_however_long_the_queue():
    table = SlotTable(limit=2, queue=[slot("old") for _ in range(9)])
    share_out(table)
    table.queue.append(slot("new"))
    del table.slots[0]
    share_out(table)
    assert [one.run_id for one in table.slots] == ["old", "new"]


@pytest.mark.parametrize("skew", [-600, 0, 600])
def test_silence_and_pauses_are_timed_on_the_readers_own_clock(monkeypatch, skew):
    clock = [1000.0]
    monkeypatch.setattr("parsefleet.slots.expiry.time.monotonic", lambda: clock[0])
    stamp = {"seconds": int(time.time()) + skew}
    holders = [SlotHolder(id=name, update_time=stamp, lease_seconds=10) for name in ("driver", "gateway")]
    slots = [slot("reserved", holder="driver"), slot("bought", holder="gateway", keep_seconds=20)]
    table, expiry = SlotTable(limit=2, holders=holders, slots=slots), Expiry("reader", 2.5)

    def after(*gaps):
        for gap in gaps:
            clock[0] += gap
            expiry.apply(table)
        return [(one.run_id, one.holder) for one in table.slots]

    assert len(after(0, 2, 2, 60, 2.5)) == 2  # While the store was down, nobody could renew.
    table.MergeFrom(SlotTable(pause_time=stamp, pause_seconds=30))
    assert after(2) == [("bought", "")]
    assert 28 <= expiry.paused_until - clock[0] <= 30
    assert (after(9, 9), after(3)) == ([("bought", "")], [])


def test_what_was_left_days_ago_holds_nobody_up():
    stamp = {"seconds": int(time.time()) - 86_400}
    table = SlotTable(limit=1, slots=[slot("old", holder="dead", keep_seconds=1800)], pause_seconds=900)
    table.MergeFrom(SlotTable(holders=[SlotHolder(id="dead", update_time=stamp, lease_seconds=10)], pause_time=stamp))
    (expiry := Expiry("reader", 2.5)).apply(table)
    assert (list(table.slots), list(table.holders), expiry.paused_until < time.monotonic()) == ([], [], True)


class FlakyStore(FolderStore):
    """A third of its writes fail, some of them after they have landed."""

    dice = random.Random(0)

    def put_if(self, key, data, version):
        roll = self.dice.randrange(6)
        written = None if roll == 0 else super().put_if(key, data, version)
        if roll < 2:
            raise UnavailableError("Slow down.")
        return written


def test_the_lowest_gateways_limit_holds_over_a_store_that_fails_and_nothing_is_left(tmp_path, monkeypatch):
    monkeypatch.setattr("parsefleet.slots.shared._POLL_SECONDS", 0.005)
    store, open_jobs, counts = FlakyStore(tmp_path), set(), []

    async def job(slots, run):
        ticket = slots.request(slot(run, keep_seconds=60))
        await slots.wait_for(ticket, lambda: False, 60)
        open_jobs.add(ticket)
        counts.append(len(open_jobs))
        await asyncio.sleep(0.02)
        open_jobs.remove(ticket)
        slots.release(ticket)

    async def share():
        gateways = [SharedSlots(store, "vendor", limit, is_gateway=True) for limit in (2, 5, 0)]
        await job(gateways[0], "first")
        await asyncio.gather(*(job(slots, slots.id) for slots in gateways for _ in range(8)))
        await asyncio.gather(*(slots.close() for slots in gateways))
        reader = SharedSlots(FolderStore(tmp_path), "vendor", 2)
        await reader.refresh()
        await reader.close()
        return reader.table

    table = asyncio.run(share())
    assert (max(counts), len(counts), list(table.slots), list(table.queue)) == (2, 25, [], [])


def test_a_pause_reaches_a_process_that_comes_later_though_there_is_no_limit(tmp_path):
    async def may_call(pause_seconds):
        slots = SharedSlots(FolderStore(tmp_path), "org/model@host:8000", 0)
        slots.pause(pause_seconds)
        ticket = slots.request(slot("r"))
        called = await slots.wait_for(ticket, lambda: slots.is_waiting, 60)
        slots.release(ticket)
        await slots.close()
        return called

    assert [asyncio.run(may_call(seconds)) for seconds in (0, 600, 0)] == [True, False, False]
