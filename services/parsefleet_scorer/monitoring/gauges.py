"""Names the scorer's gauges, and gives them their labels."""

import math
from collections.abc import Iterable, Iterator, Sequence

from prometheus_client.core import GaugeMetricFamily

from parsefleet.records.runs import status_name
from parsefleet.v1.baseline_pb2 import GateResult
from parsefleet.v1.run_pb2 import RUN_STATUS_RUNNING
from parsefleet.v1.scorer_pb2 import GetSpendResponse
from parsefleet_scorer.monitoring.figures import COLUMNS
from parsefleet_scorer.monitoring.jobs import Problems
from parsefleet_scorer.monitoring.survey import ArmHistory, SeenRun, Survey

_MAX_TEAMS = 200
_RUN = ["team", "run_id"]
_ARM = ["team", "suite", "dataset", "split", "arm"]
_NOT_STAGES = ("total_usd", "assumed_usd", "reused_usd", "max_cost_usd", "model_review")


def of_runs(runs: Sequence[SeenRun], survey: Survey) -> Iterator[GaugeMetricFamily]:
    status = _family("run_status", "A run has this status.", [*_RUN, "status"])
    units = _family("run_units", "A run's work.", [*_RUN, "stage", "state"])
    waiting = _family("run_waiting", "A run waits for a slot, or out a rate limit.", [*_RUN, "stage", "vendor"])
    duration = _family("run_duration_seconds", "The time from a run's start to its end, or to now.", _RUN)
    spend = _family("run_spend_usd", "What a run has spent.", _RUN)
    stage_spend = _family("run_stage_spend_usd", "What a stopped run has spent on a stage.", [*_RUN, "stage"])
    cap = _family("run_cap_usd", "A run's cap.", _RUN)
    for run in runs:
        state, labels, spent = run.state, [run.manifest.team, run.run_id], survey.spend(run)
        status.add_metric([*labels, status_name(state)], 1)
        duration.add_metric(labels, run.active_at - run.started_at)
        spend.add_metric(labels, spent["total_usd"])
        for name, usd in spent.items():
            if name not in _NOT_STAGES:
                stage_spend.add_metric([*labels, name.removesuffix("_usd")], usd)
        if state.HasField("max_cost_usd"):
            cap.add_metric(labels, state.max_cost_usd)
        for stage in state.stages:
            for name in ("total", "done", "failed"):
                units.add_metric([*labels, stage.stage, name], getattr(stage, name))
            for vendor in set(stage.waiting_for) if state.status == RUN_STATUS_RUNNING else ():
                waiting.add_metric([*labels, stage.stage, vendor], 1)
    yield from (status, units, waiting, duration, spend, stage_spend, cap)
    rows = [
        ([*_with_lane((*run.labels, arm), lane), run.run_id], row)
        for run in runs
        if run.has_board
        for arm, lanes in survey.figures(run).rows.items()
        for lane, row in lanes.items()
    ]
    for column, (name, text) in COLUMNS.items():
        values = ((labels, row[column]) for labels, row in rows)
        yield _family(f"run_arm_{name}", f"{text}, in a complete run.", [*_ARM, "run_id"], values)


def of_arms(histories: Sequence[ArmHistory]) -> Iterator[GaugeMetricFamily]:
    series = [(_with_lane(history.labels, lane), history, lane) for history in histories for lane in history.latest]
    for column, (name, text) in COLUMNS.items():
        latest = ((labels, history.latest[lane][column]) for labels, history, lane in series)
        yield _family(f"arm_{name}", f"{text}, in the arm's latest run.", _ARM, latest)
        earlier = ((labels, history.previous.get(lane, {}).get(column)) for labels, history, lane in series)
        yield _family(f"arm_previous_{name}", f"{text}, in the comparable run before.", _ARM, earlier)
    ends = ((labels, history.ended_at) for labels, history, _ in series)
    yield _family("arm_run_timestamp_seconds", "When the arm's latest run ended.", _ARM, ends)
    # The run has a gauge of its own, so that the others keep their series from one run to the next.
    runs = (([*labels, history.run_id], 1) for labels, history, _ in series)
    yield _family("arm_run", "The arm's latest run.", [*_ARM, "run_id"], runs)


