"""Keeps the reports that are saved beside runs from contradicting the answers.

An answer outdates those of every run on its document, and they are withdrawn at once. The run under review has its
own saved again in the next pause, since an explorer takes seconds to make.
"""

import contextlib
import threading
from collections.abc import Set
from concurrent.futures import ThreadPoolExecutor

from parsefleet.errors import InputError, ParsefleetError
from parsefleet.logs import log_problem
from parsefleet.records.runs import read_manifest, read_state
from parsefleet.store import Store, layout
from parsefleet.v1.run_pb2 import RUN_STATUS_RUNNING
from parsefleet_scorer.board.build import build_board
from parsefleet_scorer.board.scored import reviewed_documents
from parsefleet_scorer.reports.saved import save, withdraw

_PAUSE_SECONDS = 30


class SavedReports:
    """Safe to call from several threads."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._documents: dict[str, set[str]] = {}
        """By run."""
        self._answered: set[str] = set()
        """The documents whose runs' reports are yet to be withdrawn."""
        self._unsaved: set[str] = set()
        """The runs under review."""
        self._lock, self._saving = threading.Lock(), threading.Lock()
        self._background = ThreadPoolExecutor(1)
        self._pause: threading.Timer | None = None

    def outdate(self, run_id: str, document_sha256s: Set[str]) -> None:
        """Withdraws the reports of the run in which these documents got answers, and in the background all others."""
        with self._lock:
            self._answered |= document_sha256s
            self._unsaved.add(run_id)
            if self._pause:
                self._pause.cancel()
            self._pause = threading.Timer(_PAUSE_SECONDS, self.save_now)
            self._pause.daemon = True
            self._pause.start()
        withdraw(self._store, run_id)
        self._background.submit(self._withdraw_others)

    def save_now(self) -> None:
        """Saves the reports of the runs under review. A failure is no error, since the answers are stored."""
        with self._saving:
            try:
                if self._unsaved:
                    self._background.submit(self._withdraw_others).result()
                    with self._lock:
                        run_ids, self._unsaved = self._unsaved, set()
                    for run_id in sorted(run_ids):
                        self._save(run_id)
            except ParsefleetError as error:
                log_problem("reports_unsaved", f"The reports that answers outdated were not saved again: {error}")

    def close(self) -> None:
        if self._pause:
            self._pause.cancel()
        self.save_now()
        self._background.shutdown()

    def _save(self, run_id: str) -> None:
        with contextlib.suppress(InputError):  # It was purged meanwhile.
            if read_state(self._store, run_id).status != RUN_STATUS_RUNNING:  # Else its driver will.
                save(self._store, build_board(self._store, run_id))

    def _withdraw_others(self) -> None:
        with self._lock:
            documents, self._answered = self._answered, set()
            # A run that is alone under review has withdrawn its own, and may have saved a new status since.
            done = set(self._unsaved) if len(self._unsaved) == 1 else set()
        try:
            for run_id in self._runs_on(documents) - done if documents else ():
                withdraw(self._store, run_id)
        except ParsefleetError:
            with self._lock:
                self._answered |= documents  # For the next try.
            raise

    def _runs_on(self, documents: Set[str]) -> set[str]:
        for run_id in filter(layout.is_name, self._store.folders(layout.RUNS)):
            if run_id not in self._documents:
                with contextlib.suppress(InputError):  # It is purged, or not yet fully written.
                    self._documents[run_id] = reviewed_documents(self._store, read_manifest(self._store, run_id))
        return {run_id for run_id, its in self._documents.items() if not its.isdisjoint(documents)}
