"""`parsefleet report`."""

from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from parsefleet_api.progress import Notices
from parsefleet_cli.flags import (
    Cases,
    CoreHour,
    Margin,
    MonthlyPages,
    Private,
    Scoring,
    taking_a_format,
    taking_a_place,
)
from parsefleet_cli.output import Output, deliver, layout_of

if TYPE_CHECKING:
    from parsefleet_api.locations import Where


@taking_a_place
@taking_a_format
def report(
    run_ids: Annotated[list[str], Argument(metavar="RUN...", help="Ids, as `parsefleet runs` lists them.")],
    where: "Where",
    output: Output,
    scoring: Scoring = "",
    cases: Cases = False,
    private: Private = False,
    margin: Margin = None,
    scan_share: Annotated[float | None, Option(help="The share of your pages that are scans. [default: 0.5]")] = None,
    monthly_pages: MonthlyPages = None,
    core_hour_usd: CoreHour = None,
) -> None:
    """Rebuild a run's board. Several runs give trends, and a tagged and a scanned one a decision page."""
    from parsefleet.v1.scorer_pb2 import ReportRequest
    from parsefleet_api.locations import ask_scorer, place_flags, place_of_runs
    from parsefleet_api.scorer import fetch_report, pages_a_month

    request = ReportRequest(
        run_id=run_ids[0],
        more_run_ids=run_ids[1:],
        scoring=scoring,
        cases=cases,
        private=private,
        margin=margin,
        scan_share=scan_share,
        monthly_pages=pages_a_month(monthly_pages, "--monthly-pages"),
        core_hour_usd=core_hour_usd,
    )
    request.format, request.width = layout_of(output)
    place = place_of_runs(where, Notices(), request.run_id)
    request.place_flags.extend(place_flags(place))
    deliver(ask_scorer(place, fetch_report, request), output)
