"""What the chart renders. What it does in a cluster is in tests/cluster."""

import json
import re
import subprocess

import pytest
import yaml

import parsefleet
from parsefleet_jobs.planning.spec import Spec
from tests.support.needs import ROOT, need_program

CHART = ROOT / "charts/parsefleet"
SCHEDULE = {"name": "monthly", "schedule": "0 3 1 * *", "spec": {"dataset": "store://ours", "max_cost_usd": 2500.5}}
OWN_STORE = {"minio": {"enabled": False}, "s3": {"endpoint": "https://s3.example", "existingSecret": "bucket"}}


def helm_template(values, release="ours"):
    command = [need_program("helm"), "template", release, CHART, "-n", "bench", "--kube-version=1.30.0", "--values=-"]
    return subprocess.run(command, input=yaml.safe_dump(values), capture_output=True, text=True)


def render(values, release="ours"):
    """The objects by kind and name, with the template of a run's Job."""
    done = helm_template(values, release)
    assert done.returncode == 0, done.stderr
    objects = [one for one in yaml.safe_load_all(done.stdout) if one]
    objects += [yaml.safe_load(one["data"]["job.yaml"]) for one in objects if "job.yaml" in one.get("data", {})]
    names = (re.sub("^ours-parsefleet-|(?<=-secrets)-.*", "", one["metadata"]["name"]) for one in objects)
    return {(one["kind"], name): one for name, one in zip(names, objects, strict=True)}


def pods(objects):
    specs = {
        name: one.get("spec", {}) for (_, name), one in objects.items() if "emplate" in str(one.get("spec", {}).keys())
    }
    return {name: spec.get("jobTemplate", {"spec": spec})["spec"]["template"]["spec"] for name, spec in specs.items()}


def settings(pod):
    return {one["name"]: one.get("value") for one in pod["containers"][0].get("env", [])}


def test_the_chart_has_the_version_and_the_spec_of_the_code():
    chart = yaml.safe_load((CHART / "Chart.yaml").read_text())
    assert chart["version"] == chart["appVersion"] == parsefleet.__version__
    fields = json.loads((CHART / "values.schema.json").read_text())["definitions"]["spec"]["properties"]
    assert fields.keys() == Spec.model_fields.keys() - {"run_id"}


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"gatway": {}}, "gatway"),
        ({"gateway": {"replica": 2}}, "replica"),
        ({"web": {"nodeSelectors": {}}}, "nodeSelectors"),
        ({"job": {"env": {"A": {"valueFrom": {"secretRef": {}}}}}}, "secretRef"),
        ({"serviceAccount": {"create": False}}, "serviceAccount.name"),
        ({"s3": {"sse": {"kmsKeyId": "ours"}}}, "MinIO has no KMS"),
        ({"job": {"resources": {"limits": {"memroy": "1Gi"}}}}, "memroy"),
        ({"global": {"imageRegistery": "mirror"}}, "imageRegistery"),
        ({"schedules": [SCHEDULE | {"spec": {"dataset": "store://ours"}}]}, "max_cost_usd"),
        ({"schedules": [SCHEDULE | {"spec": {"dataset": "mine", "max_cost_usd": 1}}]}, "dataset"),
        ({"schedules": [SCHEDULE, SCHEDULE]}, "Rename the schedule monthly"),
        ({"schedules": [SCHEDULE | {"spec": SCHEDULE["spec"] | {"baseline": "last year"}}]}, "baseline"),
        ({"env": {"REDUCTO_API_KEY": "key"}}, "looks like a key"),
        ({"job": {"env": {"HF_TOKEN": "key"}}}, "looks like a key"),
        ({"proxy": {"https": "http://user:word@proxy"}}, "proxy.existingSecret"),
        ({"keys": {"vendors": "all", "models": "all"}}, "a Secret of its own"),
        ({"s3": OWN_STORE["s3"]}, "Set minio.enabled to false"),
        ({"minio": OWN_STORE["minio"]}, "set s3.endpoint"),
        (OWN_STORE | {"s3": {"endpoint": "https://s3.example"}}, "s3.existingSecret or"),
        ({"tls": {"enabled": True, "existingSecret": "ours"}}, "go together"),
        ({"teams": {"a": {"monthlyBudgetUsd": 31}}, "spend": {"monthlyCeilingUsd": 30}}, "above spend.monthlyCeiling"),
        ({"teams": {"a": {"monthlyBudgetUsd": "$5"}}}, "monthlyBudgetUsd"),
        ({"teams": {"Legal Ops": {}}}, "is not a team's name"),
        ({"teams": {"a": {"monthlyBudgetUsd": 9000}}, "schedules": [SCHEDULE]}, "needs spec.team"),
    ],
)
def test_typos_and_contradictions_are_refused(values, message):
    done = helm_template(values)
    assert done.returncode != 0
    assert message in done.stderr


