"""The PromQL of the dashboards.

Every known arm and model is exported at zero, so `> 0` and `>= 0` (which drops 0/0) leave out the idle ones.
"""

ARM, TEAM, RUN = 'arm=~"$arm"', 'team=~"$team"', 'run_id=~"$run"'
ARM_OR_MODEL = 'arm=~"$arm|"'  # A model's series have no arm.
FLEET = 'fleet=~"$fleet"'
WORK = "stage, arm, model"
STANDING = "team, suite, dataset, split, arm"


def series(name: str, *matchers: str) -> str:
    return "parsefleet_" + name + "{" + ", ".join([FLEET, *matchers]) + "}"


def rate(name: str, by: str, *matchers: str) -> str:
    return f"sum by ({by}) (rate({series(name, *matchers)}[$__rate_interval]))"


def total(name: str, by: str, *matchers: str) -> str:
    return f"sum by ({by}) (increase({series(name, *matchers)}[$__range]))"


def observed(histogram: str, part: str, by: str, window: str, *matchers: str) -> str:
    """What a histogram's `bucket` or `count` gained in a window, exactly. A new or restarted series counts whole.

    `rate` would miss a new series' first observations. It also extrapolates a bucket less if it was empty, which moves
    a quantile by any amount.
    """
    values, count = series(f"{histogram}_{part}", *matchers), series(f"{histogram}_count", *matchers)
    now, before = f"last_over_time({{}}[{window}])", f"last_over_time({{}}[5m] offset {window})"
    began_again = f"resets({count}[{window}]) > 0 or {now.format(count)} < {before.format(count)}"
    gained = f"{now.format(values)} - ({before.format(values)} unless ignoring (le) ({began_again}))"
    return f"sum by ({by}) ({gained} or {now.format(values)})"


def quantile(share: float, histogram: str, by: str, window: str, *matchers: str) -> str:
    return f"histogram_quantile({share}, {observed(histogram, 'bucket', f'{by}, le', window, *matchers)}) >= 0"


def stored(name: str, by: str, *matchers: str) -> str:
    """Every scorer of a release exports the same value."""
    return f"max by ({', '.join(filter(None, ['fleet', by]))}) ({series(name, *matchers)})"


def of_run(name: str, by: str = "", *matchers: str) -> str:
    return stored(f"run_{name}", ", ".join(filter(None, ["team, run_id", by])), TEAM, RUN, *matchers)


def of_board(name: str) -> str:
    return of_run(f"arm_{name}", "suite, dataset, split, arm", ARM)


def of_team(name: str) -> str:
    return f'label_replace({stored(f"team_{name}_usd", "team", TEAM)}, "team", "(none)", "team", "")'


def of_month(name: str) -> str:
    return stored(f"month_{name}_usd", "")


def latest(name: str) -> str:
    return stored(f"arm_{name}", STANDING, TEAM, ARM)


def change(name: str) -> str:
    return f"{latest(name)} - {latest(f'previous_{name}')}"


def gated(name: str) -> str:
    return stored(f"gate_{name}", f"baseline, {STANDING}", TEAM, ARM)


def units(states: str, by: str = "run_id") -> str:
    matcher = f'state=~"{states}"'
    return f"sum by (fleet, team, {by}) ({of_run('units', 'stage, state', matcher)})"


def progress(by: str = "run_id") -> str:
    return f"{units('done|failed', by)} / {units('total', by)}"


def replicas(component: str) -> str:
    """The fewest in any release, so that one release does not hide another's outage."""
    own, any_ = series("service_info", f'component="{component}"'), series("service_info")
    return f"min(count by (fleet) ({own}) or 0 * count by (fleet) ({any_})) or vector(0)"


def problems(name: str, by: str) -> str:
    return f"count({stored(name, by, TEAM)}) or vector(0)"


def cache_hits(by: str) -> str:
    cached, sent = (total("tokens_total", by, kind) for kind in ('kind="cached"', 'kind!="output"'))
    return f"{cached} / {sent} >= 0"


STORE_UP = f"min({series('store_up')})"
GATE_USABLE = f"min by (fleet, baseline) ({series('gate_usable', TEAM)})"
RUN_STATUS = of_run("status", "status")
CAP_USED = f"{of_run('spend_usd')} / ({of_run('cap_usd')} > 0)"
SPEND_BY_STAGE = f"sum by (stage) ({of_run('stage_spend_usd', 'stage')})"
TEAM_SPEND = f"sum by (team) ({of_team('spend')})"
VENDOR_SPEND = f"sum by (vendor, stage) ({stored('vendor_spend_usd', 'team, vendor, stage', TEAM)})"
BUDGET_USED = f"{of_team('spend')} / ({of_team('budget')} > 0)"
CEILING_USED = f"{of_month('spend')} / ({of_month('ceiling')} > 0)"

PAGES = f"{total('pages_total', 'arm', ARM)} > 0"
SUCCESSES = f"60 * {rate('successes_total', WORK, ARM_OR_MODEL)} > 0"
RETRIES = f"60 * {rate('retries_total', 'cause', ARM_OR_MODEL)}"
FAILURES = f"60 * {rate('failures_total', 'cause', ARM_OR_MODEL)}"
_FAULTS = f"{total('retries_total', WORK, ARM_OR_MODEL)} + {total('failures_total', WORK, ARM_OR_MODEL)}"
CALLS = f"{_FAULTS} + {total('successes_total', WORK, ARM_OR_MODEL)} > 0"
FAULT_SHARE = f"({_FAULTS}) / ({CALLS})"
TOKENS = f"60 * {rate('tokens_total', 'stage, kind')}"

RPC_TIME = quantile(0.95, "rpc_latency_seconds", "method", "$__rate_interval")
_RPC_FAILED = observed("rpc_seconds", "count", "method, code", "$__rate_interval", 'code!="OK"')
# A code has no series until it occurs.
RPC_ERRORS = f"{_RPC_FAILED} or on (method) 0 * sum by (method) ({series('rpc_seconds_count')})"


def parse_time(share: float, window: str = "$__rate_interval") -> str:
    return quantile(share, "parse_seconds", "arm", window, ARM)
