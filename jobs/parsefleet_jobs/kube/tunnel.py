"""Reaches a release's scorer through the cluster's API, by a socket that only this user can open."""

import asyncio
import contextlib
import socket
from collections.abc import AsyncIterator

from parsefleet import limits
from parsefleet.errors import ParsefleetError, UnavailableError
from parsefleet.rpc.client import Peer
from parsefleet.rpc.security import Access, private_folder
from parsefleet_jobs.kube.diagnosis import is_ready, why_absent
from parsefleet_jobs.kube.release import Release


@contextlib.asynccontextmanager
async def scorer_of_release(release: Release) -> AsyncIterator[Peer]:
    access = await asyncio.to_thread(release.access)
    relays: set[asyncio.Task[None]] = set()

    def accept(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        relay = asyncio.create_task(_relay(release, reader, writer))
        relays.add(relay)
        relay.add_done_callback(relays.discard)

    with private_folder() as folder:
        server = await asyncio.start_unix_server(accept, f"{folder}/scorer")
        scorer = _ForwardedScorer(release, f"unix:{folder}/scorer", access)
        try:
            yield scorer
        finally:
            await scorer.close()
            server.close()
            for relay in relays:
                relay.cancel()
            await asyncio.gather(*relays, return_exceptions=True)


class _ForwardedScorer(Peer):
    def __init__(self, release: Release, address: str, access: Access) -> None:
        super().__init__("scorer", address, access)
        self._release = release
        self._tried = False

    async def wait_until_ready(self) -> None:
        if not self._tried:  # To gRPC, any fault of the tunnel is only silence.
            (await asyncio.to_thread(_forward, self._release)).close()
            self._tried = True
        await super().wait_until_ready()

    def _no_answer_message(self) -> str:
        self._tried = False
        tls = ", and that its certificate has the name in `tls.name`" if self._release.description.get("tls") else ""
        return f"The scorer of {self._release} did not answer. Check its pods{tls}."

    def _bad_token_message(self) -> str:
        return f"The scorer of {self._release} refused the token in its Secret. If that has changed, restart its pods."

    def _wrong_service_message(self) -> str:
        return f"The scorer of {self._release} is too old for this command. Upgrade the release."


def _forward(release: Release) -> socket.socket:
    """Opens a connection to the scorer. It picks the pod anew each time, as an upgrade replaces it."""
    ready = next(filter(is_ready, release.pods("scorer")), None)
    if ready is None:
        raise UnavailableError(why_absent(release, "scorer") or "The scorer is starting. Try again.")
    return release.cluster.forward(ready["metadata"]["name"], release.description["port"])


async def _relay(release: Release, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with contextlib.closing(writer), contextlib.suppress(ParsefleetError):
        far_reader, far_writer = await asyncio.open_connection(sock=await asyncio.to_thread(_forward, release))
        await asyncio.gather(_copy(reader, far_writer), _copy(far_reader, writer))


async def _copy(source: asyncio.StreamReader, sink: asyncio.StreamWriter) -> None:
    with contextlib.closing(sink), contextlib.suppress(OSError):
        while data := await source.read(limits.PIECE_BYTES):
            sink.write(data)
            await sink.drain()
