"""`parsefleet plan`."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from parsefleet_api import DEFAULT_STORE
from parsefleet_cli import console
from parsefleet_cli.flags import Json, Store, taking_a_spec_to_plan

if TYPE_CHECKING:
    from parsefleet_api.results import Plan
    from parsefleet_jobs.planning.spec import Spec

_COSTS = ("expected_usd", "worst_usd")


@taking_a_spec_to_plan
def plan(spec: "Spec", store: Store = DEFAULT_STORE, as_json: Json = False) -> None:
    """Show a run's calls, cost, time and hosts. It needs no key, and spends and stores nothing."""
    import asyncio

    from parsefleet_api.plans import plan_run

    with console.showing_progress() as progress:
        planned = asyncio.run(plan_run(spec, store, progress))
    if as_json:
        console.print_json(planned)
    else:
        _print_plan(planned)


def _print_plan(plan: "Plan") -> None:
    from parsefleet.money.cost import decimals_for, dollars
    from parsefleet.text.phrases import count

    pages = f" on {count(plan['pages'], 'page')}" if plan["pages"] else ""
    print(f"{plan['suite']}, {plan['split']} split of {plan['dataset']}: {count(plan['cases'], 'case')}{pages}.\n")
    decimals = decimals_for([row[name] for row in (*plan["lines"], dict(plan)) for name in _COSTS])
    rows = [
        [
            line["stage"],
            line["arm"] or "(shared)",
            f"{line['calls']:,}",
            f"{line['stored'] + line['to_collect']:,}",
            *_costs(line, decimals),
        ]
        for line in plan["lines"]
    ]
    rows.append(["all", "", f"{plan['calls']:,}", "", *_costs(plan, decimals)])
    console.print_columns(["Stage", "Arm", "Calls", "Already had", "Expected", "Worst case"], rows)
    print("\nThe worst case is that of one attempt at each call. Only the cap bounds retries.")
    if plan["unpriced"]:
        print("The sums leave out what has no price.")
    if plan["spent_usd"]:
        print(f"The run has spent {dollars(plan['spent_usd'])} already.")
    untimed = f", without {', '.join(plan['untimed_arms'])}, whose speed is unknown" if plan["untimed_arms"] else ""
    print(f"Expected time: {_duration(plan['expected_seconds'])}{untimed}.")
    is_sent = plan["hosts"] or plan["arms_without_host"]
    print("\nDocument text would go to:" if is_sent else "\nNo host would receive document text.")
    for host in plan["hosts"]:
        print(f"  {host['host']}, for {', '.join(host['for'])}")
    for arm in plan["arms_without_host"]:
        print(f"  A host that is not set yet, for {arm}")
    if plan["programs"]:
        print(f"These arms give the documents to a program beside the gateway: {', '.join(plan['programs'])}.")
    if plan["obstacles"]:
        print("\nBefore it can run:", *plan["obstacles"], sep="\n  ")
    if plan["warning"]:
        print(f"\n{plan['warning']}")


def _costs(row: Mapping[str, Any], decimals: int) -> list[str]:
    from parsefleet.money.cost import dollars

    return ["unknown" if row[name] is None else dollars(row[name], decimals) for name in _COSTS]


def _duration(seconds: float) -> str:
    if seconds < 60:
        return "under a minute"
    return f"about {seconds / 60:.0f} min" if seconds < 5400 else f"about {seconds / 3600:,.1f} hours"
