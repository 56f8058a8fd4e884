"""Answers a request for the report of one or more runs: a board, a decision page or a trend."""

import contextlib
from dataclasses import replace
from functools import partial

from parsefleet.errors import InputError
from parsefleet.records.listing import recall_snapshot
from parsefleet.records.runs import read_manifest
from parsefleet.store import Store
from parsefleet.v1.run_pb2 import Manifest
from parsefleet.v1.scorer_pb2 import ReportRequest
from parsefleet_scorer.board.assumptions import Assumptions
from parsefleet_scorer.board.build import SCANNED, WORD, Board, build_board
from parsefleet_scorer.board.ranking import checked_margin
from parsefleet_scorer.board.together import build_together, in_series
from parsefleet_scorer.compare.input_formats import find_counterpart, with_formats_compared, with_formats_suggested
from parsefleet_scorer.reports.board import board_output
from parsefleet_scorer.reports.decision import decision_output
from parsefleet_scorer.reports.formats import JSON_WITH_TEXT, render, require_format
from parsefleet_scorer.reports.saved import save
from parsefleet_scorer.reports.trend import trend_output


def run_report(store: Store, request: ReportRequest) -> bytes:
    """One run gives its board, and a tagged and a scanned run give the decision page.

    A run on Word files and one on PDFs give the first one's board, with both formats compared. Any others give a trend.
    """
    require_format(request.format)
    assumptions, private = Assumptions.of(request), request.private
    share = request.scan_share if request.HasField("scan_share") else None
    run_ids = list(dict.fromkeys([request.run_id, *request.more_run_ids]))
    if request.cases and len(run_ids) > 1:
        raise InputError("--cases is for one run. `parsefleet compare` lists the cases that differ between two.")
    if request.save and (len(run_ids) > 1 or request.private):
        raise InputError("Only the full report of one run can be saved.")
    manifest = read_manifest(store, request.run_id)
    margin = checked_margin(request.margin if request.HasField("margin") else None, manifest.suite)
    counterpart = find_counterpart(store, manifest) if len(run_ids) == 1 else None
    build = partial(build_board, scoring=request.scoring, margin=margin, private=private, assumptions=assumptions)
    boards: list[Board] = []
    for ids in in_series(store, run_ids) if len(run_ids) > 1 else [run_ids]:
        if len(ids) == 1:
            boards.append(build(store, ids[0], snapshot=recall_snapshot(store, ids[0])))
        else:
            boards += build_together(store, ids, request.scoring, margin, private=private, assumptions=assumptions)
    if sorted(board.manifest.split == WORD for board in boards) == [False, True]:
        boards = [with_formats_compared(*boards)]
    elif len(boards) == 1:
        boards = [with_formats(store, boards[0].with_place_flags(request.place_flags), manifest, counterpart)]
    scans = [board for board in boards if board.manifest.split == SCANNED]
    others = [board for board in boards if board.manifest.split != SCANNED]
    has_lanes = any(board.has_lanes for board in boards)
    if share is not None and has_lanes:
        raise InputError("A decision page names one winner, and a run with lanes has none. Leave out --scan-share.")
    if len(scans) == len(others) == 1 and not has_lanes:
        output = decision_output(others[0], scans[0], share, margin)
    elif share is not None:
        raise InputError("--scan-share is for a decision page. Name two runs: one tagged, and one scanned.")
    elif len(boards) > 1:
        output = trend_output(boards, margin)
    else:
        output = board_output(boards[0], request.cases)
        if request.format == JSON_WITH_TEXT:  # Only the data lists the cases.
            output = replace(output, page=board_output(boards[0]).page)
    if request.save:
        save(store, boards[0])
    return render(output, request.format, request.width)


def with_formats(store: Store, board: Board, manifest: Manifest, counterpart: str | None) -> Board:
    """Compares a board with its counterpart in the other input format, or else says how to make one."""
    if counterpart:
        with contextlib.suppress(InputError):  # Such as when all that they shared has been purged.
            scoring, margin, private = (board.report[name] for name in ("scoring", "margin", "private"))
            return with_formats_compared(board, build_board(store, counterpart, scoring, margin, private=private))
    return with_formats_suggested(board, manifest)
