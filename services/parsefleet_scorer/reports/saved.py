"""Saves a run's JSON report and explorer when it stops."""

import contextlib
import gzip
import io

from parsefleet.errors import NotFoundError
from parsefleet.records.runs import read_purge
from parsefleet.store import Store, layout
from parsefleet_scorer.board.build import Board
from parsefleet_scorer.render.data import write_json
from parsefleet_scorer.reports.board import board_output
from parsefleet_scorer.reports.formats import render


def save(store: Store, board: Board) -> None:
    """Stores the board's reports beside its run."""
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
