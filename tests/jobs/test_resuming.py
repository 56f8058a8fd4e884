import itertools
import shutil
import signal
import threading

import pytest

from tests.support.commands import figures, read_rows, write_rows
from tests.support.needs import wait_for

PAID = ("--arms", "oracle", "--reader", "gpt-6-luna", "--run-id", "r", "--max-cost-usd", 5, "--concurrency", 2)


@pytest.fixture
def held_up(model, parsefleet):
    """Lets 30 calls through, and holds the others until it is set."""
    parsefleet.environment["PARSEFLEET_SETTLE_SECONDS"] = "1"
    release, serial = threading.Event(), itertools.count()
    model.intercept = lambda call: None if next(serial) < 30 else release.wait(120) and None
    yield release
    release.set()


def test_a_changed_spec_is_refused_and_nothing_is_touched(parsefleet, dataset):
    run = ("run", "--arms", "strike,oracle", "--run-id", "r")
    report = parsefleet.json(*run, "--dataset", dataset)
    before = {file: file.read_bytes() for file in parsefleet.store.rglob("*.*") if file.is_file()}
    message = parsefleet.refused(*run, "--dataset", dataset, "--asks", 2, "--arms", "strike")
    assert all(part in message for part in ("asks was 1, and is now 2", "arms were oracle,strike", "new --run-id"))
    moved = shutil.copytree(dataset, parsefleet.folder / "moved")
    with (dataset / "documents/mutual-nda.pdf").open("ab") as pdf:
        pdf.write(b"\n")
    assert "documents/mutual-nda.pdf has changed" in parsefleet.refused(*run, "--dataset", dataset)
    write_rows(dataset, read_rows(dataset)[:5])
    assert "other cases" in parsefleet.refused(*run, "--dataset", dataset)
    assert {file: file.read_bytes() for file in before} == before
    assert parsefleet.json(*run, "--dataset", moved) == parsefleet.json("run", "--run-id", "r") == report
    assert "no run s to resume" in parsefleet.refused("run", "--run-id", "s")


def test_answers_are_read_while_another_arm_still_parses(parsefleet, dataset, model, tmp_path):
    (tmp_path / "slow-1.dist-info").mkdir()
    (tmp_path / "slow-1.dist-info/METADATA").write_text("Name: slow\nVersion: 1\n")
    (tmp_path / "slow-1.dist-info/entry_points.txt").write_text("[parsefleet.arms]\nslow = slow:ARM\n")
    (tmp_path / "slow.py").write_text(
        "import asyncio, os\n"
        "from parsefleet_gateway.parser import Parsed, Parser\n"
        "async def parse(pdf, tools):\n"
        "    while not os.path.exists('a-question-was-asked'):\n"
        "        await asyncio.sleep(0.05)\n"
        "    return Parsed('Text.', seconds=1)\n"
        "ARM = Parser('slow', 'Waits for the reader.', {}, parse, usd_per_page=0)\n"
    )
    parsefleet.environment["PYTHONPATH"] = str(tmp_path)
    model.intercept = lambda call: (tmp_path / "a-question-was-asked").touch()
    report = parsefleet.json("run", "--dataset", dataset, *PAID, "--arms", "oracle,slow", "--smoke")
    assert [row["completion"] for row in report["ranking"]] == [1, 1]


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_stopped_run_resumes_and_repeats_only_the_calls_in_flight(parsefleet, dataset, model, held_up, stop):
    parsefleet.environment["PARSEFLEET_LEASE_SECONDS"] = "3"
    run = parsefleet.start("run", "--dataset", dataset, *PAID)
    wait_for(lambda: len(model.calls) == 32 and len(parsefleet.records("r", "answers")) == 30)
    run.process.send_signal(stop)
    if stop == signal.SIGKILL:
        run.process.wait()
    else:
        assert "To resume: parsefleet run --run-id r --concurrency 2 --max-cost-usd 5" in run.finish(4).stderr
        assert parsefleet.json("runs")["runs"][0]["status"] == "unfinished"
    held_up.set()
    report = parsefleet.json("run", "--run-id", "r", "--max-cost-usd", 5)
    assert len(model.calls) == report["dataset"]["cases"] + 2
    assert (report["status"], report["ranking"][0]["score"], report["ranking"][0]["unscored"]) == ("complete", 1, 0)
    assert (
        report["spend"]["total_usd"] > model.billed_usd > report["spend"]["total_usd"] - report["spend"]["assumed_usd"]
    )
    assert parsefleet.json("runs")["runs"][0]["spend"]["total_usd"] == pytest.approx(report["spend"]["total_usd"])


