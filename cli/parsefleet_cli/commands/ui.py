"""`parsefleet ui`."""

from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from parsefleet_api.progress import Notices
from parsefleet_cli.flags import taking_a_place
from parsefleet_cli.signals import stop_signals

if TYPE_CHECKING:
    from parsefleet_api.locations import Where


@taking_a_place
def ui(
    where: "Where",
    run_id: Annotated[str | None, Argument(metavar="[RUN]", help="A run to open. [default: the list of runs]")] = None,
    port: Annotated[int | None, Option(min=0, max=65535, help="On 127.0.0.1. [default: 8765, or a free one]")] = None,
    browser: Annotated[bool, Option("--browser/--no-browser", help="Open the link, or only print it.")] = True,
) -> None:
    """Browse runs, their explorers and their spend in your browser."""
    from parsefleet_api.locations import ask_scorer, place_flags, place_of_runs
    from parsefleet_api.web import serve_locally

    place = place_of_runs(where, Notices(), run_id)
    ask_scorer(place, serve_locally, run_id, port, browser, stop_signals(), "", place_flags(place))
