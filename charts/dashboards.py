"""Writes the chart's Grafana dashboards. Run it after a change: python charts/dashboards.py"""

from pathlib import Path
from string import ascii_uppercase
from typing import TypeVar

from grafana_foundation_sdk.builders import bargauge, common, dashboard, prometheus, stat, table, timeseries
from grafana_foundation_sdk.cog.encoder import JSONEncoder
from grafana_foundation_sdk.models import common as style
from grafana_foundation_sdk.models import dashboard as model
from grafana_foundation_sdk.models.prometheus import PromQueryFormat

FOLDER = Path(__file__).parent / "parsefleet" / "files" / "dashboards"

# Queries. Every known arm and model is exported at zero, so `> 0` and `>= 0` (which drops 0/0) leave out the idle ones.

ARM = 'arm=~"$arm"'
ARM_OR_MODEL = 'arm=~"$arm|"'  # A model's series have no arm.
WORK = "stage, arm, model"
STANDING = "suite, dataset, split, arm"
COMPONENTS = ("gateway", "reader", "judge", "scorer")


def series(name: str, *matchers: str) -> str:
    return "parsefleet_" + name + "{" + ", ".join(['fleet="$fleet"', *matchers]) + "}"


def rate(name: str, by: str, *matchers: str) -> str:
    return f"sum by ({by}) (rate({series(name, *matchers)}[$__rate_interval]))"


def total(name: str, by: str, *matchers: str) -> str:
    return f"sum by ({by}) (increase({series(name, *matchers)}[$__range]))"


def stored(name: str, by: str, *matchers: str) -> str:
    """Every scorer exports the same value."""
    return f"max by ({by}) ({series(name, *matchers)})"


def quantile(share: float, buckets: str) -> str:
    return f"histogram_quantile({share}, {buckets})"


def latest(name: str) -> str:
    return stored(f"arm_{name}", STANDING, ARM)


def change(name: str) -> str:
    return f"{latest(name)} - {latest(f'previous_{name}')}"


def gated(name: str) -> str:
    return stored(f"gate_{name}", f"baseline, {STANDING}", ARM)


def units(states: str, by: str) -> str:
    matcher = f'state=~"{states}"'
    return f"sum by ({by}) ({stored('run_units', 'run_id, stage, state', matcher)})"


def progress(by: str) -> str:
    return f"{units('done|failed', by)} / {units('total', by)}"


def replicas(component: str) -> str:
    matcher = f'component="{component}"'
    return f"count({series('service_info', matcher)}) or vector(0)"


def cache_hits(by: str) -> str:
    cached, sent = (total("tokens_total", by, kind) for kind in ('kind="cached"', 'kind!="output"'))
    return f"{cached} / {sent} >= 0"


STORE_UP = f"min({series('store_up')})"
GATE_USABLE = f"min by (baseline) ({series('gate_usable')})"
RUN_STATUS = stored("run_status", "run_id, status")
RUN_SPEND = stored("run_spend_usd", "run_id")
RUN_CAP = stored("run_cap_usd", "run_id")
CAP_USED = f"{RUN_SPEND} / ({RUN_CAP} > 0)"

PARSE_TIME = {q: quantile(q, rate("parse_seconds_bucket", "arm, le", ARM)) + " >= 0" for q in (0.5, 0.95)}
PAGES = f"{total('pages_total', 'arm', ARM)} > 0"
SUCCESSES = f"60 * {rate('successes_total', WORK, ARM_OR_MODEL)} > 0"
RETRIES = f"60 * {rate('retries_total', 'cause', ARM_OR_MODEL)}"
FAILURES = f"60 * {rate('failures_total', 'cause', ARM_OR_MODEL)}"
_FAULTS = f"{total('retries_total', WORK, ARM_OR_MODEL)} + {total('failures_total', WORK, ARM_OR_MODEL)}"
CALLS = f"{_FAULTS} + {total('successes_total', WORK, ARM_OR_MODEL)} > 0"
FAULT_SHARE = f"({_FAULTS}) / ({CALLS})"

RPC_TIME = quantile(0.95, rate("rpc_seconds_bucket", "method, le"))
_RPC_FAILED = rate("rpc_seconds_count", "method, code", 'code!="OK"')
# A code has no series until it occurs.
RPC_ERRORS = f"60 * {_RPC_FAILED} or on (method) 0 * {rate('rpc_seconds_count', 'method')}"