def of_gates(gates: Sequence[tuple[str, SeenRun, GateResult]]) -> Iterator[GaugeMetricFamily]:
    usable = _family("gate_usable", "The last run could be gated.", ["baseline", "team"])
    tripped = _family("gate_tripped", "The arm fell below its baseline.", ["baseline", *_ARM])
    change = _family("gate_score_change", "Its score less the baseline's.", ["baseline", *_ARM])
    gated = _family("gate_run", "The run that was last gated.", ["baseline", *_RUN])
    for name, run, result in gates:
        gated.add_metric([name, run.manifest.team, run.run_id], 1)
        usable.add_metric([name, run.manifest.team], result.usable)
        for arm in result.arms:
            labels = [name, *_with_lane((*run.labels, arm.arm), arm.lane)]
            tripped.add_metric(labels, arm.tripped)
            if arm.HasField("score_change"):
                change.add_metric(labels, arm.score_change)
    yield from (gated, usable, tripped, change)


def of_month(month: GetSpendResponse) -> Iterator[GaugeMetricFamily]:
    # Unless the operator lists the teams, a run can name any.
    teams = sorted(month.teams, key=lambda team: (not team.HasField("budget_usd"), -team.spent_usd))[:_MAX_TEAMS]
    for name, field, text in (("spend", "spent_usd", "spent this month"), ("reserved", "reserved_usd", "reserved")):
        total = math.fsum(getattr(team, field) for team in month.teams)
        yield _family(f"month_{name}_usd", f"What all runs have {text}.", [], [([], total)])
        by_team = (([team.team], getattr(team, field)) for team in teams)
        yield _family(f"team_{name}_usd", f"What a team's runs have {text}.", ["team"], by_team)
    by_vendor: dict[tuple[str, ...], list[float]] = {}
    for line in month.lines:
        for stage, usd in line.stage_usd.items():
            by_vendor.setdefault((line.team, line.vendor, stage), []).append(usd)
    shown = {team.team for team in teams}
    paid = ((labels, math.fsum(amounts)) for labels, amounts in by_vendor.items() if labels[0] in shown)
    yield _family("vendor_spend_usd", "What a team has paid a vendor this month.", ["team", "vendor", "stage"], paid)
    ceiling = month.ceiling_usd if month.HasField("ceiling_usd") else None
    yield _family("month_ceiling_usd", "The most that all runs may spend in a month.", [], [([], ceiling)])
    budgets = (([team.team], team.budget_usd) for team in teams if team.HasField("budget_usd"))
    yield _family("team_budget_usd", "The most that a team may spend in a month.", ["team"], budgets)


def of_jobs(problems: Problems) -> Iterator[GaugeMetricFamily]:
    labels = ["job_name", *_RUN, "reason"]  # Prometheus has `job` for itself.
    for name, text, found in (
        ("job_failed", "A Job failed, and left no run.", problems.failed),
        ("job_not_started", "A Job has no running pod.", problems.not_started),
    ):
        yield _family(name, text, labels, (([one.name, one.team, one.run_id, one.reason], 1) for one in found))
    missed = (([one.name, one.team], 1) for one in problems.missed)
    yield _family("schedule_missed", "A CronJob did not fire.", ["cronjob", "team"], missed)


def _family(
    name: str, text: str, labels: Sequence[str], series: Iterable[tuple[Sequence[str], float | None]] = ()
) -> GaugeMetricFamily:
    """A gauge with these series. One whose value is unknown is left out."""
    family = GaugeMetricFamily(f"parsefleet_{name}", text, labels=labels)
    for values, value in series:
        if value is not None:
            family.add_metric(values, value)
    return family


def _with_lane(labels: Sequence[str], lane: str) -> list[str]:
    """Appends the lane to the label `split`.

    Under a label of its own, a query by the others would take an arm's best lane for its score.
    """
    *others, split, arm = labels
    return [*others, f"{split}/{lane}" if lane else split, arm]
