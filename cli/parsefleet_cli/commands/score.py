"""`parsefleet score`."""

from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from parsefleet_api import DEFAULT_STORE
from parsefleet_cli.commands.run import run_spec
from parsefleet_cli.flags import Cases, Store, taking_run_flags, taking_run_reports
from parsefleet_cli.gate_reports import GateReports

if TYPE_CHECKING:
    from parsefleet_jobs.planning.spec import Spec


@taking_run_reports
@taking_run_flags
def score(
    context: typer.Context,
    spec: "Spec",
    outputs: Annotated[
        list[str],
        Option(
            metavar="NAME=PATH...",
            help="Each arm's name, and the folder or file of its outputs. A folder alone is named after itself.",
        ),
    ],
    reports: GateReports,
    store: Store = DEFAULT_STORE,
    cases: Cases = False,
) -> None:
    """Grade outputs that were made elsewhere. That makes a run like any other, which --arms can join."""
    from parsefleet_jobs.planning.supplied import named_folders

    run_spec(spec, store, reports, cases, named_folders([*outputs, *context.args]))
