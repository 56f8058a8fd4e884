"""Holds a run to a stored baseline and to its file, which must agree."""

import json

from parsefleet.store import open_store
from parsefleet.v1.scorer_pb2 import GateRequest
from parsefleet_scorer.board.build import build_board
from parsefleet_scorer.compare.file_baselines import as_file
from parsefleet_scorer.reports.gate import gate_report


def gate_both_ways(location, run_id, baseline_id, **how):
    """Returns the gate's report against the file, with the file's text as `saved`."""
    store = open_store(str(location))
    saved = as_file(build_board(store, baseline_id))
    stored, filed = (
        json.loads(gate_report(store, GateRequest(run_id=run_id, format="json", **baseline, **how)).content)
        for baseline in ({"baseline": baseline_id}, {"baseline": "baseline.json", "baseline_file": saved})
    )
    for row in stored["arms"]:  # A file has no times.
        row["advisories"] = [text for text in row["advisories"] if "slower" not in text]
    assert (filed["passed"], filed["arms"]) == (stored["passed"], stored["arms"])
    return filed | {"saved": saved.decode()}
