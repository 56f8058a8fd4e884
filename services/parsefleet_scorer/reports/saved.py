"""Saves a run's JSON report and explorer when it stops, and withdraws them when answers have outdated them."""

import contextlib
import gzip
import io
from collections.abc import Sequence
from dataclasses import asdict, replace

from parsefleet.errors import NotFoundError
from parsefleet.records.reviews import answer_keys
from parsefleet.records.runs import read_purge
from parsefleet.store import Store, codec, layout
from parsefleet.v1.review_pb2 import ReviewStatus
from parsefleet_scorer.board.build import Board
from parsefleet_scorer.board.review_status import review_status
from parsefleet_scorer.board.scored import reviewed_documents
from parsefleet_scorer.render.data import write_json
from parsefleet_scorer.reports.board import board_output
from parsefleet_scorer.reports.formats import render

_NOTE = """<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="color-scheme" content="light dark"><title>{run_id}</title>
<body style="font: 1rem/1.5 system-ui; max-width: 40rem; margin: 3rem auto; padding: 0 1rem">
<h1>New answers have changed this report</h1>
<p>If {run_id} is being reviewed, the new one is saved here in the next pause. To see it at any time:</p>
<pre>parsefleet ui {run_id}\nparsefleet report {run_id} --out report.html</pre>
"""


def save(store: Store, board: Board) -> None:
    """Stores the board's reports beside its run."""
    run_id, report = board.run_id, io.BytesIO()
    with gzip.GzipFile(fileobj=report, mode="wb", compresslevel=3, mtime=0) as file:
        write_json(board.report | {"cases": board.cases()}, file)
    if board.scores.review:
        store.put(layout.review_status(run_id), codec.encode(status_message(board, blind=True)))
    if not _is_saved(store, run_id, report.getvalue()):  # A resume that did nothing need not draw the pages again.
        store.put(layout.explorer(run_id), render(board_output(board), "html"))
        store.put(layout.report(run_id), report.getvalue())
    purged = read_purge(store, run_id).document_ids
    if not {document.id for document in board.manifest.dataset.documents}.isdisjoint(purged):
        for key in layout.saved_reports(run_id):  # A purge came while they were being made.
            store.delete(key)
    elif _lacks_an_answer(store, board):
        withdraw(store, run_id)


def withdraw(store: Store, run_id: str) -> None:
    """Removes a run's saved reports. People have links to its explorer, so a note takes that one's place."""
    note = _NOTE.format(run_id=run_id).encode()
    store.delete(layout.review_status(run_id))
    store.delete(layout.report(run_id))
    if store.size(layout.explorer(run_id)) not in (None, len(note)):
        store.put(layout.explorer(run_id), note)


def status_message(board: Board, place_flags: Sequence[str] = (), *, blind: bool) -> ReviewStatus:
    """The status of a board's review, as RPCs and the store hold it. A blind one names no parser."""
    status = review_status(board, place_flags)
    return ReviewStatus(**asdict(replace(status, recommendation="", use=[]) if blind else status))


def _is_saved(store: Store, run_id: str, report: bytes) -> bool:
    with contextlib.suppress(NotFoundError):
        return store.get(layout.report(run_id)) == report and bool(store.size(layout.explorer(run_id)))
    return False


def _lacks_an_answer(store: Store, board: Board) -> bool:
    """Whether a reviewer's answer has come since the board was built."""
    documents = reviewed_documents(store, board.manifest)
    return board.source is not None and board.source.records.review_keys(documents) != answer_keys(store, documents)
