"""Several runs at one vendor or model. The stand-ins count what they have open at once."""

import json
import signal
import threading

import pytest

from tests.support.commands import read_rows, write_rows
from tests.support.model_standin import MODELS
from tests.support.needs import wait_for

CAP = ("--max-cost-usd", 100)


def table_of(parsefleet, name="extend"):
    path = parsefleet.store / f"limits/{name}.json"
    return json.loads(path.read_text()) if path.exists() else {"slots": [], "queue": []}


def waits_for(parsefleet, run_id):
    path = parsefleet.store / f"runs/{run_id}/state.json"
    stages = json.loads(path.read_text())["stages"] if path.exists() else []
    return [name for stage in stages for name in stage["waiting_for"]]


def test_runs_share_a_vendors_limit_and_set_no_money_aside_while_they_wait(parsefleet, dataset, vendor):
    standin = vendor("extend")
    standin.hold_all_but_the_next()
    parsefleet.configure(vendors={"extend": {"concurrency": 2}})
    parsefleet.environment["PARSEFLEET_POLL_SECONDS"] = "0.1"
    flags = ("run", "--dataset", dataset, "--arms", "extend", *CAP, "--json")
    first = parsefleet.start(*flags, "--run-id", "first", "--team", "legal")
    wait_for(lambda: len(standin.jobs) == 3)
    second = parsefleet.start(*flags, "--run-id", "second", "--team", "finance")
    wait_for(lambda: waits_for(parsefleet, "second") == ["extend"])
    assert (waits_for(parsefleet, "first"), parsefleet.records("second", "allowances")) == ([], [])
    standin.finishing.set()
    spent = [json.loads(run.finish().stdout)["spend"]["total_usd"] for run in (first, second)]
    assert (standin.most_open, len(standin.jobs)) == (2, 14)
    assert spent == pytest.approx([standin.billed_usd / 2] * 2)
    assert table_of(parsefleet)["slots"] == table_of(parsefleet)["queue"] == []


def test_a_dead_runs_jobs_keep_their_slots_until_they_end_and_are_not_bought_again(parsefleet, dataset, vendor):
    standin = vendor("extend")
    standin.hold_all_but_the_next()
    parsefleet.configure(vendors={"extend": {"concurrency": 2}})
    parsefleet.environment |= {"PARSEFLEET_LEASE_SECONDS": "1", "PARSEFLEET_POLL_SECONDS": "0.1"}
    flags = ("run", "--dataset", dataset, "--arms", "extend", *CAP)
    dead = parsefleet.start(*flags, "--run-id", "dead")
    wait_for(lambda: len(standin.jobs) == 3 and all(job.polls for job in standin.jobs))
    dead.process.send_signal(signal.SIGKILL)
    dead.process.wait()
    polls = [job.polls + 2 for job in standin.jobs[1:]]
    other = parsefleet.start(*flags, "--run-id", "other")
    wait_for(lambda: all(job.polls > before for job, before in zip(standin.jobs[1:], polls, strict=False)))
    assert len(standin.jobs) == 3
    standin.finishing.set()
    other.finish()
    assert parsefleet.json("plan", "--run-id", "dead")["lines"][0]["calls"] == 4
    spend = parsefleet.json("run", "--run-id", "dead", *CAP)["spend"]
    assert (standin.most_open, len(standin.jobs)) == (2, 14)
    assert (spend["total_usd"], spend["assumed_usd"]) == (pytest.approx(standin.billed_usd / 2), 0)
    assert table_of(parsefleet)["slots"] == []


def test_runs_share_a_models_limit(parsefleet, dataset, model):
    write_rows(dataset, read_rows(dataset)[:12])
    parsefleet.environment["PARSEFLEET_READER_SHARED_CONCURRENCY"] = "2"
    answering, in_flight, counts = threading.Event(), set(), []

    def hold(call):
        in_flight.add(id(call))
        counts.append(len(in_flight))
        answering.wait(60)
        in_flight.remove(id(call))

    model.intercept = hold
    flags = ("run", "--dataset", dataset, "--arms", "oracle,blind", *MODELS, "--judge", "token", *CAP)
    runs = [parsefleet.start(*flags, "--run-id", name) for name in "ab"]
    wait_for(lambda: waits_for(parsefleet, "a") or waits_for(parsefleet, "b"))
    answering.set()
    for run in runs:
        run.finish()
    assert (max(counts) <= 2, len(model.reads)) == (True, 2 * 2 * 12)
