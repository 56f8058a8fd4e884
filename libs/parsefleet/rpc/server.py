"""Runs one service as a gRPC server, with health checks, metrics and a clean stop."""

import asyncio
import logging
import math
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from functools import partial
from typing import Any, Protocol

import grpc
from google.protobuf.message import DecodeError, Message
from google.protobuf.timestamp_pb2 import Timestamp
from grpc_health.v1 import health, health_pb2, health_pb2_grpc

from parsefleet import telemetry
from parsefleet.errors import DamagedError, InputError, NotFoundError, ParsefleetError
from parsefleet.logs import add_to_lines, log_event, log_problem
from parsefleet.rpc import permissions, security
from parsefleet.rpc.authentication import Authenticator
from parsefleet.rpc.callers import Caller, Role, acting_as
from parsefleet.rpc.permissions import DeniedError
from parsefleet.store.layout import is_name

_OPTIONS = (
    ("grpc.so_reuseport", 0),  # Else a second server on the port starts, and takes half of the calls.
    ("grpc.max_connection_age_ms", 300_000),  # Clients see new replicas only when they reconnect. Calls still finish.
    ("grpc.max_receive_message_length", 64 * 2**20),  # A batch of long questions can pass the default of 4 MiB.
    ("grpc.http2.min_ping_interval_without_data_ms", 10_000),
    # By default, gRPC cancels calls that queue for 30 s or behind 1,000 others, as they do when large runs start
    # together. A paid call that gets no reply counts as spent.
    ("grpc.server.max_pending_requests", 100_000),
    ("grpc.server.max_pending_requests_hard_limit", 100_000),
    ("grpc.server_max_unrequested_time_in_server", 3_600),
)
_STORE_THREADS = 24
_MOST_RUNS_NAMED = 20
_SIGN_IN = "SignIn"
_SIGNING_IN = Caller("unnamed")
"""The caller of SignIn, which needs no token: its request holds the proof."""
_TIMESTAMP_SECONDS = range(-62_135_596_800, 253_402_300_800)

_LOG_LEVELS = {grpc.StatusCode.NOT_FOUND: logging.DEBUG}  # `watch` asks each second for a run that has yet to begin.

OnRefusal = Callable[[str, Sequence[str], str], None]
"""Is told of each call that the current caller's role does not allow: its RPC, its runs, and why. It may block."""


class NotReadyError(InputError):
    """The request is sound, but the service's own set-up cannot serve it, as when it lacks a key."""


class Service(Protocol):
    """What `serving` needs of the gateway, the reader, the judge and the scorer."""

    full_name: str
    """As in the protos, such as parsefleet.v1.GatewayService."""

    def attach(self, server: grpc.aio.Server) -> None: ...

    def export_metrics(self) -> None:
        """Called once, if /metrics is served."""

    async def close(self, grace_seconds: float) -> None:
        """Called once no RPC is left."""


def require_not_negative(message: Message, *fields: str) -> None:
    """Refuses a request in which one of these amounts is below zero."""
    for field in fields:
        if getattr(message, field) < 0:
            raise InputError(f"`{field}` must not be negative.")


def widen_threads() -> None:
    """Gives the running loop more threads in which to wait for the store.

    Python sizes its pool by the cores. On two, six slow writes would hold up all else.
    """
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(_STORE_THREADS))


@asynccontextmanager
async def serving(
    service: Service,
    address: str,
    grace_seconds: float,
    credentials: grpc.ServerCredentials | None = None,
    health_address: str | None = None,
    web_token: str | None = None,
    on_refusal: OnRefusal | None = None,
) -> AsyncIterator[int]:
    """Serves while the block runs, and yields the port. Running calls then get the grace period to end.

    A caller with `web_token` has the role of the web app.
    """
    interceptor = _Interceptor(Authenticator(security.token(), web_token), on_refusal)
    server = grpc.aio.server(options=_OPTIONS, interceptors=[interceptor])
    service.attach(server)
    checks = health.aio.HealthServicer()
    port = await _start(server, checks, address, credentials)
    probed = grpc.aio.server(options=_OPTIONS) if health_address else None  # The kubelet's probes speak no TLS.
    try:
        if probed and health_address:
            await _start(probed, checks, health_address, None)
        await checks.set(service.full_name, health_pb2.HealthCheckResponse.SERVING)
        yield port
    finally:
        deadline = time.monotonic() + grace_seconds
        await checks.enter_graceful_shutdown()
        await server.stop(grace_seconds)
        await service.close(max(deadline - time.monotonic(), 0))
        if probed:
            await probed.stop(0)


