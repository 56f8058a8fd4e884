"""What the chart renders for the web app."""

import shutil

import pytest
import yaml

from parsefleet_web.access.settings import read_settings
from tests.chart import test_chart
from tests.chart.test_chart import OWN_STORE, SCHEDULE, helm_template, pods, render, settings

URL = "https://parsefleet.corp.example"
WEB = {
    "enabled": True,
    "url": f"{URL}/",
    "oidc": {"issuer": "https://id.corp.example", "clientId": "ours", "existingSecret": "oidc"},
    "roles": {"analyst": ["cn=documents,ou=teams"], "reviewer": ["checkers"]},
}


@pytest.fixture(scope="module")
def objects():
    """With all that could bring a key or a role to a pod."""
    return render(
        {
            "web": WEB | {"ingress": {"enabled": True, "className": "nginx", "tlsSecret": "certificate"}},
            "keys": {"vendors": "v", "models": "m", "datasets": "d"},
            "serviceAccountAnnotations": {"eks.amazonaws.com/role-arn": "bucket"},
            "env": {"GOOGLE_APPLICATION_CREDENTIALS": "/keys/google.json"},
            "tls": {"enabled": True},
            "privateCA": {"configMap": "ca"},
            "networkPolicy": {"egress": [{"ports": [{"port": 443}]}], "webFrom": [{"namespaceSelector": {}}]},
            "schedules": [SCHEDULE],
        }
    )


def rules_of(objects):
    groups = yaml.safe_load(objects["ConfigMap", "alerts"]["data"]["parsefleet.rules.yaml"])["groups"]
    return {rule["alert"].removeprefix("Parsefleet"): rule for group in groups for rule in group["rules"]}


def test_it_is_off_by_default_and_refused_without_sign_in():
    plain = render({})
    assert [kind for kind, name in plain if name == "web"] == []
    assert not any(word in str(plain) for word in ("WEB_TOKEN", "WEB_URL", "webUrl", "run_url"))
    refusal = helm_template({"web": {"enabled": True, "url": URL}}).stderr
    assert "does not run without sign-in. Set web.oidc.clientId; web.oidc.existingSecret; web.oidc.issuer;" in refusal
    assert "/web/url" in helm_template({"web": WEB | {"url": f"{URL}/below"}}).stderr


def test_its_pod_has_no_key_or_role_of_the_services(objects):
    pod = pods(objects)["web"]
    (container,) = pod["containers"]
    references = [one["valueFrom"]["secretKeyRef"] for one in container["env"] if "valueFrom" in one]
    assert {(one["name"], one["key"]) for one in references} == {
        ("ours-parsefleet-web", "web-token"),
        ("ours-parsefleet-web", "session-key"),
        ("oidc", "client-secret"),
    }
    assert ("envFrom" in container, pod["automountServiceAccountToken"]) == (False, False)
    assert [name for name in settings(pod) if "S3" in name or "GOOGLE" in name] == []
    assert [one["secret"]["items"] for one in pod["volumes"] if "secret" in one] == [
        [{"key": "ca.crt", "path": "ca.crt"}]
    ]
    assert "annotations" not in objects["ServiceAccount", "web"]["metadata"]
    assert {name for name, one in pods(objects).items() if "web-token" in str(one)} == {"web", "scorer", "secrets"}


def test_it_reaches_the_scorer_alone(objects):
    def components(peers):
        return [peer["podSelector"]["matchLabels"].get("app.kubernetes.io/component") for peer in peers]

    policies = {name: one["spec"] for (kind, name), one in objects.items() if kind == "NetworkPolicy"}
    callers = {name: components(policies[name]["ingress"][0]["from"]) for name in ("gateway", "scorer")}
    assert callers == {"gateway": ["run", "scorer"], "scorer": ["run", "web"]}
    (excluded,) = policies["minio"]["ingress"][0]["from"][0]["podSelector"]["matchExpressions"]
    assert (excluded["operator"], excluded["values"]) == ("NotIn", ["web"])
    assert components(policies["web"]["egress"][1]["to"]) == ["scorer"]
    assert policies["web"]["ingress"][0] == {"ports": [{"port": "http"}], "from": [{"namespaceSelector": {}}]}


def test_runs_alerts_and_the_ingress_have_its_address(objects):
    assert {settings(pods(objects)[name])["PARSEFLEET_WEB_URL"] for name in ("run", "monthly", "web")} == {URL}
    assert f'"webUrl":"{URL}"' in objects["ConfigMap", "release"]["data"]["release.json"]
    rules = rules_of(objects)
    assert rules["RunCapped"]["annotations"]["run_url"] == URL + "/runs/{{ $labels.run_id }}/"
    unlinked = {name for name, rule in rules.items() if not rule["annotations"].get("run_url", "").startswith(URL)}
    of_jobs = {"JobFailed", "JobNotStarted", "ScheduleMissed", "JobsUnreadable"}
    # None of these has a run to open.
    assert unlinked == {"VendorErrors", "ServiceAbsent", "StoreUnreadable", "BudgetNear", "CeilingNear", *of_jobs}
    assert 'fleet="bench/ours", component="web"' in rules["ServiceAbsent"]["expr"]
    ingress = objects["Ingress", "web"]["spec"]
    assert ingress["tls"][0]["hosts"] == [ingress["rules"][0]["host"]] == ["parsefleet.corp.example"]


def test_an_upgrade_that_reuses_the_values_of_a_chart_without_it_can_turn_it_on(tmp_path, monkeypatch):
    chart = shutil.copytree(test_chart.CHART, tmp_path / "chart")
    values = yaml.safe_load((chart / "values.yaml").read_text())
    del values["web"], values["networkPolicy"]["webFrom"]
    (chart / "values.yaml").write_text(yaml.safe_dump(values))
    monkeypatch.setattr(test_chart, "CHART", chart)
    assert ("Deployment", "web") not in render({})

    own_secrets = OWN_STORE | {"token": {"existingSecret": "ours"}, "web": WEB | {"existingSecret": "ours-too"}}
    objects = render(own_secrets)
    assert "Secret" not in {kind for kind, _ in objects}
    for name, value in settings(pods(objects)["web"]).items():
        monkeypatch.setenv(name, "the value of a Secret, which is long" if value is None else value)
    read = read_settings()
    assert read.groups["reviewer"] == ("checkers",)
    assert (read.groups["analyst"], read.groups_claim, read.session_seconds) == (
        ("cn=documents,ou=teams",),
        "groups",
        28800,
    )
