"""The values that fit the chart to a cluster, as docs/reference/chart.md gives them."""

import json
import shutil

import pytest
import yaml

from tests.chart import test_chart
from tests.chart.test_chart import CHART, SCHEDULE, helm_template, pods, render, settings
from tests.chart.test_web import WEB
from tests.support.needs import ROOT

DOCUMENTED = yaml.safe_load(
    (ROOT / "docs/reference/chart.md").read_text().partition("```yaml\n")[2].partition("```")[0]
)
EVERYTHING = {"web": WEB, "tls": {"enabled": True}, "schedules": [SCHEDULE], "retention": {"enabled": True}}
JOBS = ("run", "demo", "monthly", "retention")
EXTRA = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": '{{ include "parsefleet.name" . }}-extra'}}


@pytest.fixture(scope="module")
def objects():
    more = {
        "commonAnnotations": {"owner": "platform"},
        "podAnnotations": {"everywhere": "yes"},
        "image": {"digest": f"sha256:{'0' * 64}"},
        "web": WEB | {"nodeSelector": {"pool": "edge"}, "env": [{"name": "TZ", "value": "UTC"}]},
        "minio": {"nodeSelector": {"pool": "disks"}, "podSecurityContext": {"runAsUser": None}},
        "reader": {"sidecars": [{"name": "cache", "image": "cache"}], "envFrom": [{"configMapRef": {"name": "ours"}}]},
        "judge": {"env": [{"name": "NODE_NAME", "value": 7}], "securityContext": {"readOnlyRootFilesystem": False}},
        "extraObjects": [EXTRA, "apiVersion: v1\nkind: Secret\nmetadata: {name: {{ .Release.Name }}-text}"],
    }
    return render(EVERYTHING | DOCUMENTED | more)


def test_a_component_replaces_the_placement_and_merges_the_rest(objects):
    found = pods(objects)
    pools = {name: pod["nodeSelector"]["pool"] for name, pod in found.items()}
    assert pools == dict.fromkeys(found, "general") | {"gateway": "parsers", "web": "edge", "minio": "disks"}
    assert [name for name, pod in found.items() if "tolerations" in pod] == ["gateway"]
    assert found["gateway"]["containers"][0]["image"] == "registry.corp.example/parsefleet-arms:7"
    assert found["run"]["containers"][0]["image"].startswith("parsefleet@sha256:")
    assert objects["Job", "run"]["spec"]["template"]["metadata"]["annotations"].keys() >= {
        "everywhere",
        "owner",
        "karpenter.sh/do-not-disrupt",
    }
    assert found["minio"]["securityContext"].keys() == found["judge"]["securityContext"].keys() - {"runAsUser"}
    locks = found["judge"]["containers"][0]["securityContext"]
    assert (locks["readOnlyRootFilesystem"], locks["capabilities"]) == (False, {"drop": ["ALL"]})


def test_variables_and_accounts_reach_only_their_pods(objects):
    found = pods(objects)
    assert {name for name, pod in found.items() if "NODE_NAME" not in settings(pod)} == {"web", "minio", "secrets"}
    assert [name for name, pod in found.items() if "REDUCTO_API_KEY" in settings(pod)] == ["gateway"]
    assert [one for one in found["judge"]["containers"][0]["env"] if one["name"] == "NODE_NAME"] == [
        {"name": "NODE_NAME", "value": "7"}
    ]
    assert settings(found["web"])["TZ"] == "UTC"
    assert found["reader"]["containers"][0]["envFrom"] == [{"configMapRef": {"name": "ours"}}]
    made = {one["metadata"]["name"] for (kind, _), one in objects.items() if kind == "ServiceAccount"}
    assert {pod.get("serviceAccountName") for pod in found.values()} - made == {"textract", None}  # MinIO has none.


def test_a_sidecar_does_not_keep_a_job_from_ending(objects):
    found = pods(objects)
    for name in JOBS:
        assert [one["name"] for one in found[name]["containers"]] == ["run"]
        assert [(one["name"], one["restartPolicy"]) for one in found[name]["initContainers"]] == [("shipper", "Always")]
        assert "/quitquitquit" in settings(found[name])["PARSEFLEET_SIDECAR_STOP_URLS"]
    assert [one["name"] for one in found["reader"]["containers"]] == ["reader", "cache"]
    assert objects["Service", "judge"]["spec"]["ports"][0]["appProtocol"] == "tls"


def test_common_labels_are_on_every_object_and_in_no_selector(objects):
    extra = {("ConfigMap", "extra"), ("Secret", "ours-text")}
    assert extra <= objects.keys()
    for key in objects.keys() - extra:
        metadata, spec = objects[key]["metadata"], objects[key].get("spec", {})
        assert (metadata["labels"]["cost-center"], metadata["annotations"]["owner"]) == ("documents", "platform"), key
        assert "cost-center" not in str(
            [spec.get(part) for part in ("selector", "podSelector", "volumeClaimTemplates")]
        )
        assert "template" not in spec or "cost-center" in spec["template"]["metadata"]["labels"]


def test_every_render_is_the_same_and_holds_no_secret():
    first, second = (helm_template(EVERYTHING).stdout for _ in range(2))
    assert first == second
    secrets = [one for one in yaml.safe_load_all(first) if one and one["kind"] == "Secret"]
    assert [set(one) for one in secrets] == [{"apiVersion", "kind", "metadata"}] * 4


def test_a_parent_chart_can_hold_two_copies_and_switch_one_off(tmp_path, monkeypatch):
    shutil.copytree(CHART, tmp_path / "charts/parsefleet")
    copies = [
        {"name": "parsefleet", "version": "*", "alias": alias, "condition": f"{alias}.enabled"}
        for alias in ("legal", "sales", "unused")
    ]
    parent = {"apiVersion": "v2", "name": "platform", "version": "1.0.0", "dependencies": copies}
    (tmp_path / "Chart.yaml").write_text(yaml.safe_dump(parent))
    monkeypatch.setattr(test_chart, "CHART", tmp_path)
    values = {
        "global": {"imagePullPolicy": "Always", "image": {"tag": 1}, "imagePullSecrets": [{"name": "pull"}]},
        "unused": {"enabled": False},
    }
    assert "Set nameOverride for each" in helm_template(values).stderr
    objects = render(
        values | {"legal": {"enabled": True, "nameOverride": "legal"}, "sales": {"fullnameOverride": "crm"}}
    )
    scorers = {name: one["spec"] for (kind, name), one in objects.items() if kind == "Deployment" and "scorer" in name}
    instances = {name: one["selector"]["matchLabels"]["app.kubernetes.io/instance"] for name, one in scorers.items()}
    assert instances == {"ours-legal-scorer": "ours-legal", "crm-scorer": "crm"}
    template = scorers["crm-scorer"]["template"]
    assert template["spec"]["imagePullSecrets"] == [{"name": "pull"}]
    described = objects["ConfigMap", template["metadata"]["annotations"]["parsefleet/release"]]
    assert json.loads(described["data"]["release.json"])["jobPrefix"] == "crm-run-"
