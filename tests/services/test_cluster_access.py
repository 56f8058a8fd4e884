"""How the scorer signs callers in and starts their Jobs, with a stand-in for the cluster's API."""

import json
import time

import pytest
from joserfc import jwt
from joserfc.jwk import ECKey, KeySet

from parsefleet.kube.api import Cluster
from parsefleet.records.model_reviews import review_run_id
from parsefleet.rpc import grants
from parsefleet.rpc.callers import Caller, Role
from parsefleet.store import codec, layout
from parsefleet.store.folder import FolderStore
from parsefleet.v1.run_pb2 import Manifest
from parsefleet_jobs.planning.spec import Spec
from parsefleet_scorer.cluster import own_release
from tests.support.callers import TOKEN, fleet_over

LEGAL, BOTH = Caller("ann", Role.RUNNER, ("legal",)), Caller("bo", Role.RUNNER, ("finance", "legal"))
LABELS = {"app.kubernetes.io/instance": "ours", "app.kubernetes.io/component": "run"}
ROLES = [{"role": role, "account": role} for role in ("viewer", "admin")]
ROLES += [{"role": "runner", "team": team, "account": team} for team in ("legal", "finance")]
NEW = ("run", "--run-id=new", "--dataset=store://ours")


class StandInCluster(Cluster):
    """Keeps objects by their paths, and gives each Job a pod of its name."""

    namespace, advice = "bench", ""

    def __init__(self):
        self.key = ECKey.generate_key(auto_kid=True)
        pod = {"metadata": {"labels": LABELS}, "spec": {"containers": [{"name": "run", "env": []}]}}
        data = {
            "release.json": json.dumps({"jobPrefix": "run-", "audience": "ours", "roles": ROLES}),
            "job.yaml": json.dumps({"metadata": {"labels": LABELS}, "spec": {"template": pod}}),
        }
        self.objects = {"/openid/v1/jwks": KeySet([self.key]).as_dict(private=False)}
        self.objects[f"{self.path('configmaps')}/release"] = {"data": data}

    def _send(self, method, path, body, query):
        if method == "POST":
            name, pod = body["metadata"]["name"], body["spec"]["template"]
            body["metadata"]["uid"] = pod["metadata"]["uid"] = name
            pod["metadata"]["labels"]["batch.kubernetes.io/job-name"] = name
            self.objects[f"{self.path('pods')}/{name}"] = pod | {"status": {"phase": "Running"}}
            self.objects[path := f"{path}/{name}"] = body
        found = self.objects.pop(path, None) if method == "DELETE" else self.objects.get(path)
        return 200 if found else 404, json.dumps(found or {}).encode()

    def token(self, account, key=None, pod=None, **changes):
        now = int(time.time())
        claims = {"sub": f"system:serviceaccount:bench:{account}", "aud": ["ours"], "iat": now, "exp": now + 10**7}
        claims |= {"jti": account, "kubernetes.io": {"pod": {"name": pod, "uid": pod}} if pod else {}}
        return jwt.encode({"alg": "ES256", "kid": self.key.kid}, claims | changes, key or self.key)


@pytest.fixture
def cluster(monkeypatch):
    cluster = StandInCluster()
    monkeypatch.setattr(own_release, "own_cluster", lambda: cluster)
    monkeypatch.setenv("PARSEFLEET_RELEASE_CONFIGMAP", "release")
    return cluster


@pytest.fixture
def call(cluster, tmp_path, monkeypatch):
    store = FolderStore(tmp_path)
    for manifest in (
        Manifest(run_id="theirs", team="finance", dataset={"location": "s3://parsefleet/documents"}),
        Manifest(run_id="fired", team="legal", baseline="monthly", create_baseline=True),
    ):
        store.put(layout.manifest(manifest.run_id), codec.encode(manifest))
    with fleet_over(store, monkeypatch) as call:
        yield call


def signed_in(call, *tokens):
    reply = call("", "SignIn", tokens=tokens, name="ann")
    return grants.read(reply.pieces[0].grant, TOKEN) if reply.pieces else reply.code


def job_of(call, cluster, caller, *command):
    name = call(caller, "LaunchRun", command=command).pieces[0].job_name
    return signed_in(call, cluster.token("run", pod=name))[0]


def test_a_role_takes_a_fresh_token_of_its_account_and_ends_in_ten_minutes(call, cluster):
    caller, expire_time = signed_in(call, cluster.token("legal"), cluster.token("finance"))
    assert (caller.name, caller.role, caller.teams) == ("ann", "runner", ("finance", "legal"))
    assert caller.token_id == "legal,finance"
    assert expire_time <= time.time() + 600
    for tokens in (
        ["no token"],
        [cluster.token("admin", key=ECKey.generate_key())],
        [cluster.token("admin", aud=["https://kubernetes.default.svc"])],
        [cluster.token("admin", exp=int(time.time()) - 1)],
        [cluster.token("admin", iat=int(time.time()) - 601)],
        [cluster.token("admin", sub="system:serviceaccount:elsewhere:admin")],
        [cluster.token("default")],
        [cluster.token("run", pod="gone")],
        [cluster.token("viewer"), cluster.token("legal")],
    ):
        assert signed_in(call, *tokens) == "PERMISSION_DENIED"


