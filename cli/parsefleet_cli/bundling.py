"""The commands that make, check and import bundles, and their flags."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from parsefleet_cli.flags import DEFAULT_STORE, Json, Private, Scoring, Store, Where, taking_a_place

app = typer.Typer(rich_markup_mode=None)

_Folder = Annotated[Path, Argument(metavar="DIR", help="The bundle.")]
_TrustedKeys = Annotated[
    list[Path] | None,
    Option("--trusted-key", metavar="FILE", help="SSH public keys, one of which must have signed it."),
]


@app.command()
@taking_a_place
def publish(
    run_ids: Annotated[list[str], Argument(metavar="RUN...", help="Complete runs.")],
    out: Annotated[Path, Option(metavar="DIR", help="A new or empty folder.")],
    where: Where,
    private: Private = False,
    scoring: Scoring = "",
    sign_key: Annotated[Path | None, Option(metavar="FILE", help="An SSH key to sign it with.")] = None,
    as_json: Json = False,
) -> None:
    """Write runs as a bundle that others can check."""
    from parsefleet.v1.scorer_pb2 import PublishRequest
    from parsefleet_cli.commands import publish as command

    request = PublishRequest(run_ids=run_ids, scoring=scoring, private=private, signed=bool(sign_key))
    command.publish(request, out, sign_key, where, as_json)


@app.command()
def verify(
    folder: _Folder,
    trusted_keys: _TrustedKeys = None,
    datasets: Annotated[
        list[str] | None, Option("--dataset", metavar="D", help="Your own copy, all of whose cases it must have.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Check a bundle offline, and build its boards again. Exit 1 if anything differs."""
    from parsefleet_cli.commands.verify import verify_bundle

    verify_bundle(folder, trusted_keys or [], datasets or [], as_json)


@app.command("import")
def import_(
    folder: _Folder,
    trusted_keys: _TrustedKeys = None,
    run_id: Annotated[str | None, Option(help="Another id for its run.")] = None,
    store: Store = DEFAULT_STORE,
    as_json: Json = False,
) -> None:
    """Copy a bundle's runs into a store. There they can be scored again, or reused."""
    from parsefleet_cli.commands.verify import import_bundle

    import_bundle(folder, trusted_keys or [], run_id, store, as_json)
