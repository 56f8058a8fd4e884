"""Comparisons and gates of `lab` runs, against DocPull's own results."""

import json

import pytest

from parsefleet.store import open_store
from parsefleet_scorer.board.build import build_board
from parsefleet_scorer.compare.baselines import move_baseline
from parsefleet_scorer.monitoring.collector import StoreCollector
from tests.support.commands import Parsefleet
from tests.support.lab_runs import reference, replay, score_replays
from tests.support.needs import wait_for

KEY = ("lane", "slice_type", "slice_value", "system_a", "system_b")
FIGURES = (
    *("common_cases", "both_pass", "a_only_pass", "b_only_pass", "neither_pass", "pass_rate_delta"),
    *("discordant_cases", "exact_mcnemar_p_value", "holm_adjusted_p_value", "operationally_comparable"),
)


@pytest.fixture(scope="module")
def scored(tmp_path_factory):
    """A store with the run `two`, and that run's report."""
    parsefleet = Parsefleet(tmp_path_factory.mktemp("lab"))
    yield parsefleet, score_replays(parsefleet, "two", "fixture", "degraded")
    parsefleet.stop_all()


def other_verdicts(rows, expected):
    """Requires the same rows and figures."""
    ours, theirs = ({tuple(row[name] for name in KEY): row for row in each} for each in (rows, expected))
    assert sorted(ours) == sorted(theirs)
    assert len(rows) == len(expected)
    for key, row in theirs.items():
        assert {name: ours[key][name] for name in FIGURES} == pytest.approx({name: row[name] for name in FIGURES}), key
    return [
        (row["common_cases"], row["verdict"], ours[key]["verdict"])
        for key, row in theirs.items()
        if row["verdict"] != ours[key]["verdict"]
    ]


def test_two_systems_give_upstreams_tests_and_verdicts(scored):
    parsefleet, report = scored
    expected = reference("compare")["pairwise"]
    assert (len(expected), other_verdicts(report["pairwise"], expected)) == (31, [])
    assert parsefleet.json("compare", "two:fixture", "two:degraded")["pairwise"] == report["pairwise"]


def test_three_systems_differ_only_where_upstream_finds_equivalence_in_six_cases(scored, tmp_path):
    parsefleet, expected = scored[0], reference("compare-three")
    for file in replay("fixture").glob("*.json"):
        source = replay("degraded" if file.stem in expected["mild_takes_from_degraded"] else "fixture") / file.name
        if source.exists():
            (tmp_path / file.name).write_bytes(source.read_bytes())
    score_replays(parsefleet, "three", "fixture", "degraded", mild=tmp_path)
    compared = parsefleet.json("compare", "three:mild", "three:fixture")

    assert len(expected["pairwise"]) == 93
    differing = other_verdicts(compared["pairwise"], expected["pairwise"])
    assert differing == [(6, "equivalent_within_margin", "no_significant_difference")] * 3
    whole_lanes = {
        row["lane"]: pytest.approx((row["exact_mcnemar_p_value"], row["holm_adjusted_p_value"]))
        for row in expected["pairwise"]
        if (row["slice_type"], row["system_a"], row["system_b"]) == ("overall", "fixture", "mild")
    }
    assert {one["lane"]: (one["mcnemar_p"], one["p_holm"]) for one in compared["comparisons"]} == whole_lanes


def test_the_gate_names_upstreams_regressions_trips_on_lost_lanes_and_has_gauges_by_lane(scored, tmp_path):
    parsefleet = scored[0]
    for file in replay("fixture").glob("*.json"):
        refusal = {"schema_version": 2, "case_id": file.stem, "system": "s", "adapter_version": "1"}
        (tmp_path / file.name).write_text(json.dumps(refusal | {"status": "unsupported", "elapsed_seconds": 0}))
    store = open_store(str(parsefleet.store))
    move_baseline(store, "monthly", build_board(store, "two"), "The first")
    outputs = {"fixture": replay("degraded"), "degraded": tmp_path}
    worse = score_replays(parsefleet, "worse", flags=("--baseline", "monthly"), exit_code=1, **outputs)
    gated = parsefleet.json("gate", "worse", "--baseline", "monthly", exit_code=1)["arms"]

    rows = reference("baseline-check")["rows"]
    regressions = {row["case_id"] for row in rows if row["classification"] == "regression"}
    # Upstream lets a case go that passed and is now unsupported.
    let_go = {row["case_id"] for row in rows if row["classification"] == "unsupported" and not row["current_passed"]}
    assert (len(regressions), len(let_go)) == (70, 1)
    assert {id_ for row in gated if row["arm"] == "fixture" for id_ in row["critical_failures"]} == regressions | let_go
    lost = [[cause["check"] for cause in row["causes"]] for row in gated if row["arm"] == "degraded"]
    assert lost == [["unsupported"]] * 10

    collector = StoreCollector(store)
    samples = wait_for(lambda: [one for family in list(collector.collect())[1:] for one in family.samples])
    for gauge, wanted, rows in (("gate_tripped", "tripped", gated), ("arm_score", "score", worse["ranking"])):
        own = [one for one in samples if one.name == f"parsefleet_{gauge}" and one.labels["arm"] == "fixture"]
        assert {one.labels["split"].partition("/")[2]: one.value for one in own} == {
            row["lane"]: row[wanted] for row in rows if row["arm"] == "fixture"
        }