SPEND = total("spend_usd_total", "fleet")
SPEND_BY_STAGE = total("spend_usd_total", "stage")
SPEND_BY_ARM = total("spend_usd_total", "arm", ARM, 'stage="parse"') + " > 0"
SPEND_BY_MODEL = total("spend_usd_total", "stage, model", 'stage!="parse"') + " > 0"
SPEND_RATE = f"3600 * {rate('spend_usd_total', WORK, ARM_OR_MODEL)} > 0"
TOKENS = f"60 * {rate('tokens_total', 'stage, kind')}"

# Panels

SOURCE = style.DataSourceRef(type_val="prometheus", uid="${datasource}")
SHARE, USD, PER_MINUTE = "percentunit", "currencyUSD", "suffix:/min"
WORK_LEGEND = "{{stage}}: {{arm}}{{model}}"
STANDING_LEGEND = "{{arm}} on {{dataset}} ({{split}})"
RECENT = "Up to 20 runs: those running, and those active in the last three days."
ESTIMATE = "Estimated from counters. Exact totals come from `parsefleet spend` and `parsefleet report`."

Panel = TypeVar("Panel", stat.Panel, bargauge.Panel, timeseries.Panel, table.Panel)
AnyPanel = stat.Panel | bargauge.Panel | timeseries.Panel | table.Panel


def filled(panel: Panel, title: str, text: str, queries: dict[str, str], width: int) -> Panel:
    """The queries are by legend."""
    for ref_id, (legend, expr) in zip(ascii_uppercase, queries.items(), strict=False):
        query = prometheus.Dataquery().ref_id(ref_id).datasource(SOURCE).expr(expr).legend_format(legend)
        if isinstance(panel, table.Panel):
            query.format(PromQueryFormat.TABLE)
        panel.with_target(query.range() if isinstance(panel, timeseries.Panel) else query.instant())
    counted = any("rate(" in expr or "increase(" in expr for expr in queries.values())
    panel.title(title).description(f"{text} {ESTIMATE}" if counted else text)
    return panel.datasource(SOURCE).span(width).height(4 if isinstance(panel, stat.Panel) else 8)


def colours(base: str, **steps: float) -> dashboard.ThresholdsConfig:
    levels = [model.Threshold(None, base), *(model.Threshold(value, colour) for colour, value in steps.items())]
    return dashboard.ThresholdsConfig().mode(model.ThresholdsMode.ABSOLUTE).steps(levels)


def last() -> common.ReduceDataOptions:
    return common.ReduceDataOptions().calcs(["lastNotNull"])


def figure(title: str, text: str, queries: dict[str, str], unit: str, width: int) -> stat.Panel:
    panel = filled(stat.Panel(), title, text, queries, width).unit(unit).reduce_options(last())
    return panel.thresholds(colours("blue")).graph_mode(style.BigValueGraphMode.NONE)


def bars(title: str, text: str, queries: dict[str, str], unit: str, width: int = 12) -> bargauge.Panel:
    panel = filled(bargauge.Panel(), title, text, queries, width).unit(unit).min(0).reduce_options(last())
    if unit == SHARE:
        panel.max(1)
    (legend,) = queries
    panel.display_name(legend.replace("{{", "${__field.labels.").replace("}}", "}"))  # Else a lone bar has no name.
    panel.display_mode(style.BarGaugeDisplayMode.BASIC).orientation(style.VizOrientation.HORIZONTAL)
    return panel.thresholds(colours("blue"))


def graph(title: str, text: str, queries: dict[str, str], unit: str, width: int = 12) -> timeseries.Panel:
    legend = common.VizLegendOptions().show_legend(True).display_mode(style.LegendDisplayMode.LIST)
    tooltip = common.VizTooltipOptions().mode(style.TooltipDisplayMode.MULTI).sort(style.SortOrder.DESCENDING)
    panel = filled(timeseries.Panel(), title, text, queries, width).unit(unit).min(0).tooltip(tooltip)
    # A short run may be a single point.
    panel.show_points(style.VisibilityMode.ALWAYS).point_size(3)
    return panel.legend(legend.placement(style.LegendPlacement.BOTTOM))


