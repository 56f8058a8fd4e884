"""Holds the reviews of a few runs in memory, so that an answer and the next item cost little."""

import threading
import time
import weakref

from parsefleet.errors import ParsefleetError
from parsefleet.processes.workers import Workers
from parsefleet.store import Store
from parsefleet_scorer.review.run_review import Basis, RunReview
from parsefleet_scorer.review.saved_reports import SavedReports

_MOST_HELD = 4
_MOST_FACTS = 500_000  # Over all that are held. Five parsers on 100 pages state about 40,000.
_IDLE_SECONDS = 1_800
_SWEEP_SECONDS = 10


class Reviews:
    """The reviews of a store's runs. Safe to call from several threads."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._workers = Workers()
        self.reports = SavedReports(store)
        self._held: dict[str, tuple[RunReview, float]] = {}
        """By the run's id, with when it was last used."""
        self._opening: weakref.WeakValueDictionary[str, threading.Lock] = weakref.WeakValueDictionary()
        self._lock = threading.Lock()
        self._sweeper: threading.Timer | None = None

    def open(self, run_id: str) -> RunReview:
        """Returns the review of the run as it is now. Callers that come together share one reading of it."""
        basis = Basis.read(self._store, run_id)
        with self._lock:
            opening = self._opening.setdefault(run_id, threading.Lock())
        with opening:
            review, _ = self._held.get(run_id, (None, 0))
            if not (review and review.basis == basis):
                review = RunReview(self._store, run_id, basis, self._workers, self.reports.outdate)
            self._hold(review)
            return review

    def forget(self) -> None:
        """Drops all that is held, as a purge must."""
        with self._lock:
            self._held.clear()

    def close(self) -> None:
        self.reports.close()  # First, while the facts are still in memory.
        self.forget()
        self._workers.close()

    def sweep(self) -> None:
        """Drops what is idle, and what another scorer has purged. It runs by itself while anything is held."""
        with self._lock:
            held, self._sweeper = dict(self._held), None
        stale = [run_id for run_id, entry in held.items() if self._is_stale(*entry)]
        with self._lock:
            for run_id in stale:
                if self._held.get(run_id) is held[run_id]:
                    del self._held[run_id]
            self._sweep_later()

    def _hold(self, review: RunReview) -> None:
        """Holds a review, and drops those that were used longest ago to make room."""
        with self._lock:
            held = self._held
            held[review.run_id] = review, time.monotonic()
            while len(held) > 1 and (
                len(held) > _MOST_HELD or sum(len(other.pool.ids) for other, _ in held.values()) > _MOST_FACTS
            ):
                del held[min(held, key=lambda run_id: held[run_id][1])]
            self._sweep_later()

    def _is_stale(self, review: RunReview, used_at: float) -> bool:
        try:
            return time.monotonic() - used_at > _IDLE_SECONDS or Basis.read(self._store, review.run_id) != review.basis
        except ParsefleetError:
            return True

    def _sweep_later(self) -> None:
        if self._held and self._sweeper is None:
            self._sweeper = threading.Timer(_SWEEP_SECONDS, self.sweep)
            self._sweeper.daemon = True
            self._sweeper.start()
