"""Roles, as the cluster's RBAC gives them. What each may call is in tests/services/test_roles.py."""

import json

import pytest

from tests.cluster import neighbours
from tests.cluster.namespace import RELEASE
from tests.support.commands import Parsefleet
from tests.support.needs import wait_for

pytestmark = pytest.mark.cluster

AS_ITS_JOB = """
import asyncio, json, os
from parsefleet.errors import InputError
from parsefleet.rpc.client import Peer
from parsefleet_api.scorer import cancel_run, fetch_caller, fetch_run, fetch_runs

async def main():
    scorer = Peer("scorer", os.environ["PARSEFLEET_SCORER_ADDRESS"])
    caller, refused = await fetch_caller(scorer), []
    for call in (fetch_run(scorer, "own"), fetch_run(scorer, "other"), fetch_runs(scorer), cancel_run(scorer, "own")):
        try:
            await call
        except InputError as error:
            refused.append("serves that run only" in str(error))
    print(json.dumps([caller.name, caller.role, *caller.teams, refused, "PARSEFLEET_TOKEN" in os.environ]), flush=True)
    await asyncio.sleep(300)

asyncio.run(main())
"""


def user(release, account, folder):
    (folder / account).mkdir()
    command = Parsefleet(folder / account)
    command.environment["KUBECONFIG"] = str(release.kubeconfig_of(account))
    return command


def test_a_runner_submits_and_a_viewer_sees_the_private_form_until_the_binding_goes(release, contracts, tmp_path):
    release.create(neighbours.named("ServiceAccount", "onlooker"))
    role, account = f"--role={RELEASE}-viewer", f"--serviceaccount={release.name}:onlooker"
    release.kubectl("create", "rolebinding", "onlooker", role, account)
    legal, viewer = (user(release, name, tmp_path) for name in ("legal-runner", "onlooker"))
    name, place = f"system:serviceaccount:{release.name}:legal-runner", ("-n", release.name)
    assert legal.json("whoami") == {"name": name, "role": "runner", "teams": ["legal"]}
    assert not legal.json("submit", "--dataset", contracts, "--arms", "blind", "--run-id", "roles", "--watch")[
        "private"
    ]
    assert "needs the role admin" in legal.refused("purge", "--run", "roles", "--dry-run", *place)
    assert viewer.json("report", "roles", *place)["private"]
    release.kubectl("delete", "rolebinding", "onlooker")
    assert "`roles`" in viewer.refused("runs", *place)


def test_a_manifests_job_serves_its_own_run_and_only_its_team_cancels_it(release, tmp_path):
    legal, finance = (user(release, name, tmp_path) for name in ("legal-runner", "finance-runner"))
    job = legal.json("submit", "--dataset", "store://any", "--team", "legal", "--run-id", "own", "--dry-run")
    name, pod = job["metadata"]["name"], job["spec"]["template"]["spec"]
    pod["containers"][0]["command"], pod["terminationGracePeriodSeconds"] = ["python", "-c", AS_ITS_JOB], 1
    release.create(job)
    wait_for(lambda: release.pods_of_job(name), every=0.5)
    release.kubectl("wait", "--for=condition=Ready", "pod", *release.pods_of_job(name), "--timeout=120s")
    seen = wait_for(lambda: release.kubectl("logs", f"job/{name}", "--container=run"), 120, every=1)
    assert json.loads(seen) == [f"job/{name}", "job", "legal", [False, True, True, True], False]
    assert "teams.legal.runners" in finance.refused("cancel", "own", "-n", release.name)
    assert "before it began" in legal("cancel", "own", "-n", release.name).stdout
    assert name not in release.kubectl("get", "jobs", "--output=name")


def test_a_runner_has_no_right_by_which_to_climb(release):
    rules = release.kubectl("auth", "can-i", "--list", f"--as=system:serviceaccount:{release.name}:legal-runner")
    lines = [" ".join(line.split()) for line in rules.splitlines()[1:]]
    assert {line for line in lines if not line.startswith(("[/", "selfsubject", "clustertrustbundles"))} == {
        f"serviceaccounts/token [] [{RELEASE}-runner-legal] [create]",
        f"configmaps [] [{RELEASE}-release] [get]",
        "pods/portforward [] [] [get create]",
        "jobs.batch [] [] [get]",
        "events [] [] [list]",
        "pods [] [] [list]",
        "endpointslices.discovery.k8s.io [] [] [list]",
    }
