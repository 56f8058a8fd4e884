"""Channels to the four services, and their errors in our own terms."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager

import grpc

from parsefleet import limits, settings
from parsefleet.errors import InputError, NotFoundError, UnavailableError
from parsefleet.formats import userfiles
from parsefleet.rpc import security
from parsefleet.rpc.callers import JOB_TOKEN_FILE
from parsefleet.rpc.session import Session
from parsefleet.v1.scorer_pb2 import SignInRequest, SignInResponse
from parsefleet.v1.scorer_pb2_grpc import ScorerServiceStub

SERVICES = ("gateway", "reader", "judge", "scorer")

_PAGE_SECONDS = 5
_SIGN_IN_SECONDS = 60
_OPTIONS = (
    ("grpc.lb_policy_name", "round_robin"),
    ("grpc.keepalive_time_ms", 30_000),  # A long call is silent, and must still notice a peer that vanished.
    ("grpc.http2.max_pings_without_data", 0),
    ("grpc.initial_reconnect_backoff_ms", 200),
    ("grpc.max_reconnect_backoff_ms", 2_000),
    ("grpc.min_reconnect_backoff_ms", 5_000),  # Despite its name, how long to wait for a pod that may be gone.
    ("grpc.dns_min_time_between_resolutions_ms", 1_000),  # Else new pods stay unseen for 30 s after the old have left.
    ("grpc.max_receive_message_length", 64 * 2**20),  # A batch of long answers can pass the default of 4 MiB.
    ("grpc.enable_http_proxy", 0),  # A proxy is set for vendors, not for our own services.
)


def address_variable(service: str) -> str:
    """The name of the variable that holds a service's address."""
    return f"PARSEFLEET_{service.upper()}_ADDRESS"


def connect_seconds() -> float:
    """How long to wait for a service to answer."""
    return settings.positive_number("PARSEFLEET_CONNECT_SECONDS", 20)


class RefusedError(InputError):
    """The service takes no such call from this caller: its role does not allow it, or its token or address is wrong."""


class UnknownCallError(RefusedError):
    """The service has no such RPC."""


class Peer:
    """One service, as its callers see it. With `sign_in`, calls carry the grant that it gets, and not a token."""

    def __init__(
        self,
        name: str,
        address: str,
        access: security.Access | None = None,
        sign_in: Callable[[], Awaitable[SignInResponse]] | None = None,
    ) -> None:
        self.name = name
        self._address = address
        self._connect_seconds = connect_seconds()
        if access is None:
            access = security.Access.from_settings(address)
            if not (access.token or address.startswith("unix:")) and settings.text(JOB_TOKEN_FILE):
                sign_in = _sign_in_as_job
        self._session = session = Session(sign_in) if sign_in else None
        self._channel = security.open_channel(address, access, _OPTIONS, (lambda: session.grant) if session else None)

    async def wait_until_ready(self) -> None:
        if self._session:
            await self._session.refresh()
        if self._channel.get_state() == grpc.ChannelConnectivity.READY:
            return
        try:
            await asyncio.wait_for(self._channel.channel_ready(), self._connect_seconds)
        except TimeoutError as error:
            raise UnavailableError(self._no_answer_message()) from error

    @asynccontextmanager
    async def call(self) -> AsyncIterator[grpc.aio.Channel]:
        """A channel that is ready. gRPC's errors within the block become ours."""
        await self.wait_until_ready()
        try:
            yield self._channel
        except grpc.aio.AioRpcError as error:
            code, details = error.code(), error.details() or ""
            if code == grpc.StatusCode.NOT_FOUND:
                raise NotFoundError(details) from error
            if code in (grpc.StatusCode.INVALID_ARGUMENT, grpc.StatusCode.FAILED_PRECONDITION):
                raise InputError(details) from error
            if code == grpc.StatusCode.UNAUTHENTICATED:
                raise RefusedError(self._bad_token_message()) from error
            if code == grpc.StatusCode.PERMISSION_DENIED:
                raise RefusedError(details) from error
            if code == grpc.StatusCode.UNIMPLEMENTED:
                raise UnknownCallError(self._wrong_service_message()) from error
            raise UnavailableError(f"A call to the {self.name} failed ({code.name}): {details}") from error

    async def close(self) -> None:
        if self._session:
            self._session.close()
        await self._channel.close()

    def _no_answer_message(self) -> str:
        return (
            f"The {self.name} at {self._address} did not answer in {self._connect_seconds:g} s. "
            f"Start it with `parsefleet serve {self.name}`, or fix {address_variable(self.name)}. "
            "If it uses TLS, check PARSEFLEET_TLS_CA and PARSEFLEET_TLS_NAME."
        )

    def _bad_token_message(self) -> str:
        if self._session:
            return f"The {self.name} refused the scorer's grant. If the release's token has changed, restart its pods."
        return f"The {self.name} refused the call. Set {security.TOKEN} to its token."

    def _wrong_service_message(self) -> str:
        return f"{self._address} is not a {self.name} of this release. Fix {address_variable(self.name)}."


class ScorerForWeb(Peer):
    """The scorer as the web app sees it: through the web token alone, and with someone waiting for a page."""

    def __init__(self, address: str) -> None:
        super().__init__("scorer", address, security.Access.from_settings(address, security.WEB_TOKEN))
        self._connect_seconds = min(self._connect_seconds, _PAGE_SECONDS)

    def _bad_token_message(self) -> str:
        return f"The scorer refused the call. Give it and the web app the same {security.WEB_TOKEN}."


Fleet = Mapping[str, Peer]


async def sign_in_at(scorer: Peer, request: SignInRequest) -> SignInResponse:
    """Exchanges ServiceAccount tokens for a grant, and closes `scorer`."""
    try:
        async with scorer.call() as channel:
            return await ScorerServiceStub(channel).SignIn(request, timeout=_SIGN_IN_SECONDS)
    finally:
        await scorer.close()


async def _sign_in_as_job() -> SignInResponse:
    """Signs in with the token that the kubelet keeps in the pod, and waits for a scorer that is being replaced."""
    address, path = settings.text(address_variable("scorer")) or "", settings.text(JOB_TOKEN_FILE) or ""
    deadline = time.monotonic() + connect_seconds()
    while True:
        token = userfiles.read_file(settings.user_path(path), limits.MAX_SETTINGS_BYTES).decode().strip()
        scorer = Peer("scorer", address, security.Access.from_settings(address))
        try:
            return await sign_in_at(scorer, SignInRequest(tokens=[token]))
        except (UnavailableError, UnknownCallError):  # During an upgrade, a scorer of 0.1.0 may still answer.
            if time.monotonic() > deadline:
                raise
        await asyncio.sleep(1)
