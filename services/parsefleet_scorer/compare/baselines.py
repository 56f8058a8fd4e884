"""Named baselines, the latest result of the gate at each, and the result that each run ended with."""

from collections.abc import Sequence

from parsefleet.audit_log import recording
from parsefleet.errors import DamagedError, InputError, NotFoundError
from parsefleet.records.kinds import now
from parsefleet.records.runs import read_manifest, read_state
from parsefleet.store import Store, codec, layout
from parsefleet.v1.baseline_pb2 import Baseline, GatedArm, GateResult, RunGate
from parsefleet.v1.run_pb2 import RunState
from parsefleet_scorer.board.build import Board
from parsefleet_scorer.board.lanes import NO_LANE
from parsefleet_scorer.board.ranking import Row

_MAX_REASON_CHARS = 1_000


def read_baseline(store: Store, name: str) -> Baseline | None:
    return _read_versioned(store, name)[0]


def all_baselines(store: Store) -> list[Baseline]:
    baselines = (read_baseline(store, name) for name in filter(layout.is_name, store.folders(layout.BASELINES)))
    return [baseline for baseline in baselines if baseline]


def move_baseline(store: Store, name: str, board: Board, reason: str, *, only_if_new: bool = False) -> Baseline:
    """Points a baseline at a run, and creates it if need be. With `only_if_new`, one that exists is left as it is."""
    if not 0 < len(reason.strip()) <= _MAX_REASON_CHARS:
        raise InputError(
            f"A baseline moves only with a reason, of up to {_MAX_REASON_CHARS:,} characters. Give --reason."
        )
    require_fit_for_baseline(board)
    while True:
        baseline, version = _read_versioned(store, name)
        if baseline and only_if_new:
            return baseline
        if not baseline and store.size(layout.manifest(name)) is not None:
            raise InputError(f"{name} is a run's id. Give the baseline another name.")
        baseline = baseline or Baseline(name=name)
        detail = f"from {baseline.moves[-1].run_id}" if baseline.moves else "new"
        baseline.moves.add(run_id=board.run_id, reason=reason.strip(), move_time=now())
        with recording(store, "moved-baseline", [board.run_id], object=f"baseline {name}", detail=detail) as record:
            if store.put_if(layout.baseline(name), codec.encode(baseline), version):
                return baseline
            record.outcome, record.detail = "failed", "another move came first"


def require_fit_for_baseline(board: Board) -> None:
    if board.report["status"] != "complete":
        raise InputError(f"{board.run_id} is {board.report['status']}. Only a complete run can be a baseline.")
    if all(row["score"] is None for row in board.report["ranking"]):
        raise InputError(f"{board.run_id} has no score, so it cannot be a baseline.")


def save_result(store: Store, baseline: Baseline, run_id: str, arms: Sequence[Row] | None) -> None:
    """Stores the gate's result for the gauges. `arms` is None if the runs could not be compared.

    The result of an older run that is resumed does not replace that of a newer one.
    """
    result = GateResult(
        run_id=run_id,
        run_create_time=read_manifest(store, run_id).create_time,
        move_count=len(baseline.moves),
        usable=arms is not None,
        arms=[
            GatedArm(
                arm=row["arm"], lane=row.get("lane", NO_LANE), tripped=row["tripped"], score_change=row["difference"]
            )
            for row in arms or []
        ],
    )
    last = read_result(store, baseline)
    if not last or last.run_create_time.ToNanoseconds() <= result.run_create_time.ToNanoseconds():
        store.put(layout.gate_result(baseline.name), codec.encode(result))


def read_result(store: Store, baseline: Baseline) -> GateResult | None:
    """The gate's latest result at a baseline. None if no run has been gated since it last moved."""
    key = layout.gate_result(baseline.name)
    try:
        result = codec.decode(store.get(key), GateResult, key)
    except NotFoundError:
        return None
    return result if result.move_count == len(baseline.moves) else None


def save_run_gate(store: Store, run_id: str, result: RunGate) -> None:
    """Keeps what the gate said beside the run, as it stands now."""
    result.run_update_time.CopyFrom(read_state(store, run_id).update_time)
    store.put(layout.run_gate(run_id), codec.encode(result))


def read_run_gate(store: Store, run_id: str, state: RunState) -> RunGate | None:
    """What the gate said when the run ended. None if it was not gated, or has been resumed since."""
    key = layout.run_gate(run_id)
    try:
        result = codec.decode(store.get(key), RunGate, key)
    except (NotFoundError, DamagedError):
        return None
    return result if result.run_update_time == state.update_time else None


def _read_versioned(store: Store, name: str) -> tuple[Baseline | None, str | None]:
    key = layout.baseline(name)
    try:
        data, version = store.get_versioned(key)
    except NotFoundError:
        return None, None
    return codec.decode(data, Baseline, key), version
