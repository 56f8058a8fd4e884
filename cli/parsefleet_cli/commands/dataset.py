"""`parsefleet dataset push` and `list`."""

from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from parsefleet_cli import console
from parsefleet_cli.flags import Json, taking_a_place

if TYPE_CHECKING:
    from parsefleet.v1.scorer_pb2 import DatasetSummary
    from parsefleet_api.locations import Where


app = typer.Typer(
    no_args_is_help=True,
    rich_markup_mode=None,
    help="Keep datasets in a store. Schedules and offline clusters need it.",
)


@app.command("push")
@taking_a_place
def push_dataset(
    dataset: Annotated[str, Argument(metavar="PATH|hf://REPO@REVISION|s3://...", help="The dataset.")],
    where: "Where",
    name: Annotated[str | None, Option(help="Runs give it as store://NAME. [default: its own name]")] = None,
    suite: Annotated[str, Option(help="The benchmark.")] = "redline",
    split: Annotated[str | None, Option(help="Push only this split.")] = None,
    pages: Annotated[
        str | None,
        Option(metavar="N|all", help="Of an unlabelled folder, push only this sample. [default: up to 5,000]"),
    ] = None,
    replace: Annotated[bool, Option("--replace", help="Take the name from another dataset that has it.")] = False,
    as_json: Json = False,
) -> None:
    """Store a dataset in the cluster, or in --store."""
    from parsefleet.datasets import open_dataset
    from parsefleet.text.phrases import count
    from parsefleet_api import upload
    from parsefleet_api.locations import place_of_datasets
    from parsefleet_jobs.planning.spec import load_spec
    from parsefleet_suites import find_suite

    place, sample = place_of_datasets(where), load_spec(None, {"pages": pages}).pages
    with console.showing_progress() as progress:
        ready = upload.whole_dataset(find_suite(suite), open_dataset(dataset), name, split, progress, sample)
        pushed = upload.push_to(place, ready, progress, replace)
    if as_json:
        about = {"dataset": ready.location, "origin": ready.index.origin}
        console.print_json(about | {"files_sent": pushed.files_sent, "previous": pushed.previous or None})
    else:
        print(f"Stored {ready.location} in {place}, with {count(pushed.files_sent, 'new file')}.")
        if pushed.previous:
            print(f"It replaces {pushed.previous} for every run and schedule that gives store://{ready.index.name}.")
        print(f"Give that as a run's dataset, or store://{ready.index.name} for whatever was pushed last.")


@app.command("list")
@taking_a_place
def list_datasets(where: "Where", as_json: Json = False) -> None:
    """List the stored datasets, newest first."""
    from parsefleet.store import codec
    from parsefleet_api.locations import ask_scorer, place_of_datasets
    from parsefleet_api.scorer import fetch_datasets

    place = place_of_datasets(where)
    reply = ask_scorer(place, fetch_datasets)
    if as_json:
        console.print_json(codec.to_dict(reply))
    elif reply.datasets:
        header = ["Dataset", "Pushed (UTC)", "Suite", "Splits", "Cases", "Documents", "From"]
        console.print_columns(header, list(map(_row, reply.datasets)))
    else:
        print(f"There are no datasets in {place}. `parsefleet dataset push` stores one.")


def _row(dataset: "DatasetSummary") -> list[str]:
    origin = dataset.origin
    if dataset.run_id:
        origin += f", for the run {dataset.run_id}"
    if not dataset.complete:
        origin += ". Unfinished: push again"
    pushed = f"{dataset.push_time.ToDatetime():%Y-%m-%d %H:%M}"
    counts = f"{dataset.case_count:,}", f"{dataset.document_count:,}"
    return [dataset.location, pushed, dataset.suite, ", ".join(dataset.splits), *counts, origin]
