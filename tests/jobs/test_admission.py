"""What is said, and refused, before anything is spent."""

import asyncio
import csv
import io

import pytest

from parsefleet.errors import InputError
from parsefleet.network.hosts import forbidden
from parsefleet.store.folder import FolderStore
from parsefleet.v1.catalog_pb2 import Destinations
from parsefleet.v1.run_pb2 import RunState
from parsefleet_jobs.driver.lease import Lease
from tests.support.model_standin import MODELS
from tests.support.needs import ROOT
from tests.support.samples import SAMPLE_DATASET
from tests.support.vendors import PARSERS

CLOUDS = {"azure", "documentai", "gemini", "textract"}
BOARD = sorted(
    PARSERS.keys() - CLOUDS - {"docling", "fable-anthropic", "http", "llamaparse-revisions", "tika", "vision"}
)


def test_a_plan_needs_no_key_writes_nothing_and_names_every_host(parsefleet, dataset):
    flags = ("--dataset", dataset, "--arms", "all", *MODELS, "--repeats", 3, "--asks", 3)
    plan = parsefleet.json("plan", *flags, "--max-cost-usd", 1)
    lines = {(line["stage"], line["arm"]): line for line in plan["lines"]}
    assert lines["parse", "extend"]["expected_usd"] == pytest.approx(3 * plan["pages"] * 0.02)
    assert [lines[key]["calls"] for key in [("parse", "extend"), ("read", "extend"), ("read", "oracle")]] == [
        21,
        738,
        246,
    ]
    assert all(line["expected_usd"] <= line["worst_usd"] + 1e-9 for line in plan["lines"])
    users = [user for one in plan["hosts"] for user in one["for"]]
    assert sorted(users) == sorted([*BOARD, "the reader", "the judge"])
    assert (plan["expected_seconds"] > 0, "will stop at its cap" in plan["warning"]) == (True, True)
    text = parsefleet("plan", *flags).stdout
    assert all(part in text for part in ("platform.reducto.ai, for reducto", "Set PULSE_API_KEY", "--max-cost-usd"))
    assert not parsefleet.store.exists()


def test_a_plan_bounds_the_bill_and_then_shows_nothing_left(parsefleet, dataset, vendor, model):
    vendors = [vendor("fable"), vendor("reducto")]
    flags = ("--dataset", dataset, "--arms", "fable,reducto,oracle", *MODELS, "--run-id", "r", "--max-cost-usd", 100)
    plan = parsefleet.json("plan", *flags)
    assert (plan["obstacles"], model.calls, vendors[0].requests) == ([], [], [])
    parsefleet("run", *flags)
    assert sum(one.billed_usd for one in [*vendors, model]) <= plan["worst_usd"]
    assert len(model.calls) + 14 + 7 <= plan["calls"]
    plan = parsefleet.json("plan", *flags)
    assert (plan["calls"], plan["worst_usd"], plan["hosts"]) == (0, 0, [])


def test_nothing_is_bought_without_every_key_a_price_and_a_cap(parsefleet, dataset, vendor):
    standin = vendor("reducto")
    run = ("run", "--dataset", dataset, "--smoke")
    assert "reducto" not in parsefleet(*run).stdout  # A key is set, and that alone must start nothing.
    assert "Give --max-cost-usd" in parsefleet.refused(*run, "--arms", "reducto")
    assert "Give --max-cost-usd" in parsefleet.refused(
        "parse", dataset / "documents/mutual-nda.pdf", "--arm", "reducto"
    )
    assert "Set PULSE_API_KEY" in parsefleet.refused(*run, "--arms", "reducto,pulse", "--max-cost-usd", 9)
    next_model = {"like": "reducto", "settings": {"model": "r-2"}}
    parsefleet.configure(arms={"next": next_model})
    assert "next has no price" in parsefleet.refused(*run, "--arms", "next", "--max-cost-usd", 9)
    assert standin.requests == []
    parsefleet.configure(arms={"next": next_model | {"price": {"usd_per_page": 0}}})
    assert parsefleet.json(*run, "--arms", "next")["ranking"][0]["vendor_usd"] == 0


def test_a_self_hosted_arm_without_a_price_runs_and_its_cost_is_unknown(parsefleet, dataset, vendor):
    vendor("tika")
    (row,) = parsefleet.json("run", "--dataset", dataset, "--arms", "tika", "--smoke")["ranking"]
    assert (row["completion"], row["vendor_usd"], row["parser_usd_per_1k_pages"]) == (1, None, None)


