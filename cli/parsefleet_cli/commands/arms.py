"""`parsefleet arms`, and its `install`, `installed` and `uninstall`."""

from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from parsefleet_api.progress import Notices, print_notice
from parsefleet_cli import console
from parsefleet_cli.flags import Json

if TYPE_CHECKING:
    from parsefleet.v1.catalog_pb2 import Arm
    from parsefleet.v1.gateway_pb2 import Readiness


app = typer.Typer(rich_markup_mode=None)

Names = Annotated[list[str], Argument(metavar="NAME[@VERSION]...", help="Such as markitdown or markitdown@0.1.2.")]


@app.callback(invoke_without_command=True)
def arms(context: typer.Context, as_json: Json = False) -> None:
    """List the systems under test, or install open-source ones."""
    if context.invoked_subcommand:
        return
    import asyncio

    from parsefleet.money.cost import decimals_for
    from parsefleet_api.fleet import fetch_arms
    from parsefleet_jobs.planning.select_arms import Kind, kind_of

    reply = asyncio.run(fetch_arms())
    if as_json:
        console.print_json({"arms": [_as_json(arm, reply.readiness[arm.name]) for arm in reply.arms]})
        return
    decimals = decimals_for([1000 * arm.price.usd_per_page for arm in reply.arms])
    for kind, title in {Kind.PARSES: "Parser", Kind.EXTRACTS: "Extractor", Kind.OBSERVES: "Lab adapter"}.items():
        rows = [_row(arm, reply.readiness[arm.name], decimals) for arm in reply.arms if kind_of(arm) is kind]
        console.print_columns([title, "Per 1k pages", "Price as of", "Key", "What it is"], rows)
        print()
    print("An extractor is for the suite extraction and its benchmarks. It can follow a parser: strike+gpt-extract.")


@app.command()
def install(
    names: Names,
    upgrade: Annotated[bool, Option("--upgrade", help="Install it afresh, in place of the one that is there.")] = False,
    as_json: Json = False,
) -> None:
    """Install open-source parsers, each in an environment of its own. Without a version, it takes the newest."""
    from parsefleet_api.installing import install_arms

    done = install_arms(names, Notices(), upgrade)
    if as_json:
        console.print_json({"installed": done})


@app.command()
def installed(as_json: Json = False) -> None:
    """List the open-source parsers on this machine."""
    from parsefleet_api.installing import installed_arms

    found = installed_arms()
    if as_json:
        console.print_json({"installed": found})
    elif found:
        rows = [[arm["name"], arm["version"], arm["folder"], arm["terms"]] for arm in found]
        console.print_columns(["Arm", "Version", "Folder", "Terms"], rows)
    else:
        print_notice("No parser is installed. `parsefleet arms` lists those that `parsefleet arms install` takes.")


@app.command()
def uninstall(names: Names) -> None:
    """Remove open-source parsers, with their models. Stored runs keep their results."""
    from parsefleet_api.installing import uninstall_arms

    uninstall_arms(names, Notices())


def _row(arm: "Arm", readiness: "Readiness", decimals: int) -> list[str]:
    return [arm.name, _price(arm, decimals), arm.price.as_of or "-", _key(readiness), _summary(arm, readiness)]


def _as_json(arm: "Arm", readiness: "Readiness") -> dict[str, Any]:
    from parsefleet.store import codec

    return codec.to_dict(arm) | {
        "usd_per_page": arm.price.usd_per_page if arm.HasField("price") else None,
        "price_as_of": arm.price.as_of or None,
        "key_variable": readiness.key_variable or None,
        "key_present": readiness.key_present if readiness.HasField("key_present") else None,
        "obstacles": list(readiness.obstacles),
    }


def _price(arm: "Arm", decimals: int) -> str:
    from parsefleet.money.cost import dollars, is_paid

    if arm.reference:
        return "reference"
    if not arm.HasField("price"):
        return "unknown"
    if not is_paid(arm):
        return "no bill"
    price = dollars(1000 * arm.price.usd_per_page, decimals)
    return f"about {price}" if arm.price.HasField("tokens") else price


def _key(readiness: "Readiness") -> str:
    if readiness.key_present:
        return "present"
    return "missing" if any("needs a key" in text for text in readiness.obstacles) else "-"


def _summary(arm: "Arm", readiness: "Readiness") -> str:
    """The arm's summary, what else to know of it, and the first thing that it lacks."""
    lacking = readiness.obstacles[0].removeprefix(f"{arm.name} needs a key. ") if readiness.obstacles else ""
    version = f"Version {arm.open_source.version}." if arm.open_source.version else ""
    word = "Reads Word files." if arm.reads_word else ""
    untried = "Untried with its models." if arm.open_source.untried else ""
    return " ".join(filter(None, [arm.summary, version, word, untried, lacking]))
