import re
import urllib.request
from pathlib import Path

import pytest
import yaml

from parsefleet import runbook
from parsefleet_scorer.monitoring import gauges
from parsefleet_scorer.monitoring.jobs import Problems
from tests.monitoring.promtool import promtool
from tests.support.dashboards import FOLDER, queries
from tests.support.needs import ROOT, wait_for

ALERTS = ROOT / "charts/parsefleet/files/alerts.yaml"
ALERT_TESTS = Path(__file__).with_name("alerts_test.yaml")
RULES = [rule for group in yaml.safe_load(ALERTS.read_text("utf-8"))["groups"] for rule in group["rules"]]
NAMES = {rule["alert"] for rule in RULES}


def selectors(expressions):
    """Pairs of a metric's name and its matchers."""
    return {found for expr in expressions for found in re.findall(r"(parsefleet_\w+)(\{.*?\})?", expr)}


def test_the_alerts_are_valid():
    promtool("check", "rules", ALERTS)


def test_the_alerts_fire_when_they_should():
    promtool("test", "rules", ALERT_TESTS)


def test_every_alert_is_seen_both_firing_and_quiet():
    tests = yaml.safe_load(ALERT_TESTS.read_text("utf-8"))["tests"]
    checks = [check for test in tests for check in test["alert_rule_test"]]
    assert {check["alertname"] for check in checks if check["exp_alerts"]} == NAMES
    assert {check["alertname"] for check in checks if not check["exp_alerts"]} == NAMES


def test_every_alert_links_to_its_runbook_entry():
    for rule in RULES:
        assert rule["annotations"]["runbook_url"] == f"RUNBOOK#{rule['alert'].lower()}"
    assert set(re.findall(r'<h2 id="(\w+)"', runbook.page().decode())) == {name.lower() for name in NAMES}
    page = (ROOT / "docs/reference/monitoring.md").read_text("utf-8")
    assert set(re.findall(r"^\| \[(Parsefleet\w+)\]", page, re.MULTILINE)) == NAMES


def test_every_selector_keeps_to_one_fleet():
    panels = [expr for title, expr in queries("local", "5m") if title != "Variable fleet"]
    found = selectors([*panels, *(rule["expr"] for rule in RULES)])
    assert {name for name, matchers in found if not re.search('fleet=~?"local"', matchers)} == set()


# The SDK prefers a schema that only the newest Grafanas read.
@pytest.mark.filterwarnings("ignore:Prefer using dashboardv2:DeprecationWarning")
def test_the_dashboards_are_up_to_date():
    from charts import dashboards

    committed = {file.name: file.read_text("utf-8") for file in FOLDER.iterdir()}
    assert committed == dashboards.files(), "Run make dashboards"


def test_every_dashboard_query_parses(tmp_path):
    rules = [{"record": f"query_{number}", "expr": expr} for number, (_, expr) in enumerate(queries("a/b", "5m"))]
    assert rules
    (tmp_path / "rules.yaml").write_text(yaml.safe_dump({"groups": [{"name": "dashboards", "rules": rules}]}))
    assert f"{len(rules)} rules found" in promtool("check", "rules", tmp_path / "rules.yaml")


def test_a_service_serves_every_metric_in_use_and_the_runbook(parsefleet):
    port = parsefleet.serve(["scorer"])["scorer"].metrics_port

    def surveyed():
        with urllib.request.urlopen(f"http://127.0.0.1:{port}/metrics") as response:
            text = response.read().decode()
        return text if "parsefleet_run_" in text else None

    # Any service declares all the counters, even those that it never adds to.
    exported = {"parsefleet_jobs_up", *(family.name for family in gauges.of_jobs(Problems()))}  # Only in a cluster.
    for name, kind in re.findall(r"^# TYPE (\w+) (\w+)$", wait_for(surveyed), re.MULTILINE):
        exported |= {f"{name}_{part}" for part in ("bucket", "count", "sum")} if kind == "histogram" else {name}
    used = selectors([*(expr for _, expr in queries("local", "5m")), *(rule["expr"] for rule in RULES)])
    used |= selectors(rule["annotations"].get("run_url", "") for rule in RULES)
    assert {name for name, _ in used} - exported == set()
    with urllib.request.urlopen(f"http://127.0.0.1:{port}/runbook") as response:
        assert (response.headers.get_content_type(), response.read()) == ("text/html", runbook.page())
