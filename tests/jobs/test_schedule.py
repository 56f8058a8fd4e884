"""The order in which a vendor's slots are given to a run's parses."""

import asyncio
from functools import partial

import pytest

from parsefleet.units import ParseUnit
from parsefleet.v1.catalog_pb2 import Arm
from parsefleet.v1.records_pb2 import ParseRecord
from parsefleet.v1.run_pb2 import Document
from parsefleet_jobs.driver.schedule import Schedule
from parsefleet_jobs.driver.throttles import Slots

PAGES = {"a": 5, "b": 1, "c": 40, "d": 7, "e": 6}


def units_of(name):
    arm = Arm(name=name, fingerprint=name, account={"vendor": name}, price={"max_usd_per_page": 0.01})
    return [ParseUnit(arm, Document(sha256=id_, page_count=pages), 1) for id_, pages in PAGES.items()]


@pytest.mark.parametrize(
    ("longest_first", "seconds", "order"),
    [(True, {}, "bcdea"), (True, {"a": 9, "c": 3, "d": 1, "e": 2}, "baced"), (False, {"e": 9}, "bacde")],
)
def test_the_cheapest_parse_goes_first_and_then_the_longest(longest_first, seconds, order):
    schedule, started = Schedule(units_of("slow"), lambda _: False, lambda _: False, longest_first), []

    async def parse(slots, unit):
        async with slots.take(1, partial(schedule.rank, unit)):
            started.append(unit.document.sha256)
            await asyncio.sleep(0)
            for quick in units_of("quick"):  # Another arm's times come while the others wait.
                if took := seconds.get(quick.document.sha256):
                    schedule.note_parsed(quick, ParseRecord(attempt={"duration_seconds": took}, text_sha256="t"))

    async def run():
        slots = Slots(1)
        await asyncio.gather(*(parse(slots, unit) for unit in schedule.starting_order))

    asyncio.run(run())
    assert "".join(started) == order
