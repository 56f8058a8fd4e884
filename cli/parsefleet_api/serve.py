"""Runs one service as a process of its own. It is for the command alone: it takes over the logging."""

import asyncio
import contextlib
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from parsefleet import telemetry
from parsefleet.audit_log import record_refusal
from parsefleet.errors import InputError, ParsefleetError, UnavailableError
from parsefleet.logs import log_event, log_problem, log_started, start_logging
from parsefleet.network.hosts import is_loopback
from parsefleet.rpc import security
from parsefleet.rpc.client import SERVICES, connect_seconds
from parsefleet.rpc.server import serving, widen_threads
from parsefleet.store import Store, open_store
from parsefleet.store.marker import prepare_store
from parsefleet_api.fleet import configured_address, connect, new_service

_FIRST_PORT = 50051
_FIRST_METRICS_PORT = 9451
_PACKING_SECONDS = 3_600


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
        on_refusal = partial(record_refusal, store)
        callees = ["gateway"] if name == "scorer" and configured_address("gateway") else []  # It renders formulas.
        async with (
            connect(callees, store) if callees else contextlib.nullcontext(),
            serving(service, address, grace_seconds, credentials, health_address, web_token, on_refusal) as bound,
        ):
            said = f"gRPC on {bracketed}:{bound}, /metrics on port {metrics_port}, store {store.location}"
            log_started(said, bound, metrics_port)
            packing = asyncio.create_task(_keep_packing(store)) if name == "scorer" else None
            await stop.wait()
            if packing:
                packing.cancel()
            log_event("stopping", f"Stopping. Running calls have {grace_seconds:g} s to end.")
        log_event("stopped", "Stopped.")

    asyncio.run(serve())


async def _keep_packing(store: Store) -> None:
    """Packs the audit log's days as they end, so that `audit-log` is quick even if it is seldom used."""
    from parsefleet_scorer.admin.audit_log import pack_days

    while True:
        await asyncio.sleep(_PACKING_SECONDS)
        with contextlib.suppress(ParsefleetError):  # A reader is told of it.
            await asyncio.to_thread(pack_days, store)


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
            log_problem("store_failing", f"Waiting for the store. {error}")
            time.sleep(1)


def serve_metrics(name: str, host: str, port: int) -> int:
    """Serves /metrics, and returns the port."""
    try:
        return telemetry.serve(name, host, port)
    except (OSError, UnicodeError) as error:
        raise InputError(
            f"Cannot serve /metrics on {host}:{port}. Give a free --metrics-port on a --host of this machine."
        ) from error