def test_every_pod_is_locked_down_takes_the_mirror_and_gets_only_its_own_keys():
    keys = {"vendors": "v", "models": "m", "datasets": "d"}
    mirror = {"imageRegistry": "mirror.example/team/"}
    found = pods(render({"keys": keys, "global": mirror, "schedules": [SCHEDULE], "privateCA": {"configMap": "ca"}}))
    secrets = {
        name: [one["secretRef"]["name"] for one in pod["containers"][0].get("envFrom", [])]
        for name, pod in found.items()
    }
    assert secrets == {"gateway": ["v"], "reader": ["m"], "judge": ["m"], "scorer": [], "minio": [], "secrets": []} | {
        name: ["d"] for name in ("run", "demo", "monthly")
    }
    containers = [one for pod in found.values() for one in pod["containers"] + pod.get("initContainers", [])]
    assert {one["image"].partition(":")[0] for one in containers} == {
        "mirror.example/team/parsefleet",
        "mirror.example/team/minio/minio",
    }
    assert all(one["securityContext"]["readOnlyRootFilesystem"] and one["resources"]["requests"] for one in containers)
    assert {name for name, pod in found.items() if pod["automountServiceAccountToken"]} == {"scorer", "secrets"}


def test_no_service_listens_where_its_own_call_to_the_store_may_have_been():
    arguments = pods(render({}))["judge"]["containers"][0]["args"]
    ports = [int(one.partition("=")[2]) for one in arguments if "port=" in one]
    assert len(ports) == 3
    assert all(port < 32768 or port % 2 for port in ports)


def test_production_values():
    objects = render(
        OWN_STORE
        | {"token": {"existingSecret": "ours"}, "spend": {"monthlyCeilingUsd": 2_000_000, "approvalOverUsd": 0}}
        | {"teams": {"a": None, "b": {}}}
        | {"coreHourUsd": 0.03, "env": {"LARGE": 2_000_000}, "proxy": {"existingSecret": "proxy"}}
        | {"gateway": {"autoscaling": {"enabled": True}}, "schedules": [SCHEDULE]}
        | {"monitoring": {"serviceMonitor": {"enabled": True}, "alerts": {"prometheusRule": True}}}
    )
    assert not {kind for kind, _ in objects} & {"Secret", "StatefulSet"}
    scorer = settings(pods(objects)["scorer"])
    assert (scorer["LARGE"], scorer["HTTPS_PROXY"], ".cluster.local" in scorer["NO_PROXY"]) == ("2000000", None, True)
    assert scorer["PARSEFLEET_TEAMS"] == "a,b"
    assert scorer["PARSEFLEET_S3_ENDPOINT"] == "https://s3.example"
    assert [scorer[f"PARSEFLEET_{name}_USD"] for name in ("MONTHLY_CEILING", "APPROVAL_OVER", "CORE_HOUR")] == [
        "2000000.000000",
        "0.000000",
        "0.030000",
    ]
    gateway = objects["Deployment", "gateway"]["spec"]
    assert ("HorizontalPodAutoscaler", "gateway") in objects
    assert "replicas" not in gateway
    assert ("ServiceMonitor", "metrics") in objects
    assert "prometheus.io/scrape" not in gateway["template"]["metadata"]["annotations"]
    rules = [rule for group in objects["PrometheusRule", "alerts"]["spec"]["groups"] for rule in group["rules"]]
    assert {'fleet="bench/ours"' in rule["expr"] for rule in rules} == {True}
    assert objects["CronJob", "monthly"]["spec"]["concurrencyPolicy"] == "Forbid"
    assert "--max-cost-usd=2500.5" in pods(objects)["monthly"]["containers"][0]["args"]


