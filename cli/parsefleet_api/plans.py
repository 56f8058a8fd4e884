"""Works out a run's calls, cost, time and hosts, and stores nothing."""

import asyncio
from collections import defaultdict
from typing import TYPE_CHECKING, Any

from parsefleet.errors import InputError
from parsefleet.progress import Progress
from parsefleet.records.runs import counted_case_ids
from parsefleet.rpc.client import SERVICES
from parsefleet.store import open_store
from parsefleet.store.marker import store_id_of
from parsefleet.units import working_arms
from parsefleet_api import results
from parsefleet_api.fleet import connect
from parsefleet_jobs.planning.draft import draft_run
from parsefleet_jobs.planning.estimate import Line
from parsefleet_jobs.planning.plan import Plan, make_plan, require_room
from parsefleet_jobs.planning.resume import resolve
from parsefleet_jobs.planning.spec import Spec

if TYPE_CHECKING:
    from parsefleet_api.function_arms import FunctionArms


async def plan_run(
    spec: Spec, location: str, progress: Progress, functions: "FunctionArms | None" = None
) -> results.Plan:
    store = open_store(location)
    store_id = await asyncio.to_thread(store_id_of, store)
    resolved = await asyncio.to_thread(resolve, spec, store)
    extra_arms = functions.for_gateway(resolved.suite.extracts) if functions else []
    async with connect(SERVICES, store, store_id, extra_arms=extra_arms) as fleet:
        draft = await draft_run(resolved, store, store_id, fleet, progress, offline=True)
        plan = await asyncio.to_thread(make_plan, draft, store)
        try:
            await asyncio.to_thread(require_room, plan, store, may_write=False)
        except InputError as error:
            plan.problems.append(str(error))
    return _as_json(plan)


def _as_json(plan: Plan) -> results.Plan:
    manifest, left = plan.draft.run.manifest, plan.left
    hosts, unaddressed = defaultdict(list), []
    for arm in working_arms(manifest):
        if not any(line.calls for line in left.lines if (line.stage, line.arm) == ("parse", arm.name)):
            continue
        if arm.host:
            hosts[arm.host].append(arm.name)
        elif plan.draft.offer.readiness[arm.name].lacks_address:
            unaddressed.append(arm.name)
    for stage, role, model in (("read", "reader", manifest.reader), ("judge", "judge", manifest.judge)):
        if model.host and left.has_work(stage):
            hosts[model.host].append(f"the {role}")
    working = [arm for arm in working_arms(manifest) if left.has_work("parse", arm.name)]
    outside = [arm for arm in working if arm.HasField("account") or arm.HasField("open_source")]
    return {
        "run_id": plan.draft.spec.run_id,
        "suite": manifest.suite,
        "dataset": manifest.dataset.location,
        "split": manifest.split,
        "cases": len(counted_case_ids(manifest.dataset)),
        "pages": sum(document.page_count for document in manifest.dataset.documents) or None,
        "lines": [_line(line) for line in left.lines],
        "calls": sum(line.calls for line in left.lines),
        "expected_usd": left.expected_usd,
        "worst_usd": left.worst_usd,
        "spent_usd": left.spent_usd,
        "max_cost_usd": plan.draft.spec.max_cost_usd,
        "unpriced": [line.arm or line.stage for line in left.lines if line.calls and not line.priced],
        "expected_seconds": left.seconds,
        "untimed_arms": [arm.name for arm in outside if not arm.seconds_per_page],
        "hosts": [{"host": host, "for": users} for host, users in sorted(hosts.items())],
        "arms_without_host": unaddressed,
        "programs": [arm.name for arm in outside if "command" in arm.settings],
        "obstacles": plan.problems,
        "warning": plan.warning or None,
    }


def _line(line: Line) -> dict[str, Any]:
    known = line.priced or not line.calls
    return {
        "stage": line.stage,
        "arm": line.arm,
        "calls": line.calls,
        "stored": line.stored,
        "to_collect": line.to_collect,
        "expected_usd": line.expected_usd if known else None,
        "worst_usd": line.worst_usd if known else None,
    }
