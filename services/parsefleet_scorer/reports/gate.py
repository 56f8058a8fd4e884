"""Answers a request for a gate: finds the baseline, plans any reruns, and saves the result."""

import contextlib
import copy
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePath

from parsefleet.errors import InputError, NotFoundError, ParsefleetError, UnavailableError
from parsefleet.records.baseline_file import how_to_save, is_baseline_file
from parsefleet.records.runs import read_manifest, read_state
from parsefleet.rpc.callers import current_caller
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
from parsefleet_scorer.board.private import Salt
from parsefleet_scorer.board.together import build_together
from parsefleet_scorer.compare.baselines import move_baseline, read_baseline, save_result, save_run_gate
from parsefleet_scorer.compare.file_baselines import board_of_file, private_board_of_file
from parsefleet_scorer.compare.gate import Limits, gate, undecided
from parsefleet_scorer.compare.regressions import Regressions, find_regressions
from parsefleet_scorer.compare.reruns import ArmInLane, Rerun, plan_reruns
from parsefleet_scorer.reports.formats import render, require_format
from parsefleet_scorer.reports.gate_page import gate_output, what_got_worse

_FIRST_REASON = "The first complete run that was gated against this name."
_AFTER_SMOKE_REASON = "The first complete run that was not a smoke run."
_PRIVATE_FILE_NAME = "baseline.json"


@dataclass(frozen=True)
class _Sides:
    """The boards of a run and of its baseline, if it has one."""

    run: Board
    baseline: Board | None
    notices: Sequence[str] = ()


