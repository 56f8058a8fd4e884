"""Model calls against a real server. The model is far too small to do well, so no score is checked."""

import json
import os
import subprocess

import pytest

from tests.support import word
from tests.support.commands import read_rows, write_rows
from tests.support.minio import answers
from tests.support.needs import free_port, need_program, wait_for

pytestmark = pytest.mark.model

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    port, log = free_port(), tmp_path_factory.mktemp("model") / "server.log"
    program = need_program(os.environ.get("TRANSFORMERS", "transformers"))
    quiet = {"HF_HUB_DISABLE_TELEMETRY": "1", "HF_HUB_DISABLE_UPDATE_CHECK": "1"}
    command = [program, "serve", MODEL, "--host", "127.0.0.1", "--port", str(port)]
    with log.open("w") as out, subprocess.Popen(command, env=os.environ | quiet, stdout=out, stderr=out) as process:
        try:
            wait_for(lambda: process.poll() is not None or answers(f"http://127.0.0.1:{port}/health"), seconds=600)
            assert process.poll() is None, log.read_text()
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            process.kill()


@pytest.mark.parametrize("api", ["responses", "chat"])
def test_real_replies_are_recorded_and_bad_ones_are_never_guessed_at(parsefleet, dataset, server, api):
    write_rows(dataset, read_rows(dataset)[:3])
    view = dataset / "views/cloud-services-agreement.oracle.md"
    view.write_text(view.read_text("utf-8").partition("## 2.")[0], "utf-8")
    (parsefleet.folder / "prices.yaml").write_text(f"models: {{{MODEL}: {{input: 1, output: 2}}}}")
    parsefleet.environment |= {"OPENAI_BASE_URL": server, "PARSEFLEET_PRICES": "prices.yaml"}
    for role in ("READER", "JUDGE"):
        parsefleet.environment |= {f"PARSEFLEET_{role}_API": api, f"PARSEFLEET_{role}_MAX_OUTPUT_TOKENS": "120"}
    models = ("--reader", MODEL, "--judge", MODEL, "--max-cost-usd", 1, "--concurrency", 1)
    run = parsefleet.start("run", "--dataset", dataset, "--arms", "oracle", *models, "--run-id", "r")
    assert run.process.wait(900) in (0, 4), run.err.read_text()

    report, read, judged = (
        parsefleet.json("report", "r"),
        *(parsefleet.records("r", log) for log in ("answers", "verdicts")),
    )
    reasons = {record["attempt"].get("failure", {}).get("reason") for record in read + judged}
    assert reasons <= {None, "cut_off", "empty_reply", "no_verdict"}
    assert len(read) == 3
    assert any(record["answer"] for record in read)
    assert judged
    usages = [record["usage"] for record in read + judged]
    assert all(usage["input_tokens"] > 100 and usage["output_tokens"] <= 120 for usage in usages)
    # A reply that used up its cap was cut off, whatever the server calls it.
    assert all("failure" in record["attempt"] for record in read if record["usage"]["output_tokens"] == 120)
    verdicts = [record for record in judged if "failure" not in record["attempt"]]
    assert all(record["id"][:16] in record["reply"] for record in verdicts)
    (row,) = report["ranking"]
    assert (row["n"], row["unscored"]) == (len(verdicts), 3 - len(verdicts))
    billed = sum(usage["input_tokens"] + 2 * usage["output_tokens"] for usage in usages) / 1e6
    assert report["spend"]["total_usd"] == pytest.approx(billed)


def test_a_real_wording_is_paid_for_once_and_kept_only_if_it_passes(parsefleet, libreoffice, server):
    word.write_docx(
        parsefleet.folder / "a.docx", "The Customer shall pay within {--30--}{++45++} days of each invoice."
    )
    (parsefleet.folder / "prices.yaml").write_text(f"models: {{{MODEL}: {{input: 1, output: 2}}}}")
    parsefleet.environment |= {"OPENAI_BASE_URL": server, "PARSEFLEET_PRICES": "prices.yaml"}
    parsefleet.environment["PARSEFLEET_READER_MAX_OUTPUT_TOKENS"] = "60"
    command = ("forge", "a.docx", "--out", "D", "--no-scans", "--replace", "--questions", MODEL, "--max-cost-usd", 1)
    log, ledger = parsefleet.json(*command)["wording"], parsefleet.folder / "D/.model-calls.jsonl"
    entries = ledger.read_text()

    ended = [entry for entry in map(json.loads, entries.splitlines()) if entry["reply"] is not None]
    assert 1 <= len(ended) <= 3
    assert all(0 < entry["usd"] < entry["worst_usd"] for entry in ended)
    assert (log["spent_usd"], log["assumed_usd"]) == (pytest.approx(sum(entry["usd"] for entry in ended)), 0)
    (row,) = read_rows(parsefleet.folder / "D")
    assert log["outcomes"]["model_written"] == ("worded_by" in row) == (not log["rule_made"])
    assert parsefleet.json(*command)["wording"] == log
    assert ledger.read_text() == entries

    # So small a model seldom writes a question. With one put in its place, the reader's calls are made too.
    ledger.write_text(json.dumps(ended[0] | {"reply": "When must the Customer pay?"}) + "\n")
    tried = parsefleet.json(*command)["wording"]
    assert set(tried["rule_made"].values()) <= {"wrong_from_true_text", "right_from_old_text", "no_reply"}
    assert tried["spent_usd"] > ended[0]["usd"]
