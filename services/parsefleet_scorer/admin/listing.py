"""Lists runs at a glance, without scoring any."""

import copy
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from parsefleet.datasets.lineage import source_of
from parsefleet.errors import InputError
from parsefleet.records.ledger import LATE_CHARGE_SECONDS
from parsefleet.records.runs import RunRecords, read_manifest, read_purge, read_state, run_ids
from parsefleet.store import Store, codec, layout
from parsefleet.v1.review_pb2 import ReviewStatus
from parsefleet.v1.run_pb2 import (
    RUN_STATUS_CANCELLED,
    RUN_STATUS_PURGED,
    RUN_STATUS_RUNNING,
    RUN_STATUS_UNFINISHED,
    RunState,
)
from parsefleet.v1.scorer_pb2 import RunSummary
from parsefleet_scorer.board.private import Salt
from parsefleet_scorer.board.scored import is_reviewed
from parsefleet_scorer.compare.baselines import read_run_gate

_READERS = 8


@dataclass(frozen=True)
class _Entry:
    """What was read of a run while its state was `stored`."""

    stored: RunState
    summary: RunSummary
    is_rerun: bool
    is_reviewed: bool
    is_settled: bool
    """Whether its spend can change only with its state."""


class RunListing:
    """Summarises a store's runs. Manifests and records are large, so it reads them again only if a state changes."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._entries: dict[str, _Entry] = {}

    def summaries(self, private: bool = False) -> list[RunSummary]:
        """Summarises every run, newest first, without the reruns that gates have made."""
        salt = Salt.of(self._store)
        with ThreadPoolExecutor(_READERS) as readers:
            entries = readers.map(lambda run_id: self._entry(run_id, salt), run_ids(self._store))
            listed = [entry for entry in entries if not entry.is_rerun]
            runs = list(readers.map(lambda entry: self._current(entry, private), listed))
        return sorted(runs, key=lambda run: -run.create_time.ToNanoseconds())

    def summary(self, run_id: str, private: bool = False) -> RunSummary:
        return self._current(self._entry(run_id, Salt.of(self._store)), private)

    def _entry(self, run_id: str, salt: Salt) -> _Entry:
        stored, known = read_state(self._store, run_id), self._entries.get(run_id)
        if known and known.is_settled and known.stored == stored:
            return known
        manifest = read_manifest(self._store, run_id)
        of_team = f" of {manifest.team}" if manifest.team else ""
        summary = RunSummary(
            run_id=manifest.run_id,
            create_time=manifest.create_time,
            suite=manifest.suite,
            dataset=manifest.dataset.location,
            split=manifest.split,
            smoke=manifest.smoke,
            team=manifest.team,
            submitter=manifest.submitter,
            arms=[arm.name for arm in manifest.arms],
            state=_with_late_charges(self._store, run_id, stored),
            gated=bool(manifest.baseline) or manifest.HasField("min_score"),
            history_id=salt(f"{manifest.suite} {manifest.split} {source_of(manifest.dataset)}{of_team}"),
        )
        stopped_long_ago = 0 < stored.update_time.seconds < time.time() - LATE_CHARGE_SECONDS
        is_settled = stopped_long_ago or not _may_be_charged_late(stored)
        entry = _Entry(stored, summary, bool(manifest.rerun_of), is_reviewed(manifest), is_settled)
        self._entries[run_id] = entry
        return entry

    def _current(self, entry: _Entry, private: bool) -> RunSummary:
        """Adds what can change while a run's state does not: a purge, the gate's result, and its review."""
        run = copy.deepcopy(entry.summary)
        _mark_if_purged(self._store, run.run_id, run.state)
        if gate := read_run_gate(self._store, run.run_id, entry.stored):
            run.gate.CopyFrom(gate)
        if entry.is_reviewed and (review := _saved_review(self._store, run.run_id, entry.stored)):
            run.review.CopyFrom(review)
        return _private(run) if private else run


def current_state(store: Store, run_id: str, stored: RunState) -> RunState:
    """The stored state, with what its driver could not know: late charges, and a purge."""
    state = _with_late_charges(store, run_id, stored)
    _mark_if_purged(store, run_id, state)
    return state


def _saved_review(store: Store, run_id: str, stored: RunState) -> ReviewStatus | None:
    """The status that was saved with a run's reports. An answer removes it, until it is saved again."""
    key = layout.review_status(run_id)
    try:
        return None if stored.status == RUN_STATUS_RUNNING else codec.decode(store.get(key), ReviewStatus, key)
    except InputError:
        return None


def _may_be_charged_late(stored: RunState) -> bool:
    """Whether its driver may have stopped before the last charges were known."""
    return stored.status in (RUN_STATUS_UNFINISHED, RUN_STATUS_CANCELLED) or not stored.HasField("spent_usd")


def _with_late_charges(store: Store, run_id: str, stored: RunState) -> RunState:
    state = copy.deepcopy(stored)
    if _may_be_charged_late(stored):
        state.spent_usd = RunRecords(store, run_id).spend.total_usd
    return state


def _mark_if_purged(store: Store, run_id: str, state: RunState) -> None:
    if read_purge(store, run_id).whole:
        state.status, state.message = RUN_STATUS_PURGED, "Only its spend is left."


def _private(run: RunSummary) -> RunSummary:
    """A copy without paths or messages. It names what it keeps, so a field that is added later stays out."""
    state = run.state
    return RunSummary(
        run_id=run.run_id,
        create_time=run.create_time,
        suite=run.suite,
        split=run.split,
        smoke=run.smoke,
        team=run.team,
        arms=run.arms,
        state=RunState(
            status=state.status,
            update_time=state.update_time,
            stages=state.stages,
            wait=state.wait if state.HasField("wait") else None,
            spent_usd=state.spent_usd,
            max_cost_usd=state.max_cost_usd if state.HasField("max_cost_usd") else None,
        ),
        gated=run.gated,
        gate=run.gate if run.HasField("gate") else None,
        history_id=run.history_id,
        review=run.review if run.HasField("review") else None,
    )
