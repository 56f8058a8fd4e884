"""Conclusions from runs that are partly scored, ranked by strikes or only a smoke test; and text that stays text."""

import csv
import io
from dataclasses import replace

import pytest

from parsefleet.errors import InputError
from parsefleet.store import codec, layout, open_store
from parsefleet.v1.run_pb2 import RUN_STATUS_COMPLETE, RunState
from parsefleet.v1.scorer_pb2 import GateRequest
from parsefleet_scorer.compare.baselines import read_baseline, read_result
from parsefleet_scorer.compare.decision import decide
from parsefleet_scorer.compare.gate import gate
from parsefleet_scorer.render.page import Grid, Output, Page
from parsefleet_scorer.reports import gate as gate_requests
from parsefleet_scorer.reports.formats import render
from parsefleet_suites.redline.scoring import document_cases
from parsefleet_suites.redline.strikes import StrikeCounts
from tests.support.boards import arm, board, cases

SIZES = [10] * 20


def parsed(name, passes):
    """Every document was parsed, whatever became of its questions."""
    return replace(arm(name, cases(SIZES, SIZES)), cases=cases(SIZES, passes))


def by_strikes(name, false_strikes):
    """Twenty documents have strikes, which it finds. Twenty have none."""
    counts = {f"struck{number}": StrikeCounts(50, 50, 50) for number in range(20)}
    counts |= {f"clean{number}": StrikeCounts(0, false_strikes, 0) for number in range(20)}
    passages = {document: 5 * bool(count.true) for document, count in counts.items()}
    return arm(name, document_cases(counts, passages, {one: one for one in counts}, dict.fromkeys(counts, 1.0)))


def test_cases_that_no_arm_has_a_score_on_are_missing_from_each():
    report = board(parsed("a", [10] * 8 + [None] * 12), parsed("b", [0] * 8 + [None] * 12)).report
    assert [(row["coverage"], row["tier"]) for row in report["ranking"]] == [(0.4, 1), (0.4, 2)]
    assert report["summary"][0] == "No parser can be recommended: none got through 95% of the test."


def test_false_strikes_in_clean_documents_count_against_the_arm_that_made_them():
    both = board(by_strikes("exact", 0), by_strikes("eager", 40))
    assert both.report["summary"][0].startswith("Use exact:")
    assert both.report["comparisons"][0]["difference"] == pytest.approx(1 - both.rows["eager"]["score"])
    assert (both.rows["exact"]["better_than"], both.rows["eager"]["within_margin"]) == (["eager"], False)
    assert decide(both, both, 0.5, 0.05)["ranking"][0]["better_than"] == ["eager"]
    assert not gate(board(by_strikes("a", 40)), board(by_strikes("a", 0)))["passed"]


def test_a_gate_does_not_pass_for_want_of_anything_to_compare():
    before = board(parsed("a", [10] * 10 + [None] * 10))
    assert not gate(board(parsed("a", [None] * 10 + [0] * 10)), before)["passed"]
    assert "only 50.0% of the cases" in gate(board(parsed("a", SIZES)), before)["arms"][0]["advisories"][0]


def test_a_smoke_run_neither_stays_the_baseline_of_whole_runs_nor_clears_their_alert(tmp_path, monkeypatch):
    store, boards = open_store(str(tmp_path)), {}
    monkeypatch.setattr(gate_requests, "build_board", lambda store, run_id, *_, **__: boards[run_id])
    monkeypatch.setattr(gate_requests, "build_together", lambda store, ids, *_, **__: [boards[id_] for id_ in ids])

    def tripped(run_id, passes):
        boards[run_id] = made = board(arm("a", cases(SIZES[: len(passes)], passes)), run_id=run_id, suite="redline")
        made.manifest.smoke = len(passes) < len(SIZES)
        store.put(layout.manifest(run_id), codec.encode(made.manifest))
        store.put(layout.state(run_id), codec.encode(RunState(status=RUN_STATUS_COMPLETE)))
        request = GateRequest(run_id=run_id, baseline="monthly", format="json", save=True, create_baseline=True)
        return gate_requests.gate_report(store, request).tripped_arms

    assert tripped("trial", [10]) == tripped("jan", SIZES) == []
    assert tripped("feb", [10] + [5] * 19) == ["a"]
    assert tripped("retrial", [10]) == []
    baseline = read_baseline(store, "monthly")
    assert [move.run_id for move in baseline.moves] == ["trial", "jan"]
    assert read_result(store, baseline).run_id == "feb"
    with pytest.raises(InputError, match="trial is a smoke run"):
        gate(boards["feb"], boards["trial"])


def test_text_starts_no_row_or_formula_and_reverses_no_figure():
    text = "a\r=1+1 $x$ \u202e $12"
    output = Output({}, [{"id": text}], Page("", [], [], [Grid(text, ["Id"], [[text]])], []))
    rows = list(csv.reader(io.StringIO(render(output, "csv").decode(), newline="")))
    assert rows == [["id"], [text.replace("\r", "\n")]]
    assert render(output, "md").decode().count(r"a =1+1 \$x\$   $12") == 2
