"""The four services in this process, behind a token, and calls to them as any caller."""

import asyncio
import contextlib
import time
from dataclasses import dataclass

import grpc
from google.protobuf import message_factory

from parsefleet.rpc import grants
from parsefleet.rpc.callers import Caller
from parsefleet.rpc.security import private_folder
from parsefleet.rpc.server import serving
from parsefleet.v1 import gateway_pb2, judge_pb2, reader_pb2, scorer_pb2
from parsefleet_api.fleet import new_service

TOKEN, WEB_TOKEN = "the-shared-token-of-a-test", "the-web-token-of-a-test"
METHODS = {
    method.name: method
    for protos in (gateway_pb2, reader_pb2, judge_pb2, scorer_pb2)
    for service in protos.DESCRIPTOR.services_by_name.values()
    for method in service.methods
}


@dataclass
class Reply:
    code: str
    message: str
    pieces: list


def service_of(name):
    return METHODS[name].containing_service.name.removesuffix("Service").lower()


@contextlib.contextmanager
def fleet_over(store, monkeypatch):
    """Yields `call(caller or token, RPC, **fields)`. A service starts when it is first called."""
    monkeypatch.setenv("PARSEFLEET_TOKEN", TOKEN)
    stack, channels = contextlib.AsyncExitStack(), {}

    async def send(caller, name, fields, metadata):
        method, service = METHODS[name], service_of(name)
        address = f"unix:{folder}/{service}"
        if service not in channels:
            web_token = WEB_TOKEN if service == "scorer" else None
            await stack.enter_async_context(serving(new_service(service, store, ""), address, 0, web_token=web_token))
            channels[service] = await stack.enter_async_context(grpc.aio.insecure_channel(address))
        token = grants.sign(caller, time.time() + 600, TOKEN) if isinstance(caller, Caller) else caller
        request = message_factory.GetMessageClass(method.input_type)(**fields).SerializeToString()
        decode = message_factory.GetMessageClass(method.output_type).FromString
        stub = channels[service].unary_stream(f"/{method.containing_service.full_name}/{name}", None, decode)
        try:
            pieces = stub(request, metadata=[("authorization", f"Bearer {token}"), *metadata])
            return Reply("OK", "", [piece async for piece in pieces])
        except grpc.aio.AioRpcError as error:
            assert error.code().name != "INTERNAL", error.details()
            return Reply(error.code().name, error.details(), [])

    with private_folder() as folder, asyncio.Runner() as runner:
        try:
            yield lambda caller, name, /, metadata=(), **fields: runner.run(send(caller, name, fields, metadata))
        finally:
            runner.run(stack.aclose())
