"""Runs one service as a process of its own. It is for the command alone: it takes over the logging."""

import asyncio
import contextlib
import logging
import time
from collections.abc import Sequence
from dataclasses import dataclass

from parsefleet import telemetry
from parsefleet.errors import InputError, UnavailableError
from parsefleet.network.hosts import is_loopback
from parsefleet.rpc import security
from parsefleet.rpc.client import SERVICES, connect_seconds
from parsefleet.rpc.server import serving, widen_threads
from parsefleet.store import Store, open_store
from parsefleet.store.marker import prepare_store
from parsefleet_api.fleet import configured_address, connect, new_service

_FIRST_PORT = 50051
_FIRST_METRICS_PORT = 9451

logger = logging.getLogger("parsefleet")


@dataclass(frozen=True)
class Ports:
    """None means the service's default, and for health, none."""

    main: int | None
    metrics: int | None
    health: int | None


def serve_forever(
    name: str, location: str, host: str, ports: Ports, grace_seconds: float, stop_signals: Sequence[int]
) -> None:
    """Serves until one of the signals comes."""
    start_logging(name)
    if not is_loopback(host) and not security.token():
        raise InputError(f"Whoever reaches {host} could spend through this service. Set {security.TOKEN} first.")
    credentials = security.server_credentials()
    web_token = security.accepted_web_token() if name == "scorer" else None
    store = open_store(location)
    store_id = _wait_for_store(store)
    offset = SERVICES.index(name)
    metrics_port = serve_metrics(name, host, _FIRST_METRICS_PORT + offset if ports.metrics is None else ports.metrics)
    bracketed = f"[{host}]" if ":" in host else host

    async def serve() -> None:
        widen_threads()
        stop = set_by_signals(stop_signals)
        address = f"{bracketed}:{_FIRST_PORT + offset if ports.main is None else ports.main}"
        health_address = f"{bracketed}:{ports.health}" if ports.health else None
        service = new_service(name, store, store_id)
        with contextlib.suppress(InputError):  # A run that needs the faulty setting is told of it.
            service.export_metrics()
        callees = ["gateway"] if name == "scorer" and configured_address("gateway") else []  # It renders formulas.
        async with (
            connect(callees, store) if callees else contextlib.nullcontext(),
            serving(service, address, grace_seconds, credentials, health_address, web_token) as bound,
        ):
            logger.info("gRPC on %s:%d, /metrics on port %d, store %s", bracketed, bound, metrics_port, store.location)
            await stop.wait()
            logger.info("Stopping. Running calls have %g s to end.", grace_seconds)
        logger.info("Stopped.")

    asyncio.run(serve())


def start_logging(name: str) -> None:
    logging.basicConfig(format=f"%(asctime)s %(levelname)s {name}: %(message)s")
    logger.setLevel(logging.INFO)  # Ours alone: HTTP clients log URLs at this level.
    logging.getLogger("urllib3").setLevel(logging.ERROR)  # It warns of each retry at the store, with its signed URL.


def set_by_signals(stop_signals: Sequence[int]) -> asyncio.Event:
    """An event that any of these signals sets."""
    stop = asyncio.Event()
    for number in stop_signals:
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    return stop


def _wait_for_store(store: Store) -> str:
    """Returns the store's id, once it answers. It may be starting too."""
    deadline = time.monotonic() + connect_seconds()
    while True:
        try:
            return prepare_store(store)
        except UnavailableError as error:
            if time.monotonic() > deadline:
                raise
            logger.warning("Waiting for the store. %s", error)
            time.sleep(1)


def serve_metrics(name: str, host: str, port: int) -> int:
    """Serves /metrics, and returns the port."""
    try:
        return telemetry.serve(name, host, port)
    except (OSError, UnicodeError) as error:
        raise InputError(
            f"Cannot serve /metrics on {host}:{port}. Give a free --metrics-port on a --host of this machine."
        ) from error
