"""What a run leaves behind when it stops: its JSON report and its explorer, and for a large run, what it showed."""

import contextlib
import gzip
import importlib.metadata
import io
import json
import sys
from dataclasses import asdict
from pathlib import Path

import parsefleet
from parsefleet import identity
from parsefleet.errors import NotFoundError
from parsefleet.money.prices import arm_prices
from parsefleet.records import cache, codec
from parsefleet.records.runs import read_manifest, read_purge, read_state
from parsefleet.store import Store, layout
from parsefleet.v1.run_pb2 import RUN_STATUS_COMPLETE, Manifest, RunState
from parsefleet_scorer.board import Board
from parsefleet_scorer.outputs.board import board_output
from parsefleet_scorer.render import render
from parsefleet_scorer.render.data import write_json
from parsefleet_scorer.render.page import Grid, Output, Page
from parsefleet_suites import find_suite

_ENDING = "ending.json"


def save(store: Store, board: Board) -> None:
    _save_reports(store, board)
    assert board.source
    run_id, records, state = board.run_id, board.source.records, board.source.state
    if state.status == RUN_STATUS_COMPLETE and len(records.chunk_keys) >= cache.MANY_CHUNKS:
        chunks, output = cache.digest_of_chunks(records.chunk_keys), board_output(board)
        cache.write(store, run_id, cache.FINISHED, chunks.encode())
        if not board.scores.extras:  # They can come and go unseen.
            stamp = _stamp(board.manifest, state, chunks, board.report["scoring"], board.report["margin"])
            ending = {"stamp": stamp, "data": output.data, "page": asdict(output.page)}
            cache.write(store, run_id, _ENDING, json.dumps(ending).encode())


def saved_ending(store: Store, run_id: str, scoring: str, margin: float) -> Output | None:
    """The board as JSON or a table, without cases. None unless all that it follows from is as it was."""
    content = cache.read(store, run_id, _ENDING)
    if not (content and store.size(layout.report(run_id)) and store.size(layout.explorer(run_id))):
        return None
    ending, manifest, chunks = json.loads(content), read_manifest(store, run_id), cache.finished_chunks(store, run_id)
    if ending["stamp"] != _stamp(manifest, read_state(store, run_id), chunks, scoring or manifest.scoring, margin):
        return None
    page = ending["page"]
    return Output(ending["data"], [], Page(**page | {"grids": [Grid(**grid) for grid in page["grids"]]}))


def _save_reports(store: Store, board: Board) -> None:
    run_id, whole = board.run_id, io.BytesIO()
    with gzip.GzipFile(fileobj=whole, mode="wb", compresslevel=3, mtime=0) as file:
        write_json(board.report | {"cases": board.cases()}, file)
    keys = layout.explorer(run_id), layout.report(run_id)
    with contextlib.suppress(NotFoundError):  # A resume that did nothing need not draw the pages again.
        if store.get(keys[1]) == whole.getvalue() and store.size(keys[0]):
            return
    for key, content in zip(keys, (render(board_output(board), "html"), whole.getvalue()), strict=True):
        store.put(key, content)
    if not {one.id for one in board.manifest.dataset.documents}.isdisjoint(read_purge(store, run_id).document_ids):
        for key in keys:  # A purge came while they were being made.
            store.delete(key)


def _stamp(manifest: Manifest, state: RunState, chunks: str | None, scoring: str, margin: float) -> str:
    lasting = codec.to_dict(state) | dict.fromkeys(("driver_id", "launch_id", "lease_seconds"))
    prices = {name: codec.to_dict(price) for name, price in arm_prices().items()}
    return identity.digest(codec.to_dict(manifest), lasting, chunks, scoring, margin, prices, _code(manifest.suite))


def _code(suite: str) -> str:
    """Changes with any source file that scoring may run, and with the version of any installed package."""
    modules = [parsefleet.__name__, __name__, find_suite.__module__, find_suite(suite).score.__module__]
    tops = sorted({Path(sys.modules[name.partition(".")[0]].__file__ or "") for name in modules})
    files = (file for top in tops for file in (sorted(top.parent.rglob("*.py")) if top.stem == "__init__" else [top]))
    versions = sorted(f"{one.name} {one.version}" for one in importlib.metadata.distributions())
    sources = [identity.sha256(file.read_bytes()) for file in files]
    return identity.digest(sys.version, parsefleet.__version__, versions, sources)