async def _start(server: grpc.aio.Server, checks: Any, address: str, credentials: grpc.ServerCredentials | None) -> int:
    health_pb2_grpc.add_HealthServicer_to_server(checks, server)
    try:
        port = server.add_secure_port(address, credentials) if credentials else server.add_insecure_port(address)
    except RuntimeError as error:
        pair = ", and check that PARSEFLEET_TLS_KEY is the certificate's key" if credentials else ""
        raise InputError(
            f"Cannot listen on {address}. Choose a free port on an address of this machine{pair}."
        ) from error
    await server.start()
    return port


class _Interceptor(grpc.aio.ServerInterceptor):
    """Checks the caller and the request of each of our RPCs, times it, and turns its errors into status codes."""

    def __init__(self, authenticator: Authenticator, on_refusal: OnRefusal | None) -> None:
        self._on_refusal = on_refusal
        self._authenticator = authenticator

    async def intercept_service(
        self, continuation: Callable[[grpc.HandlerCallDetails], Awaitable[Any]], details: grpc.HandlerCallDetails
    ) -> Any:
        handler = await continuation(details)
        if handler is None or not details.method.startswith("/parsefleet."):
            return handler
        method = details.method.rpartition("/")[2]

        caller = _SIGNING_IN if method == _SIGN_IN else self._authenticator.caller_of(details.invocation_metadata)
        if caller is None:
            return _refusal(method, grpc.StatusCode.UNAUTHENTICATED, "The call lacks this service's token.")
        decode = partial(_decoded, handler.request_deserializer, caller, method)
        runs_in = partial(_runs_named, handler.request_deserializer)

        async def unary(data: bytes, context: Any) -> Any:
            async with _reported(method, caller, context, partial(runs_in, data), self._on_refusal):
                return await handler.unary_unary(decode(data), context)

        async def upload(pieces: AsyncIterator[bytes], context: Any) -> Any:
            async with _reported(method, caller, context, list, self._on_refusal, pieces):
                return await handler.stream_unary((decode(data) async for data in pieces), context)

        async def download(data: bytes, context: Any) -> AsyncIterator[Any]:
            async with _reported(method, caller, context, partial(runs_in, data), self._on_refusal):
                async for response in handler.unary_stream(decode(data), context):
                    yield response

        if handler.response_streaming:
            return grpc.unary_stream_rpc_method_handler(download, None, handler.response_serializer)
        if handler.request_streaming:
            return grpc.stream_unary_rpc_method_handler(upload, None, handler.response_serializer)
        return grpc.unary_unary_rpc_method_handler(unary, None, handler.response_serializer)


def _refusal(method: str, code: grpc.StatusCode, message: str) -> Any:
    """A handler that refuses a call for its token. As a stream both ways, it fits any call and reads no request."""

    async def refuse(requests: Any, context: Any) -> None:
        telemetry.count_rpc(method, code.name, 0)
        log_event("rpc_refused", message, level=logging.WARNING, rpc=method, outcome=code.name, peer=context.peer())
        await context.abort(code, message)

    return grpc.stream_stream_rpc_method_handler(refuse)


@asynccontextmanager
async def _reported(
    method: str,
    caller: Caller,
    context: grpc.aio.ServicerContext[Any, Any],
    runs: Callable[[], list[str]],
    on_refusal: OnRefusal | None,
    upload: AsyncIterator[bytes] | None = None,
) -> AsyncIterator[None]:
    """Serves an RPC as its caller, if they may make it. Counts it, and ends it with the status code of any error."""
    started, code = time.monotonic(), grpc.StatusCode.OK
    add_to_lines(caller=caller.name, team=",".join(filter(None, caller.teams)))
    try:
        with acting_as(caller):
            permissions.require_method(caller, method)
            yield
    except asyncio.CancelledError:
        code = grpc.StatusCode.CANCELLED
        raise
    except ParsefleetError as error:
        code = _status_of(error)
        _log_failure(method, caller, runs(), error, time.monotonic() - started)
        if on_refusal and isinstance(error, DeniedError) and method != _SIGN_IN:  # Anyone may call that.
            with acting_as(caller):
                await asyncio.to_thread(on_refusal, method, runs(), str(error))
        if upload and isinstance(error, DeniedError):
            async for _ in upload:  # A client that is cut off as it writes sees an internal error, and not the reason.
                pass
        await context.abort(code, _told_to(caller, method, error))
    except Exception as error:
        # An unforeseen message could quote a document, so only the type and the frames are logged.
        code, name = grpc.StatusCode.INTERNAL, type(error).__name__
        said = f"{method} failed with {name}."
        log_problem(
            "rpc_failed", said, level=logging.ERROR, rpc=method, run_id=",".join(runs()), outcome=code.name, error=error
        )
        await context.abort(code, f"{method} failed with {name}, which is a bug. The service's log has the trace.")
    finally:
        telemetry.count_rpc(method, code.name, time.monotonic() - started)


