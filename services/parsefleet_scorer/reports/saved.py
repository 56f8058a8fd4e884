"""Saves a run's JSON report and explorer when it stops, and caches the board of a large run."""

import contextlib
import gzip
import io
from dataclasses import asdict

from parsefleet.errors import NotFoundError
from parsefleet.money.prices import operators_prices
from parsefleet.records import cache
from parsefleet.records.cache import Memo
from parsefleet.records.runs import read_manifest, read_purge, read_state
from parsefleet.store import Store, codec, layout
from parsefleet.v1.run_pb2 import RUN_STATUS_COMPLETE, Manifest, RunState
from parsefleet_scorer.board.assumptions import Assumptions
from parsefleet_scorer.board.build import Board
from parsefleet_scorer.render.data import write_json
from parsefleet_scorer.render.page import Grid, Output, Page
from parsefleet_scorer.reports.board import board_output
from parsefleet_scorer.reports.formats import render
from parsefleet_suites import find_suite


def save(store: Store, board: Board) -> None:
    """Stores the board's reports beside its run, and caches the board if the run is complete and large."""
    _save_reports(store, board)
    assert board.source
    run_id, records, state = board.run_id, board.source.records, board.source.state
    if state.status == RUN_STATUS_COMPLETE and len(records.chunk_keys) >= cache.MANY_CHUNKS:
        chunks, output = cache.digest_of_chunks(records.chunk_keys), board_output(board)
        cache.write(store, run_id, cache.FINISHED, chunks.encode())
        # An outside program or another run can come or go without the cache noticing.
        if not (board.scores.extras or "input_formats" in board.report):
            scoring, margin = board.report["scoring"], board.report["margin"]
            memo = _board_memo(store, board.manifest, state, chunks, scoring, margin, board.assumptions)
            memo.keep({"data": output.data, "page": asdict(output.page)})


def cached_board(store: Store, run_id: str, scoring: str, margin: float, assumptions: Assumptions) -> Output | None:
    """The cached board, for JSON or a table without cases. None if anything that it follows from has changed."""
    chunks = cache.finished_chunks(store, run_id)
    if not (chunks and store.size(layout.report(run_id)) and store.size(layout.explorer(run_id))):
        return None
    manifest, state = read_manifest(store, run_id), read_state(store, run_id)
    cached = _board_memo(store, manifest, state, chunks, scoring or manifest.scoring, margin, assumptions).recall()
    if not cached:
        return None
    page = cached["page"]
    return Output(cached["data"], [], Page(**page | {"grids": [Grid(**grid) for grid in page["grids"]]}))


def _save_reports(store: Store, board: Board) -> None:
    run_id, report = board.run_id, io.BytesIO()
    with gzip.GzipFile(fileobj=report, mode="wb", compresslevel=3, mtime=0) as file:
        write_json(board.report | {"cases": board.cases()}, file)
    keys = layout.explorer(run_id), layout.report(run_id)
    with contextlib.suppress(NotFoundError):  # A resume that did nothing need not draw the pages again.
        if store.get(keys[1]) == report.getvalue() and store.size(keys[0]):
            return
    for key, content in zip(keys, (render(board_output(board), "html"), report.getvalue()), strict=True):
        store.put(key, content)
    if not {document.id for document in board.manifest.dataset.documents}.isdisjoint(
        read_purge(store, run_id).document_ids
    ):
        for key in keys:  # A purge came while they were being made.
            store.delete(key)


def _board_memo(
    store: Store,
    manifest: Manifest,
    state: RunState,
    chunks: str,
    scoring: str,
    margin: float,
    assumptions: Assumptions,
) -> Memo:
    lasting = codec.to_dict(state) | dict.fromkeys(("driver_id", "launch_id", "lease_seconds"))
    prices = {name: codec.to_dict(price) for name, price in operators_prices().items()}
    modules = __name__, find_suite.__module__, find_suite(manifest.suite).score.__module__
    inputs = [codec.to_dict(manifest), lasting, chunks, scoring, margin, prices, asdict(assumptions)]
    return Memo(store, manifest.run_id, "ending", inputs, modules)
