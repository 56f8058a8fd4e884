"""`parsefleet purge`."""

from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

from typer import Option

from parsefleet.errors import CheckFailedError
from parsefleet_api import DEFAULT_STORE
from parsefleet_cli import console
from parsefleet_cli.flags import Json, taking_a_place

if TYPE_CHECKING:
    from parsefleet.v1.scorer_pb2 import PurgeResponse
    from parsefleet_api.locations import Where


_DOCUMENTS_NAMED = 5
_KEYS_NAMED = 20


@taking_a_place
def purge(
    where: "Where",
    document: Annotated[
        str | None,
        Option(metavar="FILE|ID", help="A document, from every run. Of a ranked folder: also by its name or hash."),
    ] = None,
    dataset: Annotated[str | None, Option(metavar="D", help="A dataset's documents, from every run.")] = None,
    run_id: Annotated[str | None, Option("--run", "--run-id", metavar="RUN", help="One run.")] = None,
    before: Annotated[
        str | None,
        Option(metavar="DAY|AGE", help="Runs that began before a day (YYYY-MM-DD, UTC), or longer ago than, say, 90d."),
    ] = None,
    include_baselines: Annotated[
        bool, Option("--include-baselines", help="Let --run or --before remove a run that is a named baseline.")
    ] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Say what would go, and change nothing.")] = False,
    as_json: Json = False,
) -> None:
    """Remove documents and all text derived from them, for good. The spend is kept."""
    from parsefleet.logs import log_event
    from parsefleet.store import codec
    from parsefleet_api import scorer
    from parsefleet_api.locations import ask_scorer, named_place

    request = scorer.purge_request(document, dataset, run_id, before)
    request.dry_run, request.include_baselines = dry_run, include_baselines
    place = named_place(where) or DEFAULT_STORE  # Never a cluster that was not asked for.
    reply = ask_scorer(place, scorer.purge, request)
    if as_json:
        console.print_json({"dry_run": request.dry_run} | codec.to_dict(reply))
    elif reply.runs or reply.file_count or reply.datasets or reply.reviewed_document_count:
        _print_removed(reply, request.dry_run)
    elif not reply.keys_left:
        print("Nothing that old is left to remove." if before else "Nothing of it is left.")
    if reply.spared and not as_json:
        print()
        console.print_columns(["Spared", "Because"], sorted(reply.spared.items()))
    log_event("purge_ended", runs=len(reply.runs), files=reply.file_count, spared=dict(reply.spared), dry_run=dry_run)
    if reply.keys_left:
        raise CheckFailedError(_unfinished(reply.keys_left))


def _unfinished(keys: Sequence[str]) -> str:
    lines = ["The purge is not finished. The bucket keeps old versions of these objects, which can still be read:"]
    lines += [f"  {key}" for key in keys[:_KEYS_NAMED]]
    if len(keys) > _KEYS_NAMED:
        lines.append(f"  and {len(keys) - _KEYS_NAMED:,} more, which --json lists.")
    lines.append(
        "Either they are under an object lock, or the store's key lacks s3:ListBucketVersions or "
        "s3:DeleteObjectVersion. Once that is resolved, give the same command again."
    )
    return "\n".join(lines)


def _print_removed(reply: "PurgeResponse", dry_run: bool) -> None:
    from parsefleet.text.phrases import count, listed

    print(f"{'Would remove' if dry_run else 'Removed'} {reply.file_count:,} stored files", end="")
    print(", and from these runs:\n" if reply.runs else ".")
    rows = [
        [run.run_id, "all" if run.whole else f"{run.case_count:,}", listed(run.document_ids, _DOCUMENTS_NAMED)]
        for run in reply.runs
    ]
    if rows:
        console.print_columns(["Run", "Cases", "Documents"], rows)
    if reply.reviewed_document_count:
        documents = count(reply.reviewed_document_count, "document")
        print(f"\nThe answers that reviewers gave on {documents} {'would go' if dry_run else 'are gone'} too.")
    if reply.datasets:
        print(f"\nFrom these pushed datasets too: {', '.join(reply.datasets)}")
    for run in reply.runs:
        loss = "nothing to compare with, until `parsefleet baseline set` moves it" if run.whole else "fewer cases"
        for name in run.baselines:
            print(f"\n{run.run_id} is the baseline {name}. Its gate is left with {loss}.")
    senders = defaultdict(set)
    for run in reply.runs:
        for recipient in run.recipients:
            senders[recipient.host].add(recipient.sent_by)
    if senders:
        print("\nThese hosts were sent the documents or their text, and may have kept it:")
    else:
        print("\nNo host was sent them.")
    for host, names in sorted(senders.items()):
        print(f"  {host}, by {', '.join(sorted(names))}")
    print("\nNothing was changed." if dry_run else "\nThe spend is kept.")