def grid(title: str, text: str, columns: dict[str, tuple[str, str]], width: int = 12) -> table.Panel:
    """A column is a query and a unit. One without a unit gives only its labels."""
    panel = filled(table.Panel(), title, text, {name: expr for name, (expr, _) in columns.items()}, width)
    labels = f"status, baseline, {WORK}, {STANDING}".split(", ")
    names = {"run_id": "Run"} | {label: label.capitalize() for label in labels}
    hidden = {"Time": True}
    for ref_id, (name, (_, unit)) in zip(ascii_uppercase, columns.items(), strict=False):
        if unit:
            names[f"Value #{ref_id}"] = name
            panel.override_by_name(name, [model.DynamicConfigValue("unit", unit)])
        else:
            hidden[f"Value #{ref_id}"] = True
    steps = {"merge": {}, "organize": {"excludeByName": hidden, "renameByName": names}}
    return panel.transformations([model.DataTransformerConfig(id_, options=one) for id_, one in steps.items()])


# Layout


def time_and_reliability() -> dict[str, list[AnyPanel]]:
    up = colours("red", green=1)
    services = {name: replicas(name) for name in COMPONENTS}
    runs = {
        "Status": (RUN_STATUS, ""),
        "Progress": (progress("run_id"), SHARE),
        "Units": (units("total", "run_id"), "short"),
        "Failed": (units("failed", "run_id"), "short"),
    }
    times = {
        "Median parse": (latest("parse_seconds"), "s"),
        "Change": (change("parse_seconds"), "s"),
        "Completion": (latest("completion"), SHARE),
    }
    calls = {"Calls": (f"round({CALLS})", "short"), "Faults": (FAULT_SHARE, SHARE)}
    buckets = "Of successful parses, interpolated within histogram buckets."
    return {
        "Overview": [
            figure("Services up", "Replicas that answer scrapes.", services, "none", 18).thresholds(up),
            figure("Store up", "1 if every scorer can read the store.", {"store": STORE_UP}, "none", 6).thresholds(up),
            grid("Runs", RECENT, runs),
            graph("Progress by stage", RECENT, {"{{run_id}}: {{stage}}": progress("run_id, stage")}, SHARE).max(1),
        ],
        "Parsing": [
            graph("Parse time, p50", buckets, {"{{arm}}": PARSE_TIME[0.5]}, "s"),
            graph("Parse time, p95", buckets, {"{{arm}}": PARSE_TIME[0.95]}, "s"),
            grid("Latest parse times", "Each arm's latest complete run, against the comparable one before.", times, 16),
            bars("Pages parsed", "In the time range.", {"{{arm}}": PAGES}, "short", 8).decimals(0),
        ],
        "Vendors and models": [
            graph("Successes", "Parses and model calls.", {WORK_LEGEND: SUCCESSES}, PER_MINUTE),
            grid("Calls", "In the time range. Faults are retries and failures, whatever their cause.", calls),
            graph("Retries by cause", "Passing faults. Rate limits are normal.", {"{{cause}}": RETRIES}, PER_MINUTE),
            graph("Failures by cause", "All other faults.", {"{{cause}}": FAILURES}, PER_MINUTE),
        ],
        "RPCs": [
            graph("RPC latency, p95", "It includes the wait for a vendor or a model.", {"{{method}}": RPC_TIME}, "s"),
            graph("RPC errors", "Any status but OK.", {"{{method}} {{code}}": RPC_ERRORS}, PER_MINUTE),
        ],
    }


