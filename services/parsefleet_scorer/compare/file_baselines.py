"""Turns a run's board into a baseline file, and such a file into a board that the gate takes as it does a run's."""

import copy
from dataclasses import replace

from parsefleet import limits
from parsefleet.errors import InputError
from parsefleet.records import baseline_file
from parsefleet.records.baseline_file import BaselineFile, SavedArm, SavedResult
from parsefleet.text.phrases import count, listed
from parsefleet.v1.run_pb2 import Manifest
from parsefleet_scorer.board.build import Board
from parsefleet_scorer.board.lanes import by_lane, lane_field
from parsefleet_scorer.board.private import Salt, private_scores
from parsefleet_scorer.board.ranking import UNSUPPORTED, Row
from parsefleet_scorer.compare.baselines import require_fit_for_baseline
from parsefleet_scorer.compare.places import Places
from parsefleet_scorer.stats.intervals import mean_score
from parsefleet_suites import find_suite
from parsefleet_suites.saved_cases import CaseDigests, cases_by_id, digest_of_labels, shared_cases
from parsefleet_suites.suite import About, ArmScores, CaseScore

WRONG = "wrong_places"
"""The one field of a case that comes from a file."""

_ANOTHER_VERSION = "another version"


def as_file(board: Board) -> bytes:
    """The baseline file of a run. It has no id, time or cost, so the same results give the same bytes."""
    manifest = board.manifest
    suite = find_suite(manifest.suite)
    if suite.score_together:
        raise InputError(baseline_file.WITHOUT_LABELS)
    require_fit_for_baseline(board)
    places, cases = Places(board), cases_by_id(board.scores)
    saved = BaselineFile(
        parsefleet_baseline=baseline_file.FORMAT_VERSION,
        suite=manifest.suite,
        split=manifest.split,
        smoke=manifest.smoke,
        scoring=board.report["scoring"],
        scoring_version=suite.scoring_version,
        headline=board.report["headline"],
        extras=dict(sorted(board.scores.extras.items())),
        reader=baseline_file.describe_model(manifest.reader),
        judge=baseline_file.describe_model(manifest.judge),
        arms=[
            _saved_arm(arm, places)
            for lane in by_lane(board.scores).values()
            for arm in sorted(lane.arms, key=lambda arm: arm.arm)
        ],
        labels=digest_of_labels(cases.values()),
        cases=CaseDigests(manifest).saved(cases.values()),
    )
    data = baseline_file.encode(saved)
    if len(data) > limits.MAX_BASELINE_BYTES:
        most = limits.MAX_BASELINE_BYTES // limits.MB
        raise InputError(f"A baseline file of {board.run_id} would be over {most} MB. Use `parsefleet baseline set`.")
    return data


def _saved_arm(arm: ArmScores, places: Places) -> SavedArm:
    named = {document for case in arm.cases for document in case.about.documents}
    return SavedArm(
        arm=arm.arm,
        lane=arm.lane,
        supported=arm.supported,
        completion=arm.completion,
        completed={id_: share for id_, share in sorted(arm.completed.items()) if share != 1 or id_ not in named},
        results={
            case.id: SavedResult(score=case.score, weight=case.weight, wrong=places.wrong(case))
            for case in sorted(arm.cases, key=lambda case: case.id)
        },
    )


def board_of_file(data: bytes, path: str, run: Board) -> tuple[Board, list[str]]:
    """Returns the board of a baseline file, with all that the gate reads of one, and the notices on it.

    The file says only whether a case is still the same. What the case is comes from the run.
    """
    saved, suite, own = baseline_file.decode(data, path), find_suite(run.manifest.suite), cases_by_id(run.scores)
    if suite.score_together:
        raise InputError(baseline_file.WITHOUT_LABELS)
    baseline_file.require_fitting(saved, path, run.manifest, run.report["scoring"], suite.scoring_version, own)
    if names := [name for name, was_on in saved.extras.items() if run.scores.extras.get(name, was_on) != was_on]:
        raise InputError(f"{path} and {run.run_id} were not both scored with {listed(names)}. Set it alike for both.")
    cases, notices = _matched_cases(saved, path, run)
    arms = [_arm_scores(arm, cases) for arm in saved.arms]
    lanes = list(dict.fromkeys(arm.lane for arm in arms))
    ranked = sorted(arms, key=lambda arm: (lanes.index(arm.lane), -(mean_score(arm.cases) or 0)))
    report = {
        **run.grading,
        "headline": saved.headline,
        "status": "complete",
        "ranking": list(map(_row, ranked)),
        "comparisons": [],
    }
    reader, judge = run.manifest.reader, run.manifest.judge
    manifest = Manifest(
        run_id=path, suite=saved.suite, split=saved.split, smoke=saved.smoke, reader=reader, judge=judge
    )
    return Board(report, replace(run.scores, arms=arms, by_field=()), manifest), notices


def private_board_of_file(board: Board, name: str, salt: Salt) -> Board:
    """The same board with salted ids, and with a name in place of its path."""
    manifest = copy.copy(board.manifest)
    manifest.run_id = name
    return Board(board.report | {"private": True}, private_scores(board.scores, salt), manifest)


def _matched_cases(saved: BaselineFile, path: str, run: Board) -> tuple[dict[str, CaseScore], list[str]]:
    """Each of the file's cases. One that the run shares has the run's version, and any other has none of the run's."""
    shared, digests = shared_cases(saved, path, run.manifest, run.scores), CaseDigests(run.manifest)
    cases, changed_files = {}, 0
    for id_, before in saved.cases.items():
        if case := shared.get(id_):
            changed_files += digests.of(case) != before.files
            about = replace(case.about, critical=before.critical)
            cases[id_] = CaseScore(id_, case.cluster, None, items=case.items, about=about)
        else:
            cases[id_] = CaseScore(id_, id_, None, about=About(version=_ANOTHER_VERSION, critical=before.critical))
    notice = f"The files of {count(changed_files, 'case')} have changed since the baseline was saved."
    return cases, [notice] if changed_files else []


def _arm_scores(arm: SavedArm, cases: dict[str, CaseScore]) -> ArmScores:
    own = [
        replace(cases[id_], score=result.score, weight=result.weight, fields={WRONG: result.wrong})
        for id_, result in arm.results.items()
    ]
    completed = {document: 1.0 for case in own for document in case.about.documents} | arm.completed
    return ArmScores(arm.arm, arm.completion, {}, own, [], [], completed, lane=arm.lane, supported=arm.supported)


def _row(arm: ArmScores) -> Row:
    return {
        "arm": arm.arm,
        **lane_field(arm.lane),
        "status": "scored" if arm.supported else UNSUPPORTED,
        "score": mean_score(arm.cases),
        **dict.fromkeys(("median_seconds", "environment", "base_usd_per_1k_pages")),
    }