def test_a_high_cap_needs_an_approval_and_finance_sees_it(parsefleet, dataset, vendor):
    standin = vendor("reducto")
    parsefleet.environment["PARSEFLEET_APPROVAL_OVER_USD"] = "0.015"
    run = ("run", "--dataset", dataset, "--arms", "reducto", "--run-id", "r", "--max-cost-usd")
    assert "--approval-id" in parsefleet.refused(*run, 0.045)
    parsefleet(*run, 0.045, "--approval-id", "=PO-1", exit_code=3)
    assert '"approval_id":"=PO-1"' in (parsefleet.store / "runs/r/manifest.json").read_text()
    first = standin.billed_usd
    parsefleet(*run, 0.045, exit_code=3)
    assert "=PO-1 was given for a cap of" in parsefleet.refused(*run, 5)
    parsefleet(*run, 5, "--approval-id", "PO-2")
    rows = list(csv.DictReader(io.StringIO(parsefleet("spend").stdout)))
    assert [(row["vendor"], row["run_id"], row["approval_id"], float(row["total_usd"])) for row in rows] == [
        ("reducto", "r", "'=PO-1", pytest.approx(first)),
        ("reducto", "r", "PO-2", pytest.approx(standin.billed_usd - first)),
    ]
    assert parsefleet.json("spend", "--month", "2020-01")["lines"] == []
    assert "YYYY-MM" in parsefleet.refused("spend", "--month", "December")


def test_a_driver_that_was_taken_for_stopped_asks_for_room_again(tmp_path, monkeypatch):
    monkeypatch.setenv("PARSEFLEET_LEASE_SECONDS", "0.5")

    async def no_room():
        raise InputError("No room.")

    async def stall():
        lease = Lease(FolderStore(tmp_path), "r", no_room)
        await lease.write(RunState())
        await asyncio.sleep(0.6)
        await lease.write(RunState())
        await lease.require_held()

    monkeypatch.setattr(Lease, "_wait_for_renewal", lambda lease: asyncio.sleep(0))  # So that no timing decides it.
    with pytest.raises(InputError, match="No room"):
        asyncio.run(stall())


def test_a_dataset_limits_where_it_goes_and_all_cannot_widen_that(parsefleet, dataset, vendor, model):
    allowed, other = vendor("reducto"), vendor("extend")
    (dataset / "destinations.yaml").write_text(f"allowed: [{allowed.url.removeprefix('http://')}]")
    run = ("run", "--dataset", dataset, "--smoke", "--max-cost-usd", 9)
    assert "does not allow" in parsefleet.refused(*run, "--arms", "all,extend")
    assert "The reader gpt-6-luna would send" in parsefleet.refused(*run, *MODELS)
    plan = parsefleet.json("plan", *run[1:], "--arms", "all")
    assert [one["for"] for one in plan["hosts"]] == [["reducto"]]
    parsefleet(*run, "--arms", "reducto", "--run-id", "r")
    assert "does not allow" in parsefleet.refused("run", "--reuse", "r", "--arms", "extend", "--max-cost-usd", 9)
    assert (other.requests, model.calls, bool(allowed.jobs)) == ([], [], True)
    (dataset / "destinations.yaml").write_text("allowed: [https://platform.reducto.ai]")
    assert "is not a host" in parsefleet.refused("validate", "--dataset", dataset)


@pytest.mark.parametrize(
    ("entry", "host", "allowed"),
    [
        ("a.example", "a.example:8443", True),
        ("a.example:1", "a.example:2", False),
        ("a.example", "eu.a.example", False),
        ("*.a.example", "eu.a.example", True),
        ("*.a.example", "nota.example", False),
    ],
)
def test_a_destination_covers_only_what_it_says(entry, host, allowed):
    assert (not forbidden("It", host, Destinations(hosts=[entry]))) == allowed


def test_a_plan_names_the_arms_whose_host_is_not_set_yet(parsefleet):
    command = ("plan", "--dataset", SAMPLE_DATASET, "--arms", "azure,docling,olmocr,strike")
    assert sorted(parsefleet.json(*command)["arms_without_host"]) == ["azure", "docling", "olmocr"]
    assert "Document text would go to:\n  A host that is not set yet, for azure" in parsefleet(*command).stdout


def test_a_run_that_reuses_another_is_named_after_its_suite(parsefleet):
    checks = ("--suite", "docfail", "--dataset", ROOT / "examples/checks", "--arms", "pymupdf-text")
    parsefleet("run", *checks, "--run-id", "first")
    assert parsefleet.json("run", "--reuse", "first")["run_id"].startswith("docfail-")
