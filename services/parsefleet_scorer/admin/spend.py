"""A month's spend over all runs. Work belongs to the month in which it was bought."""

import math
import re
import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from parsefleet.errors import InputError
from parsefleet.money.spend import Entry
from parsefleet.money.teams import read_limits
from parsefleet.money.turns import ROUNDING_USD
from parsefleet.records.ledger import LATE_CHARGE_SECONDS, current_ledger, month_of, stopped_before, this_month
from parsefleet.records.runs import RunRecords, read_manifest, read_state
from parsefleet.store import Store, layout
from parsefleet.v1.ledger_pb2 import LedgerEntry
from parsefleet.v1.run_pb2 import RUN_STATUS_RUNNING, RunState
from parsefleet.v1.scorer_pb2 import GetSpendResponse, SpendLine, TeamSpend

_READERS = 8


def month_to_date(store: Store) -> GetSpendResponse:
    """This month's spend, reservations and limits by team, from the ledger alone, so old runs do not slow it.

    Its lines have no approval, submitter or assumed part, and a running run's calls in flight count as reserved.
    """
    entries = current_ledger(store).entries
    lines = []
    for entry in entries:
        by_vendor: dict[str, dict[str, float]] = defaultdict(dict)
        for cost in entry.costs:
            by_vendor[cost.vendor][cost.stage] = cost.usd
        lines += [
            SpendLine(vendor=vendor, run_id=entry.run_id, team=entry.team, stage_usd=stage_usd)
            for vendor, stage_usd in by_vendor.items()
        ]
    return _with_teams(this_month(), lines, entries)


@dataclass(frozen=True)
class _Read:
    """What was read of a run while it had this state."""

    state: RunState
    lines: dict[str, list[SpendLine]] | None = None
    """By month. None if its records have not been read, or can change while its state does not."""


class SpendReader:
    """Adds up the runs' records, which are what finance is shown. It reads a stopped run's only once."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._read: dict[str, _Read] = {}

    def month_spend(self, month: str, *, quick: bool = False) -> GetSpendResponse:
        """Adds up a month's spend by vendor, run and approval. An empty `month` means this one, in UTC."""
        month = month or this_month()
        if not re.fullmatch(r"2[0-9]{3}-(0[1-9]|1[0-2])", month):
            raise InputError(f"{month!r} is not a month. Write it as YYYY-MM.")
        is_current = month == this_month()
        entries = {entry.run_id: entry for entry in current_ledger(self._store).entries} if is_current else {}
        run_ids = sorted(entries if quick and is_current else filter(layout.is_name, self._store.folders(layout.RUNS)))
        with ThreadPoolExecutor(_READERS) as readers:
            by_run = dict(zip(run_ids, readers.map(lambda run_id: self._lines(run_id, month), run_ids), strict=True))
        lines = sorted((line for of_run in by_run.values() for line in of_run), key=lambda line: line.vendor)
        if not is_current:
            return _with_teams(month, lines, None)
        # A driver of release 0.1.0 asks for this before it spends, which is how the ledger learns of its cap.
        unknown = [
            run_id
            for run_id, of_run in by_run.items()
            if self._read[run_id].state.status == RUN_STATUS_RUNNING
            or abs(_total_usd(of_run) - entries.get(run_id, LedgerEntry()).spent_usd) > ROUNDING_USD
        ]
        return _with_teams(month, lines, current_ledger(self._store, also=unknown).entries)

    def _lines(self, run_id: str, month: str) -> list[SpendLine]:
        state, known = read_state(self._store, run_id), self._read.get(run_id)
        if known and known.state == state and known.lines is not None:
            return known.lines.get(month, [])
        self._read[run_id] = _Read(state)
        if stopped_before(state, month) or not self._store.size(layout.manifest(run_id)):
            return []
        manifest = read_manifest(self._store, run_id)
        entries = [] if manifest.imported else RunRecords(self._store, run_id).spend.entries
        groups: dict[tuple[str, str, str], list[Entry]] = defaultdict(list)
        for entry in entries:
            if entry.known_usd or entry.assumed_usd:
                allowance = entry.allowance
                groups[month_of(allowance.create_time), allowance.vendor, allowance.approval_id].append(entry)
        lines = defaultdict(list)
        for (bought_in, vendor, approval_id), group in sorted(groups.items()):
            line = SpendLine(vendor=vendor, run_id=run_id, approval_id=approval_id)
            line.team, line.submitter = manifest.team, manifest.submitter
            lines[bought_in].append(_with_sums(line, group))
        stopped_long_ago = state.update_time.seconds < time.time() - LATE_CHARGE_SECONDS
        is_settled = stopped_long_ago or not any(entry.open or entry.assumed_usd for entry in entries)
        if is_settled and state.driver_id and state.status != RUN_STATUS_RUNNING:
            self._read[run_id] = _Read(state, dict(lines))
        return lines[month]


def _with_sums(line: SpendLine, entries: list[Entry]) -> SpendLine:
    by_stage = defaultdict(list)
    for entry in entries:
        by_stage[entry.allowance.stage].append(entry.known_usd + entry.assumed_usd)
    line.stage_usd.update({stage: math.fsum(amounts) for stage, amounts in by_stage.items()})
    line.assumed_usd = math.fsum(entry.assumed_usd for entry in entries)
    return line


def _total_usd(lines: Iterable[SpendLine]) -> float:
    return math.fsum(usd for line in lines for usd in line.stage_usd.values())


def _with_teams(month: str, lines: list[SpendLine], entries: Sequence[LedgerEntry] | None) -> GetSpendResponse:
    """Totals the lines by team. `entries` are given for this month, the only one that has limits and reservations."""
    spend = GetSpendResponse(month=month, lines=lines)
    of_team, of_run = defaultdict(list), defaultdict(list)
    for line in lines:
        of_team[line.team].append(line)
        of_run[line.run_id].append(line)
    teams: dict[str, TeamSpend] = defaultdict(TeamSpend)
    for team, its_lines in of_team.items():
        teams[team].spent_usd = _total_usd(its_lines)
    if entries is not None:
        limits = read_limits()
        spend.MergeFrom(GetSpendResponse(ceiling_usd=limits.ceiling_usd))
        for team, budget_usd in limits.budgets.items():
            teams[team].MergeFrom(TeamSpend(budget_usd=budget_usd))
        for entry in entries:
            if entry.needed_usd:
                teams[entry.team].waiting_runs += 1
            if entry.reserved_usd:  # What is in flight can be in the lines already.
                open_usd = max(entry.spent_usd + entry.reserved_usd - _total_usd(of_run[entry.run_id]), 0)
                spend.open_usd[entry.run_id] = open_usd
                teams[entry.team].reserved_usd += open_usd
    for team in sorted(teams, key=lambda name: (not name, name)):
        spend.teams.add(team=team).MergeFrom(teams[team])
    return spend
