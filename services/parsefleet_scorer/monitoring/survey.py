"""Reads all the runs in a store for each scrape, and rereads only what can have changed."""

import contextlib
import gzip
import io
import time
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field

from parsefleet import identity
from parsefleet.datasets.lineage import without_revision
from parsefleet.errors import InputError, NotFoundError
from parsefleet.records.reviews import answer_keys, read_recent
from parsefleet.records.runs import WITHOUT_BOARD, read_manifest, read_purge, read_state
from parsefleet.store import Store, layout
from parsefleet.v1.baseline_pb2 import GateResult
from parsefleet.v1.run_pb2 import RUN_STATUS_COMPLETE, Manifest, RunState
from parsefleet_scorer.admin.listing import current_state
from parsefleet_scorer.board.build import build_board
from parsefleet_scorer.board.lanes import NO_LANE
from parsefleet_scorer.board.ranking import Row
from parsefleet_scorer.board.scored import is_reviewed, reviewed_documents
from parsefleet_scorer.compare.baselines import read_baseline, read_result
from parsefleet_scorer.render.data import without_cases

_RECHECK_SECONDS = 300  # Only a purge, or a charge that came late, changes a run that has stopped.
_MAX_HISTORIES = 200

Lanes = dict[str, Row]
"""An arm's row in each lane."""


@dataclass
class SeenRun:
    """What the survey last read of a run."""

    manifest: Manifest
    """Without its lists of cases and documents."""
    stored: RunState
    """As its driver left it."""
    state: RunState
    """With late charges and any purge."""
    purged_cases: frozenset[str]
    checked_at: float
    rows: dict[str, Lanes] | None = None
    """By arm."""
    answers: str = ""
    """A digest of the reviewers' answers that the rows follow from."""
    answers_count: int | None = None
    """The store's count of such answers when that was checked."""

    @property
    def run_id(self) -> str:
        return self.manifest.run_id

    @property
    def active_at(self) -> float:
        return max(self.state.update_time.seconds, self.manifest.create_time.seconds)

    @property
    def labels(self) -> tuple[str, str, str]:
        return self.manifest.suite, _short_name(self.manifest.dataset.location), self.manifest.split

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
    """An arm's latest result on one split of one dataset, and the comparable result before it."""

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

    def runs(self) -> list[SeenRun]:
        """Every run, newest first, but for gates' reruns and runs that are damaged or not yet fully written."""
        seen = {}
        for run_id in filter(layout.is_name, self._store.folders(layout.RUNS)):
            try:
                seen[run_id] = self._read_run(run_id, self._seen.get(run_id))
            except InputError:
                continue
        self._seen = seen
        runs = (run for run in seen.values() if not run.manifest.rerun_of)
        return sorted(runs, key=lambda run: -run.manifest.create_time.ToNanoseconds())

    def histories(self, runs: Sequence[SeenRun]) -> list[ArmHistory]:
        """Each arm's two latest results, from the complete runs that were made here. `runs` are newest first."""
        histories: dict[tuple[str, ...], ArmHistory] = {}
        for run in runs:
            manifest = run.manifest
            if run.state.status != RUN_STATUS_COMPLETE or manifest.smoke or manifest.suite in WITHOUT_BOARD:
                continue
            if manifest.imported:  # Someone else measured it, so it says nothing of this fleet.
                continue
            for arm in manifest.arms:
                labels = (*run.labels, arm.name)
                history = histories.get(labels)
                if history is None and len(histories) < _MAX_HISTORIES:
                    if lanes := self._rows(run).get(arm.name):
                        histories[labels] = ArmHistory(labels, run.run_id, run.active_at, run.comparison_key, lanes)
                elif history and not history.previous and history.comparison_key == run.comparison_key:
                    history.previous = _as_previous(self._rows(run).get(arm.name, {}))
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

    def _read_run(self, run_id: str, last: SeenRun | None) -> SeenRun:
        """Reads a run, unless what was last read of it is recent and still holds."""
        fresh = last is not None and time.monotonic() - last.checked_at < _RECHECK_SECONDS
        if last and fresh and last.stored.status == RUN_STATUS_COMPLETE:
            return last
        manifest = last.manifest if last else _slimmed(read_manifest(self._store, run_id))
        stored = read_state(self._store, run_id)
        if last and fresh and stored == last.stored:
            return last
        purged = frozenset(read_purge(self._store, run_id).case_ids)
        rows = last.rows if last and (last.stored, last.purged_cases) == (stored, purged) else None
        state = current_state(self._store, run_id, stored)
        return SeenRun(manifest, stored, state, purged, time.monotonic(), rows, last.answers if last else "")

    def _rows(self, run: SeenRun) -> dict[str, Lanes]:
        if has_review := is_reviewed(run.manifest):
            self._follow_answers(run)
        if run.rows is None:
            try:
                saved = None if has_review else self._saved_report(run)
                report = saved or build_board(self._store, run.run_id).report
            except InputError:
                report = {"ranking": []}
            run.rows = {}
            for row in report["ranking"]:
                if review := report.get("review"):  # A provisional score would be read as a result.
                    row |= {"is_estimate": True, "score": None if review["provisional"] else row["score"]}
                run.rows.setdefault(row["arm"], {})[row.get("lane", NO_LANE)] = row
        return run.rows

    def _follow_answers(self, run: SeenRun) -> None:
        """Drops a run's rows if the answers on its documents have changed."""
        if (count := read_recent(self._store).count) != run.answers_count:
            with contextlib.suppress(InputError):
                answers = identity.digest(answer_keys(self._store, reviewed_documents(self._store, run.manifest)))
                run.rows = run.rows if answers == run.answers else None
                run.answers, run.answers_count = answers, count

    def _saved_report(self, run: SeenRun) -> Row | None:
        """Reads the saved report, which is much quicker than the records. None if it is missing or out of date.

        A driver saves it just after its run completes, and a purge removes it.
        """
        try:
            report = without_cases(gzip.GzipFile(fileobj=io.BytesIO(self._store.get(layout.report(run.run_id)))))
        except (NotFoundError, ValueError, OSError, EOFError, zlib.error):
            return None
        return report if (report.get("status"), report.get("scoring")) == ("complete", run.manifest.scoring) else None


def _as_previous(lanes: Lanes) -> Lanes:
    """Drops an estimated score. It moves with each answer and each other parser, so only the gate can compare two."""
    return {lane: row | {"score": None} if row.get("is_estimate") else row for lane, row in lanes.items()}


def _slimmed(manifest: Manifest) -> Manifest:
    manifest.dataset.ClearField("documents")
    manifest.dataset.ClearField("case_ids")
    return Manifest.FromString(manifest.SerializeToString())  # A message keeps the memory of what was cleared.


def _short_name(location: str) -> str:
    """The last part of a dataset's location, without its revision."""
    return without_revision(location).rstrip("/").rpartition("/")[2]
