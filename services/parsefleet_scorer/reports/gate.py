"""Answers a request for a gate: finds the baseline, plans any reruns, saves the result, and lays it out."""

import contextlib
import copy
from collections.abc import Iterator
from typing import Any

from parsefleet.errors import InputError, NotFoundError, ParsefleetError, UnavailableError
from parsefleet.records.runs import read_manifest, read_state
from parsefleet.store import Store, layout
from parsefleet.v1.baseline_pb2 import (
    GATE_OUTCOME_PASSED,
    GATE_OUTCOME_TRIPPED,
    GATE_OUTCOME_UNUSABLE,
    Baseline,
    RunGate,
)
from parsefleet.v1.run_pb2 import RUN_STATUS_RUNNING, Manifest
from parsefleet.v1.scorer_pb2 import GateRequest, GateResponse
from parsefleet_scorer.board.build import Board, build_board
from parsefleet_scorer.board.lanes import arm_in_lane
from parsefleet_scorer.board.ranking import Row
from parsefleet_scorer.board.together import build_together
from parsefleet_scorer.compare.baselines import move_baseline, read_baseline, save_result, save_run_gate
from parsefleet_scorer.compare.gate import Limits, gate, undecided
from parsefleet_scorer.compare.reruns import Rerun, plan_reruns
from parsefleet_scorer.render.page import Grid, Output, Page
from parsefleet_scorer.render.wording import change, changes, grading, points, rate
from parsefleet_scorer.reports.formats import render, require_format

_CHANGE_NOTE = (
    "A change is in points, over the cases that both runs scored. Its interval is for other documents like these. "
    "For any {noun} that costs money or cannot be run again, a fall within the interval passes unless --max-drop is "
    "given."
)

_FIRST_REASON = "The first complete run that was gated against this name."
_AFTER_SMOKE_REASON = "The first complete run that was not a smoke run."


def gate_report(store: Store, request: GateRequest) -> GateResponse:
    """Returns the whole report and the arms that tripped, or else the reruns that the caller is to drive first."""
    require_format(request.format)
    manifest = read_manifest(store, request.run_id)
    request = _with_defaults_from_run(request, manifest)
    limits = Limits(
        request.max_drop if request.HasField("max_drop") else None,
        request.min_score if request.HasField("min_score") else None,
    )
    if read_state(store, request.run_id).status == RUN_STATUS_RUNNING:
        raise UnavailableError(f"{request.run_id} is still running. `parsefleet watch {request.run_id}` waits for it.")
    named = _named_baseline(store, request) if request.baseline else None
    baseline_id = named.moves[-1].run_id if named else request.baseline
    # A smoke run that passes must not clear the alert of a whole run.
    should_save = request.save and (not manifest.smoke or (named and _is_smoke(store, baseline_id)))
    scoring = request.scoring or manifest.scoring
    result = RunGate(
        outcome=GATE_OUTCOME_UNUSABLE,
        baseline=named.name if named else "",
        baseline_run_id=baseline_id,
        max_drop=limits.max_drop,
        min_score=limits.min_score,
    )
    try:
        run, baseline = _boards(store, request.run_id, baseline_id, scoring, request.private)
        needs_own_board = run.scored_with and limits.min_score is not None
        alone = build_board(store, run.run_id, scoring, private=request.private) if needs_own_board else None
        verdict = gate(run, baseline, request.arms, limits, alone=alone)
    except InputError as error:
        if named and should_save:
            save_result(store, named, request.run_id, None)
        if request.save:
            save_run_gate(store, request.run_id, result)
        fix = f" To move the baseline: parsefleet baseline set {request.baseline} RUN --reason TEXT" if named else ""
        raise InputError(f"{error}{fix}") from error
    reruns = _needed_reruns(store, run, baseline, verdict) if baseline else []
    if request.can_rerun:
        waiting = _save_reruns(store, [rerun for rerun in reruns if not rerun.is_done(store)])
        if waiting:
            return GateResponse(rerun_ids=waiting)
    if reruns:
        repeated = {key: count for rerun in reruns for key, count in rerun.repeated_falls(store, scoring).items()}
        verdict = gate(run, baseline, request.arms, limits, repeated, alone)
    if named and should_save:
        save_result(store, named, request.run_id, verdict["arms"])
    result.outcome = GATE_OUTCOME_PASSED if verdict["passed"] else GATE_OUTCOME_TRIPPED
    result.tripped_arms.extend(dict.fromkeys(row["arm"] for row in verdict["arms"] if row["tripped"]))
    if request.save:
        save_run_gate(store, request.run_id, result)
    verdict["baseline"] = named.name if named else None
    if run is baseline:
        verdict["notices"].append(f"{run.run_id} is the baseline itself. Later runs are held to it.")
    elif baseline and not request.scoring and baseline.manifest.scoring != scoring:
        verdict["notices"].append(
            f"{baseline.run_id} has {baseline.manifest.scoring} scoring, and was scored again as this run is."
        )
    return GateResponse(
        content=render(gate_output(verdict, run.scores.headline.title, run.noun), request.format, request.width),
        tripped_arms=result.tripped_arms,
    )