def cost_and_accuracy() -> dict[str, list[AnyPanel]]:
    board = {
        "Score": (latest("score"), SHARE),
        "Score change": (f"100 * ({change('score')})", "suffix: points"),
        "Completion": (latest("completion"), SHARE),
        "Per 1,000 pages": (latest("usd_per_1k_pages"), USD),
        "Cost change": (change("usd_per_1k_pages"), USD),
        "Run ended": (f"1000 * {latest('run_timestamp_seconds')}", "dateTimeFromNow"),
    }
    by_score = common.TableSortByFieldState().display_name("Score").desc(True)
    changes = "Each arm's latest complete run. A change is from the last with the same cases, scoring, reader, judge."
    runs = {"Status": (RUN_STATUS, ""), "Spent": (RUN_SPEND, USD), "Cap": (RUN_CAP, USD)}
    gates = {
        "Tripped": (gated("tripped"), "bool_yes_no"),
        "Score change": (f"100 * {gated('score_change')}", "suffix: points"),
    }
    by_tripped = common.TableSortByFieldState().display_name("Tripped").desc(True)
    trips = "Each baseline's latest gated run. Lower completion or a critical case that now fails trips a gate too."
    judged = "Whether the latest gated run could be compared with its baseline."
    usable = figure("Gate usable", judged, {"{{baseline}}": GATE_USABLE}, "bool_yes_no", 6).height(8)
    near_cap = colours("green", orange=0.9)
    period, newest, hits = "In the time range.", "In each arm's latest complete run.", "Input tokens read from a cache."
    return {
        "Overview": [
            figure("Spend", period, {"all": SPEND}, USD, 6).decimals(2),
            figure("Spend by stage", period, {"{{stage}}": SPEND_BY_STAGE}, USD, 12).decimals(2),
            figure("Cache hit rate", hits, {"all": cache_hits("fleet")}, SHARE, 6),
            grid("Latest scores", changes, board, 24).sort_by([by_score]),
        ],
        "Gates": [
            grid("Against the baseline", trips, gates, 18).sort_by([by_tripped]),
            usable.text_mode(style.BigValueTextMode.VALUE_AND_NAME).thresholds(colours("red", green=1)),
        ],
        "Arms": [
            graph("Score", newest, {STANDING_LEGEND: latest("score")}, SHARE).max(1),
            bars("Cost per 1,000 pages", newest, {STANDING_LEGEND: latest("usd_per_1k_pages")}, USD),
        ],
        "Runs": [
            grid("Spend by run", RECENT, runs),
            bars("Share of the cap spent", RECENT, {"{{run_id}}": CAP_USED}, SHARE).thresholds(near_cap),
        ],
        "Spend": [
            bars("Spend by arm", "On parsing, in the time range.", {"{{arm}}": SPEND_BY_ARM}, USD, 6),
            bars("Spend by model", period, {"{{stage}}: {{model}}": SPEND_BY_MODEL}, USD, 6),
            graph("Spend per hour", "Known or assumed.", {WORK_LEGEND: SPEND_RATE}, USD),
        ],
        "Tokens": [
            graph("Tokens by kind", "As endpoints reported them.", {"{{stage}}: {{kind}}": TOKENS}, PER_MINUTE),
            bars("Cache hit rate by model", hits, {"{{stage}}: {{model}}": cache_hits("stage, model")}, SHARE),
        ],
    }


def variable(label: str, selector: str) -> dashboard.QueryVariable:
    choice = dashboard.QueryVariable(label).label(label.capitalize()).datasource(SOURCE)
    choice.refresh(model.VariableRefresh.ON_TIME_RANGE_CHANGED).sort(model.VariableSort.ALPHABETICAL_ASC)
    return choice.query(f"label_values({selector}, {label})")


def render(name: str, since: str, rows: dict[str, list[AnyPanel]]) -> str:
    arm = variable("arm", series("pages_total")).multi(True).include_all(True).all_value(".*")
    other = dashboard.DashboardLink("parsefleet").type(model.DashboardLinkType.DASHBOARDS).tags(["parsefleet"])
    board = (
        dashboard.Dashboard(f"parsefleet: {name.replace('-', ' ')}")
        .uid(f"parsefleet-{name}")
        .tags(["parsefleet"])
        .time(f"now-{since}", "now")
        .refresh("1m")
        .tooltip(model.DashboardCursorSync.CROSSHAIR)
        .link(other.include_vars(True))
        .with_variable(dashboard.DatasourceVariable("datasource").label("Data source").type("prometheus"))
        .with_variable(variable("fleet", "parsefleet_service_info"))
        .with_variable(arm.current(model.VariableOption(text="All", value="$__all")))
    )
    for title, panels in rows.items():
        board.with_row(dashboard.Row(title))
        for panel in panels:
            board.with_panel(panel)
    built = board.build()
    for number, placed in enumerate(built.panels or [], 1):
        placed.id_val = number
    return JSONEncoder(sort_keys=True, indent=2).encode(built) + "\n"


def files() -> dict[str, str]:
    boards = {"time-and-reliability": ("6h", time_and_reliability()), "cost-and-accuracy": ("7d", cost_and_accuracy())}
    return {f"{name}.json": render(name, since, rows) for name, (since, rows) in boards.items()}


if __name__ == "__main__":
    for file_name, content in files().items():
        (FOLDER / file_name).write_text(content, "utf-8")
