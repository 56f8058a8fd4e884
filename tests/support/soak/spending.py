"""The caps, budgets and ceiling of a round."""

from collections import Counter, defaultdict
from dataclasses import dataclass

from tests.support.soak import checks
from tests.support.soak.workload import PAGES

TEAMS = ("legal", "legal", "finance")
"""Of a round's three runs."""

_USD_PER_PAGE = defaultdict(lambda: 0.012, {"mistral-ocr": 0.004, "gemini": 0.004, "fable-anthropic": 0.06})
"""About what the stand-ins bill. It only serves to choose limits that bind."""
_PLENTY_USD = 5_000


@dataclass(frozen=True)
class Limits:
    """A budget or a ceiling is set this far above what earlier rounds have spent."""

    cap_usd: float = _PLENTY_USD
    budget_usd: float = 10 * _PLENTY_USD
    ceiling_usd: float = 100 * _PLENTY_USD

    def settings(self, spent_usd):
        """The scorer's settings. `spent_usd` is by team."""
        budgets = ",".join(f"{team}={spent_usd[team] + self.budget_usd:.9f}" for team in dict.fromkeys(TEAMS))
        if self.ceiling_usd < self.budget_usd:  # The scorer refuses a budget above the ceiling.
            budgets = ""
        ceiling = f"{spent_usd.total() + self.ceiling_usd:.9f}"
        return {"PARSEFLEET_TEAMS": budgets, "PARSEFLEET_MONTHLY_CEILING_USD": ceiling}

    def which_stopped(self, exit_code, log):
        """Names the limit that rightly stopped or refused a run, if one did."""
        message = log[-1000:]
        reasons = {
            "the ceiling": exit_code in (2, 3) and self.ceiling_usd < _PLENTY_USD and "ceiling" in message,
            "a budget": exit_code in (2, 3) and self.budget_usd < _PLENTY_USD and "budget" in message,
            "a cap": exit_code == 3 and self.cap_usd < _PLENTY_USD and "its cap" in message,
        }
        return next((name for name, holds in reasons.items() if holds), None)

    def breaches(self, billed_usd):
        """`billed_usd` is by run, as the stand-ins have it."""
        of_team = Counter()
        for run, usd in billed_usd.items():
            of_team[run.team] += usd
            yield from checks.within(f"The cap of {run.id}", self.cap_usd, usd)
        for team, usd in of_team.items():
            yield from checks.within(f"The budget of {team}", self.budget_usd, usd)
        yield from checks.within("The ceiling", self.ceiling_usd, of_team.total())


ROOMY = Limits()


def tight_limits(dice, round_number, vendors):
    """The limits that a round starts with, or None if none is to bind. The five sorts take turns."""
    run_usd = sum(PAGES.values()) * sum(_USD_PER_PAGE[vendor] for vendor in vendors)
    cap_usd = round(dice.uniform(0.5, 0.9) * run_usd, 2)
    sorts = (
        Limits(cap_usd=cap_usd, budget_usd=dice.uniform(1, 1.6) * cap_usd),
        Limits(ceiling_usd=dice.uniform(2, 3) * run_usd),
        None,
        Limits(cap_usd=cap_usd, ceiling_usd=dice.uniform(1.5, 2.5) * cap_usd),
        Limits(budget_usd=dice.uniform(1.5, 2) * run_usd),
    )
    return sorts[round_number % len(sorts)]
