"""What a client in any language sees when it sends the four services a bad request."""

import asyncio
import math

import grpc
import pytest
from google.protobuf import message_factory

from parsefleet.store import layout
from parsefleet.store.folder import FolderStore
from parsefleet.v1 import gateway_pb2, judge_pb2, reader_pb2, scorer_pb2
from parsefleet_api.fleet import connect
from parsefleet_gateway.catalog import all_arms
from tests.support.commands import SERVICES

METHODS = {
    method.name: method
    for protos in (gateway_pb2, reader_pb2, judge_pb2, scorer_pb2)
    for service in protos.DESCRIPTOR.services_by_name.values()
    for method in service.methods
}
HASH = "0" * 64
BAD_ID = "../run"
REVIEW_RPCS = (
    *("GetReview", "NextItems", "DrawItem", "AnswerItem", "UndoAnswer", "ImportAnswers"),
    *("ChooseModelItems", "DrawModelItem", "AskModel"),
)
ASKS = [{"question": "How long?", "ask": 1}]


def parse_request(name, **changes):
    fingerprint = all_arms()[name].describe().fingerprint
    return {"run_id": "r", "arm": name, "arm_fingerprint": fingerprint, "document_sha256": HASH, "repeat": 1} | changes


@pytest.fixture
def statuses(tmp_path):
    """Returns the status of each (RPC, fields or bytes)."""

    async def status(fleet, name, request):
        method = METHODS[name]
        service = method.containing_service
        if isinstance(request, dict):
            request = message_factory.GetMessageClass(method.input_type)(**request).SerializeToString()
        async with fleet[service.name.removesuffix("Service").lower()].call() as channel:
            call = channel.unary_stream(f"/{service.full_name}/{name}")(request)
            try:
                async for _ in call:
                    pass
            except grpc.aio.AioRpcError as error:
                return error.code().name
        return "OK"

    async def send(requests):
        async with connect(SERVICES, FolderStore(tmp_path), local=True) as fleet:
            return [await status(fleet, *request) for request in requests]

    return lambda requests: asyncio.run(send(requests))


def other_than(wanted, requests, statuses):
    found = zip(requests, statuses(requests), strict=True)
    return [(request, status) for request, status in found if status != wanted]


def test_bytes_that_are_no_request_are_an_invalid_argument_of_every_rpc(statuses):
    assert not other_than("INVALID_ARGUMENT", [(name, b"\xff\xff") for name in METHODS], statuses)


def test_bad_fields_are_an_invalid_argument_of_every_rpc_that_can_have_them(statuses):
    requests = [
        ("Parse", {}),
        ("Parse", parse_request("oracle", run_id=BAD_ID)),
        ("Parse", parse_request("oracle", document_sha256="abc")),
        ("Parse", parse_request("oracle", arm_fingerprint="other")),
        ("Parse", parse_request("oracle", file_type="lab")),
        ("Parse", parse_request("oracle", request_interval_seconds=-1)),
        ("Parse", parse_request("oracle", allowance={"usd": math.nan})),
        ("Parse", parse_request("oracle", allowance={"usd": -1})),
        ("Parse", parse_request("command-lab")),
        ("Parse", parse_request("reducto", destinations={"hosts": ["elsewhere.example"]})),
        ("Extract", {}),
        ("Extract", {"work": parse_request("oracle"), "schema_sha256": HASH}),
        ("PrintWordFiles", {"index": 1}),
        ("FreeSlots", {"arm": "no-such-arm"}),
        ("Read", {"run_id": BAD_ID}),
        ("Read", {"run_id": "r", "reader": "literal", "reader_fingerprint": "other", "asks": ASKS}),
        ("Read", {"run_id": "r", "max_parallel_calls": -1}),
        ("Judge", {"run_id": BAD_ID}),
        ("Judge", {"run_id": "r", "judge": "token", "answers": [str(number) for number in range(21)]}),
        ("Judge", {"run_id": "r", "allowance": {"usd": math.inf}}),
        ("GetSpend", {"month": "soon"}),
        ("Compare", {"first": {"run_id": BAD_ID}, "second": {"run_id": BAD_ID}}),
        ("Audit", {"run_id": "r", "labels": {"an answer": 99}}),
        ("Publish", {"run_ids": [BAD_ID]}),
        ("ListAuditRecords", {"act": "sneezed"}),
        ("ListAuditRecords", {"limit": -1}),
        ("RecordRefusal", {"page": "other"}),
        ("Purge", {}),
        ("SignIn", {}),
        ("LaunchRun", {"command": ["purge"]}),
        ("Purge", {"before_time": {"seconds": 2**62}}),
        ("PushDataset", {"content": b"[1]"}),
        ("PushFile", {"content": b"a", "sha256": HASH}),
        *(
            (name, {"run_id": BAD_ID})
            for name in (
                "GetRun",
                "CancelRun",
                "Report",
                "Explore",
                "Gate",
                "SetBaseline",
                "MakeBaselineFile",
                "SampleAnswers",
                "Export",
            )
        ),
        *((name, {"run_id": BAD_ID}) for name in REVIEW_RPCS),
    ]
    assert not other_than("INVALID_ARGUMENT", requests, statuses)
    # Any name may be described: the reply says why it cannot be called. ListRuns has only a boolean.
    with_fields = {name for name, method in METHODS.items() if method.input_type.fields}
    with_fields.remove("RenderFormulas")  # A formula that cannot be rendered is a result.
    assert with_fields - {name for name, _ in requests} == {"DescribeReader", "DescribeJudge", "ListArms", "ListRuns"}


def test_what_is_not_there_is_not_found(statuses):
    requests = [("Parse", parse_request("oracle")), ("GetRun", {"run_id": "r"}), ("Export", {"run_id": "r"})]
    assert not other_than("NOT_FOUND", requests, statuses)


def test_a_sound_request_that_the_service_cannot_serve_is_a_failed_precondition(statuses, tmp_path):
    FolderStore(tmp_path).put(layout.manifest("damaged"), b"{")
    requests = [("Parse", parse_request("command")), ("Export", {"run_id": "damaged"})]
    assert not other_than("FAILED_PRECONDITION", requests, statuses)