def _with_defaults_from_run(request: GateRequest, manifest: Manifest) -> GateRequest:
    """Gives a request that names neither a baseline nor a minimum score those that the run began with."""
    request = copy.deepcopy(request)
    if not (request.baseline or request.HasField("min_score")):
        request.baseline = manifest.baseline
        if manifest.HasField("min_score"):
            request.min_score = manifest.min_score
        if manifest.HasField("max_drop") and not request.HasField("max_drop"):
            request.max_drop = manifest.max_drop
    if not request.baseline and request.HasField("max_drop"):
        raise InputError("--max-drop needs a baseline. Give --baseline NAME.")
    if not (request.baseline or request.HasField("min_score")):
        raise InputError(f"There is nothing to gate {request.run_id} against. Give --baseline or --min-score.")
    return request


def _boards(store: Store, run_id: str, baseline_id: str, scoring: str, private: bool) -> tuple[Board, Board | None]:
    boards = build_together(store, list(dict.fromkeys([run_id, baseline_id or run_id])), scoring, private=private)
    return boards[0], boards[-1] if baseline_id else None


def _needed_reruns(store: Store, run: Board, baseline: Board, verdict: dict[str, Any]) -> list[Rerun]:
    if run is baseline:
        return []
    if run.report["private"]:  # A rerun needs the cases themselves.
        run, baseline = build_together(store, [run.run_id, baseline.run_id], run.report["scoring"])
    return plan_reruns(run, baseline, undecided(verdict))


def _save_reruns(store: Store, reruns: list[Rerun]) -> list[str]:
    """Stores the reruns, and returns their ids. A store that may only be read still gets a verdict."""
    ids = []
    for rerun in reruns:
        with contextlib.suppress(ParsefleetError):
            rerun.save(store)
            ids.append(rerun.run_id)
    return ids


def _named_baseline(store: Store, request: GateRequest) -> Baseline | None:
    """Finds the request's baseline, and creates it if the request allows. None if the request names a run.

    A baseline that was created from a smoke run moves to the first whole run.
    """
    name = request.baseline
    if named := read_baseline(store, name):
        last = named.moves[-1]
        is_trial = last.reason == _FIRST_REASON and _is_smoke(store, last.run_id)
        if request.create_baseline and is_trial and not _is_smoke(store, request.run_id):
            return move_baseline(store, name, build_board(store, request.run_id), _AFTER_SMOKE_REASON)
        return named
    if store.size(layout.manifest(name)) is not None:
        return None
    if not request.create_baseline:
        raise NotFoundError(
            f"No baseline or run is named {name}. `parsefleet baseline list` and `runs` list them. "
            f"To set it: parsefleet baseline set {name} RUN --reason TEXT"
        )
    return move_baseline(store, name, build_board(store, request.run_id), _FIRST_REASON, only_if_new=True)


def _is_smoke(store: Store, run_id: str) -> bool:
    try:
        return read_manifest(store, run_id).smoke
    except InputError:  # The gate itself will say what is wrong with it.
        return False


def gate_output(data: dict[str, Any], headline: str, noun: str) -> Output:
    arms, baseline = data["arms"], data["baseline_run_id"]
    header = [noun.capitalize(), "Gate", headline, f"Baseline's {headline.lower()}", "Change", "95% interval"]
    header += ["Completion", "Baseline's completion"]
    causes = [f"{arm_in_lane(row)}: {cause['message']}" for row in arms for cause in row["causes"]]
    page = Page(
        title=f"Run {data['run_id']} {'passes' if data['passed'] else 'trips'} the gate, against {_against(data)}",
        summary=causes or list(_why_it_passes(data, noun)),
        facts=[grading(data)],
        grids=[Grid("", header, list(map(_cells, arms)), labels=2)],
        notes=[
            *(f"Advisory for {arm_in_lane(row)}: {advisory}" for row in arms for advisory in row["advisories"]),
            *([_CHANGE_NOTE.format(noun=noun)] if baseline else []),
            *data["notices"],
        ],
        warning=data["scoring_warning"],
    )
    about = {name: data[name] for name in ("run_id", "baseline_run_id")}
    rows = [row | about | {"causes": " ".join(cause["check"] for cause in row["causes"])} for row in arms]
    return Output(data, rows, page)


def _against(data: dict[str, Any]) -> str:
    if data["baseline"]:
        return f"the baseline {data['baseline']} ({data['baseline_run_id']})"
    return data["baseline_run_id"] or f"a least score of {rate(data['min_score'])}"


def _why_it_passes(data: dict[str, Any], noun: str) -> Iterator[str]:
    if data["baseline_run_id"]:
        yield f"No {noun} is shown to have fallen by more than noise, and no critical case stopped passing."
    if data["max_drop"] is not None:
        yield f"No score fell by more than {points(data['max_drop'])}."
    if data["min_score"] is not None:
        yield f"No score is under {rate(data['min_score'])}."


def _cells(row: Row) -> list[str]:
    return [
        arm_in_lane(row),
        "TRIPPED" if row["tripped"] else "passed",
        rate(row["score"]),
        rate(row["baseline_score"]),
        change(row["difference"]),
        changes(row["ci95"]),
        rate(row["completion"]),
        rate(row["baseline_completion"]),
    ]
