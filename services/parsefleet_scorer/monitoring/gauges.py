"""Prometheus gauges of runs and boards. They come from the store, so a Job that ends between scrapes loses nothing."""

import threading
import time
from collections.abc import Iterator, Sequence
from typing import Any

from prometheus_client.core import GaugeMetricFamily

from parsefleet.errors import ParsefleetError
from parsefleet.logs import log_problem
from parsefleet.records.runs import status_name
from parsefleet.store import Store
from parsefleet.v1.baseline_pb2 import GateResult
from parsefleet.v1.run_pb2 import RUN_STATUS_RUNNING
from parsefleet_scorer.monitoring.survey import ArmHistory, SeenRun, Survey

_MAX_RUNS = 20
_RECENT_SECONDS = 3 * 86_400  # So that what stopped on a Friday still shows on Monday.
_SCRAPE_SECONDS = 2
_MAX_SURVEY_SECONDS = 600

_ARM_LABELS = ["suite", "dataset", "split", "arm"]
_COLUMNS = {
    "score": ("score", "The headline score"),
    "completion": ("completion", "The share of documents parsed"),
    "median_seconds": ("parse_seconds", "The median time of a parse"),
    "parser_usd_per_1k_pages": ("usd_per_1k_pages", "What 1,000 pages were billed"),
}


class StoreCollector:
    """Serves the gauges. A scrape starts a survey of the store and, if that is slow, gets the one before."""

    def __init__(self, store: Store) -> None:
        self._survey = Survey(store)
        self._families: list[GaugeMetricFamily] = []
        self._readable = True
        self._thread: threading.Thread | None = None
        self._started = 0.0
        self._lock = threading.Lock()

    def describe(self) -> list[GaugeMetricFamily]:
        """Describes nothing, since registering the collector would otherwise start a survey."""
        return []

    def collect(self) -> Iterator[GaugeMetricFamily]:
        with self._lock:
            if not (self._thread and self._thread.is_alive()):
                self._thread, self._started = threading.Thread(target=self._refresh, daemon=True), time.monotonic()
                self._thread.start()
            thread = self._thread
        thread.join(_SCRAPE_SECONDS)
        up = self._readable and time.monotonic() - self._started < _MAX_SURVEY_SECONDS
        yield GaugeMetricFamily("parsefleet_store_up", "Whether the scorer can read the store.", value=up)
        yield from self._families

    def _refresh(self) -> None:
        readable = False
        try:
            runs = self._survey.runs()
            self._families = [
                *_run_gauges(runs),
                *_arm_gauges(self._survey.histories(runs)),
                *_gate_gauges(self._survey.gates(runs)),
            ]
            readable = True
        except ParsefleetError as error:
            if self._readable:
                log_problem("store_failing", f"The gauges of runs and scores are out of date. {error}")
        finally:
            self._readable = readable


def _run_gauges(runs: Sequence[SeenRun]) -> list[GaugeMetricFamily]:
    status = GaugeMetricFamily("parsefleet_run_status", "A run has this status.", labels=["run_id", "status"])
    units = GaugeMetricFamily("parsefleet_run_units", "A run's work.", labels=["run_id", "stage", "state"])
    spend = GaugeMetricFamily("parsefleet_run_spend_usd", "What a run has spent.", labels=["run_id"])
    cap = GaugeMetricFamily("parsefleet_run_cap_usd", "A run's cap.", labels=["run_id"])
    # Someone else paid for an imported run.
    recent = [run for run in runs if not run.manifest.imported and time.time() - run.active_at < _RECENT_SECONDS]
    recent.sort(key=lambda run: (run.state.status != RUN_STATUS_RUNNING, -run.active_at))
    for run in recent[:_MAX_RUNS]:
        state = run.state
        status.add_metric([run.run_id, status_name(state)], 1)
        spend.add_metric([run.run_id], state.spent_usd)
        if state.HasField("max_cost_usd"):
            cap.add_metric([run.run_id], state.max_cost_usd)
        for stage in state.stages:
            for name in ("total", "done", "failed"):
                units.add_metric([run.run_id, stage.stage, name], getattr(stage, name))
    return [status, units, spend, cap]


def _arm_gauges(histories: Sequence[ArmHistory]) -> Iterator[GaugeMetricFamily]:
    series = [(history, lane) for history in histories for lane in history.latest]

    def family(name: str, text: str, values: list[Any]) -> GaugeMetricFamily:
        gauge = GaugeMetricFamily(f"parsefleet_arm_{name}", text, labels=_ARM_LABELS)
        for (history, lane), value in zip(series, values, strict=True):
            if value is not None:
                gauge.add_metric(_with_lane(history.labels, lane), value)
        return gauge

    for column, (name, text) in _COLUMNS.items():
        latest = [history.latest[lane].get(column) for history, lane in series]
        yield family(name, f"{text}, in the arm's latest run.", latest)
        earlier = [history.previous.get(lane, {}).get(column) for history, lane in series]
        yield family(f"previous_{name}", f"{text}, in the comparable run before.", earlier)
    yield family(
        "run_timestamp_seconds", "When the arm's latest run ended.", [history.ended_at for history, _ in series]
    )
    # The run has a gauge of its own, so that the others keep their series from one run to the next.
    latest_run = GaugeMetricFamily("parsefleet_arm_run", "The arm's latest run.", labels=[*_ARM_LABELS, "run_id"])
    for history, lane in series:
        latest_run.add_metric([*_with_lane(history.labels, lane), history.run_id], 1)
    yield latest_run


def _with_lane(labels: Sequence[str], lane: str) -> list[str]:
    """Appends the lane to the label `split`.

    Under a label of its own, a query by these four would take an arm's best lane for its score.
    """
    suite, dataset, split, arm = labels
    return [suite, dataset, f"{split}/{lane}" if lane else split, arm]


def _gate_gauges(gates: Sequence[tuple[str, SeenRun, GateResult]]) -> list[GaugeMetricFamily]:
    labels = ["baseline", *_ARM_LABELS]
    usable = GaugeMetricFamily("parsefleet_gate_usable", "The last run could be gated.", labels=["baseline"])
    tripped = GaugeMetricFamily("parsefleet_gate_tripped", "The arm fell below its baseline.", labels=labels)
    change = GaugeMetricFamily("parsefleet_gate_score_change", "Its score less the baseline's.", labels=labels)
    gated = GaugeMetricFamily("parsefleet_gate_run", "The run that was last gated.", labels=["baseline", "run_id"])
    for name, run, result in gates:
        gated.add_metric([name, run.run_id], 1)
        usable.add_metric([name], result.usable)
        for arm in result.arms:
            values = [name, *_with_lane((*run.labels, arm.arm), arm.lane)]
            tripped.add_metric(values, arm.tripped)
            if arm.HasField("score_change"):
                change.add_metric(values, arm.score_change)
    return [gated, usable, tripped, change]
