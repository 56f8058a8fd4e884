"""Builds a run's board from its records, for any suite."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, fields, replace
from functools import cached_property
from typing import Any

from parsefleet.errors import InputError
from parsefleet.money.prices import operators_prices
from parsefleet.records.model_reviews import review_spend
from parsefleet.records.runs import (
    SINGLE_PARSE,
    Run,
    RunRecords,
    Snapshot,
    counted_case_ids,
    read_run,
    status_name,
    take_snapshot,
)
from parsefleet.store import Store, codec
from parsefleet.text.phrases import suggest
from parsefleet.v1.catalog_pb2 import ArmPrice
from parsefleet.v1.run_pb2 import RUN_STATUS_UNFINISHED, Manifest, RunState
from parsefleet_scorer.board.answer import Answer, lanes_summary, subject_of
from parsefleet_scorer.board.assumptions import Assumptions
from parsefleet_scorer.board.choice import Standings
from parsefleet_scorer.board.cost_and_time import cost_and_time_columns, cost_notices
from parsefleet_scorer.board.fields import field_rows
from parsefleet_scorer.board.folder_answer import FolderAnswer
from parsefleet_scorer.board.folder_choice import FolderStandings
from parsefleet_scorer.board.lanes import NO_LANE, arm_in_lane, by_lane, lane_field
from parsefleet_scorer.board.private import Salt, private_manifest, private_scores, private_state
from parsefleet_scorer.board.ranking import Row, checked_margin, coverages, rank
from parsefleet_scorer.board.scored import ScoredRun, score_run
from parsefleet_scorer.board.slices import ranked_pairs, slice_figures, slice_test_rows, slice_tests
from parsefleet_suites import find_suite
from parsefleet_suites.suite import SCORING_MODES, ArmScores, Scores

SCANNED, WORD = "scanned", "word"


@dataclass(frozen=True)
class Source:
    """What a board was built from. A private board has none."""

    run: Run
    records: RunRecords
    salt: Salt
    state: RunState
    stamp: str = ""
    """As in ScoredRun."""


@dataclass(frozen=True)
class Board:
    """A run's scores and its report. `lanes` has a Board of the same kind for each lane."""

    report: dict[str, Any]
    """The JSON report, without its cases."""
    scores: Scores
    manifest: Manifest
    source: Source | None = None
    lane: str = NO_LANE
    """Set only on the boards in another board's `lanes`."""
    remarks: tuple[str, ...] = ()
    """Sentences from outside this run, with which its answer ends."""
    place_flags: Sequence[str] = ()
    """What a command needs to find this run, such as `--store DIR`."""
    scored_with: tuple[str, ...] = ()
    """The runs that were scored together, this one too. Empty if it was scored alone."""

    @property
    def run_id(self) -> str:
        return self.manifest.run_id

    @property
    def grading(self) -> dict[str, Any]:
        """The report's fields on how it was graded, which any report that is drawn from it repeats."""
        names = ("suite", "headline", "scoring", "scoring_warning", "reader", "judge", "private")
        return {name: self.report[name] for name in names}

    @property
    def assumptions(self) -> Assumptions:
        return Assumptions(**{field.name: self.report[field.name] for field in fields(Assumptions)})

    @cached_property
    def answer(self) -> Answer:
        """The answer of a lane, or of a board without lanes."""
        report = self.lanes[self.lane].report
        ranked = report["ranking"], report["comparisons"], self.scores.arms, report["margin"]
        subject = subject_of(report, self.scores, self.manifest, self.lane)
        subject = replace(subject, caveats=[*subject.caveats, *self.remarks])
        if not self.scores.review:
            return Answer(Standings(*ranked), subject)
        standings = FolderStandings(*ranked, self.scores.review)
        return FolderAnswer(standings, subject, self.scores.columns, self.run_id, self.place_flags)

    @property
    def is_provisional(self) -> bool:
        """Whether its scores rest on too few answers of a review for anything to be concluded."""
        return self.scores.review is not None and self.scores.review.is_provisional

    def with_place_flags(self, flags: Sequence[str]) -> "Board":
        """A copy whose commands have these flags. A private board gets none, since they can name a path."""
        if self.report["private"] or not (flags and self.scores.review):
            return self
        return _with_answer(replace(self, place_flags=tuple(flags)))

    @property
    def noun(self) -> str:
        """What reports call an arm of this run, such as "parser"."""
        return next(iter(self.lanes.values())).answer.subject.noun

    @property
    def has_lanes(self) -> bool:
        return any(arm.lane != NO_LANE for arm in self.scores.arms)

    @cached_property
    def lanes(self) -> dict[str, "Board"]:
        """A board for each lane. A board without lanes is its own only lane."""
        if self.lane or not self.has_lanes:
            return {self.lane: self}
        boards = {}
        for lane, scores in by_lane(self.scores).items():
            rows = {
                name: [row for row in self.report[name] if row["lane"] == lane] for name in ("ranking", "comparisons")
            }
            boards[lane] = replace(self, report=self.report | rows, scores=scores, lane=lane)
        return boards

    @property
    def arm_names(self) -> list[str]:
        return list(dict.fromkeys(row["arm"] for row in self.report["ranking"]))

    @property
    def rows(self) -> dict[str, Row]:
        """The ranking by arm. A board with lanes raises KeyError, so that no lane passes for the whole run."""
        return {row["arm"]: row for row in self.lanes[self.lane].report["ranking"]}

    def require_arm(self, name: str) -> None:
        if name not in self.arm_names:
            raise InputError(f"{self.run_id} has no arm {name!r}. {suggest(name, self.arm_names)}")

    def arm(self, name: str) -> ArmScores:
        self.require_arm(name)
        return next(arm for arm in self.lanes[self.lane].scores.arms if arm.arm == name)

    def cases(self) -> list[dict[str, Any]]:
        """A row for each arm on each case, as the JSON report lists them."""
        return [
            {"arm": arm, **lane_field(lane), "id": case.id, "score": case.score, **case.fields}
            | ({"private_id": self.source.salt(case.id)} if self.source else {})
            for lane, board in self.lanes.items()
            for arm in board.rows
            for case in board.arm(arm).cases
        ]


