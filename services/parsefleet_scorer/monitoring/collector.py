"""Serves the scorer's gauges. They come from the store, so a Job that ends between scrapes loses nothing."""

import contextlib
import threading
import time
from collections.abc import Callable, Iterator

from prometheus_client.core import GaugeMetricFamily

from parsefleet.errors import InputError, ParsefleetError
from parsefleet.logs import log_problem
from parsefleet.store import Store
from parsefleet_scorer.admin.spend import month_to_date
from parsefleet_scorer.monitoring import gauges
from parsefleet_scorer.monitoring.jobs import Lister, find_problems
from parsefleet_scorer.monitoring.survey import Survey, recent

_SCRAPE_SECONDS = 2
_MAX_SURVEY_SECONDS = 600


class StoreCollector:
    """A scrape starts a survey of the store and of the Jobs and, if that is slow, gets the one before."""

    def __init__(self, store: Store, lister: Lister | None = None) -> None:
        """Outside a cluster there is no `lister`, and no Job."""
        self._store = store
        self._survey = Survey(store)
        self._sources = [_Source("store", "read the store", self._of_store)]
        if lister:
            self._sources.append(
                _Source("jobs", "list the Jobs", lambda: gauges.of_jobs(find_problems(lister, store, time.time())))
            )

    def describe(self) -> list[GaugeMetricFamily]:
        """Describes nothing, since registering the collector would otherwise start a survey."""
        return []

    def collect(self) -> Iterator[GaugeMetricFamily]:
        deadline = time.monotonic() + _SCRAPE_SECONDS
        for thread in [source.start() for source in self._sources]:
            thread.join(max(deadline - time.monotonic(), 0))
        for source in self._sources:
            yield from source.families()

    def _of_store(self) -> Iterator[GaugeMetricFamily]:
        runs = self._survey.runs()
        yield from gauges.of_runs(recent(runs), self._survey)
        yield from gauges.of_arms(self._survey.histories(runs))
        yield from gauges.of_gates(self._survey.gates(runs))
        with contextlib.suppress(InputError):  # A malformed budget refuses every run, and is told to each.
            yield from gauges.of_month(month_to_date(self._store))


class _Source:
    """Gauges that are read in a thread of their own, and that stand still while they cannot be read."""

    def __init__(self, name: str, task: str, read: Callable[[], Iterator[GaugeMetricFamily]]) -> None:
        self._name, self._task, self._read = name, task, read
        self._families: list[GaugeMetricFamily] = []
        self._readable = True
        self._thread: threading.Thread | None = None
        self._started = 0.0
        self._lock = threading.Lock()

    def start(self) -> threading.Thread:
        """Starts a reading, unless one is under way."""
        with self._lock:
            if not (self._thread and self._thread.is_alive()):
                self._thread, self._started = threading.Thread(target=self._refresh, daemon=True), time.monotonic()
                self._thread.start()
            return self._thread

    def families(self) -> list[GaugeMetricFamily]:
        is_up = self._readable and time.monotonic() - self._started < _MAX_SURVEY_SECONDS
        up = GaugeMetricFamily(f"parsefleet_{self._name}_up", f"Whether the scorer can {self._task}.", value=is_up)
        return [up, *self._families]

    def _refresh(self) -> None:
        readable = False
        try:
            self._families = list(self._read())
            readable = True
        except ParsefleetError as error:
            if self._readable:
                message = f"The scorer cannot {self._task}, so those gauges are out of date. {error}"
                log_problem(f"{self._name}_failing", message)
        finally:
            self._readable = readable
