"""Runs the web app: on this machine for one person, or for a team that signs in."""

import asyncio
import signal
import socket
import sys
import threading
import webbrowser
from collections.abc import Sequence
from urllib.parse import urlsplit

from parsefleet import settings
from parsefleet.errors import InputError
from parsefleet.logs import log_event, log_problem, log_started, start_logging
from parsefleet.network.hosts import is_loopback
from parsefleet.rpc import security
from parsefleet.rpc.callers import own_name
from parsefleet.rpc.client import Peer, ScorerForWeb, UnknownCallError, address_variable
from parsefleet_api.fleet import configured_address
from parsefleet_api.locations import own_release_flags
from parsefleet_api.progress import print_notice
from parsefleet_api.scorer import fetch_caller, fetch_run
from parsefleet_api.serve import Ports, serve_metrics, set_by_signals
from parsefleet_web.access.local import HOST, OneTimeLink
from parsefleet_web.access.sessions import Role, User
from parsefleet_web.access.settings import read_settings
from parsefleet_web.app import create_app
from parsefleet_web.server import listen, serving

_UI_PORT = 8765
_UI_GRACE_SECONDS = 1
_TEAM_PORT, _TEAM_METRICS_PORT = 8080, 9455


async def serve_locally(
    scorer: Peer,
    run_id: str | None,
    port: int | None,
    open_browser: bool,
    stop_signals: Sequence[int],
    page: str = "",
    place_flags: Sequence[str] = (),
) -> None:
    """Serves on loopback until one of the signals comes. It prints a link that works once, and then the next.

    `page` names one of the run's pages, such as `review`. Without it, the link opens the explorer.
    """
    if run_id is not None:
        await fetch_run(scorer, run_id)  # So that a wrong id is refused here, and not in the browser.
    user = await _local_user(scorer)
    stop = set_by_signals(stop_signals)
    with _local_listener(port) as listener:
        access = OneTimeLink(listener.getsockname()[1], user, _announce, f"/runs/{run_id}/{page}" if run_id else "/")
        link = access.link()
        async with serving(create_app(scorer, access, place_flags), listener, _UI_GRACE_SECONDS):
            print(f"Open {link}", flush=True)
            print_notice("The link works once, and only on this machine. Ctrl-C stops the app.")
            if open_browser:
                threading.Thread(target=_open_in_browser, args=[link], daemon=True).start()
            await stop.wait()
            for number in stop_signals:  # So that a second one need not wait for a report that is being made.
                signal.signal(number, signal.SIG_DFL)


async def _local_user(scorer: Peer) -> User:
    """Whoever runs the command, with the role that the scorer gives them. A runner and an admin read as an analyst."""
    try:
        caller = await fetch_caller(scorer)
    except UnknownCallError:  # A scorer of 0.1.0 has no roles.
        return User(own_name(), "", frozenset(Role))
    return User(caller.name, "", frozenset([next((role for role in Role if role == caller.role), Role.ANALYST)]))


def _announce(link: str) -> None:
    print(f"For another browser: {link}", flush=True)


def _local_listener(port: int | None) -> socket.socket:
    """Listens on the port that was asked for; or else on the usual one, where the browser has kept the theme."""
    try:
        return listen(HOST, _UI_PORT if port is None else port)
    except InputError:
        if port is not None:
            raise
    return listen(HOST, 0)


def _open_in_browser(link: str) -> None:
    """Opens a graphical browser. One in the terminal would use up the link, and could show no explorer."""
    if sys.platform != "linux" or any(map(settings.text, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER"))):
        webbrowser.open(link)


def serve_for_a_team(host: str, ports: Ports, grace_seconds: float, stop_signals: Sequence[int]) -> None:
    """Serves with sign-in until one of the signals comes. It takes over the logging."""
    from parsefleet_web.access.oidc import OpenIdConnect  # `ui` starts sooner without Authlib.

    start_logging("web")
    sign_in, address = read_settings(), configured_address("scorer")
    if address is None:
        raise InputError(
            f"The web app opens no store. Set {address_variable('scorer')} to a scorer's address, "
            f"and {security.WEB_TOKEN} to its web token."
        )
    if settings.text(security.TOKEN):
        log_problem("unsafe_setting", f"{security.TOKEN} can spend and purge, and the web app never uses it. Unset it.")
    for url in map(urlsplit, (sign_in.url, sign_in.issuer)):
        if url.scheme == "http" and not is_loopback(url.hostname or ""):
            log_problem("unsafe_setting", f"{url.hostname} is not https, so whoever is on the way can take a session.")

    async def serve() -> None:
        stop, scorer = set_by_signals(stop_signals), ScorerForWeb(address)
        with listen(host, _TEAM_PORT if ports.main is None else ports.main) as listener:
            metrics_port = serve_metrics("web", host, _TEAM_METRICS_PORT if ports.metrics is None else ports.metrics)
            app = create_app(scorer, OpenIdConnect(sign_in), own_release_flags())
            async with serving(app, listener, grace_seconds):
                port = listener.getsockname()[1]
                said = f"HTTP on {host}:{port}, /metrics on port {metrics_port}, for {sign_in.url}"
                log_started(said, port, metrics_port)
                await stop.wait()
        await scorer.close()
        log_event("stopped", "Stopped.")

    asyncio.run(serve())
