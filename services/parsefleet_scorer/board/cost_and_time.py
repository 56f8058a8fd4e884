"""What an arm costs and how long it takes, with the basis of its cost and the place where it was timed."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from parsefleet.money.cost import is_paid
from parsefleet.text.phrases import listed
from parsefleet.v1.catalog_pb2 import Arm, ArmPrice
from parsefleet_scorer.board.assumptions import Assumptions
from parsefleet_suites.suite import Effort

COST_COLUMNS = (
    *("usd_per_1k_pages", "monthly_usd", "cost_basis", "cost_gap"),
    *("base_usd_per_1k_pages", "core_hours_per_1k_pages"),
)
MOSTLY_WAITS = "it mostly waits, perhaps for a graphics card or another machine, and only its processor time is counted"

# Even on a crowded machine, a parser that does its own work keeps more of a core busy, unless it is too quick to tell.
_MIN_BUSY_CORES, _MIN_SECONDS_TO_TELL = 0.05, 0.25


@dataclass(frozen=True)
class Cost:
    """The cost of 1,000 pages: dollars that are billed or that the operator states, and hours of a processor core."""

    base_usd: float
    core_hours: float

    @classmethod
    def of(cls, row: Mapping[str, Any]) -> "Cost | None":
        """That of a board's row. None if it is unknown."""
        base_usd = row["base_usd_per_1k_pages"]
        return None if base_usd is None else cls(base_usd, row["core_hours_per_1k_pages"])

    def __sub__(self, other: "Cost") -> "Cost":
        return Cost(self.base_usd - other.base_usd, self.core_hours - other.core_hours)

    def usd(self, core_hour_usd: float) -> float:
        return self.base_usd + self.core_hours * core_hour_usd

    def monthly_usd(self, assumptions: Assumptions) -> float:
        return self.usd(assumptions.core_hour_usd) * (assumptions.monthly_pages / 1000)


def cost_and_time_columns(
    arm: Arm, effort: Effort, prices: Mapping[str, ArmPrice], scanned: bool, assumptions: Assumptions
) -> dict[str, Any]:
    """An arm's columns of cost and time. `prices` are the operator's, for arms that send no bill."""
    return {
        "reference": arm.reference,
        **cost_columns(*_cost(arm, effort, prices, scanned), assumptions),
        "median_seconds": effort.median_seconds,
        "cpu_seconds_per_page": effort.cpu_seconds_per_page,
        "environment": _environment(arm, effort),
    }


def cost_columns(cost: Cost | None, basis: str, gap: str | None, assumptions: Assumptions) -> dict[str, Any]:
    """The COST_COLUMNS of a row. `gap` says why the cost is unknown, or what it leaves out."""
    return {
        "usd_per_1k_pages": cost.usd(assumptions.core_hour_usd) if cost else None,
        "monthly_usd": cost.monthly_usd(assumptions) if cost else None,
        "cost_basis": basis,
        "cost_gap": gap,
        "base_usd_per_1k_pages": cost.base_usd if cost else None,
        "core_hours_per_1k_pages": cost.core_hours if cost else None,
    }


def _cost(
    arm: Arm, effort: Effort, prices: Mapping[str, ArmPrice], scanned: bool
) -> tuple[Cost | None, str, str | None]:
    """An arm's cost, its `cost_basis` and its `cost_gap`. A step that sends no bill has the operator's price, or else
    its CPU time.
    """
    if arm.reference:
        return None, "reference", None
    steps = arm.steps or [arm]
    sends_a_bill = any(step.supplied or (is_paid(step) and not step.account.self_hosted) for step in steps)
    if sends_a_bill and effort.usd_per_1k_pages is None:
        made_elsewhere = "its outputs were made elsewhere, and do not say what a page cost"
        return None, "unknown", made_elsewhere if arm.supplied else "there is no price for a page of its work"
    compute_usd, core_hours, uncounted = 0.0, 0.0, []
    for step in (step for step in steps if not (is_paid(step) or step.supplied)):
        price = prices.get(step.name, ArmPrice())
        cpu_seconds = effort.step_cpu_seconds_per_page.get(step.name) if arm.steps else effort.cpu_seconds_per_page
        if usd_per_page := price.usd_per_scanned_page if scanned else price.usd_per_page:
            compute_usd += 1000 * usd_per_page
        elif cpu_seconds:
            core_hours += 1000 * cpu_seconds / 3600
        else:
            uncounted.append(step)
    cost = Cost((effort.usd_per_1k_pages or 0) + compute_usd, core_hours)
    if not (sends_a_bill or cost.base_usd) and (uncounted or not core_hours):
        on_a_server = "it runs on a server of your own, whose processor time cannot be measured from here"
        unmeasured = "its processor time for a page was not recorded"
        return None, "compute_not_counted", on_a_server if any(step.host for step in uncounted) else unmeasured
    basis = "cpu_time" if core_hours else "billed" if sends_a_bill and not compute_usd else "compute_price"
    if uncounted and arm.steps:
        return cost, basis, f"it leaves out the machines that run {listed([step.name for step in uncounted])}"
    return cost, basis, MOSTLY_WAITS if core_hours and _mostly_waits(effort) else None


def _mostly_waits(effort: Effort) -> bool:
    is_slow = (effort.median_seconds or 0) >= _MIN_SECONDS_TO_TELL
    return is_slow and effort.busy_cores is not None and effort.busy_cores < _MIN_BUSY_CORES


def cost_notices(arm: Arm, row: Mapping[str, Any]) -> list[str]:
    """Says which steps of a billed chain run for free, and are missing from its cost."""
    free = [step.name for step in arm.steps if not is_paid(step)]
    return [f"{arm.name}: the compute of {name} is not counted." for name in free if row["cost_basis"] == "billed"]


def _environment(arm: Arm, effort: Effort) -> str | None:
    """Describes where an arm was timed, or None if in several places. Only times from one environment compare.

    A vendor's time is that of its service. A self-hosted arm's is that of whatever hardware it was given.
    """
    if effort.median_seconds is None or len(effort.environments) != 1:
        return None
    if arm.supplied:
        return f"as the files of {arm.name} state it"
    if arm.steps:
        first, second = (_environment(step, effort) for step in arm.steps)
        return first if first == second else f"{first}, then {second}"
    place = next(iter(effort.environments)) or "an unknown machine"
    if not arm.host:
        return f"run on {place}"
    return f"served by {arm.host}, called from {place}" if arm.account.self_hosted else f"hosted, called from {place}"
