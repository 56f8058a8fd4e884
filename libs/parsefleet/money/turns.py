"""Whose turn it is: how much of the ceiling, and of its team's budget, a run may reserve."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from parsefleet.money.cost import dollars
from parsefleet.money.teams import CEILING, TEAMS, Limits
from parsefleet.v1.ledger_pb2 import LedgerEntry
from parsefleet.v1.run_pb2 import Wait

ROUNDING_USD = 1e-9
"""Sums that are equal on paper can differ by this, as floats."""

_CEILING_VALUE = "spend.monthlyCeilingUsd"
_RUNS_NAMED = 5


@dataclass
class Room:
    """One limit, as one run finds it."""

    team: str
    """Whose budget it is. Empty for the ceiling."""
    limit_usd: float
    spent_usd: float = 0.0
    reserved_usd: float = 0.0
    """By other runs."""
    queued_usd: float = 0.0
    """What the runs that are ahead in the queue wait for."""
    behind: list[str] = field(default_factory=list)
    """The ids of both kinds of run."""

    @property
    def left_usd(self) -> float:
        """What there would be if all other runs ended now."""
        return self.limit_usd - self.spent_usd

    @property
    def unreserved_usd(self) -> float:
        return self.left_usd - self.reserved_usd

    @property
    def free_usd(self) -> float:
        return self.unreserved_usd - self.queued_usd

    def can_ever_give(self, usd: float) -> bool:
        return usd <= self.left_usd + ROUNDING_USD

    def can_give(self, usd: float) -> bool:
        return usd <= self.free_usd + ROUNDING_USD

    def wait_for(self, usd: float) -> Wait:
        return Wait(team=self.team, limit_usd=self.limit_usd, needed_usd=usd, behind_run_ids=self.behind)

    def shortfall(self, usd: float) -> str:
        """Says that this much does not fit, and who can change that."""
        value, variable = (f"teams.{self.team}.monthlyBudgetUsd", TEAMS) if self.team else (_CEILING_VALUE, CEILING)
        return (
            f"The run needs {dollars(usd)}, and {_limit_name(self.team, self.limit_usd)} leaves "
            f"{dollars(max(self.left_usd, 0))}: this month has cost {dollars(self.spent_usd)}. "
            f"The operator can raise {value} in the chart, or {variable}."
        )


def rooms_for(entries: Sequence[LedgerEntry], limits: Limits, run_id: str, team: str) -> list[Room]:
    """Returns the limits that apply to a run: its team's budget, and then the ceiling.

    A run that waits is behind the waiting runs that came before it, and any other is behind them all. But one that its
    own team's budget holds up has no place in the queue for the ceiling, so it holds up no other team.
    """
    rooms = {name: Room(name, usd) for name, usd in limits.budgets.items() if usd is not None}
    ceiling = Room("", math.inf if limits.ceiling_usd is None else limits.ceiling_usd)

    def rooms_of(name: str) -> list[Room]:
        return [rooms[name], ceiling] if name in rooms else [ceiling]

    for entry in entries:
        for room in rooms_of(entry.team):
            room.spent_usd += entry.spent_usd
            if entry.run_id != run_id and entry.reserved_usd > ROUNDING_USD:
                room.reserved_usd += entry.reserved_usd
                room.behind.append(entry.run_id)
    for entry in (entry for entry in entries if entry.needed_usd):
        if entry.run_id == run_id:
            break
        if all(room.can_ever_give(entry.needed_usd) for room in rooms_of(entry.team)):  # Else it is about to give up.
            for room in rooms_of(entry.team):
                is_held_up_here = not room.can_give(entry.needed_usd)
                room.queued_usd += entry.needed_usd
                if entry.run_id not in room.behind:
                    room.behind.append(entry.run_id)
                if is_held_up_here:
                    break
    return rooms_of(team)


def describe_wait(wait: Wait) -> str:
    """Says what a run waits for, and behind whom."""
    ids = list(wait.behind_run_ids)
    more = f" and {len(ids) - _RUNS_NAMED:,} more" if len(ids) > _RUNS_NAMED else ""
    return (
        f"Waiting for {dollars(wait.needed_usd)} of {_limit_name(wait.team, wait.limit_usd)}, "
        f"behind {', '.join(ids[:_RUNS_NAMED])}{more}."
    )


def _limit_name(team: str, limit_usd: float) -> str:
    owner = f"team {team}'s monthly budget" if team else "the monthly ceiling"
    return f"{owner} of {dollars(limit_usd)}"
