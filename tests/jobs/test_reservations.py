"""Drivers that share a month's money through one store. Their calls are played by the tests."""

import asyncio
import contextlib
import random
from types import SimpleNamespace

import pytest
from google.protobuf.timestamp_pb2 import Timestamp

from parsefleet.errors import InputError, MonthSpentError, UnavailableError
from parsefleet.money.teams import Limits, read_limits
from parsefleet.money.turns import rooms_for
from parsefleet.progress import Silent
from parsefleet.records import ledger
from parsefleet.records.kinds import now
from parsefleet.records.runs import RunRecords
from parsefleet.store import codec, layout
from parsefleet.store.folder import FolderStore
from parsefleet.store.marker import prepare_store
from parsefleet.v1.ledger_pb2 import LedgerEntry
from parsefleet.v1.records_pb2 import Allowance
from parsefleet.v1.run_pb2 import RUN_STATUS_COMPLETE, RUN_STATUS_RUNNING, Manifest, RunState
from parsefleet_jobs.driver import budget as budget_module
from parsefleet_jobs.driver.budget import Budget
from parsefleet_jobs.driver.lease import Lease
from parsefleet_jobs.driver.reservation import MustWait, Reservation
from parsefleet_jobs.planning.estimate import Estimate, Line
from parsefleet_jobs.planning.plan import Plan
from parsefleet_scorer.admin.spend import SpendReader, month_to_date


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.setattr("os.fsync", lambda _: None)
    store = FolderStore(tmp_path)
    prepare_store(store)
    return store


def put_run(store, run_id, team="", **state):
    store.put(layout.manifest(run_id), codec.encode(Manifest(run_id=run_id, team=team)))
    fields = {"status": RUN_STATUS_RUNNING, "update_time": now(), "driver_id": "earlier", "lease_seconds": 600}
    store.put(layout.state(run_id), codec.encode(RunState(**fields | state)))


@contextlib.asynccontextmanager
async def driver(store, run_id, limits, *, team="", calls=10, expected=0.1, worst=1.0):
    """A driver whose plan has this many reads, each with this expected and worst cost."""
    lease = Lease(store, run_id, None)
    lease.renew_seconds = 0.01
    put_run(store, run_id, team, driver_id=lease.driver_id, reserves=True, max_cost_usd=1000)
    line = Line("read", "arm", calls=calls, expected_usd=calls * expected)
    line.add_worst_case(worst, calls)
    run, offer = SimpleNamespace(manifest=Manifest(run_id=run_id)), SimpleNamespace(limits=limits)
    draft = SimpleNamespace(run=run, team=team, offer=offer, spec=SimpleNamespace(max_cost_usd=1000))
    plan = Plan(draft, Estimate([line], 0, 0), [], "")
    reservation = Reservation(plan, store, lease, Silent(), RunRecords(store, run_id).spend)
    budget = Budget(store, run_id, 1000, "", 0, {}, reservation)

    @contextlib.asynccontextmanager
    async def call(usd=worst, work_id=""):
        while True:
            try:
                async with budget.reserve(Allowance(stage="read", work_id=work_id), lambda: usd, 1, True, 0) as grant:
                    grant.sent = True
                    yield grant
                return
            except MustWait as must:
                await must.over.wait()

    async with reservation.kept({}, []):
        yield reservation, call
        await budget.close()


def entries(store):
    return {entry.run_id: entry for entry in ledger.current_ledger(store).entries}


async def until(condition):
    async with asyncio.timeout(60):
        while not condition():  # noqa: ASYNC110
            await asyncio.sleep(0.005)


@pytest.mark.parametrize("seed", range(3))
def test_runs_that_all_outgrow_their_forecasts_pass_no_limit_and_all_end(store, seed):
    limits, rng = Limits(20, {"a": 6, "b": 16}), random.Random(seed)
    at_stake, waited = {"a": 0.0, "b": 0.0}, set()

    async def run(run_id, team):
        async def pay():
            with contextlib.suppress(MonthSpentError):
                async with call() as grant:
                    at_stake[team] += 1
                    assert at_stake[team] <= limits.budgets[team] + 1e-6
                    assert sum(at_stake.values()) <= 20 + 1e-6
                    await asyncio.sleep(rng.random() / 100)
                    grant.charged_usd = rng.uniform(0.2, 0.8)
                    at_stake[team] -= 1 - grant.charged_usd
                waited.update(entry.run_id for entry in entries(store).values() if entry.needed_usd)

        async with driver(store, run_id, limits, team=team) as (reservation, call):
            with contextlib.suppress(MonthSpentError):
                await reservation.wait_to_start()
                await asyncio.gather(*(pay() for _ in range(12)))

    async def all_runs():
        async with asyncio.timeout(60):
            await asyncio.gather(*(run(f"{team}{number}", team) for team in "ab" for number in range(4)))

    asyncio.run(all_runs())
    assert waited
    assert sum(at_stake.values()) > 18
    month = {team.team: (team.spent_usd, team.reserved_usd, team.waiting_runs) for team in month_to_date(store).teams}
    assert month == {team: (pytest.approx(usd), 0, 0) for team, usd in at_stake.items()}


