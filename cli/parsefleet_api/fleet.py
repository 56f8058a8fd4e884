"""Connects to the services: at their configured addresses, or by starting the same servers in this process."""

import importlib
from collections.abc import AsyncIterator, Iterable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from parsefleet import settings
from parsefleet.errors import InputError
from parsefleet.rpc import gateway_programs
from parsefleet.rpc.client import Fleet, Peer, address_variable
from parsefleet.rpc.security import private_folder
from parsefleet.rpc.server import Service, serving, widen_threads
from parsefleet.store import Store
from parsefleet.store.folder import FolderStore
from parsefleet.v1.gateway_pb2 import ListArmsResponse
from parsefleet_jobs.planning.offer import list_arms

if TYPE_CHECKING:
    from parsefleet_gateway.parser import Parser

_GRACE_SECONDS = 0.5  # The driver has already waited for the calls that were paid for.


def new_service(name: str, store: Store, store_id: str, extra_arms: Sequence["Parser"] = ()) -> Service:
    module = importlib.import_module(f"parsefleet_{name}.service")  # Only those needed: each is slow to import.
    options = {"extra_arms": extra_arms} if name == "gateway" else {}
    service: Service = getattr(module, name.capitalize())(store, store_id, **options)
    return service


def configured_address(name: str) -> str | None:
    return settings.text(address_variable(name))


@asynccontextmanager
async def connect(
    names: Iterable[str], store: Store, store_id: str = "", *, local: bool = False, extra_arms: Sequence["Parser"] = ()
) -> AsyncIterator[Fleet]:
    """Yields the named services. `local` starts them here even if addresses are configured."""
    if extra_arms and not local and configured_address("gateway"):
        raise InputError(
            f"{extra_arms[0].name} is a function of this process, which the gateway at {address_variable('gateway')} "
            "cannot call. Unset that variable, or install the function there as a plugin."
        )
    widen_threads()
    async with AsyncExitStack() as stack:
        folder = stack.enter_context(private_folder())
        peers = {}
        for name in names:
            address = None if local else configured_address(name)
            if address is None:
                address = f"unix:{folder}/{name}"
                service = new_service(name, store, store_id, extra_arms)
                await stack.enter_async_context(serving(service, address, _GRACE_SECONDS))
            peers[name] = Peer(name, address)
            stack.push_async_callback(peers[name].close)
            if name == "gateway" and not local and configured_address(name):
                stack.enter_context(gateway_programs.offering(peers[name]))
        yield peers


async def fetch_arms() -> ListArmsResponse:
    async with connect(["gateway"], FolderStore(Path())) as fleet:  # Listing touches no store.
        return await list_arms(fleet["gateway"])
