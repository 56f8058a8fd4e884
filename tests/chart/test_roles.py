"""The rights that the chart gives. What a cluster makes of them is in tests/cluster/test_roles.py."""

import json

from tests.chart.test_chart import SCHEDULE, pods, render, settings


def test_no_role_can_create_a_pod_or_read_a_secret_and_no_run_has_the_shared_token():
    group, account = {"kind": "Group", "name": "legal"}, {"kind": "ServiceAccount", "name": "ci"}
    teams = {"legal": {"runners": [group]}, "research": {}}
    objects = render({"roles": {"viewer": [account]}, "teams": teams, "submitters": [group], "schedules": [SCHEDULE]})
    assert not any(kind.startswith("Cluster") for kind, _ in objects)
    described = json.loads(objects["ConfigMap", "release"]["data"]["release.json"])["roles"]
    names = [role["account"].removeprefix("ours-parsefleet-") for role in described]
    assert names == ["viewer", "reviewer", "analyst", "runner", "admin", "runner-legal", "runner-research"]
    for name in names:
        rules = objects["Role", name]["rules"]
        created = {
            kind: rule.get("resourceNames") for rule in rules for kind in rule["resources"] if "create" in rule["verbs"]
        }
        assert created == {"serviceaccounts/token": [f"ours-parsefleet-{name}"], "pods/portforward": None}
        assert "secrets" not in str(rules)
        assert ("'pods'" in str(rules), "delete" in str(rules)) == (name not in ("viewer", "reviewer"), name == "admin")
    bound = {name: objects["RoleBinding", name]["subjects"] for name in names if ("RoleBinding", name) in objects}
    assert bound == {"viewer": [account | {"namespace": "bench"}], "runner-legal": [group]}
    assert objects["RoleBinding", "submitter"]["subjects"] == [group]
    assert not any("PARSEFLEET_TOKEN" in settings(pods(objects)[name]) for name in ("run", "demo", "monthly"))
