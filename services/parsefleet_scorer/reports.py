"""Answers the requests for reports, from the records."""

from parsefleet.errors import InputError, NotFoundError, UnavailableError
from parsefleet.records.kinds import bucket_name
from parsefleet.records.runs import SINGLE_PARSE, RunRecords, read_manifest, read_run, read_state
from parsefleet.store import Store, layout
from parsefleet.v1.baseline_pb2 import Baseline
from parsefleet.v1.run_pb2 import RUN_STATUS_RUNNING
from parsefleet.v1.scorer_pb2 import AuditRequest, CompareRequest, ExportRequest, GateRequest, ReportRequest
from parsefleet_scorer.audit import agreement, judged_answers
from parsefleet_scorer.baselines import keep_result, move_baseline, read_baseline
from parsefleet_scorer.board import SCANNED, Board, build_board
from parsefleet_scorer.compare import compare
from parsefleet_scorer.gate import gate
from parsefleet_scorer.outputs.audit import audit_output
from parsefleet_scorer.outputs.board import board_output
from parsefleet_scorer.outputs.comparison import comparison_output
from parsefleet_scorer.outputs.decision import decision_output
from parsefleet_scorer.outputs.gate import gate_output
from parsefleet_scorer.outputs.trend import trend_output
from parsefleet_scorer.ranking import checked_margin
from parsefleet_scorer.render import render, require_format
from parsefleet_scorer.saving import save, saved_ending
from parsefleet_suites import find_suite

_FIRST_REASON = "The first complete run that was gated against this name."
_AFTER_SMOKE_REASON = "The first complete run that was not a smoke run."


def report(store: Store, request: ReportRequest) -> bytes:
    require_format(request.format)
    margin = checked_margin(request.margin if request.HasField("margin") else None)
    share = request.scan_share if request.HasField("scan_share") else None
    run_ids = list(dict.fromkeys([request.run_id, *request.more_run_ids]))
    if request.cases and len(run_ids) > 1:
        raise InputError("--cases is for one run. `parsefleet compare` lists the cases that differ between two.")
    if request.save and (len(run_ids) > 1 or request.private):
        raise InputError("Only the full report of one run can be saved.")
    is_ending = request.save and request.format in ("json", "table") and not request.cases and share is None
    if is_ending and (ending := saved_ending(store, request.run_id, request.scoring, margin)):
        return render(ending, request.format, request.width)
    boards = [
        build_board(store, one, request.scoring, margin, private=request.private, repack=request.save)
        for one in run_ids
    ]
    scans, others = ([one for one in boards if (one.manifest.split == SCANNED) is side] for side in (True, False))
    if share is not None and any(one.has_lanes for one in boards):
        raise InputError("A decision page names one winner, and a run with lanes has none. Leave out --scan-share.")
    if len(scans) == len(others) == 1 and not any(one.has_lanes for one in boards):
        output = decision_output(others[0], scans[0], share, margin, request.monthly_pages)
    elif share is not None:
        raise InputError("--scan-share is for a decision page. Name two runs: one tagged, and one scanned.")
    elif len(boards) > 1:
        output = trend_output(boards, margin)
    else:
        output = board_output(boards[0], request.cases, request.monthly_pages)
    if request.save:
        save(store, boards[0])
    return render(output, request.format, request.width)


def comparison(store: Store, request: CompareRequest) -> bytes:
    require_format(request.format)
    margin = checked_margin(request.margin if request.HasField("margin") else None)
    first, second = _two_boards(store, request.first.run_id, request.second.run_id, request)
    data = compare(first, request.first.arm, second, request.second.arm, margin)
    return render(comparison_output(data, first.scores, request.cases), request.format, request.width)


def gating(store: Store, request: GateRequest) -> tuple[bytes, list[str]]:
    """The report, and the arms that tripped."""
    require_format(request.format)
    read_manifest(store, request.run_id)
    if read_state(store, request.run_id).status == RUN_STATUS_RUNNING:
        raise UnavailableError(f"{request.run_id} is still running. `parsefleet watch {request.run_id}` waits for it.")
    named = _named_baseline(store, request)
    baseline_run = named.moves[-1].run_id if named else request.baseline
    # A smoke run that passes must not clear the alert of a whole run.
    keep = named and request.save and _is_smoke(store, request.run_id) <= _is_smoke(store, baseline_run)
    try:
        run, baseline = _two_boards(store, request.run_id, baseline_run, request)
        data = gate(run, baseline, request.arms)
    except InputError as error:
        if named and keep:
            keep_result(store, named, request.run_id, None)
        mend = f" To move the baseline: parsefleet baseline set {request.baseline} RUN --reason TEXT" * bool(named)
        raise InputError(f"{error}{mend}") from error
    if named and keep:
        keep_result(store, named, request.run_id, data["arms"])
    data["baseline"] = named.name if named else None
    if run is baseline:
        data["notices"].append(f"{run.run_id} is the baseline itself. Later runs are held to it.")
    content = render(gate_output(data, run.scores.headline.title), request.format, request.width)
    return content, list(dict.fromkeys(row["arm"] for row in data["arms"] if row["tripped"]))


def audit(store: Store, request: AuditRequest) -> bytes:
    require_format(request.format)
    labels = {id_: bucket_name(bucket) for id_, bucket in sorted(request.labels.items())}
    if not all(labels.values()):
        raise InputError("A label names no bucket. Leave out the answers that have no label.")
    about = {"run_id": request.run_id, "judge": read_manifest(store, request.run_id).judge.name}
    return render(
        audit_output(about | agreement(judged_answers(store, request.run_id), labels)), request.format, request.width
    )


def exported(store: Store, request: ExportRequest) -> list[tuple[str, str]]:
    run = read_run(store, request.run_id)
    export = None if run.manifest.suite == SINGLE_PARSE else find_suite(run.manifest.suite).export
    if export is None:
        raise InputError(f"{request.run_id} is of {run.manifest.suite}, which has no layout to export to.")
    return list(export(run, RunRecords(store, request.run_id), request.layout))


def _two_boards(store: Store, one: str, other: str, request: CompareRequest | GateRequest) -> tuple[Board, Board]:
    """One run gives the same board twice."""
    boards = {
        id_: build_board(store, id_, request.scoring, private=request.private) for id_ in dict.fromkeys([one, other])
    }
    return boards[one], boards[other]


def _named_baseline(store: Store, request: GateRequest) -> Baseline | None:
    """None if the request names a run."""
    name = request.baseline
    if named := read_baseline(store, name):
        last = named.moves[-1]
        trial = request.save and last.reason == _FIRST_REASON and _is_smoke(store, last.run_id)
        if trial and not _is_smoke(store, request.run_id):
            return move_baseline(store, name, build_board(store, request.run_id), _AFTER_SMOKE_REASON)
        return named
    if store.size(layout.manifest(name)) is not None:
        return None
    if not request.save:
        raise NotFoundError(f"No baseline or run is named {name}. `parsefleet baseline list` and `runs` list them.")
    return move_baseline(store, name, build_board(store, request.run_id), _FIRST_REASON, only_if_new=True)


def _is_smoke(store: Store, run_id: str) -> bool:
    try:
        return read_manifest(store, run_id).smoke
    except InputError:  # The gate itself will say what is wrong with it.
        return False