def build_board(
    store: Store,
    run_id: str,
    scoring: str = "",
    margin: float | None = None,
    *,
    private: bool = False,
    prices: Mapping[str, ArmPrice] | None = None,
    assumptions: Assumptions | None = None,
    snapshot: Snapshot | None = None,
) -> Board:
    """Scores a stored run and ranks its arms.

    An empty `scoring` means the run's own mode, and no `margin` its suite's.
    `snapshot` saves listing the run's records again.
    """
    run = read_run(store, run_id)
    manifest = run.manifest
    if manifest.suite == SINGLE_PARSE:
        raise InputError(f"{run_id} is a single parse, and has no board. `parsefleet runs` shows what it cost.")
    if manifest.review_of:
        raise InputError(f"{run_id} is a model's review, and has no board. Its answers count in {manifest.review_of}.")
    scoring = checked_scoring(scoring, manifest)
    scored = score_run(store, run, scoring, snapshot or take_snapshot(store, run_id))
    return board_of(store, run, scored, scoring, margin, private=private, prices=prices, assumptions=assumptions)


def checked_scoring(scoring: str, manifest: Manifest) -> str:
    """Returns the mode or, if it is empty, the run's own."""
    scoring = scoring or manifest.scoring
    if scoring not in SCORING_MODES:
        raise InputError(f"There is no scoring mode {scoring!r}. {suggest(scoring, SCORING_MODES)}")
    return scoring


def board_of(
    store: Store,
    run: Run,
    scored: ScoredRun,
    scoring: str,
    margin: float | None,
    *,
    private: bool,
    prices: Mapping[str, ArmPrice] | None = None,
    assumptions: Assumptions | None = None,
) -> Board:
    """Builds the board of a stored run that has been scored."""
    manifest, salt = run.manifest, Salt.of(store)
    scores, state = scored.scores, _checked_state(manifest.run_id, scored.records.snapshot.state, scored.missing)
    if private:
        manifest, state, scores = private_manifest(manifest, salt), private_state(state), private_scores(scores, salt)
    report = ranked_board(manifest, state, scores, scoring, margin, prices, assumptions).report
    cap_usd = state.max_cost_usd if state.HasField("max_cost_usd") else None
    report |= {"private": private, "spend": scored.spend | {"max_cost_usd": cap_usd}}
    if scores.review and (by_model := review_spend(store, manifest.run_id)):
        report["spend"]["model_review"] = by_model
    report["notices"] += _cap_notices(scored.spend["total_usd"], state)
    return Board(report, scores, manifest, None if private else Source(run, scored.records, salt, state, scored.stamp))


def _checked_state(run_id: str, state: RunState, missing: list[str]) -> RunState:
    """Returns the state, changed to unfinished if a complete run has lost records since."""
    if not missing:
        return state
    state = copy.copy(state)
    state.status = RUN_STATUS_UNFINISHED
    state.message = (
        f"The run ended as complete, but the store lacks {'; '.join(missing)}. "
        f"Restore its files, or do that work again: parsefleet run --run-id {run_id}"
    )
    return state


