"""Gateways keep to a vendor's limits by themselves, for callers that take no slot, as 0.1.0's driver does not."""

import asyncio
import itertools

import pytest
import yaml

from parsefleet.records.chunks import read_log
from parsefleet.records.kinds import PARSES, succeeded
from parsefleet.store import codec, layout, open_store
from parsefleet.store.marker import prepare_store
from parsefleet.v1.slots_pb2 import SlotTable
from tests.support.gateway import RUN, gateway, new_allowance
from tests.support.needs import wait_for
from tests.support.standin import DROP, Reply
from tests.support.vendors.base import After


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.setenv("PARSEFLEET_LEASE_SECONDS", "2")
    prepare_store(store := open_store(str(tmp_path / "store")))
    return store


@pytest.fixture
def limit(tmp_path, monkeypatch):
    def configure(name="extend", **limits):
        (tmp_path / "limits.yaml").write_text(yaml.safe_dump({"vendors": {name: limits}}))
        monkeypatch.setenv("PARSEFLEET_ARMS", str(tmp_path / "limits.yaml"))

    return configure


def slots_in(store):
    key = layout.slot_table("extend")
    return list(codec.decode(store.get(key), SlotTable, key).slots)


def test_two_replicas_keep_to_one_limit_and_one_rate(vendor, store, limit):
    standin = vendor("extend")
    limit(concurrency=2, requests_per_minute=1200)

    async def race():
        async with gateway(store) as one, gateway(store) as other:
            return await asyncio.gather(*((one, other)[n % 2].parse("extend", n) for n in range(1, 9)))

    assert all(map(succeeded, asyncio.run(race())))
    times = [request.at for request in standin.requests]
    assert (standin.most_open <= 2, slots_in(store)) == (True, [])
    assert len(times) <= (times[-1] - times[0]) * 1200 / 60 + 4


def test_a_job_that_another_key_cannot_find_is_left_for_its_own_run(vendor, store, limit):
    standin, allowance = vendor("extend"), new_allowance()
    standin.finishing.clear()
    limit(concurrency=1)

    async def stop_while_polling():
        async with gateway(store) as caller:
            parsing = asyncio.create_task(caller.parse("extend", 1, allowance))
            await asyncio.to_thread(wait_for, lambda: standin.jobs and standin.jobs[0].polls)
            parsing.cancel()

    async def parse(repeat, allowance=None):
        async with gateway(store) as caller:
            return await caller.parse("extend", repeat, allowance)

    asyncio.run(stop_while_polling())
    assert [slot.unchecked for slot in slots_in(store)] == [True]
    standin.finishing.set()
    standin.intercept = lambda request: Reply({}, 404) if request.path.endswith("job-0") else None
    other = asyncio.run(parse(2))
    assert read_log(store, RUN, PARSES) == [other]
    standin.intercept = lambda request: None
    assert succeeded(asyncio.run(parse(1, allowance)))
    assert (len(standin.jobs), slots_in(store)) == (2, [])


def test_a_purchase_that_got_no_reply_keeps_its_slot_apart_from_the_next_attempts(vendor, store, limit):
    standin, serial = vendor("extend"), itertools.count()
    standin.intercept = lambda request: After(DROP) if standin.is_submit(request) and next(serial) == 1 else None
    limit(concurrency=2)

    async def parse_twice():
        async with gateway(store) as caller:
            return [await caller.parse("extend", repeat) for repeat in (1, 2)]

    _, dropped = asyncio.run(parse_twice())
    (kept,) = slots_in(store)
    assert (dropped.attempt.failure.reason, kept.holder, kept.work_id != dropped.id) == ("dropped", "", True)
    assert 0 < kept.keep_seconds < 1800


def test_a_slot_whose_part_got_no_reply_is_kept_for_the_time_of_a_part_and_not_of_a_document(vendor, store, limit):
    vendor("textract")
    limit("textract", concurrency=2)

    async def parse():
        async with gateway(store) as caller:
            return await caller.parse("textract")

    all_parts_seconds = asyncio.run(parse()).attempt.duration_seconds
    key = layout.slot_table("textract")
    assert 0 < codec.decode(store.get(key), SlotTable, key).longest_job_seconds < all_parts_seconds
