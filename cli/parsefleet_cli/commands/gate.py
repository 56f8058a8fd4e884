"""`parsefleet gate`."""

from typing import TYPE_CHECKING, Annotated

from typer import BadParameter, Option

from parsefleet_api.progress import Notices
from parsefleet_cli import console
from parsefleet_cli.flags import MaxDrop, MinScore, Private, RunId, Scoring, taking_a_place, taking_gate_reports
from parsefleet_cli.gate_reports import GateReports

if TYPE_CHECKING:
    from parsefleet_api.locations import Where


@taking_gate_reports
@taking_a_place
def gate(
    run_id: RunId,
    where: "Where",
    reports: GateReports,
    baseline: Annotated[
        str | None,
        Option(metavar="FILE|NAME|RUN", help="A baseline file, a named one or a run. [default: the run's own]"),
    ] = None,
    max_drop: MaxDrop = None,
    min_score: MinScore = None,
    arms: Annotated[
        str, Option(metavar="A,B", help="The arms to gate. [default: all of the baseline's]", show_default=False)
    ] = "",
    scoring: Scoring = "",
    private: Private = False,
) -> None:
    """Exit 1 if an arm got worse. To tell a fall from noise, it runs a free arm's changed cases again."""
    from parsefleet.v1.scorer_pb2 import GateRequest
    from parsefleet_api.gating import fetch_gate, rerun_in
    from parsefleet_api.locations import ask_scorer, place_of_runs

    names = [name.strip() for name in arms.split(",") if name.strip()]
    if baseline == "":  # As from a shell variable that is not set.
        raise BadParameter("--baseline is empty. Give it a value, or drop it.")
    request = GateRequest(
        run_id=run_id,
        baseline=baseline or "",
        max_drop=max_drop,
        min_score=min_score,
        arms=names,
        scoring=scoring,
        private=private,
    )
    layouts = reports.layouts()
    request.format, request.width = layouts[0]
    formats = [format_ for format_, _ in layouts]
    place = place_of_runs(where, Notices(), run_id)
    with console.showing_progress() as progress:
        gated = ask_scorer(place, fetch_gate, request, progress, rerun_in(place, progress), formats)
    reports.deliver(gated.reports)
    if gated.tripped:
        raise gated.tripped
