"""How a Job lives with a service mesh's proxy, which may start after it, and would otherwise never end."""

import contextlib
from collections.abc import Iterator

from parsefleet import settings

_STOP_URLS = "PARSEFLEET_SIDECAR_STOP_URLS"
_STOP_SECONDS = 5


@contextlib.contextmanager
def with_sidecars() -> Iterator[None]:
    """Waits until the pod's network works, and at the end asks its sidecars to stop. Only a Job does either."""
    urls = (settings.text(_STOP_URLS) or "").split()
    try:
        if urls:
            _wait_for_the_scorer()
        yield
    finally:
        for url in urls:
            _stop(url)


def _wait_for_the_scorer() -> None:
    """Returns once the scorer answers, which shows that any proxy is up, whichever mesh it belongs to."""
    import asyncio

    from parsefleet.rpc.client import Peer, address_variable

    async def wait(address: str) -> None:
        scorer = Peer("scorer", address)
        try:
            await scorer.wait_until_ready()
        finally:
            await scorer.close()

    if address := settings.text(address_variable("scorer")):
        asyncio.run(wait(address))


def _stop(url: str) -> None:
    import httpx

    # Most pods have no such sidecar, and one that stops may do so before it answers.
    with contextlib.suppress(httpx.HTTPError, httpx.InvalidURL):
        httpx.post(url, timeout=_STOP_SECONDS, trust_env=False)
