"""What an arm costs and how long it takes, with what each figure can be held against."""

from collections.abc import Mapping
from typing import Any

from parsefleet.money.cost import is_paid
from parsefleet.v1.catalog_pb2 import Arm, ArmPrice
from parsefleet_suites.suite import Effort


def effort_columns(arm: Arm, effort: Effort, prices: Mapping[str, ArmPrice], scanned: bool) -> dict[str, Any]:
    """`prices` are the operator's, for arms that send no bill."""
    usd, basis = _cost(arm, effort, prices.get(arm.name, ArmPrice()), scanned)
    return {
        "reference": arm.reference,
        "usd_per_1k_pages": usd,
        "cost_basis": basis,
        "median_seconds": effort.median_seconds,
        "environment": _environment(arm, effort),
    }


def _cost(arm: Arm, effort: Effort, price: ArmPrice, scanned: bool) -> tuple[float | None, str]:
    if arm.reference:
        return None, "reference"
    if is_paid(arm) and not arm.account.self_hosted:
        return effort.usd_per_1k_pages, "unknown" if effort.usd_per_1k_pages is None else "billed"
    usd = effort.usd_per_1k_pages or 1000 * (price.usd_per_scanned_page if scanned else price.usd_per_page)
    return (usd, "compute_price") if usd else (None, "compute_not_counted")


def _environment(arm: Arm, effort: Effort) -> str | None:
    """A vendor's time is that of its service. A self-hosted arm's is that of whatever hardware it was given."""
    if effort.median_seconds is None or len(effort.environments) != 1:
        return None
    place = next(iter(effort.environments)) or "an unknown machine"
    if not arm.host:
        return f"run on {place}"
    return f"served by {arm.host}, called from {place}" if arm.account.self_hosted else f"hosted, called from {place}"
