"""Reads all the runs in a store for each scrape, and rereads only what can have changed."""

import contextlib
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from parsefleet import identity
from parsefleet.errors import InputError, UnavailableError
from parsefleet.logs import log_problem
from parsefleet.money.prices import operators_prices
from parsefleet.records.reviews import answer_keys, read_recent
from parsefleet.records.runs import WITHOUT_BOARD, RunRecords, read_manifest, read_purge, read_state
from parsefleet.store import Store, layout
from parsefleet.v1.baseline_pb2 import GateResult
from parsefleet.v1.catalog_pb2 import ArmPrice
from parsefleet.v1.run_pb2 import RUN_STATUS_COMPLETE, RUN_STATUS_PURGED, RUN_STATUS_RUNNING, Manifest, RunState
from parsefleet_scorer.board.scored import is_reviewed, reviewed_documents, spend_of
from parsefleet_scorer.compare.baselines import read_baseline, read_result
from parsefleet_scorer.monitoring.dataset_labels import DatasetLabels
from parsefleet_scorer.monitoring.figures import Figures, Lanes, saved_figures, scored_figures

RECENT_SECONDS = 3 * 86_400  # So that what stopped on a Friday still shows on Monday.

_RECHECK_SECONDS = 300  # Only a purge, or a charge that came late, changes a run that has stopped.
_MAX_RECHECKS = 50  # Of old runs in one survey, so that their number does not slow it.
_MAX_RUNS = 100
_MAX_HISTORIES = 500
_READERS = 8


@dataclass
class SeenRun:
    """What the survey last read of a run."""

    manifest: Manifest
    """Without its lists of cases and documents."""
    state: RunState
    purged_cases: frozenset[str]
    checked_at: float
    dataset: str = ""
    """The label of its dataset."""
    figures: Figures | None = None
    spend: dict[str, float] | None = None
    """Of a run that has stopped short, from its records."""
    answers: str = ""
    """A digest of the reviewers' answers that the figures follow from."""
    answers_count: int | None = None
    """The store's count of such answers when that was checked."""

    @property
    def run_id(self) -> str:
        return self.manifest.run_id

    @property
    def started_at(self) -> float:
        return self.manifest.create_time.ToNanoseconds() / 1e9

    @property
    def active_at(self) -> float:
        return max(self.state.update_time.ToNanoseconds() / 1e9, self.started_at)

    @property
    def is_over(self) -> bool:
        """Whether no resume can change it."""
        return self.state.status in (RUN_STATUS_COMPLETE, RUN_STATUS_PURGED)

    @property
    def has_board(self) -> bool:
        return self.state.status == RUN_STATUS_COMPLETE and self.manifest.suite not in WITHOUT_BOARD

    @property
    def labels(self) -> tuple[str, str, str, str]:
        return self.manifest.team, self.manifest.suite, self.dataset, self.manifest.split

    @property
    def comparison_key(self) -> tuple[object, ...]:
        """What two runs must share for their scores to be compared."""
        manifest = self.manifest
        return (
            manifest.dataset.digest,
            self.purged_cases,
            manifest.scoring,
            manifest.reader.fingerprint,
            manifest.judge.fingerprint,
        )


@dataclass
class ArmHistory:
    """An arm's latest result for one team on one split of one dataset, and the comparable result before it."""

    labels: tuple[str, ...]
    run_id: str
    ended_at: float
    comparison_key: tuple[object, ...]
    latest: Lanes
    previous: Lanes = field(default_factory=dict)


