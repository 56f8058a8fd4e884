"""`parsefleet audit-log`."""

import csv
import sys
from collections.abc import Sequence
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

from typer import Option

from parsefleet.errors import InputError
from parsefleet_api.progress import Notices, print_notice
from parsefleet_cli import console
from parsefleet_cli.flags import Json, taking_a_place

if TYPE_CHECKING:
    from parsefleet.v1.audit_log_pb2 import AuditRecord
    from parsefleet_api.locations import Where

_TABLE_ROWS = 200
_RUNS_NAMED = 3


class Format(StrEnum):
    table = "table"
    json = "json"
    csv = "csv"


@taking_a_place
def audit_log(
    where: "Where",
    run_id: Annotated[str | None, Option("--run", "--run-id", metavar="RUN", help="Only acts on this run.")] = None,
    team: Annotated[str | None, Option(metavar="NAME", help="Only acts by this team, or on its runs.")] = None,
    who: Annotated[str | None, Option(metavar="NAME", help="Only this person's acts.")] = None,
    act: Annotated[
        str | None, Option(metavar="NAME", help="Only this act, such as submitted, exported or purged.")
    ] = None,
    since: Annotated[str | None, Option(metavar="DAY|AGE", help="From a day (YYYY-MM-DD, UTC), or as 30d.")] = None,
    limit: Annotated[
        int | None,
        Option(min=0, max=10**9, help=f"Only the latest N, and 0 for all. [default: {_TABLE_ROWS} in a table, or all]"),
    ] = None,
    format_: Annotated[Format, Option("--format", help="How to print it.")] = Format.table,
    as_json: Json = False,
) -> None:
    """Show who did what, oldest first."""
    from parsefleet.store import codec
    from parsefleet.text.times import read_time
    from parsefleet.v1.scorer_pb2 import ListAuditRecordsRequest
    from parsefleet_api.locations import ask_scorer, place_of_runs
    from parsefleet_api.scorer import fetch_audit_records

    if "" in (run_id, team, who, act):  # As from a variable that is not set.
        raise InputError("A filter is empty. Give it a value, or drop it.")
    if as_json and format_ == Format.csv:
        raise InputError("Give --json or --format csv, and not both.")
    is_cut_short = limit is None and format_ == Format.table and not as_json
    request = ListAuditRecordsRequest(
        run_id=run_id or "",
        team=(team or "").lower(),
        who=who or "",
        act=act or "",
        limit=_TABLE_ROWS + 1 if is_cut_short else limit or 0,
    )
    if since is not None:
        request.since_time.FromDatetime(read_time(since, "--since"))
    place = place_of_runs(where, Notices())
    records = ask_scorer(place, fetch_audit_records, request)
    if as_json or format_ == Format.json:
        console.print_json({"records": list(map(codec.to_dict, records))})
    elif format_ == Format.csv:
        _print_csv(records)
    elif records:
        _print_table(records[-_TABLE_ROWS:] if is_cut_short else records)
    if not records:  # A misspelt store must not pass for one in which nothing was done.
        print_notice(f"The audit log of {place} has no such act.")
    elif is_cut_short and len(records) > _TABLE_ROWS:
        print_notice(f"These are the latest {_TABLE_ROWS}. --limit 0 shows all.")


def _print_csv(records: Sequence["AuditRecord"]) -> None:
    from parsefleet.formats.spreadsheets import as_cell
    from parsefleet.store import codec
    from parsefleet.v1.audit_log_pb2 import AuditRecord

    writer = csv.DictWriter(sys.stdout, [field.name for field in AuditRecord.DESCRIPTOR.fields], lineterminator="\n")
    writer.writeheader()
    for record in map(codec.to_dict, records):
        writer.writerow({name: as_cell(" ".join(it) if isinstance(it, list) else it) for name, it in record.items()})


def _print_table(records: Sequence["AuditRecord"]) -> None:
    from parsefleet.text.phrases import listed

    rows = [
        [
            f"{record.time.ToDatetime():%Y-%m-%d %H:%M:%S}",
            record.who,
            record.role,
            record.identified_by,
            ",".join(record.teams or record.member_of),
            record.act,
            record.outcome,
            "; ".join(filter(None, [listed(record.run_ids, _RUNS_NAMED), record.object, record.detail, _cap(record)])),
        ]
        for record in records
    ]
    console.print_columns(["Time (UTC)", "Who", "Role", "Identified by", "Team", "Act", "Outcome", "What"], rows)


def _cap(record: "AuditRecord") -> str:
    from parsefleet.money.cost import dollars

    if not record.HasField("max_cost_usd"):
        return ""
    is_changed = record.HasField("previous_max_cost_usd") and record.previous_max_cost_usd != record.max_cost_usd
    before = f", from {dollars(record.previous_max_cost_usd)}" if is_changed else ""
    return f"cap {dollars(record.max_cost_usd)}{before}"
