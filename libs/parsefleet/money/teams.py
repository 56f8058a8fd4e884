"""Teams, and the limits on what they may spend in a month."""

import difflib
import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from parsefleet import settings
from parsefleet.errors import InputError
from parsefleet.money.cost import dollars

TEAM, TEAMS, CEILING = "PARSEFLEET_TEAM", "PARSEFLEET_TEAMS", "PARSEFLEET_MONTHLY_CEILING_USD"


def team_name(given: str) -> str:
    """Returns a team's name in its one spelling, which also suits a Kubernetes label. Raises InputError."""
    name = given.strip().lower()
    if not (given.strip().isascii() and re.fullmatch(r"[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?", name)):
        raise InputError(f"{given!r} is not a team's name. Use up to 63 letters and digits, with hyphens between them.")
    return name


@dataclass(frozen=True)
class Limits:
    """The most that may be spent in a month."""

    ceiling_usd: float | None = None
    """By all runs together."""
    budgets: Mapping[str, float | None] = field(default_factory=dict)
    """By each team that the operator has listed. None means that only the ceiling limits it."""

    @property
    def has_budgets(self) -> bool:
        return any(usd is not None for usd in self.budgets.values())

    def unknown_team(self, team: str) -> str:
        """Says why a new run cannot have this team, or nothing if it can. A misspelt one would dodge its budget."""
        if not team or not self.budgets or team in self.budgets:
            return ""
        close = difflib.get_close_matches(team, self.budgets, n=1)
        hint = f" Did you mean {close[0]}?" if close else ""
        return f"There is no team {team}.{hint} The teams are: {', '.join(sorted(self.budgets))}."


def read_limits() -> Limits:
    """Reads the scorer's settings. Raises InputError if one is malformed, or if a budget is above the ceiling."""
    ceiling_usd = settings.usd(CEILING)
    budgets: dict[str, float | None] = {}
    for item in filter(str.strip, (settings.text(TEAMS) or "").split(",")):
        if not (match := re.fullmatch(r"([^=]+)(?:=\s*([0-9]{1,12}(?:\.[0-9]+)?)\s*)?", item)):
            raise InputError(f"{TEAMS} has {item.strip()!r}. Write it as in: legal=500,search=120.50,research")
        try:
            team, usd = team_name(match[1]), float(match[2]) if match[2] else None
        except InputError as error:
            raise InputError(f"{TEAMS}: {error}") from error
        if team.isdecimal() and usd is None:  # As of `legal=1,500`, which must not pass for a budget of $1.
            raise InputError(f"{TEAMS} has {team} for a team. Write amounts without commas, as in: legal=1500")
        if team in budgets:
            raise InputError(f"{TEAMS} names {team} twice. Keep one.")
        if usd is not None and ceiling_usd is not None and usd > ceiling_usd:
            raise InputError(
                f"{TEAMS} gives {team} a budget of {dollars(usd)}, which is above the ceiling of "
                f"{dollars(ceiling_usd)}. Lower it, or raise {CEILING}."
            )
        budgets[team] = usd
    return Limits(ceiling_usd, budgets)
