"""`parsefleet watch`."""

from typing import TYPE_CHECKING

from parsefleet_api.progress import Notices, print_notice
from parsefleet_cli import console
from parsefleet_cli.commands.runs import print_run
from parsefleet_cli.flags import Json, RunId, taking_a_place

if TYPE_CHECKING:
    from parsefleet_api.locations import Where


@taking_a_place
def watch(run_id: RunId, where: "Where", as_json: Json = False) -> None:
    """Follow a run until it stops, and exit as it did."""
    from parsefleet.records.runs import WITHOUT_BOARD
    from parsefleet.v1.run_pb2 import RUN_STATUS_PURGED
    from parsefleet.v1.scorer_pb2 import GateRequest
    from parsefleet_api.cluster import follow
    from parsefleet_api.gating import fetch_gate
    from parsefleet_api.locations import ask_scorer, how_to_open, place_of_runs

    place = place_of_runs(where, Notices(), run_id)
    with console.showing_progress() as progress:
        stopped = ask_scorer(place, follow, run_id, place, progress)
    if stopped.run:
        print_run(stopped.run, as_json)
        if stopped.run.suite not in WITHOUT_BOARD and stopped.run.state.status != RUN_STATUS_PURGED:
            print_notice(how_to_open(run_id, stopped.run.suite, place))
    if stopped.incomplete:
        raise stopped.incomplete
    if stopped.run and stopped.run.gated:  # Its Job, whose exit code has the verdict, may be gone.
        gated = ask_scorer(place, fetch_gate, GateRequest(run_id=run_id, format="json"), Notices())
        if gated.tripped:
            raise gated.tripped
