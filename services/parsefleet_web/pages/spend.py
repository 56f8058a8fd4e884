"""A month's spend."""

import math
import re
from collections import defaultdict
from datetime import UTC, date, datetime, timedelta

from starlette.requests import Request
from starlette.responses import Response

from parsefleet_web.rendering import message_page, page
from parsefleet_web.scorer import Scorer

_STAGES = {"parse": "Parsing", "read": "Answering", "judge": "Grading"}


async def month_spend(request: Request) -> Response:
    """Shows the figures of `parsefleet spend`, and for this month, what is left of the ceiling and the budgets."""
    this_month = f"{datetime.now(UTC):%Y-%m}"
    month = request.query_params.get("month") or this_month
    if not re.fullmatch(r"2[0-9]{3}-(0[1-9]|1[0-2])", month):
        return message_page(request, 400, "That is not a month", "Write it as YYYY-MM.", ("See this month", "/spend"))
    spend = await Scorer(request).spend(month)
    lines = [(line, math.fsum(line.stage_usd.values())) for line in spend.lines]
    by_vendor = defaultdict(list)
    for line, usd in lines:
        by_vendor[line.vendor].append(usd)
    total = math.fsum(usd for _, usd in lines)
    start = date.fromisoformat(f"{month}-01")
    values = {
        "start": start,
        "earlier": start - timedelta(days=1),
        "later": start + timedelta(days=31) if month < this_month else None,
        "total": total,
        "stages": {
            stage: label for stage, label in _STAGES.items() if any(stage in one.stage_usd for one in spend.lines)
        },
        "assumed": math.fsum(line.assumed_usd for line in spend.lines),
        "vendors": sorted(((name, math.fsum(sums)) for name, sums in by_vendor.items()), key=lambda pair: -pair[1]),
        "lines": sorted(lines, key=lambda pair: pair[0].run_id),
        "teams": spend.teams if any(team.team for team in spend.teams) else [],
        "has_budgets": any(team.HasField("budget_usd") for team in spend.teams),
        "ceiling": spend.ceiling_usd if spend.HasField("ceiling_usd") else None,
        "held": math.fsum(spend.open_usd.values()),
    }
    return page(request, "spend.html", values)
