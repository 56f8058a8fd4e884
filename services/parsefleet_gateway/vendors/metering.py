"""What an attempt cost: by preference the vendor's own figure, then its credits, then tokens, then the list price."""

import math

from parsefleet.money.cost import charge_for, is_paid, usage_usd, worst_parse_usd
from parsefleet.v1.catalog_pb2 import Arm
from parsefleet.v1.records_pb2 import Charge, Usage
from parsefleet_gateway.vendors.call import Bill


def meter(arm: Arm, bill: Bill, delivered_pages: int | None, worst_usd: float) -> tuple[Charge, str]:
    """The charge for something that was bought, and what it rests on. `delivered_pages` is None if no output came."""
    price = arm.price
    if arm.HasField("price") and not is_paid(arm):  # The operator's word, such as for a plan that is paid up.
        return Charge(usd=0.0), ""
    if (usd := _amount(bill.usd)) is not None:
        return Charge(usd=usd), "reported"
    if (credits := _amount(bill.credits)) is not None and price.HasField("usd_per_credit"):
        return Charge(usd=credits * price.usd_per_credit), "credits"
    if not arm.HasField("price"):
        return Charge(assumed_usd=worst_usd), ""
    if price.HasField("tokens"):
        charge = _paged_charge(arm, bill) if arm.call_per_page else charge_for(price.tokens, bill.usage, worst_usd)
        return charge, "tokens" if charge.HasField("usd") else ""
    if delivered_pages is None:
        return Charge(assumed_usd=worst_usd), ""
    return Charge(usd=delivered_pages * price.usd_per_page), "pages"


def with_earlier(earlier_credits: float, reported: object) -> float | None:
    """The credits of all the steps so far. None if any of them is unknown."""
    credits = _amount(reported)
    return None if credits is None or earlier_credits < 0 else earlier_credits + credits


def _paged_charge(arm: Arm, bill: Bill) -> Charge:
    known = usage_usd(arm.price.tokens, bill.usage or Usage())
    if bill.unmetered_calls:
        return Charge(assumed_usd=known + worst_parse_usd(arm, bill.unmetered_calls, 0))
    return Charge(usd=known)


def _amount(reported: object) -> float | None:
    """Anything but a sum counts as not reported."""
    if isinstance(reported, bool) or not isinstance(reported, int | float):
        return None
    return float(reported) if math.isfinite(reported) and reported >= 0 else None