def test_a_reservation_is_far_below_the_worst_case_and_shrinks(store):
    async def run():
        async with driver(store, "r", Limits(30), calls=100, expected=0.01) as (reservation, call):
            await reservation.wait_to_start()
            assert entries(store)["r"].reserved_usd == pytest.approx(3)  # Of a worst case of $100.
            for _ in range(50):
                async with call() as grant:
                    grant.charged_usd = 0.01
            await until(lambda: entries(store)["r"].reserved_usd == pytest.approx(2))
        assert entries(store)["r"].reserved_usd == 0

    asyncio.run(run())


def test_a_dead_runs_reservation_is_freed_but_for_what_it_had_in_flight(store):
    async def run():
        limits = Limits(4)
        async with driver(store, "dead", limits) as (dead, call), driver(store, "next", limits) as (next_, _):
            await dead.wait_to_start()
            async with call(work_id="parse") as grant:
                waiting = asyncio.create_task(next_.wait_to_start())
                await until(lambda: next_.wait)
                assert next_.wait.behind_run_ids == ["dead"]
                async with dead._updating:  # Its process is frozen.
                    put_run(store, "dead", driver_id=dead._lease.driver_id, update_time=Timestamp(seconds=1))
                    await waiting
                    assert (entries(store)["dead"].spent_usd, entries(store)["dead"].reserved_usd) == (1, 0)
                dead._limits = Limits(3.5)
                with pytest.raises(UnavailableError, match="taken for stopped"):
                    await dead.confirm()
                grant.charged_usd = 0

    asyncio.run(run())


def test_a_run_that_is_back_after_a_lapse_keeps_its_reservation_from_a_recount_that_began_before(store):
    async def run():
        async with driver(store, "r", Limits(4)) as (reservation, _):
            await reservation.wait_to_start()
            put_run(store, "r", driver_id=reservation._lease.driver_id, update_time=Timestamp(seconds=1))
            month = ledger.this_month()
            freed, _ = ledger.read_ledger(store, month)
            assert ledger.recount(store, month, freed)
            async with reservation._updating:  # So that `confirm` finds nothing to change.
                await reservation._update()
            _, version = ledger.read_ledger(store, month)
            await reservation.confirm()
            assert not ledger.write_ledger(store, month, freed, version)

    asyncio.run(run())


def test_a_new_month_needs_its_own_reservation(store, monkeypatch):
    async def run():
        async with driver(store, "r", Limits(2)) as (reservation, call):
            await reservation.wait_to_start()
            async with call(1.5) as last_year:
                for module in (ledger, budget_module):
                    monkeypatch.setattr(module, "now", lambda: Timestamp(seconds=4_102_444_800))
                async with call(1.5) as grant:
                    grant.charged_usd = last_year.charged_usd = 1.25
            with pytest.raises(MonthSpentError, match=r"this month has cost \$1\.25"):
                async with call(1.5):
                    pass

    asyncio.run(run())
    assert ledger.read_ledger(store, "2100-01")[0].entries[0].spent_usd == 1.25


def test_a_driver_of_the_first_release_holds_its_cap_and_old_runs_are_not_read_again(store, monkeypatch):
    for number in range(20):
        put_run(store, f"old{number}", status=RUN_STATUS_COMPLETE, update_time=Timestamp(seconds=1))
    put_run(store, "before", max_cost_usd=7)
    assert entries(store)["before"].reserved_usd == 7
    put_run(store, "after", max_cost_usd=5)
    reader = SpendReader(store)
    assert dict(reader.month_spend("").open_usd) == {"before": 7, "after": 5}

    read, get = [], store.get
    monkeypatch.setattr(store, "get", lambda key: read.append(key) or get(key))
    assert month_to_date(store).teams[0].reserved_usd == reader.month_spend("", quick=True).teams[0].reserved_usd == 12
    assert not [key for key in read if "old" in key]


def test_the_queue_is_in_order_but_a_teams_own_shortage_holds_up_no_other():
    running = LedgerEntry(run_id="running", team="a", reserved_usd=6)
    waiting = LedgerEntry(run_id="waiting", team="a", needed_usd=5)

    def free(limits, team):
        return min(room.free_usd for room in rooms_for([running, waiting], limits, "new", team))

    assert (free(Limits(10, {"a": 8}), "b"), free(Limits(10, {"a": 8}), "a")) == (4, -3)
    assert free(Limits(10), "b") == -1
    assert free(Limits(10, {"a": 4}), "b") == 4


@pytest.mark.parametrize(
    ("teams", "says"),
    [
        ("a=31", "above the ceiling"),
        ("a=1,A=2", "twice"),
        ("a=1,500", "without commas"),
        ("a b=1", "not a team's name"),
        *((teams, "Write it as") for teams in ("a=", "a=-1", "a=$5", "a=nan", "=5", "a=1=2")),
    ],
)
def test_bad_budgets_are_refused(monkeypatch, teams, says):
    monkeypatch.setenv("PARSEFLEET_MONTHLY_CEILING_USD", "30")
    monkeypatch.setenv("PARSEFLEET_TEAMS", teams)
    with pytest.raises(InputError, match=says):
        read_limits()
    monkeypatch.setenv("PARSEFLEET_TEAMS", " Legal = 0.50, research,")
    assert read_limits() == Limits(30, {"legal": 0.5, "research": None})
