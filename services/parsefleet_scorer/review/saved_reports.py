"""Keeps the reports that are saved beside runs from contradicting the answers.

An answer outdates those of every run on its document. They are removed at once, and saved again in the next pause,
since an explorer takes seconds to make.
"""

import contextlib
import logging
import threading
from collections.abc import Set
from concurrent.futures import ThreadPoolExecutor

from parsefleet.errors import InputError, ParsefleetError
from parsefleet.records.runs import read_manifest, read_state
from parsefleet.store import Store, layout
from parsefleet.v1.run_pb2 import RUN_STATUS_RUNNING
from parsefleet_scorer.board.build import build_board
from parsefleet_scorer.board.scored import reviewed_documents
from parsefleet_scorer.reports.saved import remove_saved, save

logger = logging.getLogger(__name__)

_PAUSE_SECONDS = 20
_OTHERS_SAVED = 2  # Beside the runs under review, the newest. A schedule can have left hundreds on one folder.


class SavedReports:
    """Safe to call from several threads."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._known: dict[str, tuple[int, set[str]]] = {}
        """By run: when it started, and its documents."""
        self._answered: set[str] = set()
        """The documents whose runs have not been looked for yet."""
        self._reviewed: set[str] = set()
        self._others: set[str] = set()
        """The runs whose reports were removed: those under review, and the rest."""
        self._lock, self._saving = threading.Lock(), threading.Lock()
        self._remover = ThreadPoolExecutor(1)
        self._pause: threading.Timer | None = None

    def outdate(self, run_id: str, document_sha256s: Set[str]) -> None:
        """Notes new answers on these documents, given in the review of this run. It does not wait for the store."""
        with self._lock:
            self._answered |= document_sha256s
            self._reviewed.add(run_id)
            if self._pause:
                self._pause.cancel()
            self._pause = threading.Timer(_PAUSE_SECONDS, self.save_now)
            self._pause.daemon = True
            self._pause.start()
        self._remover.submit(self._remove_outdated)

    def save_now(self) -> None:
        """Saves what was removed. A failure is no error, since the answers are stored and every report follows."""
        with self._saving:
            try:
                if self._reviewed:
                    self._remover.submit(self._remove_outdated).result()
                    for run_id in self._take_outdated():
                        self._save(run_id)
            except ParsefleetError as error:
                logger.warning("The reports that answers outdated were not saved again: %s", error)

    def close(self) -> None:
        if self._pause:
            self._pause.cancel()
        self.save_now()
        self._remover.shutdown()

    def _take_outdated(self) -> list[str]:
        with self._lock:
            newest = sorted(self._others - self._reviewed, key=lambda run_id: -self._known[run_id][0])
            run_ids = [*sorted(self._reviewed), *newest[:_OTHERS_SAVED]]
            self._reviewed, self._others = set(), set()
        return run_ids

    def _save(self, run_id: str) -> None:
        with contextlib.suppress(InputError):  # It was purged meanwhile.
            if read_state(self._store, run_id).status != RUN_STATUS_RUNNING:  # Else its driver will.
                save(self._store, build_board(self._store, run_id))

    def _remove_outdated(self) -> None:
        with self._lock:
            documents, self._answered = self._answered, set()
        try:
            for run_id in self._runs_on(documents):
                remove_saved(self._store, run_id)
                with self._lock:
                    self._others.add(run_id)
        except ParsefleetError:
            with self._lock:
                self._answered |= documents  # For the next try.
            raise

    def _runs_on(self, documents: Set[str]) -> list[str]:
        if not documents:
            return []
        for run_id in filter(layout.is_name, self._store.folders(layout.RUNS)):
            if run_id not in self._known:
                with contextlib.suppress(InputError):  # It is purged, or not yet fully written.
                    manifest = read_manifest(self._store, run_id)
                    started = manifest.create_time.ToNanoseconds()
                    self._known[run_id] = started, reviewed_documents(self._store, manifest)
        return [run_id for run_id, (_, its) in self._known.items() if not its.isdisjoint(documents)]
