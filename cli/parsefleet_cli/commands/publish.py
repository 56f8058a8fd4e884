"""`parsefleet publish`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from parsefleet_api.files import unwritable
from parsefleet_api.progress import Notices
from parsefleet_cli import console
from parsefleet_cli.flags import Json, Private, Scoring, taking_a_place
from parsefleet_cli.output import require_folder_name

if TYPE_CHECKING:
    from parsefleet_api.locations import Where


@taking_a_place
def publish(
    run_ids: Annotated[list[str], Argument(metavar="RUN...", help="Complete runs.")],
    out: Annotated[Path, Option(metavar="DIR", help="A new or empty folder.")],
    where: "Where",
    private: Private = False,
    scoring: Scoring = "",
    sign_key: Annotated[Path | None, Option(metavar="FILE", help="An SSH key to sign it with.")] = None,
    as_json: Json = False,
) -> None:
    """Write runs as a bundle that others can check."""
    from parsefleet.v1.scorer_pb2 import PublishRequest
    from parsefleet_api import bundles
    from parsefleet_scorer.bundles import contents

    require_folder_name(out)
    request = PublishRequest(run_ids=run_ids, scoring=scoring, private=private, signed=bool(sign_key))
    try:
        files, signature = bundles.publish(request, out, sign_key, where, Notices())
    except OSError as error:
        raise unwritable(out, error) from error
    if as_json:
        about = {"bundle": str(out), "runs": run_ids, "private": private, "files": files}
        console.print_json(
            about | {"signature": {"status": "signed" if sign_key else "unsigned", "key": signature.key}}
        )
        return
    print(f"Published {files:,} files in {out}. Start with {out / contents.METHOD}.")
    print(f"It is signed by {signature.key}." if sign_key else f"{signature.sentence} --sign-key signs one.")
    if not private:
        print("It holds the documents, the expected answers and every output. --private leaves them out.")
