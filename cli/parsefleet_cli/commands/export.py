"""`parsefleet export`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from parsefleet.errors import InputError
from parsefleet_api.files import unwritable, write_files
from parsefleet_api.progress import Notices
from parsefleet_cli import console
from parsefleet_cli.flags import Json, RunId, taking_a_place
from parsefleet_cli.output import require_folder_name

if TYPE_CHECKING:
    from parsefleet_api.locations import Where


@taking_a_place
def export(
    run_id: RunId,
    out: Annotated[Path, Option(metavar="DIR", help="Where the files go. None that is there is replaced.")],
    where: "Where",
    layout: Annotated[
        str,
        Option(
            metavar="NAME",
            help="extraction, docubench, longextract, docfail or hosted-safe; or outputs, for the parses of a run "
            "without labels. [default: the run's own]",
            show_default=False,
        ),
    ] = "",
    as_json: Json = False,
) -> None:
    """Write a run's outputs as files, or a review's answers as checks."""
    from parsefleet.text.phrases import count
    from parsefleet_api.locations import ask_scorer, place_of_runs
    from parsefleet_api.scorer import fetch_export

    require_folder_name(out)
    files = ask_scorer(place_of_runs(where, Notices(), run_id), fetch_export, run_id, layout, out, Notices())
    try:
        if taken := [path for path, content in files.items() if path.exists() and path.read_bytes() != content]:
            raise InputError(f"{taken[0]} exists, and holds something else. Nothing was written. Give another --out.")
    except OSError as error:
        raise unwritable(out, error) from error
    write_files(files)
    if as_json:
        console.print_json({"run_id": run_id, "files": list(map(str, files))})
    else:
        print(f"Wrote {count(len(files), 'file')} below {out}.")
        if (readme := out / "README.md") in files:
            print(f"{readme} says how to use them, and what was left out.")
