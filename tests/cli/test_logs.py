"""Services and Jobs log in JSON lines, which let an operator follow a run and hold nothing from a document."""

import json
import signal
import subprocess
import sys

from tests.support.commands import SERVICES, read_rows, write_rows
from tests.support.model_standin import MODELS
from tests.support.standin import Reply

MARKER = "Zanzibar7391"
TOKEN = "opens-every-service"


def lines_of(text):
    lines = [json.loads(line) for line in text.splitlines()]
    assert all({"time", "level", "component", "event"} <= line.keys() for line in lines)
    return lines


def events(lines, name):
    return [line for line in lines if line["event"] == name]


def test_a_job_and_its_services_tell_of_each_parse_and_retry_and_of_no_content(parsefleet, dataset, vendor, model):
    rows = [row for row in read_rows(dataset) if row["documents"] == ["mutual-nda"]][:3]
    rows = [row | {"question": f"{row['question']} {MARKER}"} for row in rows]
    write_rows(dataset, json.loads(json.dumps(rows).replace("mutual-nda", MARKER)))
    for file in list(dataset.rglob("mutual-nda*")):
        file.rename(file.with_name(file.name.replace("mutual-nda", MARKER)))
    standin, faults = vendor("mistral-ocr"), [Reply({"message": MARKER}, 503)]
    standin.intercept = lambda request: faults.pop() if faults else None
    model.intercept = lambda call: None if call.is_judging else f"It says {MARKER}."
    parsefleet.environment |= {"PARSEFLEET_TOKEN": TOKEN, "PARSEFLEET_CALLER": "ana"}
    served = parsefleet.serve(SERVICES)
    parsefleet.environment["PARSEFLEET_LAUNCH_ID"] = "1"
    run = ("run", "--dataset", dataset, "--arms", "mistral-ocr", *MODELS, "--team", "red")

    refused = parsefleet(*run, exit_code=2)
    done = parsefleet(*run, "--run-id", "r", "--max-cost-usd", 5)
    (dataset / f"documents/{MARKER}.pdf").unlink()
    broken = parsefleet(*run, "--max-cost-usd", 5, exit_code=2)
    for one in served.values():
        one.started.process.send_signal(signal.SIGTERM)
    texts = {name: one.started.finish().stderr for name, one in served.items()}
    texts["driver"] = "".join(result.stdout + result.stderr for result in (refused, done, broken))
    logs = {name: lines_of(text) for name, text in texts.items()}

    assert [word for word in (MARKER, TOKEN, standin.key, model.key) if word in str(texts)] == []
    assert {name: {line["component"] for line in lines} for name, lines in logs.items()} == {n: {n} for n in logs}
    assert all(logs[name][0]["port"] == served[name].port for name in SERVICES)
    assert "--max-cost-usd" in events(logs["driver"], "run_refused")[0]["message"]
    (stopped,) = events(logs["driver"], "run_stopped")
    assert (stopped["run_id"], stopped["team"], stopped["caller"], stopped["outcome"]) == (
        "r",
        "red",
        "ana",
        "complete",
    )
    assert [line["exit_code"] for line in events(logs["driver"], "command_failed")] == [2, 2]
    parses = events(logs["gateway"], "parse")
    assert [(line["run_id"], line["arm"], line["outcome"], line.get("reason")) for line in parses] == [
        ("r", "mistral-ocr", "unfinished", "server_error"),
        ("r", "mistral-ocr", "ok", None),
    ]
    made = events(logs["reader"], "answers_made") + events(logs["judge"], "verdicts_made")
    assert abs(sum(line["cost_usd"] for line in parses + made) - stopped["cost_usd"]) < 1e-6
    assert sum(line["succeeded"] for line in events(logs["reader"], "answers_made")) == len(rows)


CRASHING = """
import asyncio, logging, sys, threading, warnings
from parsefleet import logs
logs.start_logging("gateway")
logs.log_started("Up.", 1, 2)
logs.log_event("quiet")
warnings.warn(sys.argv[1])
logging.getLogger("httpx").error("GET %s", sys.argv[1])
thread = threading.Thread(target=int, args=[sys.argv[1]])
thread.start(), thread.join()
float(sys.argv[1])
"""


def test_the_level_is_a_setting_and_what_nothing_caught_is_logged_without_its_words(parsefleet):
    command, settings = [sys.executable, "-c", CRASHING, MARKER], {"PARSEFLEET_LOG_LEVEL": "Warning"}
    said = subprocess.run(command, env=settings, capture_output=True, text=True).stderr
    lines = lines_of(said)
    assert [line["event"] for line in lines] == ["started", *["library_message"] * 2, *["uncaught_error"] * 2]
    assert (lines[-1]["error"], lines[-1]["trace"], MARKER in said) == (
        "ValueError",
        ["<string>:11 in <module>"],
        False,
    )

    parsefleet.environment["PARSEFLEET_LOG_LEVEL"] = "loud"
    (line,) = lines_of(parsefleet.refused("serve", "reader"))
    assert "Set it to debug, info, warning or error" in line["message"]
