"""`parsefleet cancel`."""

from typing import TYPE_CHECKING

from parsefleet_api.progress import Notices, print_notice
from parsefleet_cli import console
from parsefleet_cli.commands.runs import print_run
from parsefleet_cli.flags import Json, RunId, taking_a_place

if TYPE_CHECKING:
    from parsefleet_api.locations import Where


@taking_a_place
def cancel(run_id: RunId, where: "Where", as_json: Json = False) -> None:
    """Stop a run. A resume collects what is already paid for."""
    from parsefleet.records.runs import WITHOUT_BOARD
    from parsefleet.v1.run_pb2 import RUN_STATUS_CANCELLED
    from parsefleet_api import cluster
    from parsefleet_api.locations import resume_command

    cancelled = cluster.cancel(run_id, where, Notices())
    run, place = cancelled.run, cancelled.place
    if run is None and as_json:
        console.print_json({"run_id": run_id, "status": "cancelled"})
    elif run is None:
        print(f"Run {run_id} was cancelled before it began.")
    else:
        print_run(run, as_json)
        if run.state.status != RUN_STATUS_CANCELLED:
            print_notice(f"In {place}, there was nothing {'else ' if cancelled.had_job else ''}to cancel.")
        elif run.suite not in WITHOUT_BOARD:
            resume = resume_command(run, place)
            print_notice(f"All finished work is kept, and a resume collects the jobs that are bought: {resume}")
