"""Builds the boards of runs that are to be compared.

Without labels, a score depends on the other parsers of its run: if the only one that found the tables loses them, its
own score rises. So such runs are scored together, against what any of them found, on the cases that all of them have.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from parsefleet.records.runs import SINGLE_PARSE, Run, RunRecords, read_run, take_snapshot
from parsefleet.store import Store
from parsefleet.units import missing_work
from parsefleet.v1.run_pb2 import RUN_STATUS_COMPLETE
from parsefleet_scorer.board.assumptions import Assumptions
from parsefleet_scorer.board.build import Board, board_of, build_board, checked_scoring
from parsefleet_scorer.board.scored import ScoredRun, spend_of
from parsefleet_suites import find_suite
from parsefleet_suites.suite import About, ArmScores, CaseScore, Scores, Suite


def build_together(
    store: Store,
    run_ids: Sequence[str],
    scoring: str = "",
    margin: float | None = None,
    *,
    private: bool = False,
    assumptions: Assumptions | None = None,
) -> list[Board]:
    """Returns a board for each of these distinct runs. Where they are scored together, cases take the first's ids."""
    runs = [read_run(store, run_id) for run_id in run_ids]
    suite = _shared_suite(runs)
    ids = [_ids_by_version(run, suite) for run in runs] if suite else []
    if not (suite and suite.score_together and (shared := set(ids[0]).intersection(*ids))):
        return [build_board(store, id_, scoring, margin, private=private, assumptions=assumptions) for id_ in run_ids]
    snapshots = [take_snapshot(store, run_id) for run_id in run_ids]
    parts = [
        (
            Run(run.manifest, [case for case in run.cases if suite.version_of(case) in shared]),
            RunRecords(store, run.manifest.run_id, snapshot=snapshot),
        )
        for run, snapshot in zip(runs, snapshots, strict=True)
    ]
    names, boards = {version: ids[0][version] for version in shared}, []
    for run, own_ids, (_, records), scores in zip(runs, ids, parts, suite.score_together(parts), strict=True):
        is_complete = records.snapshot.state.status == RUN_STATUS_COMPLETE
        missing = missing_work(run.manifest, suite.units(run), records) if is_complete else []
        scored = ScoredRun(_aligned(scores, own_ids, names), spend_of(records), missing, records, "")
        mode = checked_scoring(scoring, run.manifest)
        board = board_of(store, run, scored, mode, margin, private=private, assumptions=assumptions)
        boards.append(replace(board, scored_with=tuple(run_ids)))
    return boards


def in_series(store: Store, run_ids: Sequence[str]) -> list[list[str]]:
    """Groups runs for a trend. Those that are scored together share at least half of the oldest one's cases."""
    runs = sorted((read_run(store, id_) for id_ in run_ids), key=lambda run: run.manifest.create_time.ToNanoseconds())
    if not (suite := _shared_suite(runs)):
        return [[run_id] for run_id in run_ids]
    series: list[tuple[list[Run], set[str]]] = []
    for run in runs:
        versions = set(_ids_by_version(run, suite))
        for members, shared in series:
            if 2 * len(shared & versions) >= len(members[0].cases):
                members.append(run)
                shared &= versions
                break
        else:
            series.append(([run], versions))
    return [[run.manifest.run_id for run in members] for members, _ in series]


def _shared_suite(runs: Sequence[Run]) -> Suite | None:
    """The suite of several runs, if they have one and it scores them together."""
    suites = {run.manifest.suite for run in runs}
    if len(runs) < 2 or len(suites) > 1 or SINGLE_PARSE in suites or any(run.manifest.review_of for run in runs):
        return None
    suite = find_suite(suites.pop())
    return suite if suite.score_together else None


def _ids_by_version(run: Run, suite: Suite) -> dict[str, str]:
    return {suite.version_of(case): case["id"] for case in run.cases}


def _aligned(scores: Scores, own_ids: Mapping[str, str], names: Mapping[str, str]) -> Scores:
    """Gives the shared cases their common names, and lists the run's others without a score. Both are by version."""
    renamed, taken = {own_ids[version]: name for version, name in names.items()}, set(names.values())
    unshared = [
        CaseScore(f"{id_} (another file)" if id_ in taken else id_, "", None, about=About("", version, optional=True))
        for version, id_ in own_ids.items()
        if version not in names
    ]

    def aligned(arm: ArmScores) -> ArmScores:
        cases = [
            replace(case, id=renamed[case.id], about=replace(case.about, documents=(renamed[case.id],)))
            for case in arm.cases
        ]
        completed = {renamed[id_]: share for id_, share in arm.completed.items()}
        return replace(arm, cases=[*cases, *unshared], completed=completed)

    return replace(scores, arms=list(map(aligned, scores.arms)))
