"""An outage must never pass for a document that an arm cannot handle, nor the other way round for good."""

import asyncio
import contextlib
import gzip
import re
from types import SimpleNamespace

import pytest

from parsefleet.records.kinds import free_attempt
from parsefleet.v1.records_pb2 import FAILURE_KIND_TRANSIENT, Allowance, Failure, ParseRecord
from parsefleet_jobs.budget import Grant
from parsefleet_jobs.parse_stage import ParseStage
from parsefleet_jobs.stage import Job, Source
from tests.support.minio import MinioServer
from tests.support.needs import need_program, wait_for
from tests.support.standin import DROP, Reply

RUN = ("run", "--run-id", "r", "--max-cost-usd", 100, "--concurrency", 1)


def let_years_pass(parsefleet):
    for chunk in (parsefleet.store / "runs/r/parses").rglob("*.gz"):
        lines = gzip.decompress(chunk.read_bytes())
        chunk.write_bytes(gzip.compress(re.sub(rb'("end_time": ?")\d{4}', rb"\g<1>2020", lines)))


@pytest.mark.parametrize(
    ("arm", "method", "reply"),
    [
        ("mistral-ocr", "POST", Reply({}, 500)),
        ("mistral-ocr", "POST", DROP),
        ("reducto", "GET", Reply({"status": "Failed", "reason": "Internal error"})),
    ],
)
def test_an_outage_that_outlasts_a_driver_costs_no_arm_a_document(parsefleet, dataset, vendor, arm, method, reply):
    standin = vendor(arm)

    def down_after_four(request):
        return reply if request.method == method and sum(job.done for job in standin.jobs) >= 4 else None

    standin.intercept = down_after_four
    parsefleet(*RUN, "--dataset", dataset, "--arms", arm, exit_code=4)
    for _ in range(2):
        parsefleet(*RUN, exit_code=4)
    standin.intercept = lambda request: None
    (row,) = parsefleet.json(*RUN)["ranking"]
    assert (row["score"], row["completion"]) == (1, 1)


def test_a_document_that_still_fails_after_a_long_rest_is_the_arms_failure(parsefleet, dataset, vendor):
    standin = vendor("mistral-ocr")
    standin.intercept = lambda request: Reply({}, 500) if len(standin.jobs) == 6 else None
    assert "an hour" in parsefleet(*RUN, "--dataset", dataset, "--arms", "mistral-ocr", exit_code=4).stderr
    let_years_pass(parsefleet)
    assert parsefleet.json(*RUN)["ranking"][0]["completion"] == 6 / 7
    assert len(standin.requests) == 6 + 8


def test_a_document_that_fails_again_while_others_succeed_is_the_arms_failure(parsefleet, dataset, vendor):
    standin = vendor("reducto")
    failed = Reply({"status": "Failed", "reason": "Internal error"})
    standin.intercept = lambda request: failed if request.method == "GET" else None
    parsefleet(*RUN, "--dataset", dataset, "--arms", "reducto", exit_code=4)

    def fail_the_first_document(request):
        job = standin.jobs[int(request.path.rpartition("-")[2])] if request.method == "GET" else None
        return failed if job and job.sha256 == standin.jobs[0].sha256 else None

    standin.intercept = fail_the_first_document
    assert parsefleet.json(*RUN)["ranking"][0]["completion"] == 6 / 7


def test_a_job_that_an_earlier_driver_bought_does_not_show_that_an_outage_is_over():
    done = ParseRecord(id="done", attempt=free_attempt())
    failed = ParseRecord(id="failed", attempt=free_attempt(failure=Failure(kind=FAILURE_KIND_TRANSIENT)))
    source = Source("parse", "The arm", SimpleNamespace(call=contextlib.nullcontext), "vendor", None)
    stage = ParseStage(source, {"done": done, "failed": failed}, None, None)

    def may_blame_after(record, inherited=False):
        job = Job([record.id], None, lambda *_: asyncio.sleep(0, [record]), work_id=record.id)
        asyncio.run(stage._send(job, [record.id], Grant(Allowance(), 1, inherited=inherited), 1))
        return stage.may_blame("failed")

    assert not may_blame_after(failed)
    assert not may_blame_after(done, inherited=True)
    assert may_blame_after(done)


def test_a_store_that_is_down_puts_no_signed_url_in_a_log(parsefleet, dataset, vendor, tmp_path):
    standin, store = vendor("reducto"), MinioServer(need_program("minio"), tmp_path)
    standin.finishing.clear()
    parsefleet.environment |= store.settings | {"PARSEFLEET_STORE": "s3://runs", "PARSEFLEET_LEASE_SECONDS": "1"}
    try:
        store.start()
        parsefleet.serve(["gateway"])
        run = parsefleet.start(*RUN, "--dataset", dataset, "--arms", "reducto")
        wait_for(lambda: standin.jobs and standin.jobs[0].polls)
    finally:
        store.kill()
    wait_for(lambda: "does not answer" in run.err.read_text())
    assert "Signature" not in parsefleet.everything_written()
