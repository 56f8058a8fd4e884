"""Teams, their budgets and the queue, as the commands show them."""

import asyncio
import csv
import getpass
import io
import json
import time
from unittest.mock import AsyncMock, Mock

import pytest

from parsefleet.rpc import grants
from parsefleet.rpc.callers import Caller, Role
from parsefleet.v1.scorer_pb2 import RunSummary
from parsefleet_api import cluster
from parsefleet_jobs.planning.spec import Spec
from tests.support.callers import TOKEN
from tests.support.needs import wait_for
from tests.support.web import client, printed, text_of


def paid(dataset, run_id, team, cap=29):
    flags = ("--dataset", dataset, "--arms", "reducto", "--smoke", "--max-cost-usd", cap, "--run-id", run_id)
    return ("run", *flags, *(("--team", team) if team else ()))


def stored_state(parsefleet, run_id):
    path = parsefleet.store / "runs" / run_id / "state.json"
    return json.loads(path.read_text()) if path.exists() else {}


def test_a_high_cap_blocks_nobody_and_a_run_waits_only_for_its_own_teams_money(parsefleet, dataset, vendor):
    standin = vendor("reducto")
    worst = parsefleet.json("plan", *paid(dataset, "a", "")[1:])["worst_usd"]
    parsefleet.environment = {
        "PARSEFLEET_MONTHLY_CEILING_USD": "30",
        "PARSEFLEET_TEAMS": f"legal={1.4 * worst:f},search=5",
        "PARSEFLEET_LEASE_SECONDS": "3",
    }
    standin.finishing.clear()
    first = parsefleet.start(*paid(dataset, "first", "Legal"))
    wait_for(lambda: standin.jobs)
    second = parsefleet.start(*paid(dataset, "second", "legal"))
    wait_for(lambda: "wait" in stored_state(parsefleet, "second"))
    other = parsefleet.start(*paid(dataset, "other", "search", cap=1))
    wait_for(lambda: len(standin.jobs) == 2)

    runs = {run["run_id"]: run for run in parsefleet.json("runs", "--team", "legal")["runs"]}
    assert {id_: run["status"] for id_, run in runs.items()} == {"first": "running", "second": "waiting"}
    assert (runs["second"]["waiting_for"]["behind"], runs["second"]["submitter"]) == (["first"], getpass.getuser())
    assert "is the worst case of calls in flight" in parsefleet("spend", "--by-team").stderr
    own, parsefleet.environment = parsefleet.environment, {"PARSEFLEET_TOKEN": TOKEN}
    parsefleet.serve(["scorer"])
    parsefleet.environment["PARSEFLEET_TOKEN"] = grants.sign(Caller("vi", Role.VIEWER), time.time() + 3_600, TOKEN)
    assert "second: Waiting for $" in parsefleet("runs").stdout
    parsefleet.environment = own
    ui = parsefleet.start("ui", "--port", 0, "--no-browser")
    link = printed(ui, ui.out, r"Open (\S+)\n")
    with client(link.partition("/sign-in")[0]) as owner:
        owner.get(link)
        listed, status, spend = (text_of(owner.get(path)) for path in ("/?team=legal", "/runs/second/", "/spend"))
    assert ("behind first" in listed, "other" in listed, "behind first" in status) == (True, False, True)
    assert "1 run waiting" in spend
    assert "second is cancelled" in parsefleet("cancel", "second").stdout
    assert "of team legal's monthly budget" in second.finish(4).stderr
    standin.finishing.set()
    first.finish(), other.finish()

    assert "team legal's monthly budget" in parsefleet.refused(*paid(dataset, "third", "legal"))
    assert not (parsefleet.store / "runs" / "third").exists()
    parsefleet("purge", "--run", "first")
    (ledger,) = parsefleet.store.glob("ledgers/*.json")
    ledger.write_text("damaged")
    assert "team legal's monthly budget" in parsefleet.refused(*paid(dataset, "third", "legal"))
    teams = list(csv.DictReader(io.StringIO(parsefleet("spend", "--by-team").stdout)))
    assert [(row["team"], float(row["spent_usd"]), float(row["reserved_usd"])) for row in teams] == [
        (team, pytest.approx(standin.billed_usd / 2, abs=1e-6), 0) for team in ("legal", "search")
    ]


def test_no_paid_run_dodges_the_budgets_and_no_bundle_names_its_owner(parsefleet, dataset, vendor):
    vendor("reducto")
    parsefleet(*paid(dataset, "old", "", cap=0.001), exit_code=3)
    parsefleet.environment = {"PARSEFLEET_TEAMS": "lawyers=5,search", "PARSEFLEET_CALLER": "a-submitter"}
    assert "Did you mean lawyers?" in parsefleet.refused(*paid(dataset, "new", "lawyer"))
    assert "needs --team" in parsefleet.refused(*paid(dataset, "new", ""))
    assert "cap cannot be raised" in parsefleet.refused(*paid(dataset, "old", "lawyers"))
    parsefleet.environment["PARSEFLEET_TEAM"] = "lawyers"
    parsefleet(*paid(dataset, "new", "", cap=0.001), exit_code=3)
    assert "is of team lawyers" in parsefleet.refused(*paid(dataset, "new", "search"))
    parsefleet(*paid(dataset, "new", ""))

    parsefleet("publish", "new", "--out", "bundle")
    published = b"".join(path.read_bytes() for path in (parsefleet.folder / "bundle").rglob("*") if path.is_file())
    assert (b'"lawyers"' in published, b"a-submitter" in published) == (False, False)
    parsefleet("import", "bundle", "--run-id", "copy")
    assert {(line["run_id"], line["team"], line["submitter"]) for line in parsefleet.json("spend")["lines"]} == {
        ("new", "lawyers", "a-submitter")
    }


def test_submit_says_that_its_run_waits_though_the_drivers_first_state_does_not(monkeypatch):
    wait = {"team": "legal", "limit_usd": 5, "needed_usd": 1, "behind_run_ids": ["first"]}
    states = [{}, {"stages": [{"stage": "parse"}], "wait": wait}]
    runs = [RunSummary(state={"status": "RUN_STATUS_RUNNING", **state}) for state in states]
    monkeypatch.setattr(cluster, "fetch_run", AsyncMock(side_effect=runs))
    monkeypatch.setattr(cluster, "_surely_left_usd", AsyncMock(return_value=0))
    monkeypatch.setattr(cluster, "_POLL_SECONDS", 0)
    progress = Mock()
    asyncio.run(cluster.await_admission(None, Spec(run_id="second", max_cost_usd=2), "store", progress))
    assert "behind first. It goes on by itself" in progress.notice.call_args.args[0]
