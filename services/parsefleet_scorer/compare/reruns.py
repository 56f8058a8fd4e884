"""Finds out whether a free arm's fall is noise, by running the cases that changed again.

A rerun is a small run of its own, which the scorer stores and its caller drives.
docs/reference/deciding.md gives the rule and its measured error rates.
"""

import copy
import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from parsefleet import identity
from parsefleet.errors import NotFoundError
from parsefleet.money.cost import is_free, is_paid
from parsefleet.records.runs import Run, read_state
from parsefleet.store import Store, codec, layout
from parsefleet.v1.catalog_pb2 import Arm
from parsefleet.v1.run_pb2 import RUN_STATUS_COMPLETE, Manifest
from parsefleet_scorer.board.build import Board
from parsefleet_scorer.board.together import build_together
from parsefleet_scorer.compare.overlap import Overlap
from parsefleet_scorer.stats.differences import paired_difference, with_shared_weights
from parsefleet_suites import find_suite
from parsefleet_suites.dataset import digest_of
from parsefleet_suites.suite import CaseScore

# A noisy arm passes some hard cases by chance in its baseline, and then fails them several times in a row.
# So a fall must repeat this many times, over all the documents on which it lasts.
_MIN_REPEATED_FALLS = 20

ArmInLane = tuple[str, str]
"""A lane and an arm."""


@dataclass(frozen=True)
class Changes:
    """An arm's shared cases in a run and in its baseline. A case that has lost its score counts as wrong."""

    now: Sequence[CaseScore]
    before: Sequence[CaseScore]

    @classmethod
    def of(cls, overlap: Overlap) -> "Changes":
        pairs = [
            (now, before)
            for now, before in overlap.pairs
            if not (now.score is None and before.score is None)
            and not (now.about.optional and None in (now.score, before.score))
        ]
        now = [replace(before, score=0.0) if now.score is None else now for now, before in pairs]
        before = [replace(now, score=0.0) if before.score is None else before for now, before in pairs]
        return cls(*with_shared_weights(now, before))

    @property
    def fell(self) -> list[CaseScore]:
        return [now for now, before in zip(self.now, self.before, strict=True) if _change(now, before) < 0]

    @property
    def rose(self) -> list[CaseScore]:
        return [now for now, before in zip(self.now, self.before, strict=True) if _change(now, before) > 0]

    @property
    def is_fall(self) -> bool:
        difference = paired_difference(self.now, self.before)
        return bool(self.fell) and difference is not None and difference.mean + difference.allowance < 0

    @property
    def repeats(self) -> int:
        """How many times to run each changed case again: enough even if half the documents that fell recover."""
        return math.ceil(_MIN_REPEATED_FALLS / math.ceil(_count_clusters(self.fell) / 2))

    def repeated_falls(self, again: Sequence[CaseScore], repeats: int) -> int:
        """Counts the cases that fell in every rerun, or 0 if the reruns show noise. `again` has each case's mean."""
        rerun = {case.id: case for case in again}
        steady = {case.id for case in self.now if case.id in rerun and _change(case, rerun[case.id]) == 0}
        if any(case.id not in steady for case in self.rose):
            return 0  # It passes cases by chance, so its baseline may have too.
        pairs = zip(self.now, self.before, strict=True)
        kept = [now if now.id in steady else replace(before, doubt=now.doubt) for now, before in pairs]
        lasting = Changes(kept, self.before)
        is_shown = lasting.is_fall and _count_clusters(lasting.fell) * repeats >= _MIN_REPEATED_FALLS
        return len(lasting.fell) if is_shown else 0


@dataclass(frozen=True)
class Rerun:
    """One arm's changed cases, as a run."""

    run: Run
    changes: dict[ArmInLane, Changes]

    @property
    def run_id(self) -> str:
        return self.run.manifest.run_id

    def is_done(self, store: Store) -> bool:
        return read_state(store, self.run_id).status == RUN_STATUS_COMPLETE

    def save(self, store: Store) -> None:
        """Stores its manifest and cases, for a driver to run."""
        manifest = self.run.manifest
        store.put(layout.cases(self.run_id, manifest.dataset.digest), codec.encode_cases(self.run.cases))
        store.put_if(layout.manifest(self.run_id), codec.encode(manifest), None)

    def repeated_falls(self, store: Store, scoring: str) -> dict[ArmInLane, int | None]:
        """How many cases fell again, in each lane. None if the rerun has not been made."""
        try:
            *original, board = build_together(store, self._run_ids(), scoring)
        except NotFoundError:
            return dict.fromkeys(self.changes)
        if board.report["status"] != "complete":
            return dict.fromkeys(self.changes)
        falls: dict[ArmInLane, int | None] = {}
        for (lane, arm), changes in self.changes.items():
            again = board.lanes[lane].arm(arm).cases
            if original:
                again = _on_scale_of(changes.now, original[0].arm(arm).cases, again)
            falls[lane, arm] = changes.repeated_falls(again, self.run.manifest.repeats)
        return falls

    def _run_ids(self) -> list[str]:
        """Its own id, after that of its run if a score means nothing without the other arms."""
        manifest = self.run.manifest
        return [manifest.rerun_of, self.run_id] if find_suite(manifest.suite).score_together else [self.run_id]