def ranked_board(
    manifest: Manifest,
    state: RunState,
    scores: Scores,
    scoring: str,
    margin: float | None,
    prices: Mapping[str, ArmPrice] | None = None,
    assumptions: Assumptions | None = None,
) -> Board:
    """Builds all of a board that follows from the scores alone. `prices` and `assumptions` replace the operator's."""
    arms = {arm.name: arm for arm in manifest.arms}
    margin = checked_margin(margin, manifest.suite)
    if prices is None:
        prices = operators_prices()
    assumptions = assumptions or Assumptions.of_operator()
    is_provisional = scores.review is not None and scores.review.is_provisional
    ranking, comparisons, slices, pair_tests = [], [], [], []
    for lane_scores in by_lane(scores).values():
        costs = {
            arm.arm: cost_and_time_columns(arms[arm.arm], arm.effort, prices, manifest.split == SCANNED, assumptions)
            for arm in lane_scores.arms
        }
        rows, tests = rank(lane_scores.arms, coverages(lane_scores.arms), costs, margin, is_provisional)
        if scores.review and not is_provisional:
            _mark_close(FolderStandings(rows, tests, lane_scores.arms, margin, scores.review))
        ranking += rows
        comparisons += tests
        slices += slice_figures(lane_scores.arms)
        pair_tests += slice_tests(ranked_pairs(lane_scores.arms, rows), margin)
    ranked = [arm.arm for arm in scores.arms if arm.supported]
    caveats = [caveat.text for caveat in manifest.dataset.caveats if caveat.arm in ("", *ranked)]
    documents = {document.id for document in manifest.dataset.documents}
    report = {
        "run_id": manifest.run_id,
        "suite": manifest.suite,
        "status": status_name(state),
        "status_message": state.message or None,
        "created_at": manifest.create_time.ToJsonString(),
        "parsefleet_version": manifest.parsefleet_version,
        "private": False,
        "dataset": {
            "location": manifest.dataset.location,
            "digest": manifest.dataset.digest,
            "cases": len(counted_case_ids(manifest.dataset)),
            "documents": scores.review.documents if scores.review else len(documents),
            "clusters": len({case.cluster for arm in scores.arms for case in arm.cases}),
        },
        "split": manifest.split,
        "smoke": manifest.smoke,
        "repeats": manifest.repeats,
        "asks": manifest.asks,
        "scoring": scoring,
        "scoring_warning": _scoring_warning(manifest.suite, scoring),
        "reader": manifest.reader.name or None,
        "judge": manifest.judge.name or None,
        "arms": [codec.to_dict(arm) for arm in manifest.arms],
        "approval_id": state.approval_id or manifest.approval_id or None,
        "reused_run_id": manifest.reused_run_id or None,
        "headline": scores.headline.key,
        **scores.fields,
        "spend": None,
        "margin": margin,
        **asdict(assumptions),
        "summary": [],
        "answer": {},
        "caveats": caveats,
        "notices": [
            *caveats,
            *manifest.dataset.notices,
            *scores.notices,
            *dict.fromkeys(text for row in ranking for text in cost_notices(arms[row["arm"]], row)),
            *_coverage_notices(ranking, scores),
        ],
        "ranking": ranking,
        "comparisons": comparisons,
        **({"by_field": field_rows(scores.by_field, ranking)} if scores.by_field else {}),
        **({"slices": slices, "pairwise": slice_test_rows(manifest.suite, pair_tests)} if slices else {}),
    }
    return _with_answer(Board(report, scores, manifest))


def _mark_close(standings: FolderStandings) -> None:
    """Makes `within_margin` hold for the folder itself, as the recommendation does."""
    for row in standings.candidates[1:]:
        row["within_margin"] = standings.is_close(row)


def _with_answer(board: Board) -> Board:
    return replace(board, report=board.report | _answer_fields(board))


def _answer_fields(board: Board) -> dict[str, Any]:
    """The report's sentences, and the facts behind them."""
    assumptions = board.assumptions
    if not board.has_lanes:
        answer = board.answer
        review = {"review": answer.review_fields(assumptions)} if isinstance(answer, FolderAnswer) else {}
        return {"summary": answer.summary(assumptions), "answer": answer.fields(assumptions), **review}
    answers = {name: lane.answer for name, lane in board.lanes.items()}
    lanes = [{"lane": name, **answer.fields(assumptions)} for name, answer in answers.items()]
    return {"summary": lanes_summary(answers, assumptions), "answer": {"verdict": "by_lane", "use": [], "lanes": lanes}}


def _scoring_warning(suite: str, scoring: str) -> str | None:
    if scoring != "compatible" or not (faults := find_suite(suite).compatible_faults):
        return None
    return (
        f"Compatible scoring reproduces a published benchmark, and lets wrong results through. {faults} "
        "To choose a parser, use --scoring strict."
    )


def _coverage_notices(ranking: list[Row], scores: Scores) -> list[str]:
    notices = []
    for row in ranking:
        if row["score"] is not None and row["coverage"] < 1:
            effect = "gets no tier" if row["tier"] is None else "its score leaves the rest out"
            share = f"{int(row['coverage'] * 100)}% of the {scores.case_noun}s"
            notices.append(f"{arm_in_lane(row)} was scored on only {share}, and {effect}.")
    if any(row["score"] is not None and row["ci95"] is None for row in ranking):
        notices.append(f"An interval or a tier needs scores from at least two {scores.cluster_noun}s.")
    return notices


def _cap_notices(spent_usd: float, state: RunState) -> list[str]:
    if not state.HasField("max_cost_usd") or spent_usd <= state.max_cost_usd + 1e-9:
        return []
    return ["The spend is over the cap. Either the cap was lowered, or a vendor charged more than its price allows."]
