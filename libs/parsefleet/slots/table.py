"""The rules of an account's table of slots: how many there are, and whose turn it is."""

from collections import Counter
from collections.abc import Callable, MutableSequence
from typing import TypeVar

from parsefleet.v1.catalog_pb2 import Account
from parsefleet.v1.slots_pb2 import Slot, SlotTable

_POLLS_PER_MINUTE = 12

Item = TypeVar("Item")
Key = tuple[str, str]
"""A slot's run and work."""


def key_of(slot: Slot) -> Key:
    return slot.run_id, slot.work_id


def find(table: SlotTable, key: Key) -> Slot | None:
    """The slot that is taken or asked for under this key."""
    return next((slot for slot in (*table.slots, *table.queue) if key_of(slot) == key), None)


def remove_slots(table: SlotTable, unwanted: Callable[[Slot], bool]) -> None:
    remove(table.slots, unwanted)
    remove(table.queue, unwanted)


def remove(items: MutableSequence[Item], unwanted: Callable[[Item], bool]) -> None:
    for index in reversed(range(len(items))):
        if unwanted(items[index]):
            del items[index]


def job_limit(account: Account) -> int:
    """The most jobs that an account may have at once. Zero means no limit."""
    if not (account.polled and account.requests_per_minute):
        return account.concurrency
    # With more, polls would be too far apart to time a job.
    by_rate = max(int(account.requests_per_minute / _POLLS_PER_MINUTE), 1)
    return min(account.concurrency or by_rate, by_rate)


def within_limit(table: SlotTable) -> dict[Key, int]:
    """The counts of the slots that may be used. After the limit is lowered, the newest must wait for the others."""
    usable, taken = {}, 0
    for slot in table.slots:
        if taken < table.limit:
            usable[key_of(slot)] = min(slot.count, table.limit - taken)
        taken += slot.count
    return usable


def share_out(table: SlotTable) -> None:
    """Gives each free slot to the team that has the fewest, and there to the run that has the fewest.

    Of equals, the one that was served longest ago goes first, so they take turns when there are more runs than slots.
    """
    while table.queue and (free := table.limit - sum(slot.count for slot in table.slots)) > 0:
        slot = table.queue.pop(_next_in_queue(table))
        slot.count = min(slot.count, free)
        table.slots.append(slot)
        table.served_runs[:] = [*(run for run in table.served_runs if run != slot.run_id), slot.run_id]
        table.served_teams[:] = [*(team for team in table.served_teams if team != slot.team), slot.team]
    present = (*table.slots, *table.queue)
    runs, teams = {slot.run_id for slot in present}, {slot.team for slot in present}
    remove(table.served_runs, lambda run: run not in runs)
    remove(table.served_teams, lambda team: team not in teams)


def _next_in_queue(table: SlotTable) -> int:
    by_team: Counter[str] = Counter()
    by_run: Counter[str] = Counter()
    for slot in table.slots:
        by_team[slot.team] += slot.count
        by_run[slot.run_id] += slot.count
    team_turns = {team: turn for turn, team in enumerate(table.served_teams)}
    run_turns = {run: turn for turn, run in enumerate(table.served_runs)}
    ranks = [
        (by_team[slot.team], team_turns.get(slot.team, -1), by_run[slot.run_id], run_turns.get(slot.run_id, -1))
        for slot in table.queue
    ]
    return ranks.index(min(ranks))
