"""`parsefleet rank`."""

from typing import TYPE_CHECKING, Annotated

from typer import Argument

from parsefleet_api import DEFAULT_STORE
from parsefleet_cli.commands.run import run_spec
from parsefleet_cli.flags import Cases, Store, taking_flags_to_rank, taking_run_reports
from parsefleet_cli.gate_reports import GateReports

if TYPE_CHECKING:
    from parsefleet_jobs.planning.spec import Spec


@taking_run_reports
@taking_flags_to_rank
def rank(
    spec: "Spec",
    reports: GateReports,
    folder: Annotated[
        str | None,
        Argument(
            metavar="FOLDER", help="PDFs, scans, pictures and Word files. Also s3://BUCKET/PREFIX or store://NAME."
        ),
    ] = None,
    store: Store = DEFAULT_STORE,
    cases: Cases = False,
) -> None:
    """Rank parsers on a folder of documents that have no labels.

    It parses a sample of the pages, and prints a provisional order. `parsefleet review` then settles it. It is the
    same as `run --suite unlabelled --dataset FOLDER`. With --run-id or --reuse, the folder may be left out.
    """
    from parsefleet_jobs.planning.spec import for_ranking

    run_spec(for_ranking(spec, folder), store, reports, cases)
