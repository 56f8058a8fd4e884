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


class Obliging:
    """A service that does no work, and gives every request that reaches it an empty reply."""

    def __init__(self, descriptor):
        self.full_name, self._methods = descriptor.full_name, descriptor.methods

    def attach(self, server):
        async def reply(request, context):
            return b""

        decoders = {one.name: message_factory.GetMessageClass(one.input_type).FromString for one in self._methods}
        handlers = {name: grpc.unary_unary_rpc_method_handler(reply, decode) for name, decode in decoders.items()}
        server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler(self.full_name, handlers)])

    async def close(self, grace_seconds):
        pass


@contextlib.contextmanager
def fleet_over(store, monkeypatch):
    """Yields `call(caller or token, RPC, **fields)`. Without a store, the services only check their callers."""
    monkeypatch.setenv("PARSEFLEET_TOKEN", TOKEN)
    stack, channels = contextlib.AsyncExitStack(), {}

    async def send(caller, name, fields, metadata):
        method, service = METHODS[name], service_of(name)
        address = f"unix:{folder}/{service}"
        if service not in channels:
            web_token = WEB_TOKEN if service == "scorer" else None
            served = new_service(service, store, "") if store else Obliging(method.containing_service)
            await stack.enter_async_context(serving(served, address, 0, web_token=web_token))
            channels[service] = await stack.enter_async_context(grpc.aio.insecure_channel(address))
        token = grants.sign(caller, time.time() + 600, TOKEN) if isinstance(caller, Caller) else caller
        request = message_factory.GetMessageClass(method.input_type)(**fields).SerializeToString()
        decode = message_factory.GetMessageClass(method.output_type).FromString
        stub = channels[service].unary_stream(f"/{method.containing_service.full_name}/{name}", None, decode)
        try:
            pieces = stub(request, metadata=[("authorization", f"Bearer {token}"), *metadata])
            return Reply("OK", "", [piece async for piece in pieces])
        except grpc.aio.AioRpcError as error:
            if error.code() == grpc.StatusCode.INTERNAL:
                raise
            return Reply(error.code().name, error.details(), [])

    with private_folder() as folder, asyncio.Runner() as runner:
        try:
            yield lambda caller, name, /, metadata=(), **fields: runner.run(send(caller, name, fields, metadata))
        finally:
            runner.run(stack.aclose())