def test_every_schedule_is_gated_and_a_tripped_gate_is_not_resumed():
    shared = SCHEDULE | {"name": "weekly", "spec": SCHEDULE["spec"] | {"baseline": "Q1_2027"}}
    objects = render({"schedules": [SCHEDULE, shared]})
    arguments = {name: pods(objects)[name]["containers"][0]["args"] for name in ("monthly", "weekly", "run", "demo")}
    baselines = [[flag for flag in flags if flag.startswith("--baseline")] for flags in arguments.values()]
    assert baselines == [["--baseline=monthly"], ["--baseline=Q1_2027"], [], []]
    assert ["--create-baseline" in flags for flags in arguments.values()] == [True, True, False, False]
    for job in (objects["CronJob", "monthly"]["spec"]["jobTemplate"], objects["Job", "run"]):
        (rule,) = (one for one in job["spec"]["podFailurePolicy"]["rules"] if one["action"] == "FailJob")
        assert rule["onExitCodes"]["values"] == [1, 2, 3]


def test_the_scorer_gets_the_prices_and_the_gateway_its_environment():
    plain = render({})
    changed = render({"prices": {"arms": {"strike": {"usd_per_page": 1}}}, "env": {"PARSEFLEET_ENVIRONMENT": "large"}})
    labels = [settings(pods(objects)["gateway"])["PARSEFLEET_ENVIRONMENT"] for objects in (plain, changed)]
    assert labels == ["bench/ours", "large"]
    scorer = pods(changed)["scorer"]
    (mount,) = (one for one in scorer["containers"][0]["volumeMounts"] if one["name"] == "config")
    assert {"name": "config", "configMap": {"name": "ours-parsefleet-config"}} in scorer["volumes"]
    assert settings(scorer)["PARSEFLEET_PRICES"] == f"{mount['mountPath']}/prices.yaml"
    assert settings(scorer)["PARSEFLEET_PDF_WORKERS"] == "2"
    before, after = (objects["Deployment", "scorer"]["spec"]["template"]["metadata"] for objects in (plain, changed))
    assert before["annotations"]["checksum/config"] != after["annotations"]["checksum/config"]


def test_every_pod_has_a_network_policy_and_the_dashboards_ship_unchanged():
    objects = render({})
    guarded = {name for kind, name in objects if kind == "NetworkPolicy"}
    assert guarded == pods(objects).keys() - {"demo"}  # Which is labelled as a run.
    (grpc, _) = objects["NetworkPolicy", "gateway"]["spec"]["ingress"]
    assert [peer["podSelector"]["matchLabels"]["app.kubernetes.io/component"] for peer in grpc["from"]] == [
        "run",
        "scorer",
    ]
    shipped = objects["ConfigMap", "dashboards"]["data"]
    assert shipped == {
        f"parsefleet-{one.name}": one.read_text("utf-8") for one in (CHART / "files/dashboards").iterdir()
    }


def test_the_longest_release_name_gives_valid_names():
    assert max(len(name) for _, name in render({"schedules": [SCHEDULE]}, "x" * 53)) <= 52


def test_the_documented_cloud_credentials_reach_the_gateway_alone():
    page = (CHART.parents[1] / "docs/reference/cloud-arms.md").read_text()
    objects = render(yaml.safe_load(page.partition("```yaml\n")[2].partition("```")[0]))
    given = [name for name, pod in pods(objects).items() if "GOOGLE_APPLICATION_CREDENTIALS" in settings(pod)]
    mounted = [name for name, pod in pods(objects).items() if "google-account" in str(pod["volumes"])]
    bound = [key for key, one in objects.items() if "role-arn" in str(one["metadata"])]
    assert (given, mounted, bound) == (["gateway"], ["gateway"], [("ServiceAccount", "gateway")])
