"""Writes the chart's Grafana dashboards. Run it after a change: make dashboards"""

from pathlib import Path
from string import ascii_uppercase
from typing import TypeVar

from grafana_foundation_sdk.builders import bargauge, common, dashboard, prometheus, stat, table, timeseries
from grafana_foundation_sdk.cog.encoder import JSONEncoder
from grafana_foundation_sdk.models import common as style
from grafana_foundation_sdk.models import dashboard as model
from grafana_foundation_sdk.models.prometheus import PromQueryFormat

from charts import queries as q

FOLDER = Path(__file__).parent / "parsefleet" / "files" / "dashboards"

COMPONENTS = ("gateway", "reader", "judge", "scorer")
FILTERS = {"fleet": "Release", "team": "Team", "run": "Run", "arm": "Arm"}

# Panels

SOURCE = style.DataSourceRef(type_val="prometheus", uid="${datasource}")
SHARE, USD, PER_MINUTE = "percentunit", "currencyUSD", "suffix:/min"
WORK_LEGEND = "{{stage}}: {{arm}}{{model}}"
STANDING_LEGEND = "{{arm}} on {{dataset}} ({{split}}) {{team}} {{fleet}}"
RUN_LEGEND = "{{run_id}} {{fleet}}"
RECENT = "Up to 100 runs of each release, from the three days before the end of the time range."
MONTH = "This month in UTC, as `parsefleet spend` gives it."

Panel = TypeVar("Panel", stat.Panel, bargauge.Panel, timeseries.Panel, table.Panel)
AnyPanel = stat.Panel | bargauge.Panel | timeseries.Panel | table.Panel


