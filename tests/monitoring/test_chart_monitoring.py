import pytest
import yaml

from tests.chart.test_chart import SCHEDULE, helm_template, render
from tests.monitoring.promtool import promtool
from tests.monitoring.test_monitoring import NAMES

DROP = [{"sourceLabels": ["__name__"], "regex": "python_.*", "action": "drop"}]


def alerts(**values):
    return {"monitoring": {"alerts": values}}


def rules_of(objects):
    groups = yaml.safe_load(objects["ConfigMap", "alerts"]["data"]["parsefleet.rules.yaml"])["groups"]
    return {rule["alert"]: rule for group in groups for rule in group["rules"]}


def test_one_alert_is_switched_off_or_labelled_and_a_service_monitor_relabels(tmp_path):
    off = ("ParsefleetBudgetNear", "ParsefleetCeilingNear")  # A whole group.
    changes = {name: {"enabled": False} for name in off}
    changes["ParsefleetRunCapped"] = {"labels": {"severity": "critical", "page": "1"}, "for": "1h"}
    values = alerts(rules=changes, prometheusRule=True, runbookUrl="docs/reference/operations.md")
    values["monitoring"]["serviceMonitor"] = {"enabled": True, "relabelings": DROP, "metricRelabelings": DROP * 2}
    objects = render(values | {"schedules": [SCHEDULE], "spend": {"monthlyCeilingUsd": 2500.5}})
    rules = rules_of(objects)
    assert rules.keys() == NAMES - set(off)
    capped = rules["ParsefleetRunCapped"]
    assert (capped["labels"], capped["for"]) == ({"severity": "critical", "page": "1"}, "1h")
    assert rules["ParsefleetRunStalled"]["labels"] == {"severity": "warning"}
    runbook = "http://ours-parsefleet-scorer.bench.svc.cluster.local:9451/runbook"
    assert capped["annotations"]["runbook_url"] == f"{runbook}#parsefleetruncapped"
    (tmp_path / "rules.yaml").write_text(yaml.safe_dump(objects["PrometheusRule", "alerts"]["spec"]))
    assert f"{len(rules)} rules found" in promtool("check", "rules", tmp_path / "rules.yaml")
    (endpoint,) = objects["ServiceMonitor", "metrics"]["spec"]["endpoints"]
    assert (endpoint["relabelings"], endpoint["metricRelabelings"]) == (DROP, DROP * 2)


def test_the_runbook_can_be_elsewhere():
    rule = rules_of(render(alerts(runbookUrl="https://wiki.example/fleet?page=1")))["ParsefleetJobFailed"]
    assert rule["annotations"]["runbook_url"] == "https://wiki.example/fleet?page=1#parsefleetjobfailed"


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (alerts(rules={"ParsefleetRunCaped": {"enabled": False}}), "names ParsefleetRunCaped, and there is no such"),
        (alerts(rules={"ParsefleetRunCapped": {"labels": {"on-call": "a"}}}), "on-call"),
        (alerts(runbookUrl="wiki/fleet"), "must be a URL"),
        ({"schedules": [SCHEDULE], "spend": {"monthlyCeilingUsd": 0}}, "above the 0 of spend.monthlyCeilingUsd"),
        (
            {
                "schedules": [SCHEDULE | {"spec": SCHEDULE["spec"] | {"team": "legal"}}],
                "teams": {"legal": {"monthlyBudgetUsd": 2500}},
            },
            "above the 2500 of teams.legal.monthlyBudgetUsd",
        ),
    ],
)
def test_bad_values_are_refused(values, message):
    assert message in helm_template(values).stderr
