"""`parsefleet rank`."""

from typing import TYPE_CHECKING, Annotated

from typer import Argument

from parsefleet_api import DEFAULT_STORE
from parsefleet_cli.commands.run import run_spec
from parsefleet_cli.flags import Cases, Json, Store, taking_flags_to_rank

if TYPE_CHECKING:
    from parsefleet_jobs.planning.spec import Spec


@taking_flags_to_rank
def rank(
    spec: "Spec",
    folder: Annotated[
        str | None,
        Argument(
            metavar="FOLDER", help="PDFs, scans, pictures and Word files. Also s3://BUCKET/PREFIX or store://NAME."
        ),
    ] = None,
    store: Store = DEFAULT_STORE,
    as_json: Json = False,
    cases: Cases = False,
) -> None:
    """Rank parsers on a folder of documents that have no labels.

    It parses a sample of the pages, and prints a provisional order. `parsefleet review` then settles it. It is the
    same as `run --suite unlabelled --dataset FOLDER`. With --run-id or --reuse, the folder may be left out.
    """
    from parsefleet_jobs.planning.spec import for_ranking

    run_spec(for_ranking(spec, folder), store, as_json, cases)
