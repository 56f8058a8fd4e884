"""`parsefleet runs`, and the printing of one run's status, which `watch` and `cancel` share."""

from typing import TYPE_CHECKING, Any

from parsefleet_api.progress import Notices, counted
from parsefleet_cli import console
from parsefleet_cli.flags import Json, OnlyTeam, taking_a_place

if TYPE_CHECKING:
    from parsefleet.v1.run_pb2 import Wait
    from parsefleet.v1.scorer_pb2 import RunSummary
    from parsefleet_api.locations import Where


@taking_a_place
def runs(where: "Where", team: OnlyTeam = None, as_json: Json = False) -> None:
    """List the runs in the store, newest first."""
    from parsefleet.money.cost import decimals_for
    from parsefleet.money.teams import team_name
    from parsefleet.money.turns import describe_wait
    from parsefleet.records.runs import status_name
    from parsefleet_api.locations import ask_scorer, place_of_runs
    from parsefleet_api.scorer import fetch_runs

    only = None if team is None else team_name(team)
    place = place_of_runs(where, Notices())
    found = [run for run in ask_scorer(place, fetch_runs) if only in (None, run.team)]
    if as_json:
        console.print_json({"runs": [_as_json(run) for run in found]})
    elif found:
        has_teams = any(run.team for run in found)
        owner = ["Team", "Submitter"] if has_teams else []
        header = ["Run", "Started (UTC)", *owner, "Suite", "Split", "Status", "Spent", "Arms"]
        decimals = decimals_for([run.state.spent_usd for run in found])
        console.print_columns(header, [_row(run, decimals, has_teams) for run in found])
        for run in reversed(found):
            if status_name(run.state) == "waiting":
                print(f"{run.run_id}: {describe_wait(run.state.wait)}")
    elif only:
        print(f"There are no runs of team {only} in {place}.")
    else:
        print(f"There are no runs in {place}. `parsefleet {'demo' if isinstance(place, str) else 'submit'}` makes one.")


def print_run(run: "RunSummary", as_json: bool) -> None:
    from parsefleet.money.cost import dollars
    from parsefleet.records.runs import status_name

    if as_json:
        console.print_json(_as_json(run))
        return
    print(f"Run {run.run_id} is {status_name(run.state)}, and has spent {dollars(run.state.spent_usd)}.")
    for stage in run.state.stages:
        print(f"  {stage.stage:<6} {counted(stage.done, stage.total, stage.failed)}")


def _row(run: "RunSummary", decimals: int, with_owner: bool) -> list[str]:
    from parsefleet.money.cost import dollars
    from parsefleet.records.runs import status_name

    started = f"{run.create_time.ToDatetime():%Y-%m-%d %H:%M}"
    return [
        run.run_id,
        started,
        *([run.team or "-", run.submitter or "-"] if with_owner else []),
        run.suite,
        run.split,
        status_name(run.state),
        dollars(run.state.spent_usd, decimals),
        ", ".join(run.arms),
    ]


def _wait_as_json(wait: "Wait") -> dict[str, Any]:
    return {
        "limit": "budget" if wait.team else "ceiling",
        "limit_usd": wait.limit_usd,
        "needed_usd": wait.needed_usd,
        "behind": list(wait.behind_run_ids),
    }


def _as_json(run: "RunSummary") -> dict[str, Any]:
    from parsefleet.records.runs import status_name
    from parsefleet.store import codec

    state = run.state
    return {
        "run_id": run.run_id,
        "suite": run.suite,
        "team": run.team or None,
        "submitter": run.submitter or None,
        "status": status_name(state),
        "status_message": state.message or None,
        "waiting_for": _wait_as_json(state.wait) if status_name(state) == "waiting" else None,
        "created_at": run.create_time.ToJsonString(),
        "dataset": run.dataset,
        "split": run.split,
        "arms": list(run.arms),
        "stages": [codec.to_dict(stage) for stage in state.stages],
        "spend": {
            "total_usd": state.spent_usd,
            "max_cost_usd": state.max_cost_usd if state.HasField("max_cost_usd") else None,
        },
    }