@pytest.mark.parametrize("replicas", [0, 2])
def test_a_stop_waits_for_the_calls_that_are_paid_for(parsefleet, dataset, model, held_up, replicas):
    parsefleet.environment["PARSEFLEET_SETTLE_SECONDS"] = "120"
    parsefleet.environment["PARSEFLEET_TOKEN"] = "a-token-0123456789" if replicas else ""
    if ports := [parsefleet.serve(["reader"])["reader"].port for _ in range(replicas)]:
        parsefleet.environment["PARSEFLEET_READER_ADDRESS"] = "ipv4:" + ",".join(f"127.0.0.1:{port}" for port in ports)
    run = parsefleet.start("run", "--dataset", dataset, *PAID)
    wait_for(lambda: len(model.calls) == 32)
    run.process.send_signal(signal.SIGINT)
    wait_for(lambda: "already paid for" in run.err.read_text())
    assert "Another driver" in parsefleet.refused("run", "--run-id", "r", "--max-cost-usd", 5)
    held_up.set()
    run.finish(4)
    assert len(model.calls) == 32
    report = parsefleet.json("run", "--run-id", "r", "--max-cost-usd", 5)
    assert len(model.calls) == report["dataset"]["cases"]
    assert report["spend"]["total_usd"] == pytest.approx(model.billed_usd)


def test_a_damaged_state_hides_no_run_and_a_resume_mends_it(parsefleet, dataset):
    report = parsefleet.json("run", "--dataset", dataset, "--arms", "oracle", "--run-id", "r")
    (parsefleet.store / "runs/r/state.json").write_text("{")
    assert [run["status"] for run in parsefleet.json("runs")["runs"]] == ["unfinished"]
    assert parsefleet.json("run", "--run-id", "r") == report


def test_a_changed_built_in_arm_stops_a_resume_once_only_its_own_work_is_left(parsefleet, dataset, monkeypatch):
    parsefleet.cold = True  # Its settings are read as it is imported.
    report = parsefleet.json("run", "--dataset", dataset, "--arms", "strike,pymupdf-text", "--run-id", "r")
    monkeypatch.setenv("PARSEFLEET_OCR_LANGUAGES", "eng")
    shutil.rmtree(parsefleet.store / "runs/r/verdicts")
    assert figures(parsefleet.json("run", "--run-id", "r")) == figures(report)
    shutil.rmtree(parsefleet.store / "runs/r/parses")
    assert "--reuse" in parsefleet.refused("run", "--run-id", "r")
    assert {record["arm"] for record in parsefleet.records("r", "parses")} == {"pymupdf-text"}
    refusal = parsefleet.refused("run", "--run-id", "r")
    assert "strike has work left, but it had engine" in refusal
    assert "--reuse r" in refusal


def test_a_second_driver_is_turned_away_and_watch_follows_the_first(parsefleet, dataset, model, held_up):
    first = parsefleet.start("run", "--dataset", dataset, *PAID, "--json")
    wait_for(lambda: len(model.calls) == 32)
    watcher = parsefleet.start("watch", "r")
    assert "Another driver is running r" in parsefleet.refused("run", "--dataset", dataset, *PAID)
    partial = parsefleet.json("report", "r")
    assert (partial["status"], partial["ranking"][0]["unscored"] > 0) == ("running", True)
    wait_for(lambda: "parse: 7 of 7" in watcher.err.read_text())
    held_up.set()
    first.finish()
    assert "r is complete" in watcher.finish().stdout
    assert len(model.calls) == partial["dataset"]["cases"]


def test_a_reader_that_is_killed_and_replaced_costs_the_run_nothing_but_its_calls_in_flight(
    parsefleet, dataset, model, held_up
):
    reader = parsefleet.serve(["reader"])["reader"]
    run = parsefleet.start("run", "--dataset", dataset, *PAID)
    wait_for(lambda: len(model.calls) == 32 and len(parsefleet.records("r", "answers")) == 30)
    reader.started.process.kill()
    reader.started.process.wait()
    held_up.set()
    parsefleet.serve(["reader"], port=reader.port)
    run.finish()
    report = parsefleet.json("report", "r")
    assert len(model.calls) == report["ranking"][0]["n"] + 2 == report["dataset"]["cases"] + 2
    assert report["spend"]["total_usd"] >= model.billed_usd


def test_a_complete_run_that_is_asked_for_again_says_that_nothing_was_run(parsefleet, dataset):
    run = ("run", "--dataset", dataset, "--arms", "oracle", "--run-id", "first")
    assert "7 of 7" in parsefleet(*run).stderr
    again = parsefleet(*run)
    assert "7 of 7" not in again.stderr
    assert again.stdout.startswith("Nothing was run: first was already complete")
    assert "give a new --run-id" in parsefleet(*run, "--json").stderr


@pytest.mark.parametrize("log", ["parses", "answers", "verdicts"])
def test_a_run_that_has_lost_a_chunk_is_unfinished_until_a_resume_does_that_work(parsefleet, dataset, log):
    whole = parsefleet.json("run", "--dataset", dataset, "--arms", "oracle", "--run-id", "first")
    max((parsefleet.store / "runs/first" / log).rglob("*.jsonl.gz")).unlink()
    damaged = parsefleet.json("report", "first")
    assert damaged["status"] == "unfinished"
    assert "parsefleet run --run-id first" in damaged["status_message"]
    assert "first is unfinished" in parsefleet.refused("baseline", "set", "monthly", "first", "--reason", "Good")
    resumed = parsefleet.json("run", "--run-id", "first")
    assert (resumed["status"], figures(resumed)) == ("complete", figures(whole))