def _on_scale_of(gated: Sequence[CaseScore], now: Sequence[CaseScore], again: Sequence[CaseScore]) -> list[CaseScore]:
    """Moves each gated score by what the rerun changed. `now` and `again` were scored together, and apart from it."""
    moves = {case.id: case.score for case in again if case.score is not None}
    moves = {case.id: moves[case.id] - (case.score or 0) for case in now if case.id in moves}
    return [replace(case, score=(case.score or 0) + moves[case.id]) for case in gated if case.id in moves]


def plan_reruns(run: Board, baseline: Board, undecided: Collection[ArmInLane]) -> list[Rerun]:
    """Plans a rerun for each of these arms that fell, and that costs nothing. The boards may not be private."""
    if not run.source or run.report["status"] != "complete":
        return []
    reruns = []
    for arm in run.manifest.arms:
        changes = {
            (lane, name): Changes.of(Overlap.of(run.lanes[lane].arm(name), baseline.lanes[lane].arm(name)))
            for lane, name in undecided
            if name == arm.name and _is_free_to_run(arm, run.manifest)
        }
        if falls := {key: change for key, change in changes.items() if change.is_fall}:
            changed = [case for fall in falls.values() for case in (*fall.fell, *fall.rose)]
            repeats = max(fall.repeats for fall in falls.values())
            cases = [*changed, *_control(run, arm.name, changed)]
            reruns.append(Rerun(_part_of(run.source.run, arm, cases, repeats), falls))
    return reruns


def _is_free_to_run(arm: Arm, manifest: Manifest) -> bool:
    runs_here = not any(step.reference or step.supplied or is_paid(step) for step in arm.steps or [arm])
    return runs_here and is_free(manifest.reader.price) and is_free(manifest.judge.price)


def _control(run: Board, name: str, changed: Sequence[CaseScore]) -> list[CaseScore]:
    """Returns one case that the arm completed, if it completed none of the changed ones.

    Without it, the rerun would look like an outage.
    """
    lanes = [scores for scores in run.scores.arms if scores.arm == name]
    completed = {document for scores in lanes for document, share in scores.completed.items() if share == 1}

    def was_completed(case: CaseScore) -> bool:
        return bool(case.about.documents) and completed.issuperset(case.about.documents)

    if any(map(was_completed, changed)):
        return []
    return [case for scores in lanes for case in scores.cases if was_completed(case)][:1]


def _part_of(run: Run, arm: Arm, wanted: Sequence[CaseScore], repeats: int) -> Run:
    """The run of one arm, on the documents of these cases alone."""
    documents_of = find_suite(run.manifest.suite).documents_of
    ids = {case.id for case in wanted}
    documents = {id_ for case in wanted for id_ in case.about.documents}
    cases = [case for case in run.cases if case["id"] in ids or documents.issuperset(documents_of(case))]
    unused = {id_ for case in run.cases for id_ in documents_of(case)}
    unused -= {id_ for case in cases for id_ in documents_of(case)}
    original = run.manifest
    dataset = copy.deepcopy(original.dataset)
    del dataset.documents[:]
    dataset.documents.extend(file for file in original.dataset.documents if file.id not in unused)
    dataset.case_ids[:] = [case["id"] for case in cases]
    dataset.digest = digest_of(cases, dataset.documents)
    # The same changes give the same name, so a gate that is asked again reads the rerun that it had.
    name = identity.digest(original.run_id, arm.name, dataset.digest, repeats)[:12]
    manifest = Manifest(
        run_id=layout.rerun_prefix(original.run_id) + name,
        rerun_of=original.run_id,
        team=original.team,
        submitter=original.submitter,
        create_time=original.create_time,  # So that a purge by age takes both.
        parsefleet_version=original.parsefleet_version,
        suite=original.suite,
        dataset=dataset,
        split=original.split,
        smoke=original.smoke,
        pages=original.pages,
        arms=[arm],
        reader=original.reader,
        judge=original.judge,
        repeats=repeats,
        asks=original.asks,
        scoring=original.scoring,
        allow_stale_gold=True,  # The run itself was let through.
    )
    return Run(manifest, cases)


def _change(first: CaseScore, second: CaseScore) -> float:
    """The first score minus the second, without the last digits, in which a mean of equal scores can differ."""
    return round((first.score or 0) - (second.score or 0), 9)


def _count_clusters(cases: Sequence[CaseScore]) -> int:
    return len({case.cluster for case in cases})
