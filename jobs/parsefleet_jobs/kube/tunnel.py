"""Reaches a release's scorer through the cluster's API, by a socket that only this user can open."""

import asyncio
import contextlib
import socket
import ssl
from collections.abc import AsyncIterator, Awaitable, Callable

from parsefleet import limits
from parsefleet.errors import ParsefleetError, UnavailableError
from parsefleet.kube.api import ForbiddenError
from parsefleet.kube.release import Release
from parsefleet.rpc.client import Peer, sign_in_at
from parsefleet.rpc.security import Access, private_folder
from parsefleet.v1.scorer_pb2 import SignInResponse
from parsefleet_jobs.kube.diagnosis import why_absent
from parsefleet_jobs.kube.kubeconfig import KubeconfigCluster
from parsefleet_jobs.kube.roles import sign_in_request


@contextlib.asynccontextmanager
async def scorer_of_release(release: Release) -> AsyncIterator[Peer]:
    """Yields the scorer, as the kubeconfig's user may call it."""
    token = None if release.accounts else await asyncio.to_thread(release.shared_token)
    relays: set[asyncio.Task[None]] = set()

    def accept(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        relay = asyncio.create_task(_relay(release, reader, writer))
        relays.add(relay)
        relay.add_done_callback(relays.discard)

    with private_folder() as folder:
        server = await asyncio.start_unix_server(accept, f"{folder}/scorer")
        address = f"unix:{folder}/scorer"

        async def sign_in() -> SignInResponse:
            request = await asyncio.to_thread(sign_in_request, release)
            return await sign_in_at(_ForwardedScorer(release, address), request)

        scorer = _ForwardedScorer(release, address, token, None if token else sign_in)
        try:
            yield scorer
        finally:
            await scorer.close()
            server.close()
            for relay in relays:
                relay.cancel()
            await asyncio.gather(*relays, return_exceptions=True)


class _ForwardedScorer(Peer):
    def __init__(
        self,
        release: Release,
        address: str,
        token: str | None = None,
        sign_in: Callable[[], Awaitable[SignInResponse]] | None = None,
    ) -> None:
        super().__init__("scorer", address, Access(token), sign_in)
        self._release = release
        self._tried = False

    async def wait_until_ready(self) -> None:
        if not self._tried:  # To gRPC, any fault of the tunnel is only silence.
            (await asyncio.to_thread(_forward, self._release)).close()
            self._tried = True
        await super().wait_until_ready()

    def _no_answer_message(self) -> str:
        self._tried = False
        return f"The scorer of {self._release} did not answer. Check its pods."

    def _bad_token_message(self) -> str:
        return f"The scorer of {self._release} refused the call. If the release's token has changed, restart its pods."

    def _wrong_service_message(self) -> str:
        return f"The scorer of {self._release} is too old for this command. Upgrade the release."


def _forward(release: Release) -> socket.socket:
    """Opens a connection to the scorer. It picks the pod anew each time, as an upgrade replaces it."""
    assert isinstance(release.cluster, KubeconfigCluster)
    if ready := release.ready_scorer():
        return release.cluster.forward(ready, release.description["port"])
    try:
        raise UnavailableError(why_absent(release, "scorer") or "The scorer is starting. Try again.")
    except ForbiddenError as error:
        raise UnavailableError(f"The scorer of {release} has no ready pod. Try again, or ask an operator.") from error


def _tls() -> ssl.SSLContext:
    """TLS that checks no certificate: the cluster's API, whose own is checked, has put us through to the very pod.

    The certificate's issuer is in a Secret with its private key, which no role may read.
    """
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    context.set_alpn_protocols(["h2"])
    return context


async def _relay(release: Release, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with contextlib.closing(writer), contextlib.suppress(ParsefleetError, OSError):
        far, tls = await asyncio.to_thread(_forward, release), release.description.get("tls")
        far_reader, far_writer = await asyncio.open_connection(
            sock=far, ssl=_tls() if tls else None, server_hostname=tls["name"] if tls else None
        )
        await asyncio.gather(_copy(reader, far_writer), _copy(far_reader, writer))


async def _copy(source: asyncio.StreamReader, sink: asyncio.StreamWriter) -> None:
    with contextlib.closing(sink), contextlib.suppress(OSError):
        while data := await source.read(limits.PIECE_BYTES):
            sink.write(data)
            await sink.drain()
