import asyncio
import hashlib
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from jupyter_client.manager import start_new_kernel

import parsefleet
from parsefleet_api.public import RunFlags
from parsefleet_jobs.planning.spec import Spec
from tests.support.commands import read_rows
from tests.support.needs import ROOT, wait_for
from tests.support.samples import SAMPLE_DATASET

CHECKS = {"suite": "docfail", "dataset": ROOT / "examples/checks"}
PDF = ROOT / "examples/checks/warehouse.pdf"


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("page", ["guides/python.md", "reference/python.md"])
def test_the_docs_examples_run_as_a_script_without_a_main_guard(page, tmp_path):
    for folder in ("examples/checks", "examples/invoices"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    examples = re.findall(r"(?s)```python\n(.*?)```", (ROOT / "docs" / page).read_text("utf-8"))
    (tmp_path / "script.py").write_text("\n".join(["print('The script begins.')", *examples]))
    done = subprocess.run([sys.executable, "script.py"], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    assert (done.stdout + done.stderr).count("The script begins.") == 1
    assert "Traceback" not in done.stderr


def test_the_import_is_light_and_every_name_is_there():
    script = "import sys, parsefleet; print([name for name in ('grpc', 'parsefleet_api') if name in sys.modules])"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"
    assert all(getattr(parsefleet, name) for name in parsefleet.__all__)
    assert not hasattr(parsefleet, "rnu")
    assert {*RunFlags.__optional_keys__, "arms"} == Spec.model_fields.keys()


def test_a_function_resumes_as_itself_and_not_once_it_has_changed():
    calls, options = [], {"text": "a deposit"}

    def ours(pdf):
        calls.append(threading.current_thread())
        return options["text"]

    first = parsefleet.run(**CHECKS, arms=[ours], run_id="r")
    assert calls == [threading.current_thread()] * 3
    assert parsefleet.run(**CHECKS, arms=[ours], run_id="r").ranking == first.ranking
    assert parsefleet.run(run_id="r").ranking == first.ranking  # A complete run needs no function.
    assert len(calls) == 3
    options["text"] = "the rent"
    with pytest.raises(parsefleet.InputError, match="the arm ours had python_function"):
        parsefleet.run(**CHECKS, arms=[ours], run_id="r")
    parsefleet.run(reuse="r", arms=[ours])
    assert len(calls) == 6


def test_only_a_document_error_counts_against_a_function(capsys):
    def refuses(pdf):
        raise parsefleet.DocumentError("encrypted", "It has a password.")

    async def buggy(pdf):
        return {}["page"]

    with pytest.raises(parsefleet.InputError, match=r"(?s)KeyError.*run_id='r'") as raised:
        parsefleet.run(**CHECKS, arms=[refuses, buggy], run_id="r")
    assert isinstance(raised.value.__cause__, KeyError)
    assert 'return {}["page"]' in capsys.readouterr().err
    scores = {
        arm: {case["score"] for case in raised.value.result.cases if case["arm"] == arm} for arm in ("refuses", "buggy")
    }
    assert scores == {"refuses": {0}, "buggy": {None}}
    with pytest.raises(parsefleet.InputError, match="buggy is a Python function"):
        parsefleet.run(run_id="r")


@pytest.mark.parametrize("broken", [lambda pdf: {}["page"], lambda pdf: None])
def test_the_advice_after_a_broken_function_leads_to_a_board(broken):
    with pytest.raises(parsefleet.InputError, match="give reuse='r' and a new run_id"):
        parsefleet.run(**CHECKS, arms=[("ours", broken)], run_id="r")
    assert parsefleet.run(reuse="r", arms=[("ours", lambda pdf: "fixed")])["status"] == "complete"


def test_a_number_given_as_text_is_refused():
    for call in (
        lambda: parsefleet.gate("r", min_score="0.1"),
        lambda: parsefleet.gate("r", max_drop="0.1"),
        lambda: parsefleet.load("r", margin="0.1"),
        lambda: parsefleet.compare("r:a", "r:b", margin=True),
    ):
        with pytest.raises(parsefleet.InputError, match="takes a number"):
            call()


def test_a_run_at_its_cap_raises_with_its_board(vendor):
    vendor("reducto")
    with pytest.raises(parsefleet.CapReachedError) as raised:
        parsefleet.run(**CHECKS, arms="pymupdf-text,reducto", max_cost_usd=0.0001)
    assert raised.value.result["status"] != "complete"
    assert any(row["arm"] == "pymupdf-text" and row["score"] for row in raised.value.result.ranking)


@pytest.fixture
def _ctrl_c_raises():
    """A shell has its background jobs ignore SIGINT."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.mark.usefixtures("_ctrl_c_raises")
def test_ctrl_c_stops_a_run_that_then_resumes_and_leaves_the_process_as_it_was():
    calls = []

    def ours(pdf):
        calls.append(pdf)
        if len(calls) == 2:
            signal.raise_signal(signal.SIGINT)
        return "a deposit"

    def state():
        handlers = [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)]
        return handlers, sys.stdout, sys.stderr, dict(os.environ), threading.excepthook

    before = state()
    with pytest.raises(KeyboardInterrupt) as raised:
        parsefleet.run(**CHECKS, arms=[ours], run_id="r")
    assert "run_id='r'" in raised.value.__notes__[0]
    assert parsefleet.load("r")["status"] == "unfinished"
    assert parsefleet.run(**CHECKS, arms=[ours], run_id="r")["status"] == "complete"
    assert state() == before


@pytest.mark.usefixtures("_ctrl_c_raises")
def test_ctrl_c_while_a_vendor_works_buys_nothing_twice(vendor, monkeypatch):
    monkeypatch.setenv("PARSEFLEET_SETTLE_SECONDS", "1")
    standin = vendor("reducto")
    standin.hold_all_but_the_next()
    paid = {**CHECKS, "arms": ["reducto"], "max_cost_usd": 5, "run_id": "r"}

    def interrupt():
        wait_for(lambda: len(standin.jobs) == 3 and all(job.polls for job in standin.jobs))
        os.kill(os.getpid(), signal.SIGINT)

    threading.Thread(target=interrupt, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        parsefleet.run(**paid)
    standin.finishing.set()
    result = parsefleet.run(**paid)
    assert (result["status"], len(standin.jobs)) == ("complete", 3)
    assert result["spend"]["total_usd"] == pytest.approx(standin.billed_usd)


def test_a_function_may_call_the_api_itself():
    def shouting(pdf):
        return parsefleet.parse(PDF, arm="pymupdf-text").markdown.upper()

    assert "DEPOSIT" in parsefleet.parse(PDF, arm=shouting).markdown


def test_it_works_in_a_running_loop_and_on_several_threads_at_once(caplog):
    async def ours(pdf):
        await asyncio.sleep(0)
        return "text"

    async def in_a_loop():
        return parsefleet.parse(PDF, arm=ours)

    with ThreadPoolExecutor(3) as pool:
        parses = list(pool.map(lambda _: asyncio.run(in_a_loop()), range(3)))
    assert [(str(parsed), parsed.pages) for parsed in parses] == [("text", 3)] * 3
    assert not caplog.records


def test_a_gate_reruns_a_function_that_fell(capsys):
    rows = {row["documents"][0]: row["pdf"][0] for row in read_rows(SAMPLE_DATASET)}
    documents = {hashlib.sha256((SAMPLE_DATASET / pdf).read_bytes()).digest(): id_ for id_, pdf in rows.items()}
    blind = set()

    def ours(pdf):
        id_ = documents[hashlib.sha256(pdf).digest()]
        return (SAMPLE_DATASET / f"views/{id_}.{'blind' if id_ in blind else 'oracle'}.md").read_text("utf-8")

    before = parsefleet.run(dataset=SAMPLE_DATASET, arms=[ours], run_id="before")
    assert set(before.to_pandas().bucket) == {"correct"}
    blind.add(min(rows))
    with pytest.raises(parsefleet.CheckFailedError) as in_run:
        parsefleet.run(dataset=SAMPLE_DATASET, arms=[ours], baseline="before")
    assert in_run.value.result.gate
    parsefleet.run(dataset=SAMPLE_DATASET, arms=[ours], run_id="after")
    with pytest.raises(parsefleet.CheckFailedError, match="after trips the gate against before: ours") as in_gate:
        parsefleet.gate("after", baseline="before", arms=[ours])
    assert "ours" in str(in_gate.value.result)
    shown = capsys.readouterr().err
    assert shown.count("Running its changed cases again") == 2
    assert "could not" not in shown


def test_a_notebook_shows_the_board_with_users_text_escaped(tmp_path):
    dataset = shutil.copytree(CHECKS["dataset"], tmp_path / "<b>![a](b)")
    cells = [
        "import parsefleet\ndef ours(pdf): return 'a deposit'",
        f"parsefleet.run(suite='docfail', dataset={str(dataset)!r}, arms=[ours], run_id='r')",
        "def ours(pdf): return 'a deposit'",
        "parsefleet.run(arms=[ours], run_id='r').ranking[0]['arm']",
    ]
    kernel, client = start_new_kernel(cwd=str(tmp_path), startup_timeout=120)
    messages = []
    try:
        replies = [client.execute_interactive(cell, timeout=180, output_hook=messages.append) for cell in cells]
    finally:
        client.stop_channels()
        kernel.shutdown_kernel(now=True)
    assert [reply["content"]["status"] for reply in replies] == ["ok"] * 4, json.dumps(replies, default=str)
    board, arm = (message["content"]["data"] for message in messages if message["msg_type"] == "execute_result")
    assert "<td>ours</td>" in board["text/html"]
    assert "&lt;b&gt;![a](b)" in board["text/html"]
    assert "Which parser to use: run r" in board["text/plain"]
    assert not [message for message in messages if message["msg_type"] == "display_data"]
    assert arm["text/plain"] == "'ours'"


def strike(pdf):
    return "text"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"arms": [lambda pdf: ""]}, "<lambda> is no name for an arm"),
        ({"arms": [3]}, "not a int"),
        ({"arms": []}, "`arms` is empty"),
        ({"arms": [strike]}, "There is an arm named strike already"),
        ({"arms": [("a", strike), ("a", print)]}, "Two functions are named a"),
        ({"arms": [("a", lambda pdf, mode: "")]}, "a cannot be called: missing a required argument: 'mode'"),
        ({"max_cost": 5}, "Did you mean max_cost_usd"),
        ({"repeats": 0}, "repeats"),
        ({"store": ""}, "`store` is empty"),
    ],
)
def test_bad_arguments_are_refused_in_our_own_words(arguments, message):
    with pytest.raises(parsefleet.InputError, match=message):
        parsefleet.run(**CHECKS, **arguments)


def test_a_function_is_refused_where_a_gateway_is_configured(monkeypatch, dead_port):
    monkeypatch.setenv("PARSEFLEET_GATEWAY_ADDRESS", f"127.0.0.1:{dead_port}")
    with pytest.raises(parsefleet.InputError, match="cannot call"):
        parsefleet.run(**CHECKS, arms=[("ours", strike)])
