"""What the platforms' extraction arms do beyond the contract: types of file, odd results, and purchases in steps."""

import asyncio
import gzip
import hashlib
import io
import json
import random

import openpyxl
import pytest
from PIL import Image

from parsefleet.money.cost import counted_usd
from parsefleet.store import open_store
from parsefleet.v1.records_pb2 import FAILURE_KIND_PERMANENT
from tests.support.gateway import PDF, gateway, new_allowance
from tests.support.needs import wait_for
from tests.support.standin import DROP, Reply
from tests.support.vendors import CONFIG
from tests.support.vendors.base import After
from tests.support.vendors.invented import SCHEMA, invented
from tests.support.word import write_docx

CONVERTED = {
    "datalab-extract": {"txt": "html", "xml": "html"},
    "docupipe": {},
    "extend-extract": {},
    "llamaextract": {"tiff": "pdf", "xml": "txt"},
    "pulse-extract": {"tiff": "pdf", "xml": "html", "txt": "html"},
    "reducto-extract": {"xml": "txt"},
    "unstructured-extract": {},
}
IN_STEPS = ("docupipe", "pulse-extract")


@pytest.fixture
def store(parsefleet, monkeypatch):
    parsefleet.configure(**CONFIG)
    monkeypatch.setenv("PARSEFLEET_ARMS", str(parsefleet.folder / "arms.yaml"))
    return open_store(str(parsefleet.store))


def run(store, *checks):
    """With one gateway, since starting one costs more than the checks."""

    async def each():
        async with gateway(store) as caller:
            for check in checks:
                await check(caller)

    asyncio.run(each())


def saved(thing, *arguments, **options):
    thing.save(file := io.BytesIO(), *arguments, **options)
    return file.getvalue()


def test_each_type_of_file_reaches_each_platform_as_one_that_it_takes(vendor, store, tmp_path):
    standins, dot, workbook = {arm: vendor(arm) for arm in CONVERTED}, Image.new("L", (8, 8)), openpyxl.Workbook()
    workbook.active.append(["Total", 3])
    write_docx(tmp_path / "a.docx", "Total: 3")
    files = {
        **{kind: saved(dot, kind) for kind in ("jpeg", "png")},
        **dict.fromkeys(("csv", "xml", "txt", "html"), b"<total>3</total>"),
        "tiff": saved(dot, "tiff", save_all=True, append_images=[dot]),
        "xlsx": saved(workbook),
        "docx": (tmp_path / "a.docx").read_bytes(),
    }
    noise = Image.frombytes("RGB", (750, 750), random.Random(1).randbytes(3 * 750**2))

    async def sent_as(caller, arm, file_type, data):
        before = standins[arm].billed_usd
        record = await caller.extract(arm, schema=SCHEMA, data=data, file_type=file_type)
        assert json.loads(caller.text(record)) == invented(SCHEMA)
        assert record.attempt.charge.usd == pytest.approx(standins[arm].billed_usd - before)
        return standins[arm].jobs[-1].file_type, standins[arm].jobs[-1].page_count

    async def every_type(caller, arm):
        for kind in files if CONVERTED[arm] else ("tiff", "xml"):  # An arm that converts none treats all alike.
            expected = CONVERTED[arm].get(kind, kind), 1 + (kind == "tiff")
            assert await sent_as(caller, arm, kind, files[kind]) == expected, arm

    async def check(caller):
        await asyncio.gather(*(every_type(caller, arm) for arm in CONVERTED))
        assert await sent_as(caller, "pulse-extract", "tiff", saved(dot, "tiff")) == ("png", 1)
        assert await sent_as(caller, "reducto-extract", "tiff", saved(noise, "tiff")) == ("jpeg", 1)
        frames = saved(noise, "tiff", save_all=True, append_images=[dot])
        assert await sent_as(caller, "reducto-extract", "tiff", frames) == ("pdf", 2)

    run(store, check)
    assert any(b"&lt;total&gt;" in request.body for request in standins["datalab-extract"].requests)


def test_odd_schemas_cost_nothing_and_odd_results_come_back_whole(vendor, store, parsefleet, monkeypatch):
    standins = {arm: vendor(arm) for arm in CONVERTED}

    def asking_for(arm, value):
        standins[arm].results[hashlib.sha256(PDF).hexdigest()] = value
        return {"type": "object", "properties": {name: {"type": "string"} for name in value}}

    async def odd_schemas(caller):
        for arm, schema in [
            *(
                (arm, {"properties": {"a": {"$ref": "#"}}})
                for arm in ("datalab-extract", "extend-extract", "llamaextract")
            ),
            ("pulse-extract", {"properties": 1}),
            ("docupipe", {"properties": {"a": {"maximum": float("inf")}}}),
        ]:
            attempt = (await caller.extract(arm, schema=schema)).attempt
            assert (attempt.failure.reason, counted_usd(attempt.charge), standins[arm].requests) == (
                "odd_schema",
                0,
                [],
            )

    async def names_that_the_vendor_uses(caller):
        link = {"type": "url", "url": f"{standins['reducto-extract'].storage.url}/x", "result_id": "1"}
        for arm, value in [
            ("extend-extract", {"id": "a", "id__renamed": "b"}),
            ("unstructured-extract", {"extracted_data": "a", "element_id": "b"}),
            ("reducto-extract", link),
        ]:
            assert json.loads(caller.text(await caller.extract(arm, schema=asking_for(arm, value)))) == value
        schema = {"properties": {"page": {"type": "integer"}, "page_meta": {"type": "boolean"}}}
        record = await caller.extract("datalab-extract", schema=schema)
        assert json.loads(caller.text(record)) == {"page": 2, "page_meta": True}
        exchanges = parsefleet.store.glob(f"runs/*/exchanges/{record.id}/*.gz")
        assert b"page_citations" in b"".join(gzip.decompress(path.read_bytes()) for path in exchanges)

    async def a_link_that_works_once(caller):
        value = {"author": "Ann", "site_url": "https://example.com/a?b=1"}
        schema, standins["reducto-extract"].manner = asking_for("reducto-extract", value), "by_url"
        with monkeypatch.context() as broken:
            broken.setattr("parsefleet_gateway.arms.reducto.Output", None)
            assert (await caller.extract("reducto-extract", 1, schema=schema)).job_open
        assert json.loads(caller.text(await caller.extract("reducto-extract", 1, schema=schema))) == value

    run(store, odd_schemas, names_that_the_vendor_uses, a_link_that_works_once)