def filled(panel: Panel, title: str, text: str, queries: dict[str, str], width: int) -> Panel:
    """The queries are by legend. The description names the filters that apply."""
    for ref_id, (legend, expr) in zip(ascii_uppercase, queries.items(), strict=False):
        query = prometheus.Dataquery().ref_id(ref_id).datasource(SOURCE).expr(expr).legend_format(legend)
        if isinstance(panel, table.Panel):
            query.format(PromQueryFormat.TABLE)
        panel.with_target(query.range() if isinstance(panel, timeseries.Panel) else query.instant())
    counted = any("rate(" in expr or "increase(" in expr for expr in queries.values())
    filters = [label for name, label in FILTERS.items() if all(f"${name}" in expr for expr in queries.values())]
    estimate = " Estimated from counters." if counted else ""
    panel.title(title).description(f"{text}{estimate} Filters: {', '.join(filters)}.")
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
    labels = f"status, baseline, {q.WORK}, {q.STANDING}".split(", ")
    names = {"run_id": "Run", "fleet": "Release"} | {label: label.capitalize() for label in labels}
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
    services = {name: q.replicas(name) for name in COMPONENTS}
    jobs = {
        "failed": q.problems("job_failed", "job_name"),
        "not started": q.problems("job_not_started", "job_name"),
        "missed": q.problems("schedule_missed", "cronjob"),
    }
    runs = {
        "Status": (q.RUN_STATUS, ""),
        "Duration": (q.of_run("duration_seconds"), "dtdurations"),
        "Progress": (q.progress(), SHARE),
        "Units": (q.units("total"), "short"),
        "Failed": (q.units("failed"), "short"),
    }
    of_runs = {"Median parse": (q.of_board("parse_seconds"), "s"), "Completion": (q.of_board("completion"), SHARE)}
    times = {
        "Median parse": (q.latest("parse_seconds"), "s"),
        "Change": (q.change("parse_seconds"), "s"),
        "Completion": (q.latest("completion"), SHARE),
    }
    in_range = {"p50": (q.parse_time(0.5, "$__range"), "s"), "p95": (q.parse_time(0.95, "$__range"), "s")}
    calls = {"Calls": (f"round({q.CALLS})", "short"), "Faults": (q.FAULT_SHARE, SHARE)}
    buckets, lasted = "Of successful parses, within 10%.", f"From start to end, with waits and pauses. {RECENT}"
    return {
        "Overview": [
            figure("Services up", "The fewest replicas in a release.", services, "none", 12).thresholds(up),
            figure("Store up", "1 if every scorer can read it.", {"store": q.STORE_UP}, "none", 4).thresholds(up),
            figure("Jobs in trouble", "Alerts name them.", jobs, "none", 8).thresholds(colours("green", red=1)),
        ],
        "Runs": [
            grid("Runs", RECENT, runs),
            graph("Progress by stage", RECENT, {RUN_LEGEND + ": {{stage}}": q.progress("run_id, stage")}, SHARE).max(1),
            bars("Run duration", lasted, {RUN_LEGEND: q.of_run("duration_seconds")}, "s", 8),
            grid("Parse times by run", f"As on each complete run's board. {RECENT}", of_runs, 16),
        ],
        "Latest results, whichever run is chosen": [
            grid("Latest parse times", "Each arm's latest complete run, against the comparable one before.", times, 24),
        ],
        "Parsing, of all teams and runs": [
            graph("Parse time, p50", buckets, {"{{arm}}": q.parse_time(0.5)}, "s"),
            graph("Parse time, p95", buckets, {"{{arm}}": q.parse_time(0.95)}, "s"),
            grid("Parse time in the range", buckets, in_range),
            bars("Pages parsed", "In the time range.", {"{{arm}}": q.PAGES}, "short").decimals(0),
        ],
        "Vendors and models, of all teams and runs": [
            graph("Successes", "Parses and model calls.", {WORK_LEGEND: q.SUCCESSES}, PER_MINUTE),
            grid("Calls", "In the time range. Faults are retries and failures, whatever their cause.", calls),
            graph("Retries by cause", "Passing faults. Rate limits are normal.", {"{{cause}}": q.RETRIES}, PER_MINUTE),
            graph("Failures by cause", "All other faults.", {"{{cause}}": q.FAILURES}, PER_MINUTE),
        ],
        "RPCs, of all teams and runs": [
            graph("RPC latency, p95", "Within 10%, with any wait for a vendor.", {"{{method}}": q.RPC_TIME}, "s"),
            graph("RPC errors", "Calls with any status but OK.", {"{{method}} {{code}}": q.RPC_ERRORS}, "short"),
        ],
    }


