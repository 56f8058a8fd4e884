"""Sets each fault off on a request that is in flight, so that none lands while nothing is under way."""

import json
import threading
import time
from collections import Counter

from tests.support.soak import faults
from tests.support.soak.faults import ABANDON, IN_PARTS, LEDGER, PLACE_OF, REPORT, SLOTS, SPOILERS, STORMS
from tests.support.soak.workload import PAGES, QUESTIONS_PER_DOCUMENT

_QUESTIONS = len(PAGES) * QUESTIONS_PER_DOCUMENT
_STEPS_OF_A_RUN = {
    "polled vendor": len(PAGES),
    "blocking vendor": len(PAGES),
    "vendor of parts": sum(PAGES.values()),
    "reader": 3 * _QUESTIONS,
    "judge": _QUESTIONS,
    REPORT: 1,
    LEDGER: 10,
    SLOTS: 100,
}
"""About how many jobs, pages, calls or writes a run has at each place. They only spread the faults over a round."""


class Injector:
    def __init__(self, fleet, store):
        self.waiting, self.landed, self.tally = [], [], Counter()
        self.began = []
        """The round's faults, each with its time."""
        self._fleet, self._store = fleet, store
        self._runs, self._steps, self._storms, self._missed = [], Counter(), {}, set()
        self._awaiting_report = set()
        self._lock = threading.RLock()

    def arm(self, waiting, runs):
        with self._lock:
            self.waiting, self.began, self._runs, self._steps = list(waiting), [], runs, Counter()

    def disarm(self):
        """Waits for the faults that are under way, and returns those that have not landed."""
        with self._lock:
            self._runs, self._storms = [], {}
        self._store.wait_until_well()
        return self.waiting

    def is_rate_limited(self, provider):
        """Whether this request meets a storm of 429. That comes before any work, unlike the other faults."""
        place = PLACE_OF[provider]
        with self._lock:
            for fault in self._due(place):
                if fault.kind == "storm of 429" and self._begin_storm(fault, place):
                    self._land(fault)
            limited = self._storm_at(place) == "storm of 429"
            self.tally["vendors' and models' replies spoiled"] += limited
            return limited

    def at_provider(self, provider, sender, run, purchase):
        """Starts the faults that are due, once a request's work is done. Returns the kind that spoils its reply."""
        place = PLACE_OF[provider]
        with self._lock:
            trouble = "storm of 500" if self._storm_at(place) == "storm of 500" else None
            for fault in self._due(place):
                if fault.kind in (*SPOILERS, "storm of 500"):
                    if not trouble and (fault.kind in SPOILERS or self._begin_storm(fault, place)):
                        trouble = fault.kind
                        self._land(fault)
                elif fault.kind not in STORMS and (purchase or fault.kind != "kill gateway at a submit"):
                    self._kill_or_trouble_store(fault, sender, run)
            if purchase and trouble:
                purchase.spoiled = True
            elif purchase:
                self._steps[place] += purchase.job.page_count if provider in IN_PARTS else 1
            self.tally["vendors' and models' replies spoiled"] += bool(trouble)
            return trouble

    def at_store(self, request):
        """Starts the faults that are due, once the store has carried out a request."""
        sender, key = request.sender, request.key
        if request.method == "PUT" and key.endswith("/state.json") and sender.role == "driver":
            if json.loads(request.body).get("status") == "RUN_STATUS_COMPLETE":
                self._awaiting_report.add(sender)
                self._steps[REPORT] += 1
        elif request.is_write and key.startswith(("ledgers/", "limits/")):
            place = LEDGER if key.startswith("ledgers/") else SLOTS
            self._steps[place] += 1
            self._at_store_place(place, sender, sender.run)
        elif sender.role == "scorer":
            for driver in list(self._awaiting_report):
                if driver.exit_code is not None:
                    self._awaiting_report.discard(driver)
                elif key.startswith(f"runs/{driver.run.id}/"):
                    self._at_store_place(REPORT, sender, driver.run)

    def _at_store_place(self, place, sender, run):
        with self._lock:
            for fault in self._due(place):
                self._kill_or_trouble_store(fault, sender, run)

    def _due(self, place):
        """A fault of the store that hit no request is due again at any vendor or model."""
        steps = _STEPS_OF_A_RUN[place] * sum(not run.abandoned for run in self._runs)
        anywhere = self._missed if place in PLACE_OF.values() else ()
        return [
            fault
            for fault in (self.waiting if self._runs else ())
            if fault in anywhere or (fault.place == place and self._steps[place] >= int(fault.after * steps))
        ]

    def _kill_or_trouble_store(self, fault, sender, run):
        """It does nothing if the fault would change nothing now, which so waits for another request."""
        if fault.kind in faults.OF_THE_STORE:
            if self._store.begin(fault, self._note_store_fault):
                self._note_begun(fault)
        elif fault.kind == ABANDON:
            drivers = {one: driver for one in self._runs if (driver := self._fleet.driver_of(one))}
            if run in drivers and len(drivers) > 1 and not any(one.abandoned for one in self._runs):
                run.abandoned = True  # First, so that nobody who sees it dead starts it again.
                run.abandoned = self._kill(fault, drivers[run])
        elif fault.kind == "kill driver":
            self._kill(fault, run and self._fleet.driver_of(run))
        elif fault.kind.split()[1] == sender.role:
            self._kill(fault, sender)

    def _kill(self, fault, process):
        if killed := bool(process) and self._fleet.kill(process):
            self._land(fault)
        return killed

    def _note_store_fault(self, fault, requests_hit):
        with self._lock:
            self.tally["requests to the store failed, stalled or left unanswered"] += requests_hit
            if requests_hit:
                self.landed.append(fault)
            else:
                self._missed.add(fault)
                self.waiting.append(fault)

    def _begin_storm(self, fault, place):
        if self._storm_at(place):
            return False
        self._storms[place] = fault.kind, time.monotonic() + fault.seconds
        return True

    def _storm_at(self, place):
        kind, until = self._storms.get(place, (None, 0))
        return kind if time.monotonic() < until else None

    def _land(self, fault):
        self._note_begun(fault)
        self.landed.append(fault)

    def _note_begun(self, fault):
        self.waiting.remove(fault)
        self.began.append((time.time(), fault))
