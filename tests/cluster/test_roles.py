"""Roles, as the cluster's RBAC gives them. What each may call is in tests/services/test_roles.py."""

import json

import pytest

from tests.cluster import neighbours
from tests.cluster.contracts import CAP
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
    caller, refused = await fetch_caller(scorer), 0
    await fetch_run(scorer, "roles")
    for call in (fetch_run(scorer, "other"), fetch_runs(scorer), cancel_run(scorer, "roles")):
        try:
            await call
        except InputError as error:
            refused += "serves that run only" in str(error)
    print(json.dumps([caller.name, caller.role, list(caller.teams), refused, "PARSEFLEET_TOKEN" in os.environ]))

asyncio.run(main())
"""


def user(release, account, folder):
    (folder / account).mkdir()
    command = Parsefleet(folder / account)
    command.environment["KUBECONFIG"] = str(release.kubeconfig_of(account))
    return command


def test_each_role_can_do_its_part_and_no_more(release, contracts, standins, tmp_path):
    release.create(neighbours.named("ServiceAccount", "onlooker"))
    role, account = f"--role={RELEASE}-viewer", f"--serviceaccount={release.name}:onlooker"
    release.kubectl("create", "rolebinding", "onlooker", role, account)
    legal, finance, viewer = (user(release, name, tmp_path) for name in ("legal-runner", "finance-runner", "onlooker"))
    name, place = f"system:serviceaccount:{release.name}:legal-runner", ("-n", release.name)
    assert legal.json("whoami") == {"name": name, "role": "runner", "teams": ["legal"]}

    bought = standins("hold/vendor")["jobs"]
    legal("submit", "--dataset", contracts, "--arms", "extend", "--run-id", "roles", *CAP)
    wait_for(lambda: standins()["jobs"] > bought, 120, every=1)
    (pod,) = release.pods_of_job(f"{RELEASE}-run-roles")
    seen = json.loads(release.kubectl("exec", "-i", pod, "--container=run", "--", "python", "-", stdin=AS_ITS_JOB))
    assert seen == [name, "job", ["legal"], 3, False]
    assert "teams.legal.runners" in finance.refused("cancel", "roles", *place)
    standins("free/vendor")
    legal("cancel", "roles", *place)
    assert f"{RELEASE}-run-roles" not in release.kubectl("get", "jobs", "--output=name")

    assert "needs the role admin" in legal.refused("purge", "--run", "roles", "--dry-run", *place)
    assert viewer.json("report", "roles", *place)["private"]
    release.kubectl("delete", "rolebinding", "onlooker")
    assert "`roles`" in viewer.refused("runs", *place)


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
