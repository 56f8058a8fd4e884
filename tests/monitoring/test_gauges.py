"""From real runs to the dashboards' panels, which must agree with the reports."""

import json
import shutil
import time
from types import SimpleNamespace

import pytest

from parsefleet.errors import UnavailableError
from parsefleet.store import layout, open_store
from parsefleet_scorer.monitoring import figures, survey
from parsefleet_scorer.monitoring.collector import StoreCollector
from tests.monitoring.promtool import assert_all_hold, selector
from tests.support.commands import by_arm, read_rows, write_rows
from tests.support.dashboards import FOLDER, queries
from tests.support.needs import wait_for


def scrape(parsefleet):
    collector = StoreCollector(open_store(str(parsefleet.store)))
    return wait_for(lambda: [one for family in list(collector.collect())[1:] for one in family.samples])


def values(samples, name, **labels):
    return [one.value for one in samples if one.name == f"parsefleet_{name}" and labels.items() <= one.labels.items()]


def panel(title, column=0, fleet="one", **filters):
    return [query for name, query in queries(fleet, "5m", **filters) if name == title][column]


def test_gauges_and_panels_compare_like_with_like_and_equal_the_reports(
    parsefleet, dataset, vendor, monkeypatch, tmp_path
):
    monkeypatch.setenv("PARSEFLEET_TEAMS", "legal=20,search")
    monkeypatch.setenv("PARSEFLEET_MONTHLY_CEILING_USD", "30")
    standin = vendor("mistral-ocr")
    namesake = shutil.copytree(dataset, tmp_path / "other/dataset")
    write_rows(namesake, read_rows(namesake)[:2])

    def run(run_id, *flags, team="legal", folder=dataset, cap=5, exit_code=0):
        flags += ("--run-id", run_id, "--team", team, "--max-cost-usd", cap)
        return parsefleet.json("run", "--dataset", folder, *flags, exit_code=exit_code)

    first = by_arm(run("first", "--arms", "mistral-ocr"))["mistral-ocr"]
    other = run("other", "--arms", "mistral-ocr,pymupdf-text", "--reuse", "first", folder=namesake)
    standin.manner = "empty"
    run("compatible", "--arms", "mistral-ocr", "--scoring", "compatible")
    latest = run("latest", "--arms", "mistral-ocr")
    capped = run("capped", "--arms", "mistral-ocr", team="search", cap=0.01, exit_code=3)
    assert other["spend"]["reused_usd"] > other["spend"]["total_usd"] == 0

    monkeypatch.setenv("PARSEFLEET_CORE_HOUR_USD", "7")  # The saved reports are now out of date.
    samples = scrape(parsefleet)
    ours = {"dataset": "dataset", "team": "legal"}
    assert values(samples, "arm_completion", **ours) == [0]
    assert values(samples, "arm_run", **ours) == values(samples, "arm_run", run_id="latest") == [1]
    assert values(samples, "arm_previous_score") == values(samples, "arm_previous_score", **ours) == [first["score"]]
    assert values(samples, "arm_previous_usd_per_1k_pages") == [first["usd_per_1k_pages"]]
    assert values(samples, "arm_completion", dataset="dataset#2") == [1, 1]
    assert values(samples, "run_units", run_id="latest", stage="parse", state="failed") == [7]
    assert values(samples, "run_status", run_id="capped", status="capped", team="search") == [1]
    assert values(samples, "run_cap_usd", run_id="capped") == [0.01]
    assert all(0 < seconds < 600 for seconds in values(samples, "run_duration_seconds"))

    rows, month = by_arm(parsefleet.json("report", "other")), parsefleet.json("spend")
    assert rows["pymupdf-text"]["usd_per_1k_pages"] == pytest.approx(
        140 * by_arm(other)["pymupdf-text"]["usd_per_1k_pages"]
    )
    spent = {team["team"]: team["spent_usd"] for team in month["teams"]}
    assert spent["search"] == capped["spend"]["total_usd"] > 0
    expected = [
        *((panel("Boards", 1, run="other", arm=arm), row["usd_per_1k_pages"]) for arm, row in rows.items()),
        (panel("Cost per 1,000 pages", arm="pymupdf-text"), rows["pymupdf-text"]["usd_per_1k_pages"]),
        (panel("Spend of these runs", run="other"), 0),
        (panel("Spend of these runs", run="latest"), latest["spend"]["total_usd"]),
        (panel("Spend by stage", run="latest"), latest["spend"]["parse_usd"]),
        (panel("Spend of these runs", team="search"), spent["search"]),
        (panel("Spend by vendor", team="legal"), spent["legal"]),
        (panel("Month to date", team="legal"), spent["legal"]),
        (panel("Month to date", fleet=".*"), 2 * sum(spent.values())),
        (panel("Share of the budget spent"), spent["legal"] / 20),
        (panel("Share of the ceiling spent"), sum(spent.values()) / 30),
    ]
    scorers = [("one", "a"), ("one", "b"), ("two", "a")]
    series = {selector(one, fleet=fleet, pod=pod): [float(one.value)] for one in samples for fleet, pod in scorers}
    claims = [f"abs(sum({query}) - {value}) < 1e-12" for query, value in expected]
    assert_all_hold(tmp_path, series, claims, minute=0)


def test_a_run_that_cannot_be_scored_now_loses_only_the_gauges_of_its_board(parsefleet, dataset, monkeypatch):
    parsefleet("run", "--dataset", dataset, "--arms", "oracle", "--smoke", "--run-id", "unsaved")
    store, tries = open_store(str(parsefleet.store)), []
    store.delete(layout.report("unsaved"))
    collector = StoreCollector(store)

    def without_a_gateway(store, run_id):
        tries.append(run_id)
        raise UnavailableError("The gateway does not answer.")

    def sampled(name):
        return values([one for family in collector.collect() for one in family.samples], name)

    with monkeypatch.context() as outage:
        outage.setattr(figures, "build_board", without_a_gateway)
        assert wait_for(lambda: sampled("run_status")) == [1]
        assert (sampled("store_up"), sampled("month_spend_usd"), sampled("run_arm_score")) == ([1], [0], [])
        assert tries == ["unsaved"]
    later = time.monotonic() + 301
    monkeypatch.setattr(survey, "time", SimpleNamespace(time=time.time, monotonic=lambda: later))
    assert wait_for(lambda: sampled("run_arm_score")) == [1]


def test_each_selector_of_a_panel_has_the_filters_that_the_panel_names():
    matchers = {"Release": 'fleet=~"$fleet"', "Team": 'team=~"$team"', "Run": 'run_id=~"$run"', "Arm": 'arm=~"$arm'}
    for file in FOLDER.iterdir():
        for one in (one for one in json.loads(file.read_text("utf-8"))["panels"] if one["type"] != "row"):
            named = one["description"].rpartition("Filters: ")[2].rstrip(".").split(", ")
            for query in (target["expr"] for target in one["targets"]):
                found = {name: query.count(matcher) / query.count("parsefleet_") for name, matcher in matchers.items()}
                assert found == {name: name in named for name in matchers}, one["title"]
