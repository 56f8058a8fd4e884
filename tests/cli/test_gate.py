"""The gate as a CI job meets it: a program that extracts the totals of ten invoices, and then changes."""

import json
import re
import shutil

import pytest

from tests.support import invoices
from tests.support.baselines import gate_both_ways
from tests.support.commands import read_rows
from tests.support.drifting import DriftingParser
from tests.support.needs import ROOT

IDS = "abcdefghij"
# It prints the invoice's prepared answer. One that is prepared `once` is used up, as by a flaky program.
PROGRAM = """
id=$(cut -c13 "$1"); echo "$id" >> calls
if [ -e "answers/$id.once" ]; then cat "answers/$id.once"; rm "answers/$id.once"; else cat "answers/$id"; fi
"""


class Totals:
    def __init__(self, parsefleet, **options):
        self._parsefleet, self._answers = parsefleet, parsefleet.folder / "answers"
        self.dataset = invoices.in_docubench_layout(parsefleet.folder / "invoices", [f"{id_}.txt" for id_ in IDS])
        program = {"like": "command-extract", "command": ["sh", "-c", PROGRAM, "-", "{input}"], "environment": ["PATH"]}
        parsefleet.configure(arms={"totals": program | options})
        for id_ in IDS:
            invoices.write_json(self._answers / id_, invoices.label(id_))

    def get_wrong(self, ids, suffix=""):
        for id_ in ids:
            wrong = invoices.label(id_)
            wrong["lines"][1]["price"] *= 100
            invoices.write_json(self._answers / f"{id_}{suffix}", wrong)

    def crash_on(self, id_):
        (self._answers / id_).unlink()

    def run(self, run_id, *flags):
        return "run", "--suite", "docubench", "--dataset", self.dataset, "--arms", "totals", "--run-id", run_id, *flags

    def take_calls(self):
        log = self._parsefleet.folder / "calls"
        calls = log.read_text().split() if log.exists() else []
        log.unlink(missing_ok=True)
        return calls


@pytest.fixture
def totals(parsefleet):
    return Totals(parsefleet)


def checks(gate):
    return [cause["check"] for row in gate["arms"] for cause in row["causes"]]


def test_a_baseline_that_does_not_exist_is_refused_before_any_work(parsefleet, totals):
    assert "parsefleet baseline set monthly RUN" in parsefleet.refused(*totals.run("jan", "--baseline", "monthly"))
    assert totals.take_calls() == []

    parsefleet(*totals.run("jan", "--baseline", "monthly", "--create-baseline"))
    assert parsefleet.json(*totals.run("feb", "--baseline", "monthly"))["gate"]["baseline_run_id"] == "jan"
    assert "No baseline or run is named montly" in parsefleet.refused(*totals.run("mar", "--baseline", "montly"))
    # A run that exists may be resumed, but cannot pass.
    assert "No baseline or run is named montly" in parsefleet.refused(*totals.run("feb", "--baseline", "montly"))
    assert [one["name"] for one in parsefleet.json("baseline", "list")["baselines"]] == ["monthly"]


def test_a_whole_run_replaces_a_smoke_baseline_only_when_asked(parsefleet, totals):
    parsefleet(*totals.run("trial", "--smoke", "--baseline", "monthly", "--create-baseline"))
    assert "trial is a smoke run" in parsefleet.refused(*totals.run("jan", "--baseline", "monthly"))
    gate = parsefleet.json(*totals.run("jan", "--baseline", "monthly", "--create-baseline"))["gate"]
    assert gate["baseline_run_id"] == "jan"


def test_two_wrong_totals_of_ten_trip_the_gate_once_they_repeat(parsefleet, totals):
    parsefleet(*totals.run("jan"))
    totals.get_wrong("cf")
    totals.take_calls()

    shown = parsefleet(*totals.run("feb", "--baseline", "jan"), exit_code=1).stdout
    assert "the fall repeated on 2 cases" in " ".join(shown.split())
    (tripped,) = (line for line in shown.splitlines() if "TRIPPED" in line)
    assert " to " not in tripped  # Its interval holds 0.
    calls = totals.take_calls()
    assert {id_ for id_ in calls if calls.count(id_) > 1} == set("cf")

    for flags in ([], ["--private"]):
        assert checks(parsefleet.json("gate", "feb", *flags, exit_code=1)) == ["score"]
    assert "trips the gate" in parsefleet("watch", "feb", exit_code=1).stderr
    assert totals.take_calls() == []
    assert [run["run_id"] for run in parsefleet.json("runs")["runs"]] == ["feb", "jan"]
    parsefleet("purge", "--run", "feb")
    assert not re.search(r'"price": ?1200', parsefleet.everything_written())


def test_the_gate_command_runs_the_changed_cases_again_too(parsefleet, totals):
    parsefleet(*totals.run("jan"))
    totals.get_wrong("c")
    parsefleet(*totals.run("feb"))
    arms = parsefleet.environment.pop("PARSEFLEET_ARMS")
    unsure = parsefleet("gate", "feb", "--baseline", "jan", "--json")
    assert "could not be made" in unsure.stderr
    assert "have not been run again" in json.loads(unsure.stdout)["arms"][0]["advisories"][0]

    parsefleet.environment["PARSEFLEET_ARMS"] = arms
    assert checks(parsefleet.json("gate", "feb", "--baseline", "jan", exit_code=1)) == ["score"]


