"""`parsefleet demo`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from parsefleet.errors import InputError
from parsefleet_api import DEFAULT_STORE
from parsefleet_api.progress import print_notice
from parsefleet_cli import console
from parsefleet_cli.commands.run import run_spec
from parsefleet_cli.flags import Cases, CoreHour, Json, MonthlyPages, Store
from parsefleet_cli.gate_reports import GateReports

DEMO_DATASET = Path(__file__).parents[1] / "demo_dataset"
_ARMS = ["oracle", "blind", "pymupdf-text", "strike"]


def demo(
    split: Annotated[
        str, Option(metavar="tagged|scanned|word", help="PDFs with text, pictures of them, or Word files.")
    ] = "tagged",
    run_id: Annotated[str | None, Option(metavar="ID", help="The run's name. [default: a new one]")] = None,
    store: Store = DEFAULT_STORE,
    as_json: Json = False,
    cases: Cases = False,
    monthly_pages: MonthlyPages = None,
    core_hour_usd: CoreHour = None,
) -> None:
    """Rank the free arms on packaged contracts. No key, no network.

    It installs nothing, and takes the light open-source parsers that are installed.
    """
    from parsefleet.demo import DEMO_FOLDER
    from parsefleet.processes.cleanup import temporary_folder
    from parsefleet_api.fleet import configured_address
    from parsefleet_jobs.planning.resume import new_run_id
    from parsefleet_jobs.planning.spec import load_spec
    from parsefleet_strike.scan import engine
    from parsefleet_suites.redline.forge.scanning import Scans, copy_with_scans

    costs = {"monthly_pages": monthly_pages, "core_hour_usd": core_hour_usd}
    if split == "scanned" and not configured_address("gateway") and (lacking := engine.what_to_install()):
        raise InputError(lacking)  # Else both parsers would fail on every document.
    ready, missing = ([], []) if split == "scanned" else _open_source_arms()  # None of them reads scans.
    with temporary_folder() as scratch:
        dataset = DEMO_DATASET
        if split == "scanned":  # The scans would be ten times the size of the package, so they are made now.
            dataset = scratch / DEMO_FOLDER
            with console.showing_progress() as progress:
                copy_with_scans(DEMO_DATASET, dataset, Scans(), progress)
        chosen = {
            "dataset": str(dataset),
            "split": split,
            "arms": [*_ARMS, *ready],
        }
        chosen["run_id"] = run_id or new_run_id("demo")
        run_spec(load_spec(None, costs | chosen), store, GateReports(as_json=as_json), cases)
    if missing:
        print_notice(f"\nTo rank more parsers here: parsefleet arms install {' '.join(missing)}")
    if not as_json:
        print_notice("\nNext, your own documents: parsefleet rank FOLDER")


def _open_source_arms() -> tuple[list[str], list[str]]:
    """Returns the light parsers that are ready, and those that lack nothing but their installation."""
    import asyncio

    from parsefleet_api.fleet import fetch_arms
    from parsefleet_jobs.planning.select_arms import LIGHT_PARSERS, is_not_installed

    reply = asyncio.run(fetch_arms())
    # An operator's own arm of such a name could cost money.
    light = [arm for arm in reply.arms if arm.name in LIGHT_PARSERS and arm.HasField("open_source")]
    obstacles = {arm.name: len(reply.readiness[arm.name].obstacles) for arm in light}
    ready = [arm.name for arm in light if not obstacles[arm.name]]
    return ready, [arm.name for arm in light if is_not_installed(arm) and obstacles[arm.name] == 1]