def cost_and_accuracy() -> dict[str, list[AnyPanel]]:
    releases = {name.capitalize(): (q.of_month(name), USD) for name in ("spend", "reserved", "ceiling")}
    teams = {name.capitalize(): (q.of_team(name), USD) for name in ("spend", "reserved", "budget")}
    runs = {"Status": (q.RUN_STATUS, ""), "Spent": (q.of_run("spend_usd"), USD), "Cap": (q.of_run("cap_usd"), USD)}
    boards = {"Score": (q.of_board("score"), SHARE), "Per 1,000 pages": (q.of_board("usd_per_1k_pages"), USD)}
    latest = {
        "Score": (q.latest("score"), SHARE),
        "Score change": (f"100 * ({q.change('score')})", "suffix: points"),
        "Completion": (q.latest("completion"), SHARE),
        "Per 1,000 pages": (q.latest("usd_per_1k_pages"), USD),
        "Cost change": (q.change("usd_per_1k_pages"), USD),
        "Run ended": (f"1000 * {q.latest('run_timestamp_seconds')}", "dateTimeFromNow"),
    }
    by_score = common.TableSortByFieldState().display_name("Score").desc(True)
    changes = "Each arm's latest complete run. A change is from the last with the same cases, scoring, reader, judge."
    gates = {
        "Tripped": (q.gated("tripped"), "bool_yes_no"),
        "Score change": (f"100 * {q.gated('score_change')}", "suffix: points"),
    }
    by_tripped = common.TableSortByFieldState().display_name("Tripped").desc(True)
    trips = "Each baseline's latest gated run. Lower completion or a critical case that now fails trips a gate too."
    judged = "Whether the latest gated run could be compared with its baseline."
    usable = figure("Gate usable", judged, {"{{baseline}} {{fleet}}": q.GATE_USABLE}, "bool_yes_no", 6).height(8)
    near = colours("green", orange=0.9)
    newest, hits = "On the board of each arm's latest complete run.", "Input tokens read from a cache."
    totals = {"spent": f"sum({q.of_team('spend')})", "reserved": f"sum({q.of_team('reserved')})"}
    return {
        "This month, whichever run is chosen": [
            figure("Month to date", f"Over the chosen releases and teams. {MONTH}", totals, USD, 24).decimals(2),
            grid("By release", MONTH, releases),
            bars("Share of the ceiling spent", MONTH, {"{{fleet}}": q.CEILING_USED}, SHARE).thresholds(near),
            grid("By team", MONTH, teams),
            bars("Share of the budget spent", MONTH, {"{{team}} {{fleet}}": q.BUDGET_USED}, SHARE).thresholds(near),
            graph("Spend by team", f"Over the chosen releases. {MONTH}", {"{{team}}": q.TEAM_SPEND}, USD),
            bars("Spend by vendor", MONTH, {"{{vendor}}: {{stage}}": q.VENDOR_SPEND}, USD),
        ],
        "Runs": [
            figure("Spend of these runs", RECENT, {"all": f"sum({q.of_run('spend_usd')})"}, USD, 6).decimals(2),
            figure("Spend by stage", "Of those that have stopped.", {"{{stage}}": q.SPEND_BY_STAGE}, USD, 18).decimals(
                2
            ),
            grid("Spend by run", RECENT, runs),
            bars("Share of the cap spent", RECENT, {RUN_LEGEND: q.CAP_USED}, SHARE).thresholds(near),
            grid("Boards", f"As on each complete run's board. {RECENT}", boards, 24),
        ],
        "Latest results, whichever run is chosen": [
            grid("Latest scores", changes, latest, 24).sort_by([by_score]),
            graph("Score", newest, {STANDING_LEGEND: q.latest("score")}, SHARE).max(1),
            bars("Cost per 1,000 pages", newest, {STANDING_LEGEND: q.latest("usd_per_1k_pages")}, USD),
            grid("Against the baseline", trips, gates, 18).sort_by([by_tripped]),
            usable.text_mode(style.BigValueTextMode.VALUE_AND_NAME).thresholds(colours("red", green=1)),
        ],
        "Tokens, of all teams and runs": [
            graph("Tokens by kind", "As endpoints reported them.", {"{{stage}}: {{kind}}": q.TOKENS}, PER_MINUTE),
            bars("Cache hit rate by model", hits, {"{{stage}}: {{model}}": q.cache_hits("stage, model")}, SHARE),
        ],
    }


def variable(name: str, label: str, selector: str) -> dashboard.QueryVariable:
    choice = dashboard.QueryVariable(name).label(FILTERS[name]).datasource(SOURCE)
    choice.refresh(model.VariableRefresh.ON_TIME_RANGE_CHANGED).sort(model.VariableSort.ALPHABETICAL_ASC)
    # `.*` also matches the runs that have no team.
    choice.multi(True).include_all(True).all_value(".*").current(model.VariableOption(text="All", value="$__all"))
    return choice.query(f"label_values({selector}, {label})")


def render(name: str, since: str, rows: dict[str, list[AnyPanel]]) -> str:
    with_teams = f'{{__name__=~"parsefleet_(team_spend_usd|run_status|arm_run)", {q.FLEET}}}'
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
        .with_variable(variable("fleet", "fleet", "parsefleet_service_info"))
        .with_variable(variable("team", "team", with_teams))
        .with_variable(variable("run", "run_id", q.series("run_status", q.TEAM)))
        .with_variable(variable("arm", "arm", q.series("pages_total")))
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