def _log_failure(method: str, caller: Caller, run_ids: list[str], error: ParsefleetError, seconds: float) -> None:
    code = _status_of(error)
    may_name_a_file = code in (grpc.StatusCode.INVALID_ARGUMENT, grpc.StatusCode.NOT_FOUND)
    log_event(
        "rpc_refused" if isinstance(error, DeniedError) else "rpc_failed",
        "" if may_name_a_file else str(error),
        level=_LOG_LEVELS.get(code, logging.WARNING),
        rpc=method,
        run_id=",".join(run_ids),
        role=None if method == _SIGN_IN else caller.role,
        outcome=code.name,
        seconds=seconds,
    )


def _runs_named(deserialize: Callable[[bytes], Any], data: bytes) -> list[str]:
    """The ids of the runs that a failed request was about, as far as it can be read."""
    try:
        request = deserialize(data)
    except DecodeError:
        return []
    request = getattr(request, "work", request)
    flags = (word.partition("=") for word in getattr(request, "command", []))  # Of a Job that is to be launched.
    named = [*getattr(request, "run_ids", []), *(value for flag, _, value in flags if flag == "--run-id")]
    return list(filter(is_name, [getattr(request, "run_id", ""), *named[:_MOST_RUNS_NAMED]]))


def _told_to(caller: Caller, method: str, error: ParsefleetError) -> str:
    """An error's message. That can name a file or a case, so a caller who sees only private forms gets another."""
    if caller.sees_content or isinstance(error, DeniedError):
        return str(error)
    if isinstance(error, NotFoundError):
        return "There is no such run, baseline or item, or it has been purged. `parsefleet runs` lists the runs."
    return (
        f"The scorer cannot serve this {method}. The reason can name a document, so it is given only to the role "
        f"analyst. {permissions.how_to_get(Role.ANALYST)}"
    )


def _status_of(error: ParsefleetError) -> grpc.StatusCode:
    """The status code for one of our errors. `client.Peer.call` is its inverse."""
    if isinstance(error, NotFoundError):
        return grpc.StatusCode.NOT_FOUND
    if isinstance(error, DeniedError):
        return grpc.StatusCode.PERMISSION_DENIED
    if isinstance(error, NotReadyError | DamagedError):
        return grpc.StatusCode.FAILED_PRECONDITION
    if isinstance(error, InputError):
        return grpc.StatusCode.INVALID_ARGUMENT
    return grpc.StatusCode.UNAVAILABLE


def _decoded(deserialize: Callable[[bytes], Message], caller: Caller, method: str, data: bytes) -> Message:
    """Decodes and checks a request. Left to gRPC, bytes that are no such message would end as an unknown error."""
    try:
        request = deserialize(data)
    except DecodeError:
        raise InputError("The request is not a message of this RPC's type. Check the client's protos.") from None
    permissions.authorize(caller, method, request)
    _check_values(request)
    return request


def _check_values(message: Message) -> None:
    """Refuses values that protobuf lets through and no RPC takes. A NaN would pass every comparison with a cap."""
    for field, value in message.ListFields():
        kind, values = field, value if field.is_repeated else [value]
        if field.message_type and field.message_type.GetOptions().map_entry:
            kind, values = field.message_type.fields_by_name["value"], value.values()
        if kind.message_type is Timestamp.DESCRIPTOR:
            if not all(stamp.seconds in _TIMESTAMP_SECONDS and 0 <= stamp.nanos < 10**9 for stamp in values):
                raise InputError(f"`{field.name}` must be a time in the years 1 to 9999.")
        elif kind.message_type:
            for part in values:
                _check_values(part)
        elif kind.enum_type and not all(number in kind.enum_type.values_by_number for number in values):
            raise InputError(f"`{field.name}` must be a value of {kind.enum_type.name}.")
        elif kind.type in (kind.TYPE_DOUBLE, kind.TYPE_FLOAT) and not all(map(math.isfinite, values)):
            raise InputError(f"`{field.name}` must be a finite number.")
