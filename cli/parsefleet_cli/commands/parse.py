"""`parsefleet parse`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from parsefleet_api import DEFAULT_STORE
from parsefleet_api.progress import Notices
from parsefleet_cli import console
from parsefleet_cli.flags import Approval, Json, MaxCost, Store, Team
from parsefleet_cli.streams import print_document


def parse(
    file: Annotated[Path, Argument(metavar="FILE", help="A PDF, or a Word file if the arm reads those.")],
    arm: Annotated[str, Option(help="The parser.")] = "strike",
    max_cost_usd: MaxCost = None,
    approval_id: Approval = None,
    team: Team = None,
    run_id: Annotated[str | None, Option(help="Keeps the parse as this run. The same id again resumes it.")] = None,
    store: Store = DEFAULT_STORE,
    as_json: Json = False,
) -> None:
    """Print one document's Markdown."""
    from parsefleet_api.runs import SingleParse
    from parsefleet_cli.stopping import run_until_signal
    from parsefleet_jobs.planning.spec import load_spec

    spec = load_spec(None, {"max_cost_usd": max_cost_usd, "approval_id": approval_id, "team": team, "run_id": run_id})
    work = SingleParse(file, arm, spec, store, Notices())
    parsed = run_until_signal(work, work.run, ["parse", str(file), "--arm", arm])
    if as_json:
        console.print_json(asdict(parsed))
    else:
        print_document(parsed.markdown)