class Survey:
    """Remembers what it has read of a store, from one scrape to the next."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._seen: dict[str, SeenRun] = {}
        self._datasets = DatasetLabels()
        self._prices: dict[str, ArmPrice] = {}
        self._retry_at: dict[str, float] = {}
        """When to try again to score each suite's runs."""

    def runs(self) -> list[SeenRun]:
        """Every run, newest first, but for gates' reruns and runs that are damaged or not yet fully written."""
        run_ids = list(filter(layout.is_name, self._store.folders(layout.RUNS)))
        seen = {run_id: self._seen[run_id] for run_id in run_ids if run_id in self._seen}
        due = [run for run in seen.values() if time.monotonic() - run.checked_at >= _RECHECK_SECONDS]
        due.sort(key=lambda run: run.checked_at)
        rechecked = {run.run_id for run in (*recent(due), *due[:_MAX_RECHECKS])}
        wanted = [id_ for id_ in run_ids if id_ in rechecked or id_ not in seen or not seen[id_].is_over]
        with ThreadPoolExecutor(_READERS) as readers:
            found = list(readers.map(lambda id_: self._read_run(id_, seen.get(id_), id_ in rechecked), wanted))
        self._seen = {run_id: run for run_id, run in (seen | dict(zip(wanted, found, strict=True))).items() if run}
        runs = [run for run in self._seen.values() if not run.manifest.rerun_of]
        runs.sort(key=lambda run: (-run.started_at, run.run_id))
        if not all(run.dataset for run in runs):
            # An imported run may be the older, and must not take a name from a dataset that is here.
            manifests = sorted((run.manifest for run in reversed(runs)), key=lambda manifest: manifest.imported)
            for run_id, label in self._datasets.of(manifests).items():
                self._seen[run_id].dataset = label
        self._follow_prices()
        return runs

    def histories(self, runs: Sequence[SeenRun]) -> list[ArmHistory]:
        """Each arm's two latest results, from the complete runs that were made here. `runs` are newest first."""
        histories: dict[tuple[str, ...], ArmHistory] = {}
        for run in runs:
            manifest = run.manifest
            # Someone else measured an imported run, so it says nothing of this fleet.
            if not run.has_board or manifest.smoke or manifest.imported:
                continue
            for arm in manifest.arms:
                labels = (*run.labels, arm.name)
                history = histories.get(labels)
                if history is None and len(histories) < _MAX_HISTORIES:
                    if lanes := self.figures(run).rows.get(arm.name):
                        histories[labels] = ArmHistory(labels, run.run_id, run.active_at, run.comparison_key, lanes)
                elif history and not history.previous and history.comparison_key == run.comparison_key:
                    history.previous = _as_previous(self.figures(run).rows.get(arm.name, {}))
        return list(histories.values())

    def gates(self, runs: Sequence[SeenRun]) -> list[tuple[str, SeenRun, GateResult]]:
        """Each named baseline, with the run that was last gated against it."""
        by_id, found = {run.run_id: run for run in runs}, []
        for name in self._store.folders(layout.BASELINES):
            with contextlib.suppress(InputError):
                baseline = read_baseline(self._store, name)
                if baseline and (result := read_result(self._store, baseline)) and result.run_id in by_id:
                    found.append((name, by_id[result.run_id], result))
        return found

    def figures(self, run: SeenRun) -> Figures:
        """Those of a run that has a board. They are empty while it cannot be scored."""
        if is_reviewed(run.manifest):
            self._follow_answers(run)
        run.figures = run.figures or saved_figures(self._store, run.manifest) or self._score(run)
        return run.figures or Figures({}, {})

    def spend(self, run: SeenRun) -> dict[str, float]:
        """A run's spend as its report gives it. While it runs, only its driver's total is known."""
        if run.has_board and (spend := self.figures(run).spend):
            return spend
        if run.spend is None and run.state.status != RUN_STATUS_RUNNING:
            with contextlib.suppress(InputError):
                run.spend = spend_of(RunRecords(self._store, run.run_id))
        return run.spend or {"total_usd": run.state.spent_usd}

    def _score(self, run: SeenRun) -> Figures | None:
        """Scores a run. None if its suite needs what does not answer, as `olmocr` needs the gateway for formulas."""
        suite = run.manifest.suite
        if time.monotonic() < self._retry_at.get(suite, 0):  # Each try would hold up all the other gauges.
            return None
        try:
            return scored_figures(self._store, run.run_id)
        except UnavailableError as error:
            self._retry_at[suite] = time.monotonic() + _RECHECK_SECONDS
            message = f"The scorer cannot score {run.run_id} now, so the gauges lack its board. {error}"
            log_problem("scoring_failing", message, run_id=run.run_id)
            return None

    def _read_run(self, run_id: str, last: SeenRun | None, is_recheck: bool) -> SeenRun | None:
        """Reads a run, and keeps what was worked out of it if that still holds. None if it cannot be read."""
        try:
            state = read_state(self._store, run_id)
            if last and state == last.state and not is_recheck:
                return last
            purge = read_purge(self._store, run_id)
            # The id of a run that was refused can be used again.
            is_same = last and last.state.driver_id == state.driver_id
            manifest = last.manifest if last and is_same else self._read_manifest(run_id)
        except InputError:
            return None
        if purge.whole:
            state.status = RUN_STATUS_PURGED
        run = SeenRun(manifest, state, frozenset(purge.case_ids), time.monotonic())
        if last and is_same:
            run.dataset = last.dataset
            if (last.state, last.purged_cases) == (state, run.purged_cases):
                run.figures, run.answers = last.figures, last.answers
                may_be_charged_late = not run.is_over and time.time() - run.active_at < 3_600 + _RECHECK_SECONDS
                run.spend = None if may_be_charged_late else last.spend
        return run

    def _read_manifest(self, run_id: str) -> Manifest:
        manifest = read_manifest(self._store, run_id)
        self._datasets.note(manifest.dataset)
        manifest.dataset.ClearField("documents")
        manifest.dataset.ClearField("case_ids")
        return Manifest.FromString(manifest.SerializeToString())  # A message keeps the memory of what was cleared.

    def _follow_prices(self) -> None:
        """Drops all figures if the operator's file of prices has changed."""
        with contextlib.suppress(InputError):  # A report says what is wrong with it.
            if (prices := operators_prices()) != self._prices:
                self._prices = prices
                for run in self._seen.values():
                    run.figures = None

    def _follow_answers(self, run: SeenRun) -> None:
        """Drops a run's figures if the answers on its documents have changed."""
        if (count := read_recent(self._store).count) != run.answers_count:
            with contextlib.suppress(InputError):
                answers = identity.digest(answer_keys(self._store, reviewed_documents(self._store, run.manifest)))
                run.figures = run.figures if answers == run.answers else None
                run.answers, run.answers_count = answers, count


def recent(runs: Sequence[SeenRun]) -> list[SeenRun]:
    """The runs that have gauges of their own. If there are too many, those that an alert may need come first."""
    # Someone else paid for an imported run.
    shown = [run for run in runs if not run.manifest.imported and time.time() - run.active_at < RECENT_SECONDS]
    shown.sort(key=lambda run: (run.state.status != RUN_STATUS_RUNNING, run.is_over, -run.active_at))
    return shown[:_MAX_RUNS]


def _as_previous(lanes: Lanes) -> Lanes:
    """Drops an estimated score. It moves with each answer and each other parser, so only the gate can compare two."""
    return {lane: row | {"score": None} if row.get("is_estimate") else row for lane, row in lanes.items()}