def test_a_fall_that_does_not_repeat_passes_and_hides_none_that_does(parsefleet, totals):
    parsefleet(*totals.run("jan"))
    totals.get_wrong("cf", ".once")
    gate = parsefleet.json(*totals.run("feb", "--baseline", "jan"))["gate"]
    assert "were run again, and their scores varied" in gate["arms"][0]["advisories"][0]
    assert gate_both_ways(parsefleet.store, "feb", "jan")["passed"]

    totals.get_wrong("c", ".once")
    totals.get_wrong("f")
    gate = parsefleet.json(*totals.run("mar", "--baseline", "jan"), exit_code=1)["gate"]
    assert "repeated on 1 case" in gate["arms"][0]["causes"][0]["message"]


@pytest.mark.parametrize("scoring", ["strict", "compatible"])
def test_a_document_that_a_program_always_crashes_on_trips_the_gate(parsefleet, totals, scoring):
    run = ("--scoring", scoring, "--suite", "longextract")
    parsefleet(*totals.run("jan", *run))
    totals.crash_on("c")
    report = parsefleet.json(*totals.run("feb", *run, "--baseline", "jan"), exit_code=1)
    assert report["ranking"][0]["score"] == pytest.approx(0.9 if scoring == "strict" else 1)
    assert not gate_both_ways(parsefleet.store, "feb", "jan")["passed"]


def test_one_contract_that_is_read_wrongly_trips_the_gate(parsefleet, dataset):
    ours = DriftingParser(parsefleet, dataset)
    parsefleet.configure(arms=ours.arm)
    run = ("run", "--dataset", dataset, "--arms", "oracle,ours", "--run-id")
    parsefleet(*run, "jan")
    ours.behave(blind=list(ours.pdfs)[:1])
    gate = parsefleet.json(*run, "feb", "--baseline", "jan", exit_code=1)["gate"]
    assert [row["tripped"] for row in gate["arms"]] == [False, True]

    against_file, rows = gate_both_ways(parsefleet.store, "feb", "jan"), {row["id"]: row for row in read_rows(dataset)}
    worse = against_file["arms"][1]["worse"][0]
    assert (worse["title"], worse["mistakes"][0]["expected"]) == (
        rows[worse["id"]]["question"],
        rows[worse["id"]]["answer"],
    )
    assert not any(row["question"] in against_file["saved"] for row in rows.values())


def test_one_lab_case_that_stops_passing_trips_the_gate_of_its_lane(parsefleet):
    lab = shutil.copytree(ROOT / "examples/lab", parsefleet.folder / "lab")
    parsefleet.environment["PARSEFLEET_ARMS"] = str(lab / "arms.yaml")
    run = ("run", "--suite", "lab", "--dataset", lab / "suite.yaml", "--arms", "words", "--run-id")
    cases = parsefleet.json(*run, "jan", "--cases")["cases"]
    broken = next(case["id"] for case in cases if case["lane"] == "parse" and case["score"] == 1)
    adapter = lab / "adapter.py"
    adapter.write_text(f"import os; assert os.environ['DOCPULL_BENCH_CASE_ID'] != {broken!r}\n{adapter.read_text()}")
    gate = parsefleet.json(*run, "feb", "--baseline", "jan", exit_code=1)["gate"]
    (tripped,) = (row for row in gate["arms"] if row["tripped"])
    assert (tripped["lane"], [case["id"] for case in tripped["worse"]]) == ("parse", [broken])
    assert not gate_both_ways(parsefleet.store, "feb", "jan")["passed"]


def test_an_arm_that_costs_money_is_never_run_again_and_is_held_to_the_limits(parsefleet):
    totals = Totals(parsefleet, price={"usd_per_page": 0.01})
    parsefleet(*totals.run("jan", "--max-cost-usd", 1))
    totals.get_wrong("cf")  # 4 points.
    totals.take_calls()
    assert parsefleet.json(*totals.run("feb", "--max-cost-usd", 1, "--baseline", "jan"))["gate"]["passed"]
    assert sorted(totals.take_calls()) == list(IDS)

    parsefleet("gate", "feb", "--baseline", "jan", "--max-drop", 0.04, "--min-score", 0.96)
    gate = parsefleet.json("gate", "feb", "--baseline", "jan", "--max-drop", 0.03, exit_code=1)
    assert (checks(gate), gate["arms"][0]["ci95"], gate["arms"][0]["advisories"]) == (["max_drop"], None, [])
    assert "96.0% is under the limit of 97.0%" in parsefleet("gate", "feb", "--min-score", 0.97, exit_code=1).stdout
    assert totals.take_calls() == []


def test_a_run_keeps_its_limits_and_limits_that_check_nothing_are_refused(parsefleet, totals):
    totals.get_wrong("cf")
    assert checks(parsefleet.json(*totals.run("jan", "--min-score", 0.97), exit_code=1)["gate"]) == ["min_score"]
    parsefleet("run", "--run-id", "jan", exit_code=1)
    assert "--max-drop needs a baseline" in parsefleet.refused(*totals.run("feb", "--max-drop", 0.1))
    assert "--min-score" in parsefleet.refused(*totals.run("feb", "--min-score", 90))
    assert "For 5 points, give 0.05" in parsefleet.refused("gate", "jan", "--baseline", "jan", "--max-drop", 5)


def test_a_baseline_is_scored_as_the_run_that_is_held_to_it(parsefleet, totals):
    parsefleet(*totals.run("jan", "--scoring", "compatible"))
    gate = parsefleet.json(*totals.run("feb", "--baseline", "jan"))["gate"]
    assert (gate["scoring"], gate["arms"][0]["difference"]) == ("strict", 0)