def test_a_jobs_credential_is_read_from_its_pod_and_ends_with_it(call, cluster):
    job = job_of(call, cluster, Caller("$(JOB_NAME)", Role.RUNNER, ("legal",)), *NEW, "--baseline=monthly")
    assert (job.name, job.role, job.teams, job.run_id) == ("$(JOB_NAME)", "job", ("legal",), "new")
    assert (job.baseline, job.creates_baseline, job.sets_alerts) == ("monthly", False, False)
    resumed = job_of(call, cluster, LEGAL, "run", "--run-id=fired")
    assert (resumed.baseline, resumed.creates_baseline, resumed.sets_alerts) == ("monthly", True, True)
    review = job_of(call, cluster, LEGAL, "review", "fired", "--reviewer=model")
    assert (review.run_id, review.reviewed_run_id) == (review_run_id("fired"), "fired")

    pod, token = cluster.objects[f"{cluster.path('pods')}/run-new"], cluster.token("run", pod="run-new")
    pod["spec"]["containers"][0] |= {"args": ["run", "--run-id", "$(JOB_NAME)"], "env": []}  # As a schedule's.
    assert (signed_in(call, token)[0].run_id, signed_in(call, token)[0].name) == ("run-new", "job/run-new")
    for part, change in (("status", {"phase": "Failed"}), ("metadata", {"uid": "new"}), ("metadata", {"labels": {}})):
        kept, pod[part] = pod[part], pod[part] | change
        assert signed_in(call, token) == "PERMISSION_DENIED"
        pod[part] = kept


def test_a_runners_spec_cannot_use_the_powers_of_its_job(call, cluster, monkeypatch):
    monkeypatch.setenv("PARSEFLEET_RETAIN", "weekly store://ours")
    denied = [
        *(["run", "--run-id=new", f"--dataset={place}"] for place in ("/etc", " s3://parsefleet/runs", "../tmp")),
        [*NEW, "--team=finance"],
        [*NEW, "--baseline=monthly", "--create-baseline"],
        [*NEW, "--baseline=/etc/parsefleet/a.json"],
        ["run", "--run-id=new", "--reuse=theirs", "--smoke"],
        ["run", "--run-id=theirs"],
        ["run", "--run-id= theirs", "--team=legal"],
        ["review", "theirs", "--reviewer=model", "--team=legal"],
    ]
    invalid = [
        *([*NEW, word] for word in ("--store=s3://other", "--out=/tmp/a", "/etc/spec.yaml", "--", "--data=/etc")),
        [*NEW, "--dataset=/etc"],
        [*NEW, "--approval-id", "--team=legal"],
        [*NEW, "--max-cost-usd=nan"],
        ["run", "--run-id=theirs-rerun-0123456789ab", "--dataset=store://ours"],
        ["run", "--run-id=monthly-29979540", "--dataset=store://ours"],
        ["run", "--run-id=weekly", "--dataset=store://ours"],
        ["run", "--dataset=store://ours"],
        ["review", "fired", "--reviewer=model", "--team=finance"],
        ["review", "fired", "--export=/tmp/a"],
        ["purge", "--run-id=theirs"],
    ]
    for code, commands in (("PERMISSION_DENIED", denied), ("INVALID_ARGUMENT", invalid)):
        assert [command for command in commands if call(LEGAL, "LaunchRun", command=command).code != code] == []
    assert "one of: finance, legal" in call(BOTH, "LaunchRun", command=NEW).message
    assert "is a run of finance" in call(BOTH, "LaunchRun", command=["run", "--run-id=theirs", "--team=legal"]).message
    assert not any("/jobs/" in path for path in cluster.objects)


def test_a_job_takes_every_field_of_a_spec(call):
    flags = {name.replace("_", "-"): field.annotation is bool for name, field in Spec.model_fields.items()}
    command = [f"--{flag}" if is_switch else f"--{flag}=1" for flag, is_switch in flags.items() if flag != "team"]
    assert call(TOKEN, "LaunchRun", command=["run", "--team=legal", *command]).code == "OK"


def test_only_its_own_team_cancels_a_job_whose_run_has_not_begun(call, cluster):
    assert call(BOTH, "LaunchRun", command=[*NEW, "--team=finance"]).code == "OK"
    assert "already running" in call(LEGAL, "LaunchRun", command=NEW).message
    for run_id in ("new", "theirs"):
        assert "`teams.finance.runners`" in call(LEGAL, "CancelRun", run_id=run_id).message
    assert f"{cluster.path('jobs')}/run-new" in cluster.objects
    call(BOTH, "CancelRun", run_id="new")
    assert f"{cluster.path('jobs')}/run-new" not in cluster.objects
