"""`parsefleet serve`."""

from enum import StrEnum
from typing import Annotated

from typer import Argument, BadParameter, Option

from parsefleet_api import DEFAULT_STORE
from parsefleet_cli.flags import Store
from parsefleet_cli.signals import stop_signals


class ServiceName(StrEnum):
    gateway = "gateway"
    reader = "reader"
    judge = "judge"
    scorer = "scorer"
    web = "web"


def serve(
    service: Annotated[ServiceName, Argument(help="The service.")],
    host: Annotated[str, Option(help="The address to listen on. Beyond loopback, gRPC needs a token.")] = "127.0.0.1",
    port: Annotated[int | None, Option(min=0, max=65535, help="[default: 50051 to 50054; 8080 for web]")] = None,
    metrics_port: Annotated[int | None, Option(min=0, max=65535, help="For /metrics. [default: 9451 to 9455]")] = None,
    health_port: Annotated[int | None, Option(min=1, max=65535, help="For health checks alone, without TLS.")] = None,
    grace_seconds: Annotated[float, Option(min=0, help="How long running calls get after SIGTERM.")] = 25,
    store: Store = DEFAULT_STORE,
) -> None:
    """Run one of the four services, or the web app for a team."""
    from parsefleet_api.serve import Ports, serve_forever

    ports = Ports(port, metrics_port, health_port)
    if service != ServiceName.web:
        serve_forever(service.value, store, host, ports, grace_seconds, stop_signals())
    elif health_port:
        raise BadParameter("the web app has no --health-port. It answers /healthz on its --port.")
    else:
        from parsefleet_api.web import serve_for_a_team

        serve_for_a_team(host, ports, grace_seconds, stop_signals())
