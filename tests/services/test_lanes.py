"""Lanes are ranked, compared and gated apart, and an arm that lacks one has not failed it."""

import csv
import io
import json

import pytest

from parsefleet_scorer.board.private import Salt, private_scores
from parsefleet_scorer.compare.gate import gate
from parsefleet_scorer.compare.verdicts import compare
from parsefleet_scorer.reports.board import board_output
from parsefleet_scorer.reports.comparison import comparison_output
from parsefleet_scorer.reports.formats import render
from parsefleet_scorer.reports.trend import trend_output
from tests.support.boards import board, in_lane

ALL, HALF = [1] * 20, [1, 0] * 10
USUAL = {"parse": {"ant": ALL, "bee": HALF, "cat": None}, "search": {"ant": HALF, "bee": ALL, "cat": ALL}}


def laned(lanes=USUAL, run_id="run", suite="lab"):
    scores = [in_lane(arm, lane, passes) for lane, arms in lanes.items() for arm, passes in arms.items()]
    made = board(*scores, run_id=run_id, suite=suite)
    made.report["spend"] = {"total_usd": 0, "max_cost_usd": None, "assumed_usd": 0}
    return made


def test_each_lane_has_its_own_order_tiers_and_best():
    report = laned().report
    assert [(row["lane"], row["arm"], row["tier"], row["best"]) for row in report["ranking"]] == [
        *(("parse", "ant", 1, True), ("parse", "bee", 2, False), ("parse", "cat", None, False)),
        *(("search", "bee", 1, True), ("search", "cat", 1, False), ("search", "ant", 2, False)),
    ]
    assert [sentence.partition(":")[0] for sentence in report["summary"][1:]] == ["parse", "search"]
    holm = {(row["lane"], row["system_a"], row["system_b"]): row["holm_adjusted_p_value"] for row in report["pairwise"]}
    assert (holm["parse", "ant", "bee"], holm["search", "ant", "bee"]) == pytest.approx((2 / 2**10, 6 / 2**10))


def test_an_unsupported_lane_is_no_failure():
    made = laned()
    row = made.lanes["parse"].rows["cat"]
    assert (row["status"], row["score"], row["completion"], row["failures"]) == ("unsupported", None, None, [])
    assert [case["score"] for case in made.cases() if (case["arm"], case["lane"]) == ("cat", "parse")] == [None]
    text = render(board_output(made, with_cases=True), "table").decode()
    assert ("not supporting this kind of work: cat." in text, "incomplete" in text, "failure" in text) == (
        True,
        False,
        False,
    )
    rows = list(csv.DictReader(io.StringIO(render(board_output(made), "csv").decode())))
    assert (rows[2]["lane"], rows[2]["status"], rows[2]["run_status"]) == ("parse", "unsupported", "complete")


def test_a_comparison_has_a_verdict_for_each_lane():
    made = laned()
    data = compare(made, "cat", made, "ant", 0.05)
    assert [(one["lane"], one["verdict"]) for one in data["comparisons"]] == [
        ("parse", "unsupported"),
        ("search", "better"),
    ]
    assert "parse: Unsupported by cat." in render(comparison_output(data, made.scores, False), "md").decode()


def test_a_suite_without_a_format_of_its_own_gets_the_scorers_names_for_slice_tests():
    test = laned(suite="redline").report["pairwise"][0]
    assert (test["first"], test["second"], test["only_first_passes"], test["verdict"]) == ("ant", "bee", 10, "better")


def test_equivalence_needs_enough_cases():
    verdicts = [
        laned({"parse": {"ant": [1] * size, "bee": [1] * size}}).report["pairwise"][0]["verdict"] for size in (6, 100)
    ]
    assert verdicts == ["no_significant_difference", "equivalent_within_margin"]


@pytest.mark.parametrize(
    ("lanes", "tripped"),
    [
        (USUAL, set()),
        (USUAL | {"parse": {"ant": ALL, "bee": HALF, "cat": [0] * 20}}, set()),
        (USUAL | {"parse": {"ant": HALF, "bee": ALL, "cat": None}}, {("parse", "ant", "score")}),
        (USUAL | {"parse": {"ant": None, "bee": HALF, "cat": None}}, {("parse", "ant", "unsupported")}),
        ({"search": USUAL["search"]}, {("parse", "ant", "absent"), ("parse", "bee", "absent")}),
    ],
)
def test_the_gate_holds_each_arm_in_each_lane(lanes, tripped):
    result = gate(laned(lanes), laned())
    assert {(row["lane"], row["arm"], cause["check"]) for row in result["arms"] for cause in row["causes"]} == tripped
    assert result["passed"] == (not tripped)


def test_a_trend_has_a_series_for_each_lane():
    later = laned(USUAL | {"parse": {"ant": None, "bee": HALF, "cat": None}}, "later")
    data = json.loads(render(trend_output([laned(), later], 0.05), "json"))
    points = next(arm["points"] for arm in data["arms"] if arm["arm"] == "ant")
    changes = {data["runs"][point["run"]]["lane"]: point["change"]["verdict"] for point in points if point["change"]}
    assert (len(data["series"]), changes) == (2, {"parse": "unsupported", "search": "inconclusive"})


def test_a_private_board_has_the_same_tests_under_salted_names():
    made = laned()
    private = board(*private_scores(made.scores, Salt(b"key")).arms, suite="lab")
    assert "secret" not in json.dumps(private.report)
    assert "parse-0" not in repr(private.scores)
    for name in ("pairwise", "slices"):
        for salted, plain in zip(private.report[name], made.report[name], strict=True):
            assert salted | {"slice_value": "secret", "ci90": 0} == pytest.approx(plain | {"ci90": 0})
    assert [row["status"] for row in private.report["ranking"]] == [row["status"] for row in made.report["ranking"]]
