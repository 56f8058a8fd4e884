"""`parsefleet baseline save`, `set` and `list`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from parsefleet_api.progress import Notices, print_notice
from parsefleet_cli import console
from parsefleet_cli.flags import Json, RunId, Scoring, taking_a_place

if TYPE_CHECKING:
    from parsefleet.v1.baseline_pb2 import Baseline
    from parsefleet_api.locations import Where


app = typer.Typer(
    no_args_is_help=True, rich_markup_mode=None, help="Save or name the runs that gates compare later runs with."
)


@app.command("save")
@taking_a_place
def save_baseline(
    run_id: RunId,
    out: Annotated[Path, Option(metavar="FILE.json", help="The file to write. An earlier baseline is replaced.")],
    where: "Where",
    scoring: Scoring = "",
) -> None:
    """Write a run's scores as a small file to commit. It holds no content, and a gate then needs no store."""
    from parsefleet_api import scorer
    from parsefleet_api.locations import ask_scorer, place_of_runs

    ask_scorer(place_of_runs(where, Notices(), run_id), scorer.save_baseline, run_id, out, scoring)
    print_notice(f"Wrote {out}. Commit it, and gate later runs with --baseline {out}")


@app.command("set")
@taking_a_place
def set_baseline(
    name: Annotated[str, Argument(metavar="NAME", help="A schedule's baseline has the schedule's name.")],
    run_id: RunId,
    reason: Annotated[str, Option(metavar="TEXT", help="Why. It is recorded.")],
    where: "Where",
    as_json: Json = False,
) -> None:
    """Make a run the baseline of this name."""
    from parsefleet_api import scorer
    from parsefleet_api.locations import ask_scorer, place_of_runs

    baseline = ask_scorer(place_of_runs(where, Notices(), run_id), scorer.set_baseline, name, run_id, reason)
    if as_json:
        console.print_json(_as_json(baseline))
    else:
        _print([baseline])


@app.command("list")
@taking_a_place
def list_baselines(where: "Where", as_json: Json = False) -> None:
    """List the baselines, with every move and its reason."""
    from parsefleet_api.locations import ask_scorer, place_of_runs
    from parsefleet_api.scorer import fetch_baselines

    place = place_of_runs(where, Notices())
    baselines = ask_scorer(place, fetch_baselines)
    if as_json:
        console.print_json({"baselines": list(map(_as_json, baselines))})
    elif baselines:
        _print(baselines)
    else:
        print_notice(f"There are no baselines in {place}. `parsefleet baseline set` makes one.")


def _print(baselines: Sequence["Baseline"]) -> None:
    rows = [
        [
            "  before" if age else baseline.name,
            move.run_id,
            f"{move.move_time.ToDatetime():%Y-%m-%d %H:%M}",
            " ".join(move.reason.split()),
        ]
        for baseline in baselines
        for age, move in enumerate(reversed(baseline.moves))
    ]
    console.print_columns(["Baseline", "Run", "Since (UTC)", "Reason"], rows)


def _as_json(baseline: "Baseline") -> dict[str, Any]:
    moves = [
        {"run_id": move.run_id, "reason": move.reason, "time": move.move_time.ToJsonString()} for move in baseline.moves
    ]
    return {"name": baseline.name, "run_id": moves[-1]["run_id"], "moves": moves}