def test_a_second_step_that_fails_is_never_bought_twice_or_left_out_of_the_charge(vendor, store):
    standins = {arm: vendor(arm) for arm in IN_STEPS}

    async def twice(caller, arm, repeat, fault):
        """Under one allowance, first with the fault and then without. Also gives the jobs that were bought."""
        standin, allowance = standins[arm], new_allowance()
        before = len(standin.jobs)
        standin.intercept = lambda request: fault if standin.is_next_step(request) else None
        first = await caller.extract(arm, repeat, allowance, schema=SCHEMA)
        standin.intercept = lambda request: None
        return first, await caller.extract(arm, repeat, allowance, schema=SCHEMA), standin.jobs[before:]

    async def faults(caller, arm):
        for repeat, lost in enumerate([After(DROP), After(Reply({}, 500)), After(Reply({}))], 1):
            first, second, jobs = await twice(caller, arm, repeat, lost)
            assert (first, first.job_open, len(jobs)) == (second, False, 2)
            assert first.attempt.charge.assumed_usd >= sum(job.usd for job in jobs)
        for repeat, status in enumerate([429, 402], 11):
            first, second, jobs = await twice(caller, arm, repeat, Reply({}, status))
            assert (first.job_open, counted_usd(first.attempt.charge), len(jobs)) == (True, 0, 2)
            assert json.loads(caller.text(second)) == invented(SCHEMA)
            assert second.attempt.charge.usd == pytest.approx(sum(job.usd for job in jobs))
        first, second, (parse,) = await twice(caller, arm, 21, Reply({}, 400))
        assert (first, first.attempt.failure.kind) == (second, FAILURE_KIND_PERMANENT)
        assert first.attempt.charge.usd == pytest.approx(parse.usd)

    run(store, lambda caller: asyncio.gather(*(faults(caller, arm) for arm in IN_STEPS)))


def test_gateways_that_stop_at_each_step_buy_each_step_once(vendor, store):
    """Repeat 1 is stopped in its first job, and then in its second. Repeat 2 is stopped as it buys its second."""
    standins = {arm: vendor(arm) for arm in IN_STEPS}
    allowances = {(arm, repeat): new_allowance() for arm in IN_STEPS for repeat in (1, 2)}

    def extract(caller, arm, repeat):
        return caller.extract(arm, repeat, allowances[arm, repeat], schema=SCHEMA)

    def stop(repeat, has_got_there):
        async def check(caller):
            calls = [asyncio.create_task(extract(caller, arm, repeat)) for arm in IN_STEPS]
            await asyncio.to_thread(wait_for, lambda: all(map(has_got_there, standins.values())))
            for call in calls:
                call.cancel()

        return check

    def polled(standin, job):
        return any(request.path == f"/job/job-{job}" for request in standin.requests)

    def intercept_all(fault):
        for standin in standins.values():
            standin.intercept = lambda request, standin=standin: fault(standin, request)

    def keep_running(job):
        intercept_all(lambda _, request: Reply({"status": "processing"}) if request.path == f"/job/job-{job}" else None)

    async def first_is_whole(caller):
        for arm, standin in standins.items():
            record = await extract(caller, arm, 1)
            assert (json.loads(caller.text(record)), len(standin.jobs)) == (invented(SCHEMA), 2)
            assert record.attempt.charge.usd == pytest.approx(standin.billed_usd)

    def bill_and_hang(standin, request):
        if standin.is_next_step(request):
            standin.finishing.clear()
            standin.next_step(request)
            standin.finishing.wait(60)
            return DROP
        return None

    async def second_is_charged(caller):
        for arm, standin in standins.items():
            standin.finishing.set()
            attempt = (await extract(caller, arm, 2)).attempt
            assert (attempt.failure.reason, len(standin.jobs)) == ("interrupted", 4)
            assert attempt.charge.assumed_usd >= sum(job.usd for job in standin.jobs[2:])

    async def hang_from_now(caller):
        intercept_all(bill_and_hang)

    keep_running(0)
    run(store, stop(1, lambda standin: polled(standin, 0)))
    keep_running(1)
    run(store, stop(1, lambda standin: polled(standin, 1)))
    keep_running(None)
    run(store, first_is_whole, hang_from_now, stop(2, lambda standin: len(standin.jobs) == 4))
    run(store, second_is_charged)