def gate_report(store: Store, request: GateRequest) -> GateResponse:
    """Returns the whole report and the arms that tripped, or else the reruns that the caller is to drive first."""
    require_format(request.format, of_gate=True)
    manifest = read_manifest(store, request.run_id)
    request = _with_defaults_from_run(request, manifest)
    limits = Limits(
        request.max_drop if request.HasField("max_drop") else None,
        request.min_score if request.HasField("min_score") else None,
    )
    if read_state(store, request.run_id).status == RUN_STATUS_RUNNING:
        raise UnavailableError(f"{request.run_id} is still running. `parsefleet watch {request.run_id}` waits for it.")
    is_file = is_baseline_file(request.baseline)
    named = _named_baseline(store, request) if request.baseline and not is_file else None
    baseline_id = named.moves[-1].run_id if named else request.baseline
    # A smoke run that passes must not clear the alert of a whole run.
    should_save = request.save and (not manifest.smoke or (named and _is_smoke(store, baseline_id)))
    should_save = should_save and current_caller().sets_alerts
    scoring = request.scoring or manifest.scoring
    result = RunGate(
        outcome=GATE_OUTCOME_UNUSABLE,
        baseline=named.name if named else "",
        baseline_run_id=_file_name(baseline_id) if is_file else baseline_id,
        max_drop=limits.max_drop,
        min_score=limits.min_score,
    )
    try:
        whole = _sides(store, request, baseline_id, scoring)
        shown = _private_sides(store, whole, scoring) if request.private else whole
        run, baseline = shown.run, shown.baseline
        needs_own_board = run.scored_with and limits.min_score is not None
        alone = build_board(store, run.run_id, scoring, private=request.private) if needs_own_board else None
        regressions = _regressions(store, whole, request)
        verdict = gate(run, baseline, request.arms, limits, alone=alone, regressions=regressions)
    except InputError as error:
        if named and should_save:
            save_result(store, named, request.run_id, None)
        if request.save:
            save_run_gate(store, request.run_id, result)
        fix = f" To move the baseline: parsefleet baseline set {request.baseline} RUN --reason TEXT" if named else ""
        if is_file and "baseline save" not in str(error):
            fix = f" To move the baseline: {how_to_save(request.baseline)}"
        raise InputError(f"{error}{fix}") from error
    # Reruns and regressions need the cases themselves, which a private board lacks.
    reruns = plan_reruns(whole.run, whole.baseline, undecided(verdict)) if whole.baseline else []
    if request.can_rerun:
        waiting = _save_reruns(store, [rerun for rerun in reruns if not rerun.is_done(store)])
        if waiting:
            return GateResponse(rerun_ids=waiting)
    repeated = {key: count for rerun in reruns for key, count in rerun.repeated_falls(store, scoring).items()}
    verdict = gate(run, baseline, request.arms, limits, repeated, alone, regressions)
    if named and should_save:
        save_result(store, named, request.run_id, verdict["arms"])
    result.outcome = GATE_OUTCOME_PASSED if verdict["passed"] else GATE_OUTCOME_TRIPPED
    result.tripped_arms.extend(dict.fromkeys(row["arm"] for row in verdict["arms"] if row["tripped"]))
    if request.save:
        save_run_gate(store, request.run_id, result)
    verdict["baseline"] = named.name if named else None
    verdict["notices"] += shown.notices
    if run is baseline:
        verdict["notices"].append(f"{run.run_id} is the baseline itself. Later runs are held to it.")
    elif baseline and not (request.scoring or is_file) and baseline.manifest.scoring != scoring:
        verdict["notices"].append(
            f"{baseline.run_id} has {baseline.manifest.scoring} scoring, and was scored again as this run is."
        )
    output = gate_output(verdict, run.scores, run.noun, {key: own.held for key, own in regressions.items()})
    noun = run.scores.plain_case_noun
    return GateResponse(
        content=render(output, request.format, request.width),
        tripped_arms=result.tripped_arms,
        worse=[what_got_worse(row, noun) for row in verdict["arms"] if row["tripped"] and row["worse"]],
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


def _sides(store: Store, request: GateRequest, baseline_id: str, scoring: str) -> _Sides:
    if not is_baseline_file(baseline_id):
        return _stored_sides(store, request.run_id, baseline_id, scoring, private=False)
    key, notices = layout.run_baseline(request.run_id), []
    if request.HasField("baseline_file"):
        data = request.baseline_file
    elif store.size(key) is not None:
        data = store.get(key)
        notices.append("The baseline file is as it was when the run ended. To use it as it is now, give --baseline.")
    else:
        raise InputError(f"The store has no copy of the baseline file of {request.run_id}. Give --baseline FILE.")
    run = build_board(store, request.run_id, scoring)
    baseline, about_file = board_of_file(data, baseline_id, run)
    if request.save:  # For `watch`, the web app and `gate`, which may be on another machine.
        store.put(key, data)
    return _Sides(run, baseline, [*about_file, *notices])


def _stored_sides(store: Store, run_id: str, baseline_id: str, scoring: str, private: bool) -> _Sides:
    boards = build_together(store, list(dict.fromkeys([run_id, baseline_id or run_id])), scoring, private=private)
    return _Sides(boards[0], boards[-1] if baseline_id else None)


def _private_sides(store: Store, whole: _Sides, scoring: str) -> _Sides:
    run_id, baseline = whole.run.run_id, whole.baseline
    if not (baseline and is_baseline_file(baseline.run_id)):
        return _stored_sides(store, run_id, baseline.run_id if baseline else "", scoring, private=True)
    run = build_board(store, run_id, scoring, private=True)
    return _Sides(run, private_board_of_file(baseline, _PRIVATE_FILE_NAME, Salt.of(store)), whole.notices)


def _file_name(path: str) -> str:
    """What a list of runs calls a baseline file. Viewers see it, so it has no folder."""
    name = PurePath(path).name
    return name if is_baseline_file(name) else _PRIVATE_FILE_NAME


def _regressions(store: Store, whole: _Sides, request: GateRequest) -> dict[ArmInLane, Regressions]:
    """What got worse, with as much of its text as the request may be shown."""
    found = find_regressions(whole.run, whole.baseline) if whole.baseline else {}
    if request.private:
        salt = Salt.of(store)
        return {key: own.private(salt) for key, own in found.items()}
    return {key: own.without_text() if request.for_log else own for key, own in found.items()}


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
