"""`parsefleet spend`."""

import csv
import math
import sys
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from parsefleet_api.progress import Notices, print_notice
from parsefleet_cli import console
from parsefleet_cli.flags import Json, OnlyTeam, taking_a_place

if TYPE_CHECKING:
    from parsefleet.v1.scorer_pb2 import SpendLine, TeamSpend
    from parsefleet_api.locations import Where


_STAGES = ("parse", "read", "judge")
_COLUMNS = (
    "month",
    "vendor",
    "run_id",
    "approval_id",
    "total_usd",
    "assumed_usd",
    *(f"{stage}_usd" for stage in _STAGES),
    "team",
    "submitter",
)
_TEAM_COLUMNS = ("month", "team", "spent_usd", "reserved_usd", "budget_usd", "waiting_runs")


@taking_a_place
def spend(
    where: "Where",
    month: Annotated[str, Option(metavar="YYYY-MM", help="In UTC. [default: this month]", show_default=False)] = "",
    team: OnlyTeam = None,
    by_team: Annotated[bool, Option("--by-team", help="A row for each team, with its budget.")] = False,
    as_json: Json = False,
) -> None:
    """Print a month's spend as CSV, by vendor, run, approval and team."""
    from parsefleet.money.cost import dollars
    from parsefleet.money.teams import team_name
    from parsefleet_api.locations import ask_scorer, place_of_runs
    from parsefleet_api.scorer import fetch_runs, fetch_spend

    only = None if team is None else team_name(team)
    place = place_of_runs(where, Notices())
    reply = ask_scorer(place, fetch_spend, month)
    # A misspelt store or team must not pass for a free month.
    if not reply.lines and not ask_scorer(place, fetch_runs):
        print_notice(f"There are no runs in {place}. --store or --namespace names another place.")
    teams = [one for one in reply.teams if only in (None, one.team)]
    if only and not teams:
        others = ", ".join(one.team for one in reply.teams if one.team) or "none"
        print_notice(f"No team {only} is known in {reply.month}. Those that are: {others}.")
    rows = [_row(reply.month, line) for line in reply.lines if only in (None, line.team)]
    team_rows = [_team_row(reply.month, one) for one in teams]
    total = math.fsum(row["total_usd"] for row in rows)
    ceiling = reply.ceiling_usd if reply.HasField("ceiling_usd") else None
    if as_json:
        totals = {"month": reply.month, "total_usd": total, "ceiling_usd": ceiling}
        console.print_json(totals | {"teams": team_rows, "lines": rows})
        return
    _print_csv(*((_TEAM_COLUMNS, team_rows) if by_team else (_COLUMNS, rows)))
    of_ceiling = "" if ceiling is None or only else f", of a ceiling of {dollars(ceiling)}"
    print_notice(f"{reply.month}: {dollars(total)} in all{of_ceiling}.")
    if assumed := math.fsum(row["assumed_usd"] for row in rows):
        print_notice(f"Of that, {dollars(assumed)} is the worst case of calls in flight or of unknown cost.")
    if not by_team and any(one.team for one in teams):
        for one in teams:
            print_notice(f"  {_in_words(one)}")


def _print_csv(columns: tuple[str, ...], rows: list[dict[str, Any]]) -> None:
    from parsefleet.formats.spreadsheets import as_cell

    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(columns)
    writer.writerows(
        [f"{cell:.6f}" if isinstance(cell, float) else as_cell(cell) for cell in row.values()] for row in rows
    )


def _row(month: str, line: "SpendLine") -> dict[str, Any]:
    sums = (
        math.fsum(line.stage_usd.values()),
        line.assumed_usd,
        *(line.stage_usd.get(stage, 0.0) for stage in _STAGES),
    )
    cells = (
        month,
        line.vendor,
        line.run_id,
        line.approval_id or None,
        *sums,
        line.team or None,
        line.submitter or None,
    )
    return dict(zip(_COLUMNS, cells, strict=True))


def _team_row(month: str, team: "TeamSpend") -> dict[str, Any]:
    budget_usd = team.budget_usd if team.HasField("budget_usd") else None
    cells = (month, team.team or None, team.spent_usd, team.reserved_usd, budget_usd, team.waiting_runs)
    return dict(zip(_TEAM_COLUMNS, cells, strict=True))


def _in_words(team: "TeamSpend") -> str:
    from parsefleet.money.cost import dollars

    budget = f" of a budget of {dollars(team.budget_usd)}" if team.HasField("budget_usd") else ""
    reserved = f", and {dollars(team.reserved_usd)} reserved" if team.reserved_usd else ""
    return f"{team.team or 'No team'}: {dollars(team.spent_usd)}{budget}{reserved}"
