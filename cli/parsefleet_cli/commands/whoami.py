"""`parsefleet whoami`."""

from typing import TYPE_CHECKING

from parsefleet_cli import console
from parsefleet_cli.flags import Json, taking_a_place

if TYPE_CHECKING:
    from parsefleet_api.locations import Where


@taking_a_place
def whoami(where: "Where", as_json: Json = False) -> None:
    """Show your name, role and teams in a release."""
    from parsefleet_api.locations import ask_scorer, place_of_datasets
    from parsefleet_api.scorer import fetch_caller

    place = place_of_datasets(where)
    caller = ask_scorer(place, fetch_caller)
    if as_json:
        console.print_json({"name": caller.name, "role": caller.role, "teams": [team or None for team in caller.teams]})
        return
    print(f"Name:  {caller.name}\nRole:  {caller.role}, in {place}")
    if caller.role in ("runner", "admin"):
        print(f"Teams: {', '.join(team or '(runs without a team)' for team in caller.teams) or 'any'}")
